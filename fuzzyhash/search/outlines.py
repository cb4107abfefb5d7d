"""What a `Sieve` needs of a digest: its keys, its bitmap and its slack. None loses a pair."""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
import numpy as np
from cython.cimports.fuzzyhash.bits import load64, mix
from cython.cimports.fuzzyhash.buckets.keys import bucket_key
from cython.cimports.fuzzyhash.buckets.sieve import Probe, Sieve, Visitor
from cython.cimports.fuzzyhash.digests.ssdeep import SHARED_RUN, PackedSsdeep
from cython.cimports.fuzzyhash.selection import quickselect
from cython.cimports.libc.stdint import UINT16_MAX, int64_t, uint16_t, uint32_t, uint64_t
from cython.cimports.libc.string import memset

ONE = cython.declare(uint64_t, 1)


def choose_outliner(scheme: object, limit: object) -> object:
    """For the methods whose keys bring up too many, if `limit` leaves anything to rule out."""
    if scheme.method != "ssdeep" and not (scheme.method == "simhash" and scheme.width == 8):
        return None
    distance = sum([limit.accepts(d, scheme.similarity_of(d)) for d in range(1, 101)])
    if scheme.method == "ssdeep":
        return SsdeepOutliner(100 - distance) if distance < 100 else None
    return WordOutliner(distance) if distance < 16 else None


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _probe(scratch: cython.pointer[Scratch], keys: cython.Py_ssize_t, slack: cython.float) -> Probe:
    return Probe(cython.address(scratch.keys[0]), keys, cython.address(scratch.bitmap[0]), slack)


