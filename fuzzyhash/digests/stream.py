"""Digests of data that arrives in pieces."""

from _thread import allocate_lock  # `threading` is slow to import
from typing import Any

from fuzzyhash.digests.digest import Digest, Scheme
from fuzzyhash.digests.methods import DATA_METHODS, scheme_for
from fuzzyhash.errors import options_of
from fuzzyhash.features.shingle import Chunked, TextJoiner


class Hasher:
    """Takes a stream in constant memory. How the stream is cut does not change the digest."""

    def __init__(self, method: str, options: dict[str, Any]) -> None:
        self._method, self._options = method, options
        self._started, self._lock = False, allocate_lock()
        self._start(bytes)

    def _start(self, input_type: type) -> None:
        self._scheme: Scheme = scheme_for(self._method, input_type, self._options)
        self._state = self._scheme.new_state()
        self._text = TextJoiner()

    def update(self, chunk: object) -> None:
        """Add the next piece. Without `shingle=`, the first one's type picks the pipeline."""
        with self._lock:
            if not self._started:
                self._start(type(chunk))
            if self._scheme.reads_text:
                chunk = self._text.push(chunk)
            self._scheme.update(self._state, chunk)
            self._started = True

    def digest(self) -> Digest:
        """The digest of all that came so far; more may follow."""
        with self._lock:
            return self._scheme.digest_so_far(self._state, self._text.rest())


def hasher(method: str = "minhash", **options: Any) -> Hasher:
    """Start a stream. `options` are those of the method's own function."""
    with options_of("hasher"):
        return Hasher(method, options)


def digest_content(content: object, method: str, options: dict[str, Any]) -> Digest:
    if not isinstance(content, Chunked) or method not in DATA_METHODS:
        return scheme_for(method, type(content), options).digest(content)
    stream = Hasher(method, options)
    for chunk in content.chunks():
        stream.update(chunk)
    return stream.digest()
