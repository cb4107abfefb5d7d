"""ssdeep: cut the input where a rolling value says, and spell each piece with one symbol.

Kornblum, "Identifying Almost Identical Files Using Context Triggered Piecewise Hashing" (2006), as
release 2.14.1 computes and scores it. It costs O(n) in constant memory.

The block size depends on the whole input, so all that could still be chosen are followed at once,
eight piece hashes to a machine word. Only the low byte of the rolling value is worked out at every
position, in a loop that vectorises; it rules out nearly all cuts.
"""

import re

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.fuzzyhash.bits import load64, lowest_bit, popcount
from cython.cimports.fuzzyhash.buckets.keys import KeyMaker, bucket_key
from cython.cimports.fuzzyhash.digests.digest import Digest, Scheme
from cython.cimports.fuzzyhash.digests.window import slide
from cython.cimports.fuzzyhash.features.content import Content
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.libc.string import memchr, memcmp, memcpy, memset

from fuzzyhash.errors import InputError, NoDigestError, whole_number

THRESHOLD = 0.8  # a score of 80
MAX_LENGTH = cython.declare(uint64_t, 192 * 2**30)
EMPTY_PIECE = cython.declare(cython.uchar, 39)
ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
BLOCK_SIZES = [str(3 << n) for n in range(31)]

