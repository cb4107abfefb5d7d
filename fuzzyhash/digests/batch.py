"""Digests of many inputs at once, in threads and without an object for each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import length_hint
from typing import Any, overload

from fuzzyhash.digests.digest import Digest, Scheme
from fuzzyhash.digests.methods import DATA_METHODS, scheme_for
from fuzzyhash.digests.packed import digest_into, pack_into
from fuzzyhash.digests.stream import digest_content
from fuzzyhash.errors import InputTypeError, NoDigestError, options_of
from fuzzyhash.features.shingle import BINARY_TYPES, Chunked, is_listing, refusal
from fuzzyhash.parallel import map_threads, thread_count

PIECE_SIZE = 1 << 20  # characters given to a thread at a time
PIECE_ITEMS, PIECE_PICTURES = 1024, 4
TOKEN_SIZE = 32  # so that the hashes of a piece's tokens stay in the cache


class Digests(Sequence[Digest | None]):
    """A sequence of digests of one method, packed in rows of `width` bytes.

    `schemes` holds each row's scheme, or None where the input has no digest; `reasons` says why.
    """

    def __init__(self, count: int, width: int) -> None:
        self.width = width
        self.packed = bytearray(count * width)
        self.schemes: list[Scheme | None] = [None] * count
        self.reasons: dict[int, str] = {}

    @classmethod
    def of(cls, digests: Iterable[Digest | None]) -> "Digests":
        """Pack digests of one scheme, so that `distance_many` need not do so at every call."""
        if not is_listing(digests):
            raise refusal(digests, "a list of digests")
        listed = digests if type(digests) is list else list(digests)
        first = next((digest for digest in listed if digest is not None), None)
        if first is None:
            return cls(len(listed), 0)
        if not isinstance(first, Digest):
            raise refusal(first, "digests, as parse or digest_many gives them")
        packed = cls(len(listed), first.scheme.width)
        packed.schemes = [first.scheme] * len(listed)
        for row in pack_into(first.scheme, listed, packed.packed):
            packed.schemes[row] = None
        return packed

    def __len__(self) -> int:
        return len(self.schemes)

    @overload
    def __getitem__(self, row: int) -> Digest | None: ...
    @overload
    def __getitem__(self, row: slice) -> list[Digest | None]: ...
    def __getitem__(self, row: int | slice) -> Digest | list[Digest | None] | None:
        if isinstance(row, slice):
            return [self[each] for each in range(len(self))[row]]
        if (scheme := self.schemes[row]) is None:
            return None
        start = row % len(self) * self.width
        return scheme.unpack(bytes(self.packed[start : start + self.width]))

    def __iter__(self) -> Iterator[Digest | None]:
        packed, width = memoryview(self.packed), self.width
        for row, scheme in enumerate(self.schemes):
            yield (
                scheme.unpack(packed[row * width : (row + 1) * width].tobytes()) if scheme else None
            )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def __repr__(self) -> str:
        return f"<Digests of {len(self)} inputs>"


def digest_many(
    items: Iterable[Any], *, method: str = "minhash", threads: int | None = None, **options: Any
) -> Digests:
    """Digest each item as the method's own function would, with None where there is no digest."""
    if isinstance(items, (str, Mapping, *BINARY_TYPES)):
        raise InputTypeError(
            f"expected a list of inputs, not one {type(items).__name__}; "
            f"pass [data] or mapping.values(), or call {method}(data)"
        )
    if not is_listing(items):
        raise refusal(items, "a list of inputs")
    inputs = items if type(items) is list else list(items)
    with options_of("digest_many"):
        digests = Digests(len(inputs), scheme_for(method, str, options).width)

    def digest_piece(rows: range) -> None:
        row = rows.start
        for input_type, same_type in groupby(inputs[row : rows.stop], type):
            run = list(same_type)
            if input_type is Chunked:
                _digest_large(run, digests, row, method, options)
            else:
                _digest_run(run, digests, row, scheme_for(method, input_type, options))
            row += len(run)

    pieces = _pieces(inputs, PIECE_ITEMS if method in DATA_METHODS else PIECE_PICTURES)
    for _ in map_threads(digest_piece, pieces, thread_count(threads)):
        pass
    return digests


def _pieces(inputs: list[Any], most: int) -> Iterator[range]:
    for start in range(0, len(inputs), most):
        items = inputs[start : start + most]
        size = sum(map(length_hint, items))
        if not isinstance(items[0], (str, *BINARY_TYPES)):
            size *= TOKEN_SIZE
        step = max(1, len(items) * PIECE_SIZE // max(PIECE_SIZE, size))
        for first in range(0, len(items), step):
            yield range(start + first, start + min(first + step, len(items)))


def _digest_run(run: list[Any], digests: Digests, row: int, scheme: Scheme) -> None:
    digests.schemes[row : row + len(run)] = [scheme] * len(run)
    for position, failure in digest_into(scheme, run, digests.packed, row):
        digests.schemes[row + position] = None
        digests.reasons[row + position] = scheme.explain(failure)


def _digest_large(
    run: list[Chunked], digests: Digests, first_row: int, method: str, options: dict[str, Any]
) -> None:
    for row, content in enumerate(run, first_row):
        try:
            digest = digest_content(content, method, options)
        except NoDigestError as error:
            digests.reasons[row] = str(error)
        else:
            digests.schemes[row] = digest.scheme
            digests.packed[row * digests.width : (row + 1) * digests.width] = digest.packed
