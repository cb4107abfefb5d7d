"""MinHash: a signature whose share of equal slots estimates the Jaccard similarity of two sets.

Slots are filled as in Dahlgaard, Knudsen and Thorup, "Fast Similarity Sketching" (2017). In each
round every shingle falls into one slot, with a value later than any of the round before, and a slot
keeps its least value. Once all slots are filled no later round can change them, so n shingles and k
slots cost O(n + k log k), not the O(nk) of one hash function for each slot. The estimate is
unbiased, and less noisy than the classic one because a round samples without replacement.

A slot is stored as a 32-bit float: rounding keeps the order that `merge` needs, and the tiny values
of a huge set keep their precision.
"""

import binascii
from bisect import bisect_left
from functools import lru_cache

# build: also x86-64-v3
# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.fuzzyhash.bits import fold_product, mix
from cython.cimports.fuzzyhash.buckets.keys import MAX_KEYS, KeyMaker, write_band_keys
from cython.cimports.fuzzyhash.digests.chooser import Chooser
from cython.cimports.fuzzyhash.digests.digest import Digest, Scheme
from cython.cimports.fuzzyhash.features.content import Content
from cython.cimports.fuzzyhash.features.shingler import feed_shingles, start_shingles
from cython.cimports.libc.math import log1p
from cython.cimports.libc.stdint import UINT64_MAX, int64_t, uint32_t, uint64_t
from cython.cimports.libc.string import memset

from fuzzyhash.buckets.bands import choose_bands
from fuzzyhash.errors import InputError, whole_number
from fuzzyhash.features.shingle import Shingle

