"""The connected components of ids that share buckets."""

import cython
from cython.cimports.libc.stdint import int64_t, uint32_t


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
