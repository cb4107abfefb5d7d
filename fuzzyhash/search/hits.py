"""The last step of every search: measure rows against a digest, and keep the best in order.

It asks one thing of a method: that similarity never rises with distance.
"""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.cpython.ref import Py_INCREF
from cython.cimports.cpython.tuple import PyTuple_SET_ITEM
from cython.cimports.cpython.version import PY_VERSION_HEX
from cython.cimports.fuzzyhash.buckets.keys import KeyMaker
from cython.cimports.fuzzyhash.digests.digest import Digest, Scheme, bytes_of
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.math import INFINITY, nextafter
from cython.cimports.libc.stdint import int64_t, uint32_t
from cython.cimports.libc.stdlib import free, qsort

from fuzzyhash import matches
from fuzzyhash.errors import OptionError, share, whole_number

_HIT = [("query", "u4"), ("row", "u4"), ("distance", "f8"), ("similarity", "f8")]
STRETCH = cython.declare(cython.Py_ssize_t, 256)  # rows measured by one call
ALL = cython.declare(cython.Py_ssize_t, 2**40)  # a `top` that no index reaches

_Match = cython.declare(type, matches.Match)


@cython.final
@cython.cclass
class Limit:
    """Which rows a search accepts. With no arguments, all.

    `measure` is a scheme to take distances by, in place of the one that the rows have.
    """

    def __init__(
        self,
        threshold: object = None,
        max_distance: object = None,
        top: object = None,
        measure: Scheme | None = None,
    ) -> None:
        if threshold is not None and max_distance is not None:
            raise OptionError("give a threshold or a maximum distance, not both")
        if max_distance is not None and not (
            hasattr(max_distance, "__float__") and 0 <= max_distance < INFINITY
        ):
            raise OptionError(f"max_distance must be a number of at least 0, not {max_distance!r}")
        self.threshold = -INFINITY if threshold is None else share("threshold", threshold)
        self.max_distance = INFINITY if max_distance is None else max_distance
        self.top = ALL if top is None else min(whole_number("top", top, 1), ALL)
        self.measure = measure

    def accepts(self, distance: cython.double, similarity: cython.double) -> bool:
        return distance <= self.max_distance and similarity >= self.threshold

    @cython.ccall
    @cython.nogil
    @cython.exceptval(check=False)
    def is_served_by(self, keys: KeyMaker) -> cython.bint:
        """Whether the nearest pair that these keys may miss is one that would be refused anyway."""
        return keys.blind_distance > self.max_distance or keys.blind_similarity < self.threshold


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _order(left: cython.p_const_void, right: cython.p_const_void) -> cython.int:
    a = cython.cast(cython.pointer[Hit], left)
    b = cython.cast(cython.pointer[Hit], right)
    if a.distance != b.distance:
        return -1 if a.distance < b.distance else 1
    return -1 if a.row < b.row else a.row > b.row


