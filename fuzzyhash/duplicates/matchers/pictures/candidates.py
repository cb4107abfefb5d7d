"""Find the pictures that are worth a closer look: those with near PDQ digests, in some turn.

A keeper is stored under the 16 blocks of its upright digest, as `search/multi_index.py` explains.
No pair within 31 bits is missed, and few within `REACH`.
"""

import cython
import numpy as np
from cython.cimports.fuzzyhash.buckets.growing import Found, GrowingStore
from cython.cimports.fuzzyhash.buckets.keys import bucket_key
from cython.cimports.fuzzyhash.digests.hamming import differing_bits
from cython.cimports.fuzzyhash.duplicates.matchers.grouping import Edge, Grouping
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t

REACH = cython.declare(cython.int, 40)  # a smooth picture's digest moves further than most


@cython.final
@cython.cclass
class PictureGrouping(Grouping):
    digests: cython.const[uint8_t][:, :, ::1]  # by document and turn
    is_flat: cython.const[uint8_t][::1]
    near: uint32_t[:, ::1]
    store: GrowingStore
    found: Found
    judge: object

    def __init__(self, protected: object, goal: int, turns: object, judge: object = None) -> None:
        """`judge` gets a document, and a row of (other, turn, distance) for each candidate. It
        gives (other, similarity, distance) for each match. Without it, every candidate matches."""
        super().__init__(protected, goal)
        packed = np.ascontiguousarray(turns).view(np.uint8).reshape(len(protected), 8, 32)
        self.digests, self.is_flat = packed, (~packed.any(axis=(1, 2))).view(np.uint8)
        self.near = np.empty((8 * len(protected), 3), np.uint32)
        self.store, self.found, self.judge = GrowingStore(), Found(), judge

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def find(self, document: cython.Py_ssize_t) -> cython.int:
        count: cython.Py_ssize_t = 0
        turn: cython.int
        i: cython.Py_ssize_t
        for turn in range(0 if self.is_flat[document] else 8):
            sought: cython.p_const_uchar = cython.address(self.digests[document, turn, 0])
            self.probe(sought)
            for i in range(self.found.count):
                other: uint32_t = self.found.ids[i]
                bits: cython.int = differing_bits(
                    sought, cython.address(self.digests[other, 0, 0]), 32
                )
                if bits <= REACH and self.judge is None:
                    self.offer(Edge(document, other, 1, bits, False))
                elif bits <= REACH:
                    self.near[count, 0], self.near[count, 1] = other, turn
                    self.near[count, 2] = bits
                    count += 1
        if count:
            with cython.gil:
                for match in self.judge(document, np.asarray(self.near[:count])):
                    self.offer(Edge(document, match[0], match[1], match[2], False))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def probe(self, digest: cython.p_const_uchar) -> cython.int:
        keys = cython.declare(uint64_t[17])
        block: cython.int
        bit: cython.int
        self.found.restart(self.store.id_limit)
        for block in range(16):
            for bit in range(17):  # the last flips none
                keys[bit] = bucket_key(block, (_block(digest, block) ^ 1 << bit) & 0xFFFF)
            self.store.collect(keys, 17, self.found)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def admit(self, document: cython.Py_ssize_t) -> cython.int:
        keys = cython.declare(uint64_t[16])
        block: cython.int
        for block in range(16):
            upright: cython.p_const_uchar = cython.address(self.digests[document, 0, 0])
            keys[block] = bucket_key(block, _block(upright, block))
        return 0 if self.is_flat[document] else self.store.append(document, keys, 16)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _block(digest: cython.p_const_uchar, block: cython.int) -> uint32_t:
    return digest[2 * block] | digest[2 * block + 1] << 8
