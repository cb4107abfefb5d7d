"""The set of a document's shingles, and the exact overlap of two such sets, each in O(n).

A set that grows past a limit becomes a sample, so that memory stays bounded: it keeps the hashes
below a ceiling, which halves as often as needed. Two samples are compared below the lower ceiling.
"""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.cpython.memoryview import PyMemoryView_FromObject
from cython.cimports.fuzzyhash.bits import prefetch
from cython.cimports.fuzzyhash.features.content import Content, view
from cython.cimports.fuzzyhash.features.shingler import Unit, feed_shingles, start_shingles
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.stdint import UINT64_MAX, uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy, memset

from fuzzyhash.features.shingle import UNITS, Chunked


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _pause() -> cython.int:
    with cython.gil:
        return PyErr_CheckSignals()


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _clear(table: cython.pointer[HashSet], count: cython.Py_ssize_t) -> cython.int:
    # A sparse table spares mispredicted branches, but only while it fits the cache.
    wanted: cython.Py_ssize_t = max(min(4 * count, 1 << 15), count + count // 2)
    size: cython.Py_ssize_t = 16
    while size < wanted:
        size *= 2
    if size > table.room:
        table.slots = cython.cast(cython.pointer[uint64_t], resized(table.slots, 8 * size))
        table.room = size
    table.mask = size - 1
    memset(table.slots, 0, 8 * size)
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _slot(table: HashSet, shingle: uint64_t) -> cython.pointer[uint64_t]:
    """The slot that holds `shingle`, or the free one where it belongs."""
    place: uint64_t = shingle & table.mask
    # One test for both ends of the search, as either is common and a collision is rare.
    while min(table.slots[place], table.slots[place] ^ shingle):
        place = (place + 1) & table.mask
    return table.slots + place


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _fill(
    table: cython.pointer[HashSet], hashes: cython.pointer[uint64_t], count: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """Make the table hold `hashes`, move the distinct ones to the front, and count them."""
    _clear(table, count)
    local: HashSet = table[0]
    distinct: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    for i in range(count):
        prefetch(local.slots + (hashes[min(i + 16, count - 1)] & local.mask))
        shingle: uint64_t = hashes[i]
        slot: cython.pointer[uint64_t] = _slot(local, shingle)
        if not slot[0]:
            hashes[distinct] = slot[0] = shingle
            distinct += 1
    if count > PAUSE:
        _pause()
    return distinct


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _count_shared(
    table: HashSet,
    hashes: cython.pointer[uint64_t],
    count: cython.Py_ssize_t,
    least: cython.Py_ssize_t,
) -> cython.Py_ssize_t:
    """The hashes of a stretch take each step of their searches together, and those that have met
    neither themselves nor a free slot go on. No branch then depends on what one slot holds."""
    going_on = cython.declare(uint64_t[STRETCH])
    shared: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    while count:
        sought: cython.pointer[uint64_t] = hashes
        searches: cython.Py_ssize_t = min(STRETCH, count)
        hashes, count = hashes + searches, count - searches
        step: uint64_t = 0
        while searches:
            kept: cython.Py_ssize_t = 0
            for i in range(searches):
                shingle: uint64_t = sought[i]
                held: uint64_t = table.slots[(shingle + step) & table.mask]
                shared += held == shingle
                going_on[kept] = shingle
                kept += min(held, held ^ shingle) != 0
            sought, searches, step = going_on, kept, step + 1
        if shared + count < least:
            return 0
    return shared


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _keep_up_to(
    ceiling: uint64_t,
    hashes: cython.pointer[uint64_t],
    count: cython.Py_ssize_t,
) -> cython.Py_ssize_t:
    length: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    for i in range(count):
        hashes[length] = hashes[i]
        length += hashes[i] <= ceiling
    return length


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _gather(
    state: cython.p_void, hashes: cython.pointer[uint64_t], count: cython.Py_ssize_t
) -> cython.int:
    return _add(cython.cast(SetMaker, state), hashes, count)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _add(maker: SetMaker, hashes: cython.pointer[uint64_t], count: cython.Py_ssize_t) -> cython.int:
    i: cython.Py_ssize_t
    if maker.ignored.room:
        kept: cython.Py_ssize_t = 0
        for i in range(count):
            hashes[kept] = hashes[i]
            kept += not _slot(maker.ignored, hashes[i])[0]
        count = kept
    if maker.count + count > maker.limit + maker.limit // 4:
        maker.compact()
    if maker.count + count >= maker.room:
        room: cython.Py_ssize_t = 2 * (maker.count + count) + 1
        maker.gathered = cython.cast(cython.pointer[uint64_t], resized(maker.gathered, 8 * room))
        maker.room = room
    maker.total += count
    if maker.total // PAUSE != (maker.total - count) // PAUSE:
        _pause()
    if maker.ceiling != UINT64_MAX:
        count = _keep_up_to(maker.ceiling, hashes, count)
    memcpy(maker.gathered + maker.count, hashes, 8 * count)
    maker.count += count
    return 0


@cython.final
@cython.cclass
class SetMaker:
    """Scratch space for making and comparing sets. Each thread needs its own."""

    def __init__(self, ignored: bytes = b"") -> None:
        """`ignored` holds packed hashes that no set is to contain."""
        if ignored:
            scratch: bytearray = bytearray(ignored)
            hashes = cython.cast(cython.pointer[uint64_t], cython.cast(cython.p_char, scratch))
            _fill(cython.address(self.ignored), hashes, len(ignored) // 8)

    def __dealloc__(self):
        free(self.gathered)
        free(self.table.slots)
        free(self.ignored.slots)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def start(self, unit: Unit, width: cython.Py_ssize_t, limit: cython.Py_ssize_t) -> cython.void:
        start_shingles(cython.address(self.shingler), unit, width, 0)
        self.count = self.total = 0
        self.limit = self.most or limit
        self.ceiling = UINT64_MAX

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def compact(self) -> cython.int:
        self.tabled = cython.NULL
        self.count = _fill(cython.address(self.table), self.gathered, self.count)
        while self.count > self.limit:
            self.ceiling >>= 1
            self.count = _keep_up_to(self.ceiling, self.gathered, self.count)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def finish(self, made: cython.pointer[ShingleSet]) -> cython.int:
        self.compact()
        hashes = cython.cast(cython.pointer[uint64_t], resized(cython.NULL, 8 * self.count))
        if self.count:
            memcpy(hashes, self.gathered, 8 * self.count)
        distinct: cython.double = self.count * (UINT64_MAX // self.ceiling)
        made[0] = ShingleSet(hashes, self.count, self.ceiling, self.total / max(distinct, 1))
        if self.ceiling == UINT64_MAX:
            self.tabled = hashes
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def make(
        self,
        content: cython.pointer[cython.const[Content]],
        unit: Unit,
        width: cython.Py_ssize_t,
        made: cython.pointer[ShingleSet],
    ) -> cython.int:
        self.start(unit, width, WHOLE_LIMIT)
        shingler = cython.address(self.shingler)
        feed_shingles(shingler, content, True, _gather, cython.cast(cython.p_void, self))
        return self.finish(made)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def make_any(
        self, content: object, shingle: object, made: cython.pointer[ShingleSet]
    ) -> cython.int:
        """Like `make`, for content in any form."""
        limit: cython.Py_ssize_t = CHUNKED_LIMIT if isinstance(content, Chunked) else WHOLE_LIMIT
        self.start(UNITS.index(shingle.unit), shingle.width, limit)
        shingler = cython.address(self.shingler)
        last: cython.bint
        for piece, last in shingle.pieces(content):
            viewed: Content = view(piece)
            with cython.nogil:
                feed_shingles(
                    shingler,
                    cython.address(viewed),
                    last,
                    _gather,
                    cython.cast(cython.p_void, self),
                )
        with cython.nogil:
            return self.finish(made)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def overlap(
        self,
        ours: cython.pointer[cython.const[ShingleSet]],
        theirs: cython.pointer[cython.const[ShingleSet]],
        least: cython.Py_ssize_t,
    ) -> cython.Py_ssize_t:
        """Count the shared hashes, or return 0 as soon as there must be fewer than `least`.

        Both sets come from this maker. Calls in a row with the same `ours` share one table.
        """
        if min(ours.count, theirs.count) < least:
            return 0
        if self.tabled != ours.hashes:
            _fill(cython.address(self.table), ours.hashes, ours.count)
            self.tabled = ours.hashes
        return _count_shared(self.table, theirs.hashes, theirs.count, least)

    def packed(self, content: object, shingle: object) -> bytes:
        """The set of `content`, eight bytes to a hash."""
        made = cython.declare(ShingleSet)
        self.make_any(content, shingle, cython.address(made))
        try:
            return cython.cast(cython.p_char, made.hashes)[: 8 * made.count]
        finally:
            free(made.hashes)

    def count_distinct(self, content: object, shingle: object) -> int:
        made = cython.declare(ShingleSet)
        self.make_any(content, shingle, cython.address(made))
        free(made.hashes)
        return made.count * (UINT64_MAX // made.ceiling)


def shingle_hashes(content: object, shingle: object) -> list:
    """The distinct shingle hashes of `content`, in order of appearance."""
    return PyMemoryView_FromObject(SetMaker().packed(content, shingle)).cast("Q").tolist()
