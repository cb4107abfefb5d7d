"""The bucket store in a hash table, for ids that come one at a time between searches.

A slot holds a key with its newest id, so that most look-ups read one cache line; older ids hang
from it in a linked list. Nothing is removed: the check that follows every search refuses an id that
is out of date. Any number of threads may read at once. A change needs the store to itself.
"""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.fuzzyhash.bits import high_product, prefetch
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memset

from fuzzyhash.errors import InputError

MAX_ENTRIES = cython.declare(cython.Py_ssize_t, 2**32 - 2)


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
def _note(found: Found, id: uint32_t) -> cython.void:
    if not found.seen[id]:
        found.seen[id] = True
        found.ids[found.count] = id
        found.count += 1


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
    while slot.key != key and slot.newest.id:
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
def _walk_buckets(
    store: GrowingStore,
    keys: cython.pointer[cython.const[uint64_t]],
    count: cython.Py_ssize_t,
    found: Found,
) -> cython.void:
    """Walk up to 32 buckets abreast, since each step along one waits for the step before."""
    links = cython.declare(Link[32])
    walking: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    _fetch_slots(store, keys, count)
    for i in range(count):
        links[i] = _slot_of(store, keys[i]).newest
    while count:
        for i in range(count):
            link: Link = links[i]
            if link.id:
                _note(found, link.id - 1)
            links[walking] = link
            walking += link.older != 0
        for i in range(walking):
            links[i] = store.links[links[i].older - 1]
        count, walking = walking, 0


@cython.final
@cython.cclass
class GrowingStore:
    def __dealloc__(self):
        free(self.slots)
        free(self.links)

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
            if old[i].newest.id:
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
        if self.link_count + count > self.link_room:
            if self.link_count + count > MAX_ENTRIES:
                with cython.gil:
                    raise InputError(f"a bucket store holds at most {MAX_ENTRIES:,} entries")
            room: cython.Py_ssize_t = min(2 * (self.link_count + count), MAX_ENTRIES)
            self.links = cython.cast(cython.pointer[Link], resized(self.links, 8 * room))
            self.link_room = room
        self.id_limit = max(self.id_limit, cython.cast(cython.Py_ssize_t, id) + 1)
        _fetch_slots(self, keys, count)
        i: cython.Py_ssize_t
        for i in range(count):
            slot: cython.pointer[Slot] = _slot_of(self, keys[i])
            if slot.newest.id:
                self.links[self.link_count] = slot.newest
                self.link_count += 1
                slot.newest = Link(id + 1, self.link_count)
            else:
                slot[0] = Slot(keys[i], Link(id + 1, 0))
                self.slot_count += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def collect(
        self, keys: cython.pointer[cython.const[uint64_t]], count: cython.Py_ssize_t, found: Found
    ) -> cython.void:
        """Add the ids of these buckets to `found`, which was restarted with `id_limit`."""
        i: cython.Py_ssize_t
        for i in range(0, count if self.slot_count else 0, 32):
            _walk_buckets(self, keys + i, min(count - i, 32), found)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def newest(self, key: uint64_t) -> Link:
        """Where a walk along one bucket starts."""
        return _slot_of(self, key).newest if self.slot_count else Link(0, 0)
