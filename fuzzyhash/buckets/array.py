"""The bucket store in flat arrays, for memory and for memory-mapped files.

    keys      uint64[buckets]      ascending
    offsets   int64[buckets + 1]   bucket i holds ids[offsets[i]:offsets[i + 1]]
    ids       uint32[entries]      in the order added

These three never change in place. New entries wait in an append buffer, a chained hash table, and a
removed id gets a tombstone; `seal` folds both into new arrays. A directory over the keys' top bits
makes a look-up O(1) for hashed keys, and a binary search for others.

Any number of threads may read at once. A change needs the store to itself.
"""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
import numpy as np
from cython.cimports.fuzzyhash.bits import high_product
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.stdint import int64_t, uint8_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memset

from fuzzyhash.buckets.sorting import sort_entries
from fuzzyhash.errors import InputError, StorageError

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
def _note(store: ArrayStore, found: Found, id: uint32_t) -> cython.void:
    if not found.seen[id] and not store.is_removed(id):
        found.seen[id] = True
        found.ids[found.count] = id
        found.count += 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _chain_of(store: ArrayStore, key: uint64_t) -> cython.pointer[uint32_t]:
    spread: uint64_t = key * cython.cast(uint64_t, 0x9E3779B97F4A7C15)
    return store.chains + high_product(spread, 2 * store.appended_room)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _walk_chains(
    store: ArrayStore,
    keys: cython.pointer[cython.const[uint64_t]],
    count: cython.Py_ssize_t,
    found: Found,
) -> cython.void:
    """Walk up to 32 chains abreast, so that their misses of the cache are waited for together."""
    links = cython.declare(uint32_t[32])
    wanted = cython.declare(uint64_t[32])
    entries = cython.declare(Appended[32])
    walking: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    for i in range(count):
        links[i] = _chain_of(store, keys[i])[0]
    for i in range(count):
        link: uint32_t = links[i]
        links[walking], wanted[walking] = link, keys[i]
        walking += link != 0
    while walking:
        for i in range(walking):
            entries[i] = store.appended[links[i] - 1]
        count, walking = walking, 0
        for i in range(count):
            entry: Appended = entries[i]
            if entry.key == wanted[i]:
                _note(store, found, entry.id)
            links[walking], wanted[walking] = entry.previous, wanted[i]
            walking += entry.previous != 0


