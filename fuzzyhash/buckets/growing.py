"""The bucket store in a hash table, for ids that come one at a time between searches.

A slot holds a key, and its id if it has only one, so that most look-ups read one cache line. More
ids lie side by side, oldest first, in a block that doubles as they come. Nothing is removed: the
check that follows every search refuses an id that is out of date. Any number of threads may read at
once. A change needs the store to itself.
"""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.fuzzyhash.bits import high_product, lowest_bit, prefetch
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy, memset

from fuzzyhash.errors import InputError

MAX_PAIRS = cython.declare(cython.Py_ssize_t, 2**32 - 2)


@cython.final
@cython.cclass
class Found:
    """The distinct ids that one search has gathered. Each thread needs its own."""

    def __dealloc__(self):
        free(self.ids)
        free(self.seen)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def restart(self, id_limit: cython.Py_ssize_t) -> cython.int:
        """Forget the last search, and make room for ids below `id_limit`."""
        while self.count:
            self.count -= 1
            self.seen[self.ids[self.count]] = False
        if id_limit >= self.room:
            room: cython.Py_ssize_t = max(id_limit + 1, 2 * self.room)
            self.ids = cython.cast(cython.pointer[uint32_t], resized(self.ids, 4 * room))
            self.seen = cython.cast(cython.pointer[uint8_t], resized(self.seen, room))
            memset(self.seen, 0, room)
            self.room = room
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _first_slot(store: GrowingStore, key: uint64_t) -> cython.pointer[Slot]:
    spread: uint64_t = key * cython.cast(uint64_t, 0x9E3779B97F4A7C15)
    return store.slots + high_product(spread, store.slot_room)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _slot_of(store: GrowingStore, key: uint64_t) -> cython.pointer[Slot]:
    """The slot that holds `key`, or the free one where it belongs."""
    slot: cython.pointer[Slot] = _first_slot(store, key)
    while slot.key != key and slot.count:
        slot = slot + 1 if slot + 1 < store.slots + store.slot_room else store.slots
    return slot


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _fetch_slots(
    store: GrowingStore, keys: cython.pointer[cython.const[uint64_t]], count: cython.Py_ssize_t
) -> cython.void:
    """Ask for them all first, so that their misses of the cache are waited for together."""
    i: cython.Py_ssize_t
    for i in range(count):
        prefetch(_first_slot(store, keys[i]))
        prefetch(_first_slot(store, keys[i]) + 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _ids_of(store: GrowingStore, slot: cython.pointer[Slot]) -> cython.pointer[uint32_t]:
    if slot.count < 2:
        return cython.address(slot.place)
    return cython.cast(cython.pointer[uint32_t], store.pairs + slot.place)


@cython.final
@cython.cclass
class GrowingStore:
    def __dealloc__(self):
        free(self.slots)
        free(self.pairs)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def reserve(self, more: cython.Py_ssize_t) -> cython.int:
        """Make room in the hash table for `more` keys. It is at most two thirds full."""
        needed: cython.Py_ssize_t = self.slot_count + more
        if 3 * needed <= 2 * self.slot_room:
            return 0
        old: cython.pointer[Slot] = self.slots
        old_room: cython.Py_ssize_t = self.slot_room
        room: cython.Py_ssize_t = max(256, 7 * needed // 4, 2 * old_room)
        size: cython.Py_ssize_t = room * cython.sizeof(Slot)
        self.slots = cython.cast(cython.pointer[Slot], memset(resized(cython.NULL, size), 0, size))
        self.slot_room = room
        i: cython.Py_ssize_t
        for i in range(old_room):
            if old[i].count:
                _slot_of(self, old[i].key)[0] = old[i]
        free(old)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def append(
        self, id: uint32_t, keys: cython.pointer[cython.const[uint64_t]], count: cython.Py_ssize_t
    ) -> cython.int:
        self.reserve(count)
        self.id_limit = max(self.id_limit, cython.cast(cython.Py_ssize_t, id) + 1)
        _fetch_slots(self, keys, count)
        i: cython.Py_ssize_t
        for i in range(count):
            slot: cython.pointer[Slot] = _slot_of(self, keys[i])
            if not slot.count:
                slot[0] = Slot(keys[i], 1, id)
                self.slot_count += 1
                continue
            if not slot.count & (slot.count - 1):
                self.double_block(slot)
            slot.count += 1
            _ids_of(self, slot)[slot.count - 1] = id
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def double_block(self, slot: cython.pointer[Slot]) -> cython.int:
        order: cython.int = lowest_bit(slot.count)
        place: cython.Py_ssize_t = self.pair_count
        if self.vacant[order]:
            place = self.vacant[order] - 1
            self.vacant[order] = self.pairs[place]
        else:
            if place + slot.count > self.pair_room:
                if place + slot.count > MAX_PAIRS:
                    with cython.gil:
                        raise InputError("a bucket store holds at most 32 GiB of ids")
                room: cython.Py_ssize_t = min(2 * (place + slot.count), MAX_PAIRS)
                self.pairs = cython.cast(cython.pointer[uint64_t], resized(self.pairs, 8 * room))
                self.pair_room = room
            self.pair_count += slot.count
        memcpy(self.pairs + place, _ids_of(self, slot), cython.sizeof(uint32_t) * slot.count)
        if order:
            self.pairs[slot.place] = self.vacant[order - 1]
            self.vacant[order - 1] = slot.place + 1
        slot.place = place
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def look_up(
        self,
        keys: cython.pointer[cython.const[uint64_t]],
        count: cython.Py_ssize_t,
        buckets: cython.pointer[Bucket],
    ) -> cython.void:
        """The buckets stay in place until the next change."""
        i: cython.Py_ssize_t
        if not self.slot_count:
            memset(buckets, 0, count * cython.sizeof(Bucket))
            return
        _fetch_slots(self, keys, count)
        for i in range(count):
            slot: cython.pointer[Slot] = _slot_of(self, keys[i])
            buckets[i] = Bucket(_ids_of(self, slot), slot.count)
            prefetch(buckets[i].ids + slot.count - 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def collect(
        self, keys: cython.pointer[cython.const[uint64_t]], count: cython.Py_ssize_t, found: Found
    ) -> cython.void:
        """Add the ids of these buckets to `found`, which was restarted with `id_limit`."""
        buckets = cython.declare(Bucket[32])
        start: cython.Py_ssize_t
        i: cython.Py_ssize_t
        j: cython.Py_ssize_t
        for start in range(0, count, 32):
            self.look_up(keys + start, min(count - start, 32), buckets)
            for i in range(min(count - start, 32)):
                for j in range(buckets[i].count):
                    found.note(buckets[i].ids[j])
