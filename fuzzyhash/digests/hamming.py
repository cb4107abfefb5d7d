"""What digests of plain bits share: the Hamming distance, and keys from blocks of the bits."""

# build: also avx512
# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.fuzzyhash.bits import load64, prefetch
from cython.cimports.fuzzyhash.buckets.keys import KeyMaker, bucket_key
from cython.cimports.fuzzyhash.digests.digest import Scheme
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.string import memcpy

from fuzzyhash.errors import whole_number


@cython.cclass
class HammingScheme(Scheme):
    # The distance is the number of bits that differ. By chance half of them do.

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def distance(self, a: cython.p_const_uchar, b: cython.p_const_uchar) -> cython.double:
        return differing_bits(a, b, self.width)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def similarity_at(self, distance: cython.double) -> cython.double:
        return max(0.0, 1 - distance / (4 * self.width))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def distances(
        self,
        a: cython.p_const_uchar,
        rows: cython.p_const_uchar,
        count: cython.Py_ssize_t,
        bound: cython.double,
        out: cython.p_double,
    ) -> cython.void:
        if self.width == 8:  # a constant width lets the compiler unroll each case
            _distances(a, rows, count, 8, out)
        elif self.width == 16:
            _distances(a, rows, count, 16, out)
        else:
            _distances(a, rows, count, 32, out)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _distances(
    a: cython.p_const_uchar,
    rows: cython.p_const_uchar,
    count: cython.Py_ssize_t,
    width: cython.Py_ssize_t,
    out: cython.p_double,
) -> cython.void:
    query = cython.declare(cython.uchar[32])  # a copy, which writing to `out` cannot change
    memcpy(query, a, width)
    i: cython.Py_ssize_t
    while count > 0:  # a scan waits for memory, which the processor alone asks for too late
        for i in range(0, 16 * width, 64):
            prefetch(rows + 4096 + i)
        for i in range(min(count, 16)):
            out[i] = differing_bits(query, rows + width * i, width)
        rows, out, count = rows + 16 * width, out + 16, count - 16


@cython.cclass
class BlockKeys(KeyMaker):
    """Digests that differ in fewer bits than there are blocks agree in a whole block."""

    def __init__(self, scheme: Scheme, blocks: object) -> None:
        KeyMaker.__init__(self, scheme.width, blocks=blocks)
        self.most = self.blind_distance = whole_number("blocks", blocks, 1, scheme.width * 4)
        self.blind_similarity = scheme.similarity_at(blocks)

    @staticmethod
    def choose(scheme: Scheme, accepts: object, share: float) -> dict | None:
        bits = 8 * scheme.width
        for blocks in range(1, bits // 2):
            if blocks > share * 2 ** (bits // blocks):
                break
            if not accepts(blocks, scheme.similarity_at(blocks)):
                return {"blocks": blocks}
        return None

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def write(
        self, packed: cython.p_const_uchar, keys: cython.pointer[uint64_t]
    ) -> cython.Py_ssize_t:
        length: cython.Py_ssize_t = 8 * self.width // self.most
        mask: uint64_t = (cython.cast(uint64_t, 1) << min(length, 52)) - 1
        block: cython.Py_ssize_t
        for block in range(self.most):
            byte: cython.Py_ssize_t = min(block * length >> 3, self.width - 8)
            bits: uint64_t = load64(packed + byte) >> (block * length - 8 * byte)
            keys[block] = bucket_key(block, bits & mask)
        return self.most