MAX_SIZE = MOST_SLOTS
TEXT_FORM = "minhash1"  # the digit is the version of the format and of the hashing behind it


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _rounds(size: cython.Py_ssize_t) -> uint64_t:
    # After this many, the few slots still empty are cheaper to fill one by one.
    return size // 8 + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _rehash(shingle: uint64_t, key: uint64_t) -> uint64_t:
    return fold_product(shingle ^ key, cython.cast(uint64_t, 0xE7037ED1A0B428DB))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _round(
    sketch: cython.pointer[MinHashState],
    hashes: cython.pointer[uint64_t],
    count: cython.Py_ssize_t,
    turn: uint64_t,
) -> cython.void:
    """Let each shingle fall into a slot. The three places after the last one hold repeats."""
    slots: cython.pointer[uint64_t] = sketch.slots
    size: uint64_t = sketch.size
    key: uint64_t = mix(turn)
    hashed = cython.declare(uint64_t[4])
    start: cython.Py_ssize_t
    i: cython.Py_ssize_t
    # Four at a time: a processor may hold back a load until it knows where earlier stores go.
    for start in range(0, count, 4):
        for i in range(4):
            hashed[i] = _rehash(hashes[start + i], key) if turn else hashes[start + i]
        for i in range(4):
            slot: uint64_t = cython.cast(uint32_t, hashed[i]) * size >> 32
            slots[slot] = min(slots[slot], turn << ROUND_SHIFT | hashed[i] >> (64 - ROUND_SHIFT))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _thin_repeats(hashes: cython.pointer[uint64_t], count: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Drop most repeats, which would otherwise go through every round again."""
    recent = cython.declare(uint64_t[512])
    kept: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    for i in range(512):
        recent[i] = i + 1  # never the hash that belongs at i
    for i in range(count):
        shingle: uint64_t = hashes[i]
        hashes[kept] = shingle
        kept += recent[shingle & 511] != shingle
        recent[shingle & 511] = shingle
    return kept


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _fill_one_by_one(
    sketch: cython.pointer[MinHashState], hashes: cython.pointer[uint64_t], count: cython.Py_ssize_t
) -> cython.void:
    """Let every shingle fall into each slot that no round has reached."""
    slots: cython.pointer[uint64_t] = sketch.slots
    size: cython.Py_ssize_t = sketch.size
    base: uint64_t = _rounds(size) << ROUND_SHIFT
    unreached = cython.declare(cython.ushort[MOST_SLOTS])
    listed: cython.Py_ssize_t = 0
    slot: cython.Py_ssize_t
    i: cython.Py_ssize_t
    for slot in range(size):  # listed first, because a branch on each slot would not predict
        unreached[listed] = slot
        listed += slots[slot] >= base
    for slot in unreached[:listed]:
        key: uint64_t = mix(size + slot + 1)
        least: uint64_t = UINT64_MAX
        for i in range(count):
            least = min(least, _rehash(hashes[i], key))
        # That is worth `size` rounds.
        slots[slot] = min(slots[slot], base + (least >> (64 - ROUND_SHIFT)) * size)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _fill(
    state: cython.p_void, hashes: cython.pointer[uint64_t], count: cython.Py_ssize_t
) -> cython.int:
    sketch = cython.cast(cython.pointer[MinHashState], state)
    slots: cython.pointer[uint64_t] = sketch.slots
    size: cython.Py_ssize_t = sketch.size
    hashes[count] = hashes[count + 1] = hashes[count + 2] = hashes[0]
    _round(sketch, hashes, count, 0)

    settled: cython.Py_ssize_t = 0  # slots before this one cannot change in the rounds to come
    turn: uint64_t
    for turn in range(1, _rounds(size)):
        while settled < size and slots[settled] < turn << ROUND_SHIFT:
            settled += 1
        if settled == size:
            return 0
        if turn == 2 and count > 4 * size:
            count = _thin_repeats(hashes, count)
        _round(sketch, hashes, count, turn)

    _fill_one_by_one(sketch, hashes, count)
    return 0


@cython.cclass
class BandKeys(KeyMaker):
    """A pair with `agreeing` equal slots or more shares a band 99.9% of the time."""

    rows: cython.Py_ssize_t

    def __init__(self, scheme: Scheme, bands: object, rows: object, agreeing: object) -> None:
        KeyMaker.__init__(self, scheme.width, bands=bands, rows=rows, agreeing=agreeing)
        size = scheme.settings["size"]
        self.rows = whole_number("rows", rows, 1, size)
        self.most = whole_number("bands", bands, 1, min(size // rows, MAX_KEYS))
        self.blind_similarity = (whole_number("agreeing", agreeing, 1, size) - 1) / size
        self.blind_distance = 1 - self.blind_similarity

    @staticmethod
    def choose(scheme: Scheme, accepts: object, share: float) -> dict | None:
        size = scheme.settings["size"]
        agreeing = bisect_left(range(size), True, key=lambda n: accepts(1 - n / size, n / size))
        if not agreeing:
            return None
        banding = choose_bands(agreeing / size, size)
        if banding.bands < size and banding.recall(agreeing / size) < 0.999:
            return None
        return {"bands": banding.bands, "rows": banding.rows, "agreeing": agreeing}

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def write(
        self, packed: cython.p_const_uchar, keys: cython.pointer[uint64_t]
    ) -> cython.Py_ssize_t:
        write_band_keys(packed, self.most, self.rows, keys)
        return self.most


@cython.cclass
class MinHashScheme(Scheme):
    def __init__(self, shingle: object, size: int, seed: int) -> None:
        self.method = "minhash"
        self.use_shingles(shingle, size, seed)
        self.digest_type = MinHash
        self.key_type = BandKeys
        self.width = 4 * size
        self.state_size = cython.sizeof(MinHashState) + 8 * size
        self.size = size

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def start(self, state: cython.p_void) -> cython.void:
        sketch = cython.cast(cython.pointer[MinHashState], state)
        start_shingles(cython.address(sketch.shingler), self.unit, self.shingle_width, self.seed)
        sketch.size = self.size
        memset(sketch.slots, 0xFF, 8 * self.size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def absorb(
        self,
        state: cython.p_void,
        content: cython.pointer[cython.const[Content]],
        last: cython.bint,
    ) -> cython.int:
        sketch = cython.cast(cython.pointer[MinHashState], state)
        return feed_shingles(cython.address(sketch.shingler), content, last, _fill, state)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def finish(self, state: cython.p_void, packed: cython.p_uchar) -> cython.int:
        slots: cython.pointer[uint64_t] = cython.cast(cython.pointer[MinHashState], state).slots
        if slots[0] == UINT64_MAX:
            return 1
        signature = cython.cast(cython.p_float, packed)
        i: cython.Py_ssize_t
        for i in range(self.size):
            signature[i] = cython.cast(cython.float, cython.cast(int64_t, slots[i]))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def similarity(self, a: cython.p_const_uchar, b: cython.p_const_uchar) -> cython.double:
        ours = cython.cast(cython.pointer[uint32_t], a)
        theirs = cython.cast(cython.pointer[uint32_t], b)
        equal: uint32_t = 0
        i: cython.Py_ssize_t
        for i in range(self.size):
            equal += ours[i] == theirs[i]
        return cython.cast(cython.double, equal) / self.size

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def distance(self, a: cython.p_const_uchar, b: cython.p_const_uchar) -> cython.double:
        return 1 - self.similarity(a, b)

    def explain(self, failure: int) -> str:
        return "empty or blank"

    def format(self, packed: bytes) -> str:
        signature = binascii.b2a_base64(packed, newline=False).decode()
        return f"{TEXT_FORM}:{self.shingle}:{self.size}:{self.seed}:{signature}"


@cython.no_gc
@cython.cclass
class MinHash(Digest):
    """`compare` estimates the Jaccard similarity of two sets; `distance` is 1 minus that."""

    def merge(self, other: object, /) -> Digest:
        """The digest of the union of the two sets."""
        self.packed_of(other)
        slots = map(min, memoryview(self.packed).cast("I"), memoryview(other.packed).cast("I"))
        return self.scheme.wrap(b"".join([slot.to_bytes(4, "little") for slot in slots]))

    def cardinality(self) -> float:
        """Estimate the number of distinct shingles, within about 1/√size of it."""
        # Shingles reach a slot at a rate of n/size a round, and the slot holds the first arrival.
        size: cython.Py_ssize_t = len(self.packed) // 4
        waited: cython.double = 1e-12
        for slot in memoryview(self.packed).cast("f"):
            arrival: cython.double = slot / 2.0**ROUND_SHIFT
            late: cython.double = max(arrival - _rounds(size), 0.0)
            # After the rounds, arrivals are uniform and not exponential.
            waited += arrival - late - size * log1p(-min(late / size, 0.999999))
        return max(1.0, size * max(size - 1, 1) / waited)

    def containment(self, other: object, /) -> float:
        """Estimate the share of this set that is also in `other`.

        Only the slots in which this set holds the union's least value tell, so the estimate is
        coarse where `other` is many times larger, and 0.0 where there is no such slot.
        """
        telling = self.compare(self.merge(other))
        return self.compare(other) / telling if telling else 0.0


@lru_cache(maxsize=256)
def _scheme(shingle: object, size: int, seed: int) -> Scheme:
    return MinHashScheme(shingle, size, seed)


@lru_cache(maxsize=256, typed=True)
def scheme(
    input_type: object, *, shingle: object = None, size: object = 128, seed: object = 1
) -> Scheme:
    return _scheme(
        Shingle.choose(shingle, input_type),
        whole_number("size", size, 1, MAX_SIZE),
        whole_number("seed", seed, 0, 2**64 - 1),
    )


_CHOOSER = cython.declare(Chooser, Chooser(scheme))


def minhash(
    data: object, *, shingle: object = None, size: object = 128, seed: object = 1
) -> Digest:
    """Digest text (`words:3` by default), bytes (`bytes:8`) or any iterable of tokens.

    `size` is the number of slots: the estimate's standard error is at most 0.5/√size.
    """
    return _CHOOSER.choose(data, shingle, size, seed).digest(data)


def parse(text: str) -> Digest | None:
    """Return None if `text` is not meant as a MinHash digest."""
    if not text.startswith(TEXT_FORM + ":"):
        return None
    try:
        shingle, size, seed, signature = text[len(TEXT_FORM) + 1 :].rsplit(":", 3)
        packed = binascii.a2b_base64(signature, strict_mode=True)
        digest = scheme(str, shingle=shingle, size=int(size), seed=int(seed)).unpack(packed)
    except ValueError as error:
        raise InputError(f"this MinHash digest is damaged: {error}") from None
    if not all(0 <= slot < 2.0**62 for slot in memoryview(packed).cast("f")):
        raise InputError("this MinHash digest is damaged: a slot is out of range")
    return digest
