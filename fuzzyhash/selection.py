"""Select the least of many entries, without sorting them.

The pivots come from samples, after Floyd and Rivest (1975): about 1.5 passes in all.
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.stdint import int64_t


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
