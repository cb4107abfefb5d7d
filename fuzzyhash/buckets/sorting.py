"""Sort (key, id) entries into buckets, by a stable radix sort, and select the least of many.

Selection takes its pivots from samples, after Floyd and Rivest (1975): about 1.5 passes in all.
"""

import cython
import numpy as np
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.stdint import int64_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy, memset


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
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _pivot_place(
    entries: cython.pointer[int64_t], count: cython.Py_ssize_t, nth: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """An entry near the nth, but towards the middle, so that the nth lands in the smaller part."""
    if count < 96:
        a: cython.Py_ssize_t = count >> 2
        b: cython.Py_ssize_t = count >> 1
        c: cython.Py_ssize_t = count - 1 - a
        if entries[a] > entries[b]:
            a, b = b, a
        return a if entries[c] < entries[a] else c if entries[c] < entries[b] else b
    sampled: cython.Py_ssize_t = cython.cast(cython.Py_ssize_t, sqrt(count))
    i: cython.Py_ssize_t
    for i in range(sampled):
        entries[i], entries[i * sampled] = entries[i * sampled], entries[i]
    share: cython.double = cython.cast(cython.double, nth) / count
    rank = cython.cast(cython.Py_ssize_t, sampled * share + (0.5 - share) * sqrt(sampled))
    quickselect(entries, 0, sampled, rank)
    return rank


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _move_lesser_first(
    entries: cython.pointer[int64_t], count: cython.Py_ssize_t, pivot: int64_t
) -> cython.Py_ssize_t:
    """Return how many are less than `pivot`. Reads one entry past `count`."""
    lower: cython.Py_ssize_t = 0
    following: int64_t = entries[0]
    i: cython.Py_ssize_t
    for i in range(count):
        moved: int64_t = following
        following = entries[i + 1]  # ahead of the stores, which a load may have to wait for
        entries[i] = entries[lower]
        entries[lower] = moved
        lower += moved < pivot
    return lower


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def quickselect(
    entries: cython.pointer[int64_t],
    start: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
    nth: cython.Py_ssize_t,
) -> cython.void:
    """Put the nth of distinct entries in its place, the lesser before it, with few branches."""
    while start <= nth < stop and stop - start > 1:
        place: cython.Py_ssize_t = start + _pivot_place(entries + start, stop - start, nth - start)
        pivot: int64_t = entries[place]
        entries[place] = entries[stop - 1]
        place = start + _move_lesser_first(entries + start, stop - 1 - start, pivot)
        entries[stop - 1] = entries[place]
        entries[place] = pivot
        start, stop = (place + 1, stop) if place < nth else (start, place)
