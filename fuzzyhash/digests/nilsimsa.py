"""Nilsimsa: 256 bits that say which counters of byte triplets stand above their mean.

This is cmeclax's design, described by Damiani and others in "An Open Digest-based Technique for
Spam Detection" (2004). It costs O(n) in constant memory.

Eight triplets (a, b, c) of each five-byte window pick the counter (f(a) xor g(b)) + h(c). Here all
eight are worked out at once, one in each byte of a machine word.
"""

import re

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.fuzzyhash.bits import load64, popcount
from cython.cimports.fuzzyhash.digests.digest import Digest, Scheme
from cython.cimports.fuzzyhash.digests.hamming import HammingScheme
from cython.cimports.fuzzyhash.digests.window import bits_above, slide
from cython.cimports.fuzzyhash.features.content import Content
from cython.cimports.libc.stdint import int64_t, uint32_t, uint64_t
from cython.cimports.libc.string import memset

THRESHOLD = 0.9375  # a score of 120

# The age of each byte of each triplet, where 0 is the newest. Those that fit soonest lead.
TRIPLETS = ((0, 1, 2), (0, 1, 3), (0, 2, 3), (0, 1, 4), (0, 2, 4), (0, 3, 4), (4, 1, 0), (4, 3, 0))

# What a byte of each age brings to the xor and to the sum. Adding 128 is the same as an xor with
# it, so the top bits move to the xor, and the sums then cannot carry from one byte into the next.
_XORED = cython.declare(ByAgeAndByte)
_ADDED = cython.declare(ByAgeAndByte)


@cython.cfunc
def _fill_tables() -> cython.void:
    transitions = cython.declare(uint64_t[256])
    taken = cython.declare(cython.bint[256], [False] * 256)
    value: cython.int = 0
    byte: cython.int
    for byte in range(256):
        value = 2 * ((53 * value + 1) & 255)
        if value > 255:
            value -= 255
        while taken[value]:
            value = (value + 1) & 255
        transitions[byte], taken[value] = value, True

    k: cython.int
    a: cython.int
    b: cython.int
    c: cython.int
    for k, (a, b, c) in enumerate(TRIPLETS):
        for byte in range(256):
            addend: uint64_t = transitions[byte ^ transitions[k]]
            _XORED[a][byte] |= transitions[(byte + k) & 255] << 8 * k
            _XORED[b][byte] |= (transitions[byte] * (2 * k + 1) & 255) << 8 * k
            _XORED[c][byte] |= (addend & 128) << 8 * k
            _ADDED[c][byte] |= (addend & 127) << 8 * k


_fill_tables()


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _counters(window: cython.p_const_uchar) -> uint64_t:
    """The counter that each triplet of these five bytes picks."""
    xored: uint64_t = 0
    added: uint64_t = 0
    age: cython.Py_ssize_t
    for age in range(5):
        xored ^= _XORED[age][window[4 - age]]
        if age != 1:  # which ends no triplet
            added |= _ADDED[age][window[4 - age]]
    top_bits: uint64_t = xored & cython.cast(uint64_t, 0x8080808080808080)
    return ((xored ^ top_bits) + added) ^ top_bits


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _byte(word: uint64_t, k: cython.Py_ssize_t) -> uint32_t:
    half: uint32_t = word >> 32 if k >= 4 else word  # by halves it takes fewer instructions
    return half >> 8 * (k & 3) & 255


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _count_block(
    counts: cython.pointer[int64_t], data: cython.p_const_uchar, count: cython.Py_ssize_t
) -> cython.void:
    """Give each triplet its own histogram, so that one count seldom waits for another."""
    histograms = cython.declare(Histograms)
    memset(histograms, 0, cython.sizeof(histograms))
    i: cython.Py_ssize_t
    k: cython.Py_ssize_t
    following: uint64_t = _counters(data - 4)
    for i in range(count):
        counters: uint64_t = following
        following = _counters(data + min(i + 1, count - 1) - 4)  # ahead of the stores, as in TLSH
        for k in range(8):
            histograms[k][_byte(counters, k)] += 1
    for i in range(256):
        total: uint32_t = 0
        for k in range(8):
            total += histograms[k][i]
        counts[i] += total


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _count(
    opaque: cython.p_void, data: cython.p_const_uchar, count: cython.Py_ssize_t
) -> cython.void:
    state = cython.cast(cython.pointer[NilsimsaState], opaque)
    position: uint64_t = state.window.position
    i: cython.Py_ssize_t = 0
    k: cython.Py_ssize_t
    while i < count and position + i < 4:  # the first bytes end only 0, 0, 1 and 3 triplets
        for k in range((position + i >= 2) + 2 * (position + i == 3)):
            state.counts[_byte(_counters(data + i - 4), k)] += 1
        i += 1
    while count - i >= 512:  # enough to pay for clearing the histograms
        block: cython.Py_ssize_t = min(count - i, 1 << 24)
        _count_block(state.counts, data + i, block)
        i += block
    following: uint64_t = _counters(data + i - 4) if i < count else 0
    while i < count:
        counters: uint64_t = following
        following = _counters(data + min(i + 1, count - 1) - 4)
        for k in range(8):
            state.counts[_byte(counters, k)] += 1
        i += 1


@cython.cclass
class NilsimsaScheme(HammingScheme):
    def __init__(self) -> None:
        self.method = "nilsimsa"
        self.settings = {}
        self.digest_type = Nilsimsa
        self.width = 32
        self.state_size = cython.sizeof(NilsimsaState)
        self.whole_distances = True
        self.threshold = THRESHOLD

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def absorb(
        self,
        state: cython.p_void,
        content: cython.pointer[cython.const[Content]],
        last: cython.bint,
    ) -> cython.int:
        counted = cython.cast(cython.pointer[NilsimsaState], state)
        slide(cython.address(counted.window), content, _count, state)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def finish(self, state: cython.p_void, packed: cython.p_uchar) -> cython.int:
        counted = cython.cast(cython.pointer[NilsimsaState], state)
        length: int64_t = counted.window.position
        mean: int64_t = max(0, 8 * length - 28) >> 8
        i: cython.Py_ssize_t
        for i in range(32):
            packed[i] = bits_above(counted.counts + 8 * (31 - i), mean)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_degenerate(self, packed: cython.p_const_uchar) -> cython.bint:
        # So few bits that all such digests would match one another at the default threshold.
        bits: cython.int = 0
        i: cython.Py_ssize_t
        for i in range(4):
            bits += popcount(load64(packed + 8 * i))
        return self.similarity_at(2 * bits) >= self.threshold

    def format(self, packed: bytes) -> str:
        return packed.hex()


@cython.no_gc
@cython.cclass
class Nilsimsa(Digest):
    """`distance` counts the bits that differ, and `compare` is `score` / 128, or 0.0 below that."""

    def score(self, other: object, /) -> int:
        """The customary score: from −128, where every bit differs, to 128."""
        return 128 - self.distance(other)


_SCHEME = cython.declare(Scheme, NilsimsaScheme())


def scheme(input_type: object) -> Scheme:
    return _SCHEME


def nilsimsa(data: object) -> Digest:
    """Digest bytes, or a str as UTF-8."""
    return _SCHEME.digest(data)


def parse(text: str) -> Digest | None:
    """Return None unless `text` is 64 hex digits."""
    return _SCHEME.wrap(bytes.fromhex(text)) if re.fullmatch("[0-9A-Fa-f]{64}", text) else None
