"""The errors that fuzzyhash raises, and the checks that many options share."""

from collections.abc import Mapping
from operator import index
from typing import Any


class FuzzyHashError(Exception):
    """The base of every error that fuzzyhash raises on purpose."""

    def __reduce__(self) -> tuple[Any, ...]:
        # An error may come back from another process, and a subclass may take other arguments.
        return _rebuild, (type(self), self.args)


def _rebuild(kind: type[FuzzyHashError], arguments: tuple[Any, ...]) -> FuzzyHashError:
    error = kind.__new__(kind)
    error.args = arguments
    return error


class OptionError(FuzzyHashError, ValueError):
    """An option has a value that it cannot take."""


class UnknownOptionError(OptionError):
    """A method or a kind of index is given an option that it does not have."""

    function = ""  # the public one that was called, as `options_of` names it

    def __str__(self) -> str:
        return f"{self.function}(): {self.args[0]}" if self.function else str(self.args[0])


class InputError(FuzzyHashError, ValueError):
    """Data that was given to be read, parsed or searched is malformed or past a limit."""


class InputTypeError(FuzzyHashError, TypeError):
    """An argument is the wrong kind of thing, such as a path where its content is meant."""


class TokenTypeError(InputTypeError):
    """One of the user's own tokens cannot be hashed."""

    def __init__(self, token_type: type) -> None:
        super().__init__(
            f"a token must be a str, bytes, an int or a tuple of those, not {token_type.__name__}"
        )
        self.token_type = token_type


class NoDigestError(FuzzyHashError, ValueError):
    """An input is too short or too uniform to have a digest."""


class IncompatibleError(FuzzyHashError, ValueError):
    """Two digests, or a digest and an index, differ in a setting."""


class StorageError(FuzzyHashError):
    """A stored file is missing, foreign, damaged, too new, or cannot be written."""


class MissingExtraError(FuzzyHashError, ImportError):
    """An optional dependency is not installed."""

    def __init__(self, purpose: str, extra: str) -> None:
        super().__init__(
            f"{purpose} needs the {extra!r} extra: run pip install '.[{extra}]' in the checkout"
        )


def whole_number(name: str, value: Any, least: int, most: int | None = None) -> int:
    """Return `value` as an int, or raise OptionError unless it lies in `least`…`most`."""
    if hasattr(value, "__index__") and least <= value and (most is None or value <= most):
        return index(value)
    limits = f"of at least {least}" if most is None else f"from {least} to {most}"
    raise OptionError(f"{name} must be a whole number {limits}, not {value!r}")


def share(name: str, value: Any) -> float:
    """Return `value` as a float, or raise OptionError unless 0 < value ≤ 1."""
    if hasattr(value, "__float__") and 0 < value <= 1:
        return float(value)
    raise OptionError(f"{name} must be above 0 and at most 1, such as 0.8, not {value!r}")


def refuse_options(other: str, **options: object) -> None:
    """Raise OptionError if any of `options` is given, since none goes with `other`."""
    for name, value in options.items():
        if value is not None:
            raise OptionError(f"{name} cannot be used with {other}")


class options_of:
    """A block in which a public function passes on keywords that it does not know itself."""

    def __init__(self, function: str) -> None:
        self._function = function

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, UnknownOptionError):
            error.function = self._function


def divide_options(function: str, options: Mapping[str, Any], *groups: Any) -> list[Any]:
    """Share out the keywords of a public function among the TypedDicts in `groups`."""
    names = [group.__optional_keys__ for group in groups]
    for name in options:
        if not any(name in each for each in names):
            raise InputTypeError(f"{function}() got an unexpected keyword argument {name!r}")
    return [{name: value for name, value in options.items() if name in each} for each in names]


def byte_size(name: str, value: object, least: int = 0) -> int:
    """Bytes, from a number or from a size such as "4GB" or "1.5 MiB"."""
    import re

    if found := re.fullmatch(
        r"(\d{1,20}(?:\.\d+)?) ?(?:([kmgt])(i?))?b?", str(value).strip().lower()
    ):
        size = int(float(found[1]) * (1024 if found[3] else 1000) ** " kmgt".index(found[2] or " "))
        if size >= least:
            return size
    raise OptionError(f"{name} must be a size such as 500MB or 4GB, not {value!r}")
