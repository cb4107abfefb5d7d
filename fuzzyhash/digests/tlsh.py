"""TLSH: a histogram of byte triplets, cut into four levels at its quartiles.

Oliver, Cheng and Chen, "TLSH - A Locality Sensitive Hash" (2013); the standard variant, with 128
buckets and a one-byte checksum, as release 4.12.1 computes it. It costs O(n) in constant memory.

Six triplets of each five-byte window, and the checksum, go through three steps of a Pearson hash.
Here the first two steps come from tables of byte pairs, several triplets to an entry, and the last
is applied once, to the finished histograms. That leaves four look-ups for a byte in place of 21.
"""

import re

# build: also avx512
# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.fuzzyhash.digests.digest import Digest, Scheme
from cython.cimports.fuzzyhash.digests.window import bits_above, slide
from cython.cimports.fuzzyhash.features.content import Content
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import int64_t, uint16_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy, memset

from fuzzyhash.digests.tlsh_tables import LENGTH_BOUNDS, PEARSON
from fuzzyhash.errors import InputError, NoDigestError

THRESHOLD = 0.8  # a distance of 40
CHANCE_DISTANCE = cython.declare(cython.double, 200)  # unrelated inputs of like length
_HALF_TELLS = cython.declare(cython.double, 60)  # half of the buckets rule most rows out of this
MIN_LENGTH = cython.declare(uint64_t, 50)
MAX_LENGTH = cython.declare(uint64_t, LENGTH_BOUNDS[169])

TOO_SHORT = cython.declare(cython.int, 1)
TOO_UNIFORM = cython.declare(cython.int, 2)
TOO_LONG = cython.declare(cython.int, 3)

_PEARSON = cython.declare(cython.uchar[256], list(PEARSON))
_LAST_STEP_INPUT = cython.declare(cython.uchar[128], [PEARSON.index(n) for n in range(128)])
_LENGTH_BOUNDS = cython.declare(uint64_t[170], LENGTH_BOUNDS)
_LENGTH_COSTS = cython.declare(cython.int[256], [length_distance(n, 0) for n in range(256)])
_RATIO_COSTS = cython.declare(cython.int[16], [ratio_distance(n, 0) for n in range(16)])

# Indexed by the newest byte and the one that lies 1, 2 or 3 before it. Byte k of an entry belongs
# to the triplet that ends with byte k of the window, oldest first, so one xor serves them all.
_PAIRS_1 = cython.declare(uint32_t[65536])
_PAIRS_2 = cython.declare(uint16_t[65536])
_PAIRS_3 = cython.declare(cython.uchar[65536])


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _two_steps(salt: cython.int, pair: uint32_t) -> uint32_t:
    return _PEARSON[_PEARSON[_PEARSON[salt] ^ pair >> 8] ^ pair & 255]


@cython.cfunc
def _fill_pair_tables() -> cython.void:
    pair: uint32_t
    for pair in range(65536):
        # The xor will also put the pair's older byte on the checksum's part: cancel that.
        checksum: uint32_t = _two_steps(0, pair) ^ pair & 255
        _PAIRS_1[pair] = (
            _two_steps(11, pair) | _two_steps(3, pair) << 8 | _two_steps(2, pair) << 16
        ) | checksum << 24
        _PAIRS_2[pair] = _two_steps(7, pair) | _two_steps(5, pair) << 8
        _PAIRS_3[pair] = _two_steps(13, pair)


_fill_pair_tables()