@cython.final
@cython.cclass
class ArrayStore:
    def __init__(self, keys: object = (), offsets: object = (0,), ids: object = ()) -> None:
        """Stand on arrays in the layout above, without copying. StorageError if they break it."""
        keys = np.ascontiguousarray(keys, np.uint64)
        offsets = np.ascontiguousarray(offsets, np.int64)
        ids = np.ascontiguousarray(ids, np.uint32)
        if not (
            keys.ndim == ids.ndim == 1
            and offsets.shape == (len(keys) + 1,)
            and offsets[0] == 0
            and offsets[len(keys)] == len(ids)
            and (offsets[1:] >= offsets[: len(keys)]).all()
            and (keys[1:] > keys[: max(len(keys) - 1, 0)]).all()
        ):
            raise StorageError("the bucket arrays are damaged")
        self.adopt(keys, offsets, ids)

    def __cinit__(self):
        self.found = Found()

    def __dealloc__(self):
        free(self.directory)
        free(self.appended)
        free(self.chains)
        free(self.tombstones)

    @staticmethod
    def build(keys: object, ids: object, *, least: cython.Py_ssize_t = 1) -> ArrayStore:
        """Put ids[i] into the bucket of keys[i], and keep the buckets of `least` ids or more."""
        store: ArrayStore = ArrayStore.__new__(ArrayStore)
        keys, offsets, ids = sort_entries(
            np.array(keys, np.uint64, order="C").ravel(),
            np.array(ids, np.uint32, order="C").ravel(),
            least,
        )
        store.adopt(keys, offsets, ids)
        return store

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def adopt(self, keys: object, offsets: object, ids: object) -> cython.int:
        buckets: cython.Py_ssize_t = len(keys)
        if buckets > MAX_ENTRIES:
            raise InputError(f"a bucket store holds at most {MAX_ENTRIES:,} buckets")
        span: uint64_t = keys[buckets - 1] - keys[0] if buckets else 0
        shift: cython.int = 0
        while span >> shift > cython.cast(uint64_t, buckets):
            shift += 1
        size: uint64_t = (span >> shift) + 1
        self.directory = cython.cast(
            cython.pointer[uint32_t], resized(self.directory, 4 * size + 4)
        )
        self.directory_shift, self.directory_size = shift, size if buckets else 0
        self.key_view = self.keys = keys
        self.offset_view = self.offsets = offsets
        self.id_view = self.ids = ids
        self.id_limit = max(self.id_limit, int(ids.max()) + 1 if len(ids) else 0)
        memset(self.directory, 0, 4 * size + 4)
        i: cython.Py_ssize_t
        for i in range(buckets):
            self.directory[((self.key_view[i] - self.key_view[0]) >> shift) + 1] += 1
        for i in range(cython.cast(cython.Py_ssize_t, size)):
            self.directory[i + 1] += self.directory[i]
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find(self, key: uint64_t) -> cython.Py_ssize_t:
        """The number of the sealed bucket with this key, or -1."""
        if not self.directory_size:
            return -1
        slot: uint64_t = (key - self.key_view[0]) >> self.directory_shift
        if slot >= self.directory_size:
            return -1
        low: cython.Py_ssize_t = self.directory[slot]
        high: cython.Py_ssize_t = self.directory[slot + 1]
        while low < high:
            middle: cython.Py_ssize_t = (low + high) >> 1
            if self.key_view[middle] == key:
                return middle
            if self.key_view[middle] < key:
                low = middle + 1
            else:
                high = middle
        return -1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_removed(self, id: uint32_t) -> cython.bint:
        return id < self.tombstone_room and self.tombstones[id]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def reserve(self, more: cython.Py_ssize_t) -> cython.int:
        """Make room in the append buffer for `more` entries."""
        needed: cython.Py_ssize_t = self.appended_count + more
        if needed <= self.appended_room:
            return 0
        if needed > MAX_ENTRIES:
            with cython.gil:
                raise InputError(f"the append buffer holds at most {MAX_ENTRIES:,} entries")
        room: cython.Py_ssize_t = min(max(256, needed, 4 * self.appended_room), MAX_ENTRIES)
        self.appended = cython.cast(
            cython.pointer[Appended], resized(self.appended, room * cython.sizeof(Appended))
        )
        self.chains = cython.cast(cython.pointer[uint32_t], resized(self.chains, 8 * room))
        self.appended_room = room
        memset(self.chains, 0, 8 * room)
        i: cython.Py_ssize_t
        for i in range(self.appended_count):
            chain: cython.pointer[uint32_t] = _chain_of(self, self.appended[i].key)
            self.appended[i].previous, chain[0] = chain[0], i + 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def append(
        self, id: uint32_t, keys: cython.pointer[cython.const[uint64_t]], count: cython.Py_ssize_t
    ) -> cython.int:
        self.reserve(count)
        self.id_limit = max(self.id_limit, cython.cast(cython.Py_ssize_t, id) + 1)
        i: cython.Py_ssize_t
        for i in range(count):
            chain: cython.pointer[uint32_t] = _chain_of(self, keys[i])
            self.appended[self.appended_count] = Appended(keys[i], id, chain[0])
            self.appended_count += 1
            chain[0] = self.appended_count
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def collect(
        self, keys: cython.pointer[cython.const[uint64_t]], count: cython.Py_ssize_t, found: Found
    ) -> cython.void:
        """Add the live ids of these buckets to `found`, which was restarted with `id_limit`."""
        i: cython.Py_ssize_t
        entry: int64_t
        for i in range(count if self.directory_size else 0):
            bucket: cython.Py_ssize_t = self.find(keys[i])
            if bucket >= 0:
                for entry in range(self.offset_view[bucket], self.offset_view[bucket + 1]):
                    _note(self, found, self.id_view[entry])
        for i in range(0, count if self.appended_count else 0, 32):
            _walk_chains(self, keys + i, min(count - i, 32), found)

    def add(self, id: uint32_t, keys: object) -> None:
        key: uint64_t
        for key in [cython.cast(uint64_t, each) for each in keys]:  # a bad key adds nothing
            self.append(id, cython.address(key), 1)

    def remove(self, id: uint32_t, keys: object = ()) -> None:
        """Leave a tombstone. The id may be used again only after `seal`."""
        if id >= self.id_limit or self.is_removed(id):
            return
        if id >= self.tombstone_room:
            room: cython.Py_ssize_t = 2 * self.id_limit
            self.tombstones = cython.cast(cython.pointer[uint8_t], resized(self.tombstones, room))
            memset(self.tombstones + self.tombstone_room, 0, room - self.tombstone_room)
            self.tombstone_room = room
        self.tombstones[id] = True
        self.removed_count += 1

    def gather(self, keys: object) -> list:
        key: uint64_t
        wanted: list = [cython.cast(uint64_t, each) for each in keys]
        self.found.restart(self.id_limit)
        for key in wanted:
            self.collect(cython.address(key), 1, self.found)
        return [self.found.ids[i] for i in range(self.found.count)]

    def span(self, key: uint64_t) -> range:
        """Where the sealed bucket of `key` lies in `ids`, and in whatever is kept in that order."""
        bucket: cython.Py_ssize_t = self.find(key)
        if bucket < 0:
            return range(0)
        return range(self.offset_view[bucket], self.offset_view[bucket + 1])

    def seal(self, keys: object = (), ids: object = ()) -> None:
        """Fold the append buffer, the tombstones and any further entries into new arrays."""
        if not (self.appended_count or self.removed_count or len(keys)):
            return
        waiting = np.frombuffer(
            cython.cast(cython.p_char, self.appended)[: self.appended_count * 16]
            if self.appended_count
            else b"",
            [("key", np.uint64), ("id", np.uint32), ("previous", np.uint32)],
        )
        old_keys = np.concatenate([np.repeat(self.keys, np.diff(self.offsets)), waiting["key"]])
        old_ids = np.concatenate([self.ids, waiting["id"]])
        if self.removed_count:
            live = np.array([not self.is_removed(i) for i in range(self.id_limit)])[old_ids]
            old_keys, old_ids = old_keys[live], old_ids[live]
        keys, offsets, ids = sort_entries(
            np.concatenate([old_keys, np.asarray(keys, np.uint64).ravel()]),
            np.concatenate([old_ids, np.asarray(ids, np.uint32).ravel()]),
            1,
        )
        self.adopt(keys, offsets, ids)
        self.appended_count = self.appended_room = self.tombstone_room = self.removed_count = 0
        self.appended = cython.cast(cython.pointer[Appended], resized(self.appended, 0))
        self.chains = cython.cast(cython.pointer[uint32_t], resized(self.chains, 0))
