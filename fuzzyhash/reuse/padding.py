"""Padding in binary data: 32 bytes or more that repeat a pattern of 1, 2, 4 or 8 bytes.

It is passed over as punctuation is in text, since any two programs share a page of zeros.
"""

import cython
import numpy as np
from cython.cimports.fuzzyhash.bits import load64

SHORTEST = cython.declare(cython.Py_ssize_t, 32)


@cython.cfunc
def _between_padding(data: bytes) -> list:
    """The (start, end) of each stretch that is no padding."""
    at: cython.p_uchar = data
    size: cython.Py_ssize_t = len(data)
    stretches = []
    done: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t = 0
    while i + 16 <= size:
        if load64(at + i) != load64(at + i + 8):
            i += 8
            continue
        start: cython.Py_ssize_t = i
        end: cython.Py_ssize_t = i + 16
        while start > done and at[start - 1] == at[start + 7]:
            start -= 1
        while end < size and at[end] == at[end - 8]:
            end += 1
        if end - start >= SHORTEST:
            stretches.append((done, start))
            i = done = end
        else:
            i += 8
    return [*stretches, (done, size)]


def without_padding(data: bytes) -> bytes:
    return b"".join([data[start:end] for start, end in _between_padding(data)])


def with_padding(data: bytes, offsets: object) -> object:
    """Where the bytes at these offsets of `without_padding(data)` stand in `data`."""
    starts, ends = np.array(_between_padding(data), np.int64).T
    kept = np.cumsum(ends - starts)
    return offsets + (ends - kept)[np.searchsorted(kept, offsets, "right")]
