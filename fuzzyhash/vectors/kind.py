"""What a kind of index decides, and how its decisions become the arrays that a search reads."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.errors import whole_number
from fuzzyhash.vectors.quantizer import Quantizer, squared_lengths, train_quantizer
from fuzzyhash.vectors.searcher import Searcher
from fuzzyhash.vectors.space import Floats, Space

Parts = dict[str, NDArray[Any]]

TRIAL_ROWS = 400


def first_copies(rows: NDArray[Any]) -> NDArray[np.intp]:
    """For each row, the number of the first row that equals it."""
    hashes = np.fromiter(map(xxh3_64_intdigest, rows), np.uint64, len(rows))
    ordered = np.sort(hashes)
    if (ordered[1:] != ordered[:-1]).all():  # as is usual, and several times quicker to tell
        return np.arange(len(rows))
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    return firsts[groups]


class Training:
    """The rows to arrange. A few are kept out of all learning, to stand for unseen queries.

    Equal rows count as one, or many copies of a row would decide what is learned and measured.
    """

    def __init__(self, rows: Floats, space: Space, seed: int, for_nodes: bool) -> None:
        self.rows, self.space, self._for_nodes = rows, space, for_nodes
        self.random = np.random.default_rng(seed)

    @cached_property
    def _firsts(self) -> NDArray[np.intp]:
        return first_copies(self.rows)

    @cached_property
    def _held_out_and_rest(self) -> list[NDArray[np.intp]]:
        distinct = np.flatnonzero(self._firsts == np.arange(len(self.rows)))
        return np.split(self.random.permutation(distinct), [min(TRIAL_ROWS, len(distinct) // 3)])

    @property
    def held_out_rows(self) -> NDArray[np.intp]:
        """The numbers of the rows that are held out, with all their copies."""
        return np.flatnonzero(np.isin(self._firsts, self._held_out_and_rest[0], kind="table"))

    @property
    def train_rows(self) -> NDArray[np.intp]:
        """The numbers of the rows to learn from, in random order."""
        return self._held_out_and_rest[1]

    @cached_property
    def quantizer(self) -> Quantizer:
        return train_quantizer(self.rows, self.train_rows, self._for_nodes)


@dataclass(frozen=True)
class Kind(ABC):
    """A kind's fields are its options."""

    name: ClassVar[str]
    searcher: ClassVar[type[Searcher]]
    has_nodes: ClassVar[bool] = False
    limits: ClassVar[dict[str, tuple[int, int]]] = {}  # of the options that are whole numbers

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name in self.limits and value is not field.default:
                checked = whole_number(field.name, value, *self.limits[field.name])
                object.__setattr__(self, field.name, checked)

    @property
    def quantized(self) -> bool:
        """Whether rows are ranked by codes, with `probes` and `rerank` tuned to a recall."""
        return False

    @property
    def default_probes(self) -> int:
        """For a kind that is not tuned; 0 leaves it to go on until the result is exact."""
        return 0

    @abstractmethod
    def arrange(self, training: Training) -> tuple[SortedStore, Parts]:
        """Put the row numbers into buckets, and return the arrays that `searcher` reads too."""


def store_by_key(keys: NDArray[Any]) -> SortedStore:
    """From each row's key, or from a row of such keys for each table."""
    return SortedStore.build(keys, np.broadcast_to(np.arange(keys.shape[-1]), keys.shape))


def assemble(kind: Kind, training: Training, ids: NDArray[np.uint32]) -> Searcher:
    """Lay the rows out in the bucket order of the first table, so that a scan reads straight on."""
    store, parts = kind.arrange(training)
    order = store.ids[: len(ids)]
    positions = np.empty(len(ids), np.uint32)
    positions[order] = np.arange(len(ids), dtype=np.uint32)
    parts |= {
        "rows": aligned(_narrowest(training), order),
        "ids": ids.take(order),
        "keys": store.keys,
        "offsets": store.offsets,
        "members": positions.take(store.ids),
    }
    if kind.quantized:
        quantizer = training.quantizer
        codes = aligned(quantizer.codes, order)
        parts |= {
            "mean": quantizer.mean,
            "axes": quantizer.axes,
            "steps": quantizer.steps,
            "codes": codes,
            "lengths": squared_lengths(codes * quantizer.steps),
            "trials": positions[training.held_out_rows],
        }
    return kind.searcher(parts)


def aligned(rows: NDArray[Any], order: NDArray[Any]) -> NDArray[Any]:
    """In this order, from the start of a cache line, so that reading one touches the fewest."""
    room = np.empty(rows.nbytes + 64, np.uint8)
    start = -room.ctypes.data % 64
    out = room[start : start + rows.nbytes].view(rows.dtype).reshape(rows.shape)
    return rows.take(order, axis=0, out=out, mode="clip")


def _narrowest(training: Training) -> NDArray[Any]:
    """Bytes where that loses nothing, as for pixels: a quarter of the memory to keep and read."""
    rows = training.rows
    if training.space.metric == "hamming":
        return np.packbits(rows != 0, axis=1).view(np.uint64)
    if rows.shape[1] < 32:
        return rows
    octets = np.empty(rows.shape, np.uint8)
    for start in range(0, len(rows), 256):
        block = rows[start : start + 256]
        with np.errstate(invalid="ignore"):
            octets[start : start + 256] = block
        if not np.array_equal(octets[start : start + 256], block):
            return rows
    return octets