Picks = cython.struct(first=cython.size_t, second=cython.size_t, third=cython.size_t)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _pick(window: cython.p_const_uchar) -> Picks:
    older = cython.declare(uint32_t)
    pair = cython.declare(uint16_t)
    memcpy(cython.address(older), window, 4)
    memcpy(cython.address(pair), window + 3, 2)
    newest: cython.size_t = pair & 0xFF00
    return Picks(
        _PAIRS_1[pair] ^ older,
        _PAIRS_2[newest + window[2]] ^ older,
        _PAIRS_3[newest + window[1]] ^ older,
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _tally(
    state: cython.pointer[TlshState], picks: Picks, checksum: cython.size_t
) -> cython.size_t:
    # Each triplet has its own histogram, so that one count seldom waits for another.
    state.counts[0][picks.first & 255] += 1
    state.counts[1][picks.first >> 8 & 255] += 1
    state.counts[2][picks.first >> 16 & 255] += 1
    state.counts[3][picks.second & 255] += 1
    state.counts[4][picks.second >> 8 & 255] += 1
    state.counts[5][picks.third & 255] += 1
    return _PEARSON[picks.first >> 24 ^ checksum]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _count(
    opaque: cython.p_void, data: cython.p_const_uchar, count: cython.Py_ssize_t
) -> cython.void:
    state = cython.cast(cython.pointer[TlshState], opaque)
    window: cython.p_const_uchar = data - 4
    if state.window.position < 4:  # only whole windows count
        window += 4 - state.window.position
    last: cython.p_const_uchar = data + count - 5
    if window > last:
        return
    # Look-ups run a window ahead of the counts: a processor may hold back a load until it knows
    # where the stores before it go.
    checksum: cython.size_t = state.checksum
    picks: Picks = _pick(window)
    while window < last:
        window += 1
        following: Picks = _pick(window)
        checksum = _tally(state, picks, checksum)
        picks = following
    state.checksum = _tally(state, picks, checksum)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _fill_buckets(state: cython.pointer[TlshState], buckets: cython.pointer[int64_t]) -> int64_t:
    """Add the histograms and take the last Pearson step. Return a value that none exceeds."""
    totals = cython.declare(int64_t[256])
    ceiling: int64_t = 0
    i: cython.Py_ssize_t
    triplet: cython.Py_ssize_t
    for i in range(256):
        total: int64_t = 0
        for triplet in range(6):
            total += state.counts[triplet][i]
        totals[i] = total
        ceiling |= total
    for i in range(128):
        buckets[i] = totals[_LAST_STEP_INPUT[i]]
    return ceiling


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _count_above(buckets: cython.pointer[int64_t], limit: int64_t) -> int64_t:
    above: int64_t = 0
    i: cython.Py_ssize_t
    for i in range(128):
        above += cython.cast(uint64_t, limit - buckets[i]) >> 63
    return above


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _quantile(buckets: cython.pointer[int64_t], above: int64_t, most: int64_t) -> int64_t:
    """The least value that at most `above` buckets exceed. Bisection beats sorting here."""
    least: int64_t = 0
    while least < most:
        middle: int64_t = (least + most) >> 1
        if _count_above(buckets, middle) <= above:
            most = middle
        else:
            least = middle + 1
    return least


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _pack_levels(
    buckets: cython.pointer[int64_t], ceiling: int64_t, digest: cython.pointer[PackedTlsh]
) -> cython.void:
    upper: int64_t = _quantile(buckets, 32, ceiling)
    median: int64_t = _quantile(buckets, 64, upper)
    lower: int64_t = _quantile(buckets, 96, median)
    digest.ratios[0] = 100 * lower // upper & 15
    digest.ratios[1] = 100 * median // upper & 15
    i: cython.Py_ssize_t
    for i in range(16):
        eight: cython.pointer[int64_t] = buckets + 8 * i
        digest.high[i] = bits_above(eight, median)
        digest.low[i] = digest.high[i] ^ bits_above(eight, lower) ^ bits_above(eight, upper)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _distance(first: cython.p_const_uchar, second: cython.p_const_uchar) -> cython.int:
    a = cython.cast(cython.pointer[PackedTlsh], first)
    b = cython.cast(cython.pointer[PackedTlsh], second)
    return (
        (a.checksum != b.checksum)
        + _LENGTH_COSTS[(a.length - b.length) & 255]
        + _RATIO_COSTS[(a.ratios[0] - b.ratios[0]) & 15]
        + _RATIO_COSTS[(a.ratios[1] - b.ratios[1]) & 15]
        + half_distance(a, b, 0)
        + half_distance(a, b, 1)
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _distance_without_length(a: cython.p_const_uchar, b: cython.p_const_uchar) -> cython.int:
    return _distance(a, b) - _LENGTH_COSTS[(a[1] - b[1]) & 255]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _distances_at_once(
    a: cython.pointer[PackedTlsh], rows: cython.pointer[PackedTlsh], out: cython.p_double
) -> cython.void:
    """`_distance` for ROWS_AT_ONCE rows, dealt into columns so that vectors can work on them."""
    heads = cython.declare(uint32_t[ROWS_AT_ONCE])
    lows = cython.declare(uint64_t[HALVES_AT_ONCE])
    highs = cython.declare(uint64_t[HALVES_AT_ONCE])
    i: cython.Py_ssize_t
    for i in range(ROWS_AT_ONCE):
        prefetch(rows + i + 4 * ROWS_AT_ONCE)
        memcpy(heads + i, rows + i, 4)
        memcpy(lows + 2 * i, rows[i].low, 16)
        memcpy(highs + 2 * i, rows[i].high, 16)
    for i in range(ROWS_AT_ONCE):
        levels: cython.int = level_distance(
            load64(a.low), load64(a.high), lows[2 * i], highs[2 * i]
        ) + level_distance(load64(a.low + 8), load64(a.high + 8), lows[2 * i + 1], highs[2 * i + 1])
        out[i] = (
            levels
            + (a.checksum != heads[i] & 255)
            + length_distance(a.length, heads[i] >> 8)
            + ratio_distance(a.ratios[0], heads[i] >> 16)
            + ratio_distance(a.ratios[1], heads[i] >> 24)
        )


@cython.cclass
class TlshScheme(Scheme):
    def __init__(self) -> None:
        self.method = "tlsh"
        self.settings = {}
        self.digest_type = Tlsh
        self.width = cython.sizeof(PackedTlsh)
        self.state_size = cython.sizeof(TlshState)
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
        counted = cython.cast(cython.pointer[TlshState], state)
        counted.length += content.length
        if counted.length <= MAX_LENGTH:
            slide(cython.address(counted.window), content, _count, state)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def finish(self, state: cython.p_void, packed: cython.p_uchar) -> cython.int:
        counted = cython.cast(cython.pointer[TlshState], state)
        if not MIN_LENGTH <= counted.length <= MAX_LENGTH:
            return TOO_SHORT if counted.length < MIN_LENGTH else TOO_LONG
        buckets = cython.declare(int64_t[128])
        ceiling: int64_t = _fill_buckets(counted, buckets)
        if _count_above(buckets, 0) <= 64:
            return TOO_UNIFORM
        digest = cython.cast(cython.pointer[PackedTlsh], packed)
        _pack_levels(buckets, ceiling, digest)
        i: cython.Py_ssize_t = 0
        while counted.length > _LENGTH_BOUNDS[i]:
            i += 1
        digest.checksum, digest.length = counted.checksum, i
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def distance(self, a: cython.p_const_uchar, b: cython.p_const_uchar) -> cython.double:
        return _distance(a, b)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def similarity_at(self, distance: cython.double) -> cython.double:
        return max(0.0, CHANCE_DISTANCE - distance) / CHANCE_DISTANCE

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
        query = cython.declare(cython.uchar[36])  # a copy, which writing to `out` cannot change
        memcpy(query, a, cython.sizeof(PackedTlsh))
        ours = cython.cast(cython.pointer[PackedTlsh], query)
        while has_vector_popcount and count >= ROWS_AT_ONCE:
            _distances_at_once(ours, cython.cast(cython.pointer[PackedTlsh], rows), out)
            rows += ROWS_AT_ONCE * cython.sizeof(PackedTlsh)
            out, count = out + ROWS_AT_ONCE, count - ROWS_AT_ONCE
        i: cython.Py_ssize_t
        if bound > _HALF_TELLS:
            for i in range(count):
                out[i] = _distance(query, rows + i * cython.sizeof(PackedTlsh))
            return
        most: cython.int = cython.cast(cython.int, bound)
        for i in range(count):
            row: cython.p_const_uchar = rows + i * cython.sizeof(PackedTlsh)
            theirs = cython.cast(cython.pointer[PackedTlsh], row)
            out[i] = (
                _distance(a, row) if half_distance(ours, theirs, 0) <= most else CHANCE_DISTANCE
            )

    def explain(self, failure: int) -> str:
        if failure == TOO_SHORT:
            return f"too short for TLSH, which needs {MIN_LENGTH} bytes"
        if failure == TOO_LONG:
            return f"too long for TLSH, which takes at most {MAX_LENGTH:,} bytes"
        return "too little variety for TLSH"

    def require_length(self, length: int) -> None:
        if length > MAX_LENGTH:
            raise NoDigestError(self.explain(TOO_LONG))

    def to_bytes(self, packed: bytes) -> bytes:
        digest = cython.cast(cython.pointer[PackedTlsh], cython.cast(cython.p_uchar, packed))
        spelled = cython.declare(cython.uchar[35])
        spelled[0], spelled[1] = _swap_digits(digest.checksum), _swap_digits(digest.length)
        spelled[2] = digest.ratios[0] << 4 | digest.ratios[1]
        i: cython.int
        for i in range(16):
            levels: cython.uint = _spread(digest.high[i]) << 1 | _spread(digest.low[i])
            spelled[34 - 2 * i], spelled[33 - 2 * i] = levels & 255, levels >> 8
        return spelled[:35]

    def from_bytes(self, data: bytes) -> str:
        return "T1" + data.hex().upper()

    def format(self, packed: bytes) -> str:
        return self.from_bytes(self.to_bytes(packed))


@cython.final
@cython.cclass
class SchemeWithoutLength(TlshScheme):
    """Measures the same digests as the reference's `-xlen` does."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def distance(self, a: cython.p_const_uchar, b: cython.p_const_uchar) -> cython.double:
        return _distance_without_length(a, b)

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
        TlshScheme.distances(self, a, rows, count, INFINITY, out)
        i: cython.Py_ssize_t
        for i in range(count):
            out[i] -= _LENGTH_COSTS[(a[1] - rows[i * cython.sizeof(PackedTlsh) + 1]) & 255]


@cython.cfunc
@cython.exceptval(check=False)
def _spread(byte: cython.uint) -> cython.uint:
    """Move bit i to bit 2i."""
    byte = (byte | byte << 4) & 0x0F0F
    byte = (byte | byte << 2) & 0x3333
    return (byte | byte << 1) & 0x5555


@cython.cfunc
@cython.exceptval(check=False)
def _swap_digits(byte: cython.uchar) -> cython.uchar:
    return byte << 4 | byte >> 4


@cython.cfunc
def _pack(spelled: cython.p_const_uchar) -> bytes:
    digest = cython.declare(PackedTlsh)
    memset(cython.address(digest), 0, cython.sizeof(PackedTlsh))
    digest.checksum, digest.length = _swap_digits(spelled[0]), _swap_digits(spelled[1])
    digest.ratios[0], digest.ratios[1] = spelled[2] >> 4, spelled[2] & 15
    i: cython.int
    for i in range(128):
        level: cython.int = spelled[34 - (i >> 2)] >> 2 * (i & 3)
        digest.low[i >> 3] |= (level & 1) << (i & 7)
        digest.high[i >> 3] |= (level >> 1 & 1) << (i & 7)
    return cython.cast(cython.p_char, cython.address(digest))[: cython.sizeof(PackedTlsh)]


@cython.no_gc
@cython.cclass
class Tlsh(Digest):
    """`compare` falls from 1.0 at distance 0 to 0.0 at distance 200."""

    def distance(self, other: object, /, *, length: cython.bint = True) -> int:
        """The TLSH distance. With `length=False`, a difference in length costs nothing."""
        ours: cython.p_const_uchar = self.packed
        theirs: cython.p_const_uchar = self.packed_of(other)
        return _distance(ours, theirs) if length else _distance_without_length(ours, theirs)


_SCHEME = cython.declare(Scheme, TlshScheme())
WITHOUT_LENGTH = SchemeWithoutLength()


def scheme(input_type: object) -> Scheme:
    return _SCHEME


def tlsh(data: object) -> Digest:
    """Digest bytes, or a str as UTF-8. Under 50 bytes, or with little variety, there is none."""
    return _SCHEME.digest(data)


def parse(text: str) -> Digest | None:
    """Read a digest with or without `T1`. Return None if `text` is not meant as one."""
    if text.upper() == "TNULL":
        raise InputError("TNULL is not a digest: it stands for an input that has no TLSH")
    if not re.fullmatch("[Tt]1[0-9A-Fa-f]*|[0-9A-Fa-f]{65,}", text):
        return None
    digits = text[2:] if text[0] in "Tt" else text
    if len(digits) != 70:
        raise InputError(
            f"this TLSH digest is cut short, damaged or not the standard variant: "
            f"it has {len(digits)} hex digits, not 70"
        )
    spelled: bytes = bytes.fromhex(digits)
    return _SCHEME.wrap(_pack(spelled))
