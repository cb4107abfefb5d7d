"""The list of algorithms. Each is a module of this package, loaded when first named."""

from functools import cache
from importlib import import_module
from typing import Any, Protocol, cast

from fuzzyhash.digests.digest import Digest, Scheme, scheme_of
from fuzzyhash.errors import InputError, InputTypeError, OptionError

DATA_METHODS = ("minhash", "simhash", "tlsh", "nilsimsa", "ssdeep")  # for any text or bytes
METHODS = (*DATA_METHODS, "pdq")


class Algorithm(Protocol):
    """What the module of an algorithm offers."""

    def scheme(self, input_type: type, **options: Any) -> Scheme:
        """The scheme for inputs of this type. Equal options give the same object."""

    def parse(self, text: str) -> Digest | None:
        """None if `text` is not meant as such a digest; InputError if it is a damaged one."""


def algorithm(method: str) -> Algorithm:
    if method not in METHODS:
        raise OptionError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    return _imported(method)


@cache
def _imported(method: str) -> Algorithm:
    return cast(Algorithm, import_module(f"fuzzyhash.digests.{method}"))


def scheme_for(method: str, input_type: type, options: dict[str, Any]) -> Scheme:
    return scheme_of(algorithm(method), input_type, options)


def without_length(method: str) -> Scheme:
    """The scheme that measures a method's digests as if their inputs were equally long."""
    if method != "tlsh":
        raise OptionError(f"only TLSH's distance can leave out the length, and this is {method}")
    from fuzzyhash.digests.tlsh import WITHOUT_LENGTH

    return WITHOUT_LENGTH


def parse(text: str, method: str | None = None) -> Digest:
    """Read a digest of any method from the form that `str(digest)` gives.

    `method` is tried first. It takes "pdq" to tell PDQ's 64 bare hex digits from Nilsimsa's.
    """
    if not isinstance(text, str):
        raise InputTypeError(f"expected the text of a digest, not {type(text).__name__}")
    for each in METHODS if method is None else (method, *METHODS):
        if (digest := algorithm(each).parse(text.strip())) is not None:
            return digest
    raise InputError(f"{text[:80]!r} is not a digest of {', '.join(METHODS)}")
