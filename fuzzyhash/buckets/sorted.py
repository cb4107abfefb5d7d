"""The bucket store in flat arrays that never change, for memory and for memory-mapped files.

    keys      uint64[buckets]      ascending
    offsets   int64[buckets + 1]   bucket i holds ids[offsets[i]:offsets[i + 1]]
    ids       uint32[entries]      in the order given

A stable radix sort builds them. A directory over the keys' top bits makes a look-up O(1) for hashed
keys, and a binary search for others. Any number of threads may read at once.
"""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
import numpy as np
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.stdint import int64_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy, memset

from fuzzyhash.errors import InputError, StorageError

MAX_BUCKETS = cython.declare(cython.Py_ssize_t, 2**32 - 2)


@cython.final
@cython.cclass
class SortedStore:
    def __init__(self, keys: object, offsets: object, ids: object) -> None:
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

    def __dealloc__(self):
        free(self.directory)

    @staticmethod
    def build(keys: object, ids: object, *, least: cython.Py_ssize_t = 1) -> SortedStore:
        """Put ids[i] into the bucket of keys[i], and keep the buckets of `least` ids or more."""
        store: SortedStore = SortedStore.__new__(SortedStore)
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
        if buckets > MAX_BUCKETS:
            raise InputError(f"a bucket store holds at most {MAX_BUCKETS:,} buckets")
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
        self.id_limit = int(ids.max()) + 1 if len(ids) else 0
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
        """The number of the bucket with this key, or -1."""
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

    def dense_offsets(self, key_limit: int) -> object:
        """uint32 offsets by key, not by bucket: a range of small keys is then read with no search.

        Raises IndexError if a key is `key_limit` or more.
        """
        sizes = np.zeros(key_limit + 1, np.uint32)
        sizes[1:][self.keys] = np.diff(self.offsets)
        return sizes.cumsum(dtype=np.uint32)


def join_components(
    parents: uint32_t[::1], offsets: cython.const[int64_t][::1], ids: cython.const[uint32_t][::1]
) -> None:
    """Join the members of each bucket, leaving in `parents` the least id of each one's component.

    `parents` starts as 0, 1, 2, … and covers every id.
    """
    bucket: cython.Py_ssize_t
    i: cython.Py_ssize_t
    with cython.nogil:
        for bucket in range(len(offsets) - 1):
            for i in range(offsets[bucket] + 1, offsets[bucket + 1]):
                a: uint32_t = ids[i - 1]
                b: uint32_t = ids[i]
                while parents[a] != parents[b]:  # Rem's algorithm, with splicing
                    if parents[a] < parents[b]:
                        a, b = b, a
                    above: uint32_t = parents[a]
                    parents[a] = parents[b]
                    a = above
        for i in range(len(parents)):
            parents[i] = parents[parents[i]]


def sort_entries(keys: object, ids: object, least: cython.Py_ssize_t) -> tuple:
    """Return (keys, offsets, ids) of the buckets with at least `least` entries.

    Overwrites its arguments, which are uint64 and uint32 arrays.
    """
    unsorted_keys: uint64_t[::1] = keys
    unsorted_ids: uint32_t[::1] = ids
    count: cython.Py_ssize_t = len(unsorted_keys)
    if len(unsorted_ids) != count:
        raise ValueError(f"{count} keys do not match {len(unsorted_ids)} ids")
    if count == 0:
        return keys, np.zeros(1, np.int64), ids
    arrays = np.empty(count, np.uint64), np.empty(count + 1, np.int64), np.empty(count, np.uint32)
    bucket_keys: uint64_t[::1] = arrays[0]
    offsets: int64_t[::1] = arrays[1]
    members: uint32_t[::1] = arrays[2]
    buckets: cython.Py_ssize_t = 0
    kept: cython.Py_ssize_t = 0
    start: cython.Py_ssize_t = 0
    with cython.nogil:
        _sort(
            cython.address(unsorted_keys[0]),
            cython.address(unsorted_ids[0]),
            cython.address(bucket_keys[0]),
            cython.address(members[0]),
            count,
        )
        while start < count:
            stop: cython.Py_ssize_t = start + 1
            while stop < count and bucket_keys[stop] == bucket_keys[start]:
                stop += 1
            if stop - start >= least:
                bucket_keys[buckets], offsets[buckets] = bucket_keys[start], kept
                buckets += 1
                while start < stop:
                    members[kept] = members[start]
                    kept += 1
                    start += 1
            start = stop
        offsets[buckets] = kept
    return _cut(arrays[0], buckets), _cut(arrays[1], buckets + 1), _cut(arrays[2], kept)


def _cut(array: object, length: int) -> object:
    # A view would keep the whole array alive.
    return array[:length].copy() if length < 0.8 * len(array) else array[:length]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _insertion_sort(
    keys: cython.pointer[uint64_t], ids: cython.pointer[uint32_t], count: cython.Py_ssize_t
) -> cython.void:
    i: cython.Py_ssize_t
    for i in range(1, count):
        key: uint64_t = keys[i]
        entry: uint32_t = ids[i]
        place: cython.Py_ssize_t = i
        while place and keys[place - 1] > key:
            keys[place], ids[place] = keys[place - 1], ids[place - 1]
            place -= 1
        keys[place], ids[place] = key, entry


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sort(
    keys: cython.pointer[uint64_t],
    ids: cython.pointer[uint32_t],
    sorted_keys: cython.pointer[uint64_t],
    sorted_ids: cython.pointer[uint32_t],
    count: cython.Py_ssize_t,
) -> cython.void:
    """Sort into the second pair of arrays, using the first as scratch space."""
    least: uint64_t = keys[0]
    most: uint64_t = keys[0]
    i: cython.Py_ssize_t
    for i in range(count):
        least, most = min(least, keys[i]), max(most, keys[i])
    shift: cython.int = 0
    while (most - least) >> shift >= cython.cast(uint64_t, min(2 * count, 2048)):
        shift += 1
    digits: cython.Py_ssize_t = ((most - least) >> shift) + 1

    ends = cython.declare(int64_t[2049])
    memset(ends, 0, 8 * (digits + 1))
    for i in range(count):
        ends[((keys[i] - least) >> shift) + 1] += 1
    for i in range(digits):
        ends[i + 1] += ends[i]
    for i in range(count):
        digit: uint64_t = (keys[i] - least) >> shift
        sorted_keys[ends[digit]], sorted_ids[ends[digit]] = keys[i], ids[i]
        ends[digit] += 1
    if shift == 0:
        return

    start: cython.Py_ssize_t = 0
    done: cython.Py_ssize_t = 0  # short stretches wait for one insertion sort over all of them
    for i in range(digits):
        size: cython.Py_ssize_t = ends[i] - start
        if size > 24:
            _insertion_sort(sorted_keys + done, sorted_ids + done, start - done)
            _sort(sorted_keys + start, sorted_ids + start, keys + start, ids + start, size)
            memcpy(sorted_keys + start, keys + start, 8 * size)
            memcpy(sorted_ids + start, ids + start, 4 * size)
            done = ends[i]
        start = ends[i]
    _insertion_sort(sorted_keys + done, sorted_ids + done, count - done)
