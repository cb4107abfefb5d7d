"""Choose a node's links among its candidates, for graph.py."""

# build: also x86-64-v3, avx512
import cython
from cython.cimports.fuzzyhash.bits import prefetch
from cython.cimports.libc.stdint import int8_t, int16_t, int32_t, int64_t, uint32_t

_MOST = cython.declare(cython.Py_ssize_t, 256)  # candidates of one node


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _distance(
    a: cython.pointer[cython.const[int8_t]],
    b: cython.pointer[cython.const[int8_t]],
    width: cython.Py_ssize_t,
) -> int32_t:
    total: int32_t = 0
    i: cython.Py_ssize_t
    for i in range(width & -64):
        step: int16_t = cython.cast(int8_t, a[i] - b[i])
        total += step * step
    return total


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sort_distinct(values: cython.pointer[int64_t], count: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Each value's place is the number of lesser ones, which vectors count with no branch."""
    ranked = cython.declare(int64_t[256])
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    for i in range(count):
        ranked[i] = -1
    for i in range(count, (count + 7) & -8):
        values[i] = cython.cast(int64_t, 1) << 62
    for i in range(count):
        place: int64_t = 0
        for j in range((count + 7) & -8):
            place += values[j] < values[i]
        ranked[place] = values[i]
    j = 0
    for i in range(count):
        values[j] = ranked[i]
        j += ranked[i] >= 0
    return j


def prune(
    codes: cython.const[int8_t][:, ::1],
    offsets: cython.const[int64_t][::1],
    candidates: cython.const[uint32_t][::1],
    slacks: cython.const[cython.float][::1],
    first: cython.Py_ssize_t,
    links: uint32_t[:, ::1],
) -> None:
    """For the nodes from `first` on, keep each candidate that no nearer link leads to.

    A link does so if its squared distance to the candidate, times its slack, is below the node's.
    """
    entries = cython.declare(int64_t[256])
    width: cython.Py_ssize_t = codes.shape[1]
    row: cython.Py_ssize_t
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    with cython.nogil:
        for row in range(links.shape[0]):
            node: uint32_t = first + row
            start: int64_t = offsets[node]
            count: cython.Py_ssize_t = min(offsets[node + 1] - start, _MOST)
            for i in range(count):
                coming: uint32_t = candidates[min(start + i + 6, len(candidates) - 1)]
                for j in range(0, width, 64):
                    prefetch(cython.address(codes[coming, j]))
                other: uint32_t = candidates[start + i]
                apart: int64_t = _distance(
                    cython.address(codes[node, 0]), cython.address(codes[other, 0]), width
                )
                entries[i] = apart << 32 | other
            count = _sort_distinct(entries, count)
            kept: cython.Py_ssize_t = 0
            i = 0
            while i < count and kept < links.shape[1]:
                link: uint32_t = cython.cast(uint32_t, entries[i])
                i += 1
                if link == node:
                    continue
                links[row, kept] = link
                kept += 1
                slack: cython.float = slacks[link]
                left: cython.Py_ssize_t = i
                for j in range(i, count):
                    entry: int64_t = entries[j]
                    other = cython.cast(uint32_t, entry)
                    between: int32_t = _distance(
                        cython.address(codes[link, 0]), cython.address(codes[other, 0]), width
                    )
                    entries[left] = entry
                    left += not slack * between < entry >> 32
                count = left
            for i in range(kept, links.shape[1]):
                links[row, i] = node