_TO_LETTERS = bytes.maketrans(bytes(range(64)), ALPHABET)
_TO_SYMBOLS = bytes.maketrans(ALPHABET, bytes(range(64)))
_IN_EVERY_LANE = cython.declare(uint64_t[256], [int.from_bytes(bytes([n] * 8)) for n in range(256)])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _rolling_value(window: cython.p_const_uchar) -> uint32_t:
    """Of seven bytes, oldest first."""
    weighted: uint32_t = 0
    shifted: uint32_t = 0
    i: cython.uint
    for i in range(7):
        weighted += (i + 2) * window[i]
        shifted ^= cython.cast(uint32_t, window[i]) << 5 * (6 - i)
    return weighted + shifted


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _hash_pieces(
    state: cython.pointer[SsdeepState], data: cython.p_const_uchar, count: cython.Py_ssize_t
) -> cython.void:
    """Take each lane h to (19h xor byte) mod 64, as 3h + 16(h mod 4), which fits in a byte."""
    six_bits: uint64_t = cython.cast(uint64_t, 0x3F3F3F3F3F3F3F3F)
    two_bits: uint64_t = cython.cast(uint64_t, 0x0303030303030303)
    words = cython.declare(uint64_t[3])
    first: cython.Py_ssize_t
    i: cython.Py_ssize_t
    k: cython.Py_ssize_t
    for first in range(2 * state.lowest, 2 * state.uncut + 2, 24):
        for k in range(3):
            words[k] = load64(state.lanes + first + 8 * k)
        for i in range(count):
            byte: uint64_t = _IN_EVERY_LANE[data[i]]
            for k in range(3):
                words[k] = (3 * (words[k] & six_bits) + ((words[k] & two_bits) << 4)) ^ byte
        for k in range(3):
            word: uint64_t = words[k] & six_bits
            memcpy(state.lanes + first + 8 * k, cython.address(word), 8)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _cut(state: cython.pointer[SsdeepState], highest: cython.int) -> cython.void:
    """End the piece of every level up to `highest`."""
    while state.uncut <= highest:
        memcpy(state.lanes + 2 * state.uncut + 2, state.lanes + 2 * state.uncut, 2)
        state.uncut += 1
    i: cython.int
    for i in range(state.lowest, highest + 1):
        level: cython.pointer[Level] = state.levels + i
        lanes: cython.p_uchar = state.lanes + 2 * i
        memcpy(level.at_last_cut, lanes, 2)
        if level.cuts < 63:  # the last symbol of a string takes all the rest
            level.symbols[level.cuts], lanes[0] = lanes[0], EMPTY_PIECE
        if level.cuts < 31:
            lanes[1] = EMPTY_PIECE
        level.cuts += 1
    _drop_levels(state)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _drop_levels(state: cython.pointer[SsdeepState]) -> cython.void:
    """A level is out once the input is longer than 64 of its blocks and the next has 32 cuts."""
    blocks: uint64_t = 64 * 3
    while state.length > blocks << state.lowest and state.levels[state.lowest + 1].cuts >= 32:
        state.lowest += 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _scan(
    opaque: cython.p_void, data: cython.p_const_uchar, count: cython.Py_ssize_t
) -> cython.void:
    state = cython.cast(cython.pointer[SsdeepState], opaque)
    misses = cython.declare(cython.uchar[512])  # zero where there may be a cut
    hashed: cython.Py_ssize_t = 0
    start: cython.Py_ssize_t
    i: cython.Py_ssize_t
    for start in range(0, count, 512):
        size: cython.Py_ssize_t = min(count - start, 512)
        windows: cython.p_const_uchar = data + start - 6
        mask: cython.uchar = (1 << min(state.lowest, 8)) - 1
        for i in range(size):
            misses[i] = ~_rolling_value(windows + i) & mask
        i = 0
        while i < size:
            if misses[i]:
                found = cython.cast(cython.p_uchar, memchr(misses + i, 0, size - i))
                if not found:
                    break
                i = found - misses
            # A block size cuts here if it divides the rolling value plus one.
            multiple: uint64_t = cython.cast(uint64_t, _rolling_value(windows + i)) + 1
            i += 1
            if lowest_bit(multiple) >= state.lowest and multiple % 3 == 0:
                _hash_pieces(state, data + hashed, start + i - hashed)
                hashed = start + i
                _cut(state, lowest_bit(multiple))
    _hash_pieces(state, data + hashed, count - hashed)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _scan_likely_levels(
    state: cython.pointer[SsdeepState], whole: cython.pointer[cython.const[Content]]
) -> cython.bint:
    """Skip the small block sizes, whose many cuts are most of the work in a short input.
    Return False if the input has so few cuts that they are needed after all."""
    while whole.length > 2 * 64 * 3 << state.lowest:
        state.lowest += 1
    state.uncut = state.lowest
    memset(state.lanes + 2 * state.lowest, EMPTY_PIECE, 2)
    slide(cython.address(state.window), whole, _scan, state)
    return state.levels[state.lowest].cuts >= 32


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _spell(
    state: cython.pointer[SsdeepState],
    which: cython.int,
    out: cython.pointer[Strings],
) -> cython.void:
    """Write the first string (`which` is 0) or the second (1)."""
    i: cython.int = min(state.lowest + which, state.uncut)
    level: cython.pointer[Level] = state.levels + i
    symbols: cython.p_uchar = out.symbols + 64 * which
    limit: uint64_t = 64 >> which
    length: uint64_t = min(level.cuts, limit - 1)
    memcpy(symbols, level.symbols, length)
    if _rolling_value(state.window.recent + 1):
        symbols[length] = state.lanes[2 * i + which]
        length += 1
    elif level.cuts >= limit:
        symbols[length] = level.at_last_cut[which]
        length += 1
    out.lengths[which] = length


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _shorten_runs(digest: cython.pointer[PackedSsdeep]) -> cython.void:
    which: cython.int
    i: cython.int
    for which in range(2):
        symbols: cython.p_uchar = digest.spelled.symbols + 64 * which
        run: cython.int = 0
        length: cython.int = 0
        for i in range(digest.spelled.lengths[which]):
            run = run + 1 if i and symbols[i] == symbols[i - 1] else 1
            if run <= 3:
                digest.shortened.symbols[64 * which + length] = symbols[i]
                length += 1
        digest.shortened.lengths[which] = length


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _score_strings(
    places: cython.pointer[uint64_t],
    length: cython.int,
    other: cython.pointer[PackedSsdeep],
    which: cython.int,
) -> cython.int:
    """Score one of `other`'s strings against a string of the same block size, which is given as
    the places of each symbol, a bit for each."""
    symbols: cython.p_uchar = other.shortened.symbols + 64 * which
    other_length: cython.int = min(other.shortened.lengths[which], 64 >> which)
    # Read each run backwards: once its tail occurs nowhere, skip all runs that hold that tail.
    start: cython.int = 0
    i: cython.int = 0
    while start + SHARED_RUN <= other_length:
        i = start + SHARED_RUN - 1
        starts: uint64_t = places[symbols[i] & 63]
        while starts and i > start:
            i -= 1
            starts = starts >> 1 & places[symbols[i] & 63]
        if starts:
            break
        start = i + 1
    else:
        return 0

    # The longest common subsequence, by Hyyrö's bit-parallel method.
    unmatched: uint64_t = ~cython.cast(uint64_t, 0)
    for i in range(other_length):
        matched: uint64_t = unmatched & places[symbols[i] & 63]
        unmatched = (unmatched + matched) | (unmatched - matched)
    total: cython.int = length + other_length
    edits: cython.int = total - 2 * popcount(~unmatched)
    small_block_cap: cython.int = min(length, other_length) << min(other.level + which, 8)
    return min(100 - 100 * (64 * edits // total) // 64, small_block_cap)


@cython.cclass
class RunKeys(KeyMaker):
    """Digests score 0 unless strings of one block size share seven symbols in a row."""

    def __init__(self, scheme: Scheme, run: object) -> None:
        KeyMaker.__init__(self, scheme.width, run=whole_number("run", run, SHARED_RUN, SHARED_RUN))
        self.most = 64 + 32 - 2 * (SHARED_RUN - 1)
        self.blind_distance, self.blind_similarity = 100, 0

    @staticmethod
    def choose(scheme: Scheme, accepts: object, share: float) -> dict | None:
        return None if accepts(100, 0) else {"run": SHARED_RUN}

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def write(
        self, packed: cython.p_const_uchar, keys: cython.pointer[uint64_t]
    ) -> cython.Py_ssize_t:
        digest = cython.cast(cython.pointer[PackedSsdeep], packed)
        mask: uint64_t = (cython.cast(uint64_t, 1) << 6 * SHARED_RUN) - 1
        count: cython.Py_ssize_t = 0
        string: cython.int
        i: cython.int
        for string in range(2):
            run: uint64_t = 0
            for i in range(min(digest.shortened.lengths[string], 64 >> string)):
                run = (run << 6 | digest.shortened.symbols[64 * string + i]) & mask
                if i >= SHARED_RUN - 1:
                    keys[count] = bucket_key(digest.level + string, run)
                    count += 1
        return count


@cython.cclass
class SsdeepScheme(Scheme):
    def __init__(self) -> None:
        self.method = "ssdeep"
        self.settings = {}
        self.digest_type = Ssdeep
        self.key_type = RunKeys
        self.width = cython.sizeof(PackedSsdeep)
        self.state_size = cython.sizeof(SsdeepState)
        self.whole_distances = True
        self.threshold = THRESHOLD

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def start(self, state: cython.p_void) -> cython.void:
        memset(state, 0, self.state_size)
        memset(cython.cast(cython.pointer[SsdeepState], state).lanes, EMPTY_PIECE, 2)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def absorb(
        self,
        state: cython.p_void,
        content: cython.pointer[cython.const[Content]],
        last: cython.bint,
    ) -> cython.int:
        pieces = cython.cast(cython.pointer[SsdeepState], state)
        pieces.length += content.length
        if last and not pieces.window.position and 512 < content.length < 65536:
            if _scan_likely_levels(pieces, content):
                return 0
            self.start(state)
            pieces.length = content.length
        if pieces.length <= MAX_LENGTH:
            slide(cython.address(pieces.window), content, _scan, state)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def finish(self, state: cython.p_void, packed: cython.p_uchar) -> cython.int:
        pieces = cython.cast(cython.pointer[SsdeepState], state)
        if pieces.length > MAX_LENGTH:
            return 1
        _drop_levels(pieces)
        digest = cython.cast(cython.pointer[PackedSsdeep], packed)
        memset(packed, 0, self.width)
        digest.level = pieces.lowest
        _spell(pieces, 0, cython.address(digest.spelled))
        _spell(pieces, 1, cython.address(digest.spelled))
        _shorten_runs(digest)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def distance(self, a: cython.p_const_uchar, b: cython.p_const_uchar) -> cython.double:
        apart: cython.double = 100
        if -1 <= a[0] - b[0] <= 1:  # the levels
            self.distances(a, b, 1, 100, cython.address(apart))
        return apart

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def similarity_at(self, distance: cython.double) -> cython.double:
        return (100 - distance) / 100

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
        query = cython.cast(cython.pointer[PackedSsdeep], a)
        ours: cython.pointer[Strings] = cython.address(query.shortened)
        places = cython.declare(Places)
        memset(places, 0, cython.sizeof(places))
        which: cython.int
        i: cython.Py_ssize_t
        for which in range(2):
            for i in range(min(ours.lengths[which], 64 >> which)):
                places[which][ours.symbols[64 * which + i] & 63] |= cython.cast(uint64_t, 1) << i
        for i in range(count):
            row = cython.cast(cython.pointer[PackedSsdeep], rows) + i
            equal: cython.bint = row.level == query.level and not memcmp(
                ours, cython.address(row.shortened), cython.sizeof(Strings)
            )
            score: cython.int = 100 * equal
            for which in range(0 if equal else 2):
                theirs: cython.int = query.level + which - row.level  # of the same block size
                if 0 <= theirs <= 1:
                    length: cython.int = ours.lengths[which]
                    score = max(score, _score_strings(places[which], length, row, theirs))
            out[i] = 100 - score

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_degenerate(self, packed: cython.p_const_uchar) -> cython.bint:
        lengths: cython.p_uchar = cython.cast(
            cython.pointer[PackedSsdeep], packed
        ).shortened.lengths
        return lengths[0] < SHARED_RUN and lengths[1] < SHARED_RUN

    def explain(self, failure: int) -> str:
        return f"too long for ssdeep, which takes at most {MAX_LENGTH:,} bytes"

    def require_length(self, length: int) -> None:
        if length > MAX_LENGTH:
            raise NoDigestError(self.explain(1))

    def to_bytes(self, packed: bytes) -> bytes:
        return self.format(packed).encode()

    def from_bytes(self, data: bytes) -> str:
        if parse(text := data.decode("ascii", "replace")) is None:
            raise InputError(f"{text[:80]!r} is not an ssdeep digest")
        return text

    def format(self, packed: bytes) -> str:
        digest = cython.cast(cython.pointer[PackedSsdeep], cython.cast(cython.p_uchar, packed))
        letters = digest.spelled.symbols[:96].translate(_TO_LETTERS).decode("ascii", "replace")
        first, second = letters[: digest.spelled.lengths[0]], letters[64:]
        return f"{3 << int(digest.level)}:{first}:{second[: digest.spelled.lengths[1]]}"


@cython.no_gc
@cython.cclass
class Ssdeep(Digest):
    """`compare` is `score` / 100, and `distance` is 100 − `score`."""

    def score(self, other: object, /) -> int:
        """The score that the ssdeep command gives, from 0 to 100."""
        return 100 - self.distance(other)


_SCHEME = cython.declare(Scheme, SsdeepScheme())


def scheme(input_type: object) -> Scheme:
    return _SCHEME


def ssdeep(data: object) -> Digest:
    """Digest bytes, or a str as UTF-8."""
    return _SCHEME.digest(data)


def parse(text: str) -> Digest | None:
    """Return None if `text` is not meant as an ssdeep digest."""
    if not re.match("[0-9]+:", text):
        return None
    parts = re.fullmatch("([0-9]+):([0-9A-Za-z+/]{0,64}):([0-9A-Za-z+/]{0,32})", text)
    if not parts or parts[1] not in BLOCK_SIZES:
        raise InputError(
            "this ssdeep digest is damaged: it should be a block size (3, 6, 12, 24…), a colon, "
            "up to 64 base-64 characters, a colon and up to 32 more"
        )
    digest = cython.declare(PackedSsdeep)
    memset(cython.address(digest), 0, cython.sizeof(PackedSsdeep))
    digest.level = BLOCK_SIZES.index(parts[1])
    which: cython.int
    for which in range(2):
        symbols: bytes = parts[2 + which].encode().translate(_TO_SYMBOLS)
        digest.spelled.lengths[which] = len(symbols)
        memcpy(
            digest.spelled.symbols + 64 * which, cython.cast(cython.p_char, symbols), len(symbols)
        )
    _shorten_runs(cython.address(digest))
    return _SCHEME.wrap(cython.cast(cython.p_char, cython.address(digest))[: _SCHEME.width])
