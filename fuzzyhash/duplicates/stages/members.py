"""The loops of planning, over buckets in the layout of a `SortedStore`."""

import cython
import numpy as np
from cython.cimports.fuzzyhash.bits import mix
from cython.cimports.libc.stdint import int64_t, uint8_t, uint32_t, uint64_t

LARGEST_BUCKET = cython.declare(cython.Py_ssize_t, 32)


def mark_members(
    keys: cython.const[uint64_t][::1],
    offsets: cython.const[int64_t][::1],
    ids: cython.const[uint32_t][::1],
    involved: uint8_t[::1],
    oversized: uint64_t[::1],
) -> None:
    """Every member is `involved`, and those of an oversized bucket get the bit of its key."""
    bucket: cython.Py_ssize_t
    i: cython.Py_ssize_t
    with cython.nogil:
        for bucket in range(len(keys)):
            is_large: uint64_t = offsets[bucket + 1] - offsets[bucket] > LARGEST_BUCKET
            for i in range(offsets[bucket], offsets[bucket + 1]):
                involved[ids[i]] = True
                if is_large:
                    oversized[ids[i]] |= is_large << (keys[bucket] & 63)


def hash_memberships(
    offsets: cython.const[int64_t][::1],
    ids: cython.const[uint32_t][::1],
    oversized: cython.const[uint64_t][::1],
) -> object:
    """A hash of each bucket's set of members, or 0 if the bucket need not be listed: it is
    oversized, or every two of its members meet anyway, by a bit that they share."""
    result = np.zeros(len(offsets) - 1, np.uint64)
    hashes: uint64_t[::1] = result
    bits = cython.declare(uint64_t[32])
    bucket: cython.Py_ssize_t
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    with cython.nogil:
        for bucket in range(len(hashes)):
            count: cython.Py_ssize_t = offsets[bucket + 1] - offsets[bucket]
            hashed: uint64_t = 0
            strangers: cython.int = 0
            for i in range(count if count <= LARGEST_BUCKET else 0):
                id: uint64_t = ids[offsets[bucket] + i]
                hashed += mix(mix(mix(id + 1)))
                bits[i] = oversized[id]
                for j in range(0 if strangers else i):
                    strangers += not bits[i] & bits[j]
            hashes[bucket] = hashed if strangers else 0
    return result