@cython.final
@cython.cclass
class Hits:
    """The results of one search after another: `begin`, then `check` or `scan`, then `rank`."""

    def __cinit__(self, scheme: Scheme, limit: Limit):
        if limit.measure is not None:
            scheme.require(limit.measure)
            scheme = limit.measure
        self.scheme = scheme
        self.limit = limit
        self.reach = limit.max_distance

    def __dealloc__(self):
        free(self.hits)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def begin(self, query: uint32_t, sought: cython.p_const_uchar, tag: cython.int) -> cython.void:
        fetch_digest(sought, self.scheme.width)
        self.query, self.sought = query, sought
        self.tag = 0 if self.scheme.is_degenerate(sought) else tag
        self.start = self.count
        self.bound = self.reach

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def offer(
        self, row: cython.Py_ssize_t, packed: cython.p_const_uchar, distance: cython.double
    ) -> cython.int:
        """Take a row within `bound`, which tightens as we learn what is too far."""
        similarity: cython.double = self.scheme.similarity(self.sought, packed) if distance else 1
        if similarity < self.limit.threshold:
            self.bound = self.reach = nextafter(distance, -INFINITY)
            return 0
        if not self.tag or self.scheme.is_degenerate(packed):
            return 0
        if self.count == self.room:
            room: cython.Py_ssize_t = 2 * self.room + 16
            self.hits = cython.cast(
                cython.pointer[Hit], resized(self.hits, room * cython.sizeof(Hit))
            )
            self.room = room
        self.hits[self.count] = Hit(self.query, row, distance, similarity)
        self.count += 1
        if self.count - self.start > 2 * self.limit.top + 16:
            self.rank()
            self.bound = self.hits[self.count - 1].distance
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def check(
        self,
        rows: cython.pointer[cython.const[Rows]],
        chosen: cython.pointer[cython.const[uint32_t]],
        count: cython.Py_ssize_t,
    ) -> cython.int:
        """Measure those of the `chosen` rows that are among `rows`."""
        width: cython.size_t = self.scheme.width
        size: cython.size_t = rows.count
        place: cython.size_t
        i: cython.Py_ssize_t
        for i in range(count):
            place = chosen[i] - rows.first
            fetch_digest(rows.digests + width * (place if place < size else 0), width)
        for i in range(count):
            place = chosen[i] - rows.first
            if place < size:
                packed: cython.p_const_uchar = rows.digests + width * place
                distance: cython.double = self.scheme.distance(self.sought, packed)
                if distance <= self.bound and rows.tags[place] == self.tag:
                    self.offer(chosen[i], packed, distance)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def scan(self, rows: cython.pointer[cython.const[Rows]]) -> cython.int:
        distances = cython.declare(cython.double[256])
        width: cython.Py_ssize_t = self.scheme.width
        start: cython.Py_ssize_t = 0
        i: cython.Py_ssize_t
        while start < rows.count:
            count: cython.Py_ssize_t = min(STRETCH, rows.count - start)
            digests: cython.p_const_uchar = rows.digests + start * width
            self.scheme.distances(self.sought, digests, count, self.bound, distances)
            near: int64_t = 0  # seldom any, which vectors can tell
            for i in range(count):
                near += distances[i] <= self.bound
            for i in range(count if near else 0):
                if distances[i] <= self.bound and rows.tags[start + i] == self.tag:
                    self.offer(rows.first + start + i, digests + i * width, distances[i])
            start += count
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rank(self) -> cython.void:
        """Put this search's hits in order, nearest and then earliest first, and cut at `top`."""
        found: cython.Py_ssize_t = self.count - self.start
        if found > 1:
            qsort(self.hits + self.start, found, cython.sizeof(Hit), _order)
            self.count = self.start + min(found, self.limit.top)

    @cython.cfunc
    def matches(self, start: cython.Py_ssize_t, stop: cython.Py_ssize_t, ids: object) -> list:
        found: list = []
        i: cython.Py_ssize_t
        for i in range(start, stop):
            hit: Hit = self.hits[i]
            match = _new_match(ids[hit.row], hit.similarity)
            if hit.distance != 1 - hit.similarity:
                match.at_distance(hit.distance)
            found.append(match)
        return found

    def edges(self) -> object:
        """The hits as columns: each query is a `document`, and each row its `match`."""
        import numpy as np  # here, since a query of a file does without it

        from fuzzyhash.edges import Edges

        size: cython.Py_ssize_t = self.count * cython.sizeof(Hit)
        hits = np.frombuffer(cython.cast(cython.p_char, self.hits)[:size] if size else b"", _HIT)
        return Edges.certain(hits["query"], hits["row"], hits["similarity"], hits["distance"])

    # The same steps for a caller in Python, whose rows come in blocks.

    def seek(self, digest: Digest, tag: cython.int) -> None:
        if len(digest.packed) != self.scheme.width:
            raise ValueError("this digest belongs to another scheme")
        self.held = digest.packed
        self.begin(0, bytes_of(self.held), tag)

    def read_block(
        self, first: cython.Py_ssize_t, tags: bytes, digests: bytes, chosen: list | None = None
    ) -> None:
        """Scan a block whose rows are numbered from `first`, or check only its `chosen` rows."""
        if self.held is None or len(digests) != len(tags) * self.scheme.width:
            raise ValueError("this block does not fit the search")
        rows: Rows = Rows(bytes_of(digests), bytes_of(tags), first, len(tags))
        row: uint32_t
        if chosen is None:
            with cython.nogil:
                self.scan(cython.address(rows))
        else:
            for row in chosen:
                self.check(cython.address(rows), cython.address(row), 1)

    def conclude(self, id_of_row: object) -> list:
        self.rank()
        rows: list = [self.hits[i].row for i in range(self.count)]
        return self.matches(0, self.count, {row: id_of_row(row) for row in rows})


@cython.cfunc
def _new_match(id: object, similarity: object) -> object:
    """`Match(id, similarity)`, whose constructor would cost as much as the search."""
    if PY_VERSION_HEX >= 0x030E0000:  # from 3.14 a tuple has a cached hash to set up
        return tuple.__new__(_Match, (id, similarity))
    match = PyType_GenericAlloc(_Match, 2)
    Py_INCREF(id)
    PyTuple_SET_ITEM(match, 0, id)
    Py_INCREF(similarity)
    PyTuple_SET_ITEM(match, 1, similarity)
    if type(id) is int or type(id) is str:  # no cycle to find, as Python reasons for plain tuples
        PyObject_GC_UnTrack(cython.cast(cython.p_void, match))
    return match