@cython.cclass
class Outliner:
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def outline(
        self,
        packed: cython.p_const_uchar,
        side: cython.int,
        seeks: cython.bint,
        scratch: cython.pointer[Scratch],
    ) -> Probe:
        """With the keys under which it `seeks` others, or else those under which they find it."""
        return _probe(scratch, 0, 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add(self, sieve: Sieve, id: uint32_t, packed: cython.p_const_uchar) -> cython.int:
        scratch = cython.declare(Scratch)
        side: cython.int
        for side in range(self.sides):
            sieve.add(id, self.outline(packed, side, False, cython.address(scratch)))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def search(
        self,
        sieve: Sieve,
        visitor: Visitor,
        packed: cython.p_const_uchar,
        first: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
    ) -> cython.int:
        """An id may be visited once for each of its sides, and for each of ours."""
        scratch = cython.declare(Scratch)
        side: cython.int
        for side in range(self.sides if first < stop else 0):
            visitor.restart(sieve.count)
            probe: Probe = self.outline(packed, side, True, cython.address(scratch))
            sieve.search(visitor, probe, first, stop, True)
        return 0


@cython.final
@cython.cclass
class WordOutliner(Outliner):
    """Two words within a distance of d agree in one of d + 1 blocks. Where those would be short,
    two make one block, which is also sought with each bit flipped (Norouzi et al., 2012)."""

    distance: cython.int
    blocks: cython.int

    def __init__(self, distance: int) -> None:
        self.words = self.sides = 1
        self.distance, self.blocks = distance, distance + 1 if distance < 4 else distance // 2 + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def outline(
        self,
        packed: cython.p_const_uchar,
        side: cython.int,
        seeks: cython.bint,
        scratch: cython.pointer[Scratch],
    ) -> Probe:
        word: uint64_t = load64(packed)
        length: cython.int = min(64 // self.blocks, 32)
        count: cython.Py_ssize_t = 0
        block: cython.int
        bit: cython.int
        for block in range(self.blocks):
            key: uint64_t = bucket_key(block, word >> block * length & (ONE << length) - 1)
            scratch.keys[count] = key
            count += 1
            for bit in range(length if seeks and self.blocks + block <= self.distance else 0):
                scratch.keys[count] = key ^ ONE << bit
                count += 1
        scratch.bitmap[0] = word
        return _probe(scratch, count, 0.5 * self.distance)


@cython.final
@cython.cclass
class SsdeepOutliner(Outliner):
    """Each of the two strings is a row, keyed by its runs of seven symbols. Its bitmap tells which
    symbols it holds once and which twice, and an insertion or a deletion flips at most one bit."""

    score: cython.int
    edits: cython.double  # as a share of two strings' length, more than this misses the score

    def __init__(self, score: int) -> None:
        self.words = self.sides = 2
        self.score = score
        self.edits = sum([100 - 100 * steps // 64 >= score for steps in range(65)]) / 64

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def outline(
        self,
        packed: cython.p_const_uchar,
        side: cython.int,
        seeks: cython.bint,
        scratch: cython.pointer[Scratch],
    ) -> Probe:
        digest = cython.cast(cython.pointer[PackedSsdeep], packed)
        length: cython.int = min(digest.shortened.lengths[side], 64 >> side)
        level: cython.int = digest.level + side
        may_score: cython.bint = length << min(level, 8) >= self.score
        once: uint64_t = 0
        twice: uint64_t = 0
        run: uint64_t = 0
        whole: uint64_t = level
        count: cython.Py_ssize_t = 0
        i: cython.int
        for i in range(length):
            symbol: uint64_t = digest.shortened.symbols[64 * side + i] & 63
            twice |= once & ONE << symbol
            once |= ONE << symbol
            run = (run << 6 | symbol) & (ONE << 6 * SHARED_RUN) - 1
            whole = mix(whole + symbol + 1)
            scratch.keys[count] = bucket_key(level, run)
            count += may_score and i >= SHARED_RUN - 1
        if side == 0:  # equal digests score 100, however short they are
            scratch.keys[count] = bucket_key(64, whole)
            count += 1
        scratch.bitmap[0], scratch.bitmap[1] = once, twice
        slack: cython.float = max(self.edits * length - 1.0 / 128, 0.0)
        return _probe(scratch, count, slack)


@cython.final
@cython.cclass
class SignatureOutliner(Outliner):
    """MinHash signatures that agree in k of n slots agree in one of the n − k + 1 rarest values of
    each. A value flips a bit of the bitmap, unless no other signature has it."""

    size: cython.Py_ssize_t
    agreeing: cython.Py_ssize_t
    frequencies: uint16_t[::1]  # each is shared by many values, which only blunts the order
    mask: uint64_t

    def __init__(self, signatures: cython.const[cython.uchar][::1], size: int, agreeing: int):
        self.size, self.agreeing, self.sides = size, agreeing, 1
        self.words = min(1 << ((size - agreeing) // 16).bit_length(), MOST_WORDS)
        self.frequencies = np.zeros(1 << (len(signatures) // 16).bit_length(), np.uint16)
        self.mask = len(self.frequencies) - 1
        row: cython.Py_ssize_t
        slot: cython.Py_ssize_t
        with cython.nogil:
            for row in range(len(signatures) // (4 * self.size)):
                for slot in range(self.size):
                    at: uint64_t = _token(cython.address(signatures[4 * self.size * row]), slot)
                    at &= self.mask
                    self.frequencies[at] += self.frequencies[at] != UINT16_MAX

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def outline(
        self,
        packed: cython.p_const_uchar,
        side: cython.int,
        seeks: cython.bint,
        scratch: cython.pointer[Scratch],
    ) -> Probe:
        shared: cython.Py_ssize_t = 0
        i: cython.Py_ssize_t
        for i in range(self.size):
            token: uint64_t = _token(packed, i)
            frequency: uint64_t = self.frequencies[token & self.mask]
            scratch.keys[i] = frequency << 47 | token >> 17
        memset(scratch.bitmap, 0, 8 * self.words)
        for i in range(self.size):
            token = scratch.keys[shared] = scratch.keys[i]
            is_shared: uint64_t = token >> 47 > 1
            scratch.bitmap[token >> 30 & (self.words - 1)] ^= is_shared << (token >> 24 & 63)
            shared += is_shared
        prefix: cython.Py_ssize_t = max(shared - self.agreeing + 1, 0)
        quickselect(cython.cast(cython.pointer[int64_t], scratch.keys), 0, shared, prefix)
        return _probe(scratch, prefix, shared - self.agreeing)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _token(signature: cython.p_const_uchar, slot: uint64_t) -> uint64_t:
    return mix(mix(slot + 1 << 32 | cython.cast(cython.pointer[uint32_t], signature)[slot]))
