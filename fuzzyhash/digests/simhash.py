"""SimHash: bits whose share of disagreement estimates the angle between two weighted sets.

Charikar, "Similarity Estimation Techniques from Rounding Algorithms" (2002). Every feature votes,
with its weight, for or against each bit as its hash says, and a bit is set where the ayes win. A
token or text shingle that occurs twice votes twice. For a dense vector the votes are drawn from
a bell curve, so that each bit is the side of a random hyperplane. It costs O(n) in constant memory.
"""

from collections.abc import Mapping
from functools import lru_cache
from struct import error as PackingError
from struct import pack

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.fuzzyhash.bits import fold_product, load64, mix
from cython.cimports.fuzzyhash.digests.chooser import Chooser
from cython.cimports.fuzzyhash.digests.digest import Digest, Scheme
from cython.cimports.fuzzyhash.digests.hamming import HammingScheme
from cython.cimports.fuzzyhash.features.content import Content
from cython.cimports.fuzzyhash.features.shingler import Unit, feed_shingles, start_shingles
from cython.cimports.libc.math import fabs
from cython.cimports.libc.stdint import uint16_t, uint64_t
from cython.cimports.libc.string import memcpy, memset

from fuzzyhash.digests.hamming import BlockKeys
from fuzzyhash.errors import InputError, InputTypeError, OptionError, TokenTypeError, whole_number
from fuzzyhash.features.shingle import Shingle, is_listing, refusal

THRESHOLD = 0.75  # 8 bits of 64
SIZES = (64, 128, 256)
MAX_DIMENSIONS = 1 << 24
TEXT_FORM = "simhash1"  # the digit is the version of the format and of the hashing behind it

# The votes of four bits of a hash.
_SIGNS = cython.declare(
    cython.double[64], [2 * (n >> bit & 1) - 1 for n in range(16) for bit in range(4)]
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _next_word(hashed: uint64_t) -> uint64_t:
    """Another 64 votes of the same feature."""
    return fold_product(mix(hashed + 1), cython.cast(uint64_t, 0xE7037ED1A0B428DB))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _tally(
    sums: cython.p_double, hashes: cython.pointer[uint64_t], count: cython.int
) -> cython.void:
    """Count the votes of at most 255 hashes, with eight one-byte counters to a machine word."""
    ayes = cython.declare(uint64_t[8])
    memset(ayes, 0, cython.sizeof(ayes))
    i: cython.Py_ssize_t
    bit: cython.Py_ssize_t
    for i in range(count):
        for bit in range(8):
            ayes[bit] += hashes[i] >> bit & cython.cast(uint64_t, 0x0101010101010101)
    counters = cython.cast(cython.p_uchar, ayes)
    for i in range(8):
        for bit in range(8):
            sums[8 * i + bit] += 2 * counters[8 * bit + i] - count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _drop_recent(
    recent: cython.pointer[uint16_t], hashes: cython.pointer[uint64_t], count: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """Drop the shingles that have voted lately, and return how many are left.

    Otherwise the zeros that pad most binary formats outvote all else, and give such files one
    and the same digest. Dropping every repeat would take memory without bound.
    """
    kept: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    for i in range(count):
        shingle: uint64_t = hashes[i]
        tag: uint16_t = shingle >> 48 | 1  # never the zero of an unused slot
        hashes[kept] = shingle
        kept += recent[shingle % RECENT] != tag
        recent[shingle % RECENT] = tag
    return kept


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _vote_shingles(
    state: cython.p_void, hashes: cython.pointer[uint64_t], count: cython.Py_ssize_t
) -> cython.int:
    votes = cython.cast(cython.pointer[Votes], state)
    votes.any_cast = True
    if votes.shingler.unit == Unit.BYTES:
        count = _drop_recent(votes.recent, hashes, count)
    word: cython.Py_ssize_t
    i: cython.Py_ssize_t
    for word in range(votes.words):
        for i in range(count if word else 0):
            hashes[i] = _next_word(hashes[i])
        for i in range(0, count, 252):
            _tally(votes.sums + 64 * word, hashes + i, min(count - i, 252))
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _number(numbers: cython.p_const_uchar, position: cython.Py_ssize_t) -> cython.double:
    number = cython.declare(cython.double)
    memcpy(cython.address(number), numbers + 8 * position, 8)
    return number


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _vote_tokens(
    votes: cython.pointer[Votes], tokens: cython.p_const_uchar, count: cython.Py_ssize_t
) -> cython.void:
    """`tokens` holds `count` hashes and then their weights."""
    i: cython.Py_ssize_t
    word: cython.Py_ssize_t
    four: cython.Py_ssize_t
    bit: cython.Py_ssize_t
    for i in range(count):
        hashed: uint64_t = mix(load64(tokens + 8 * i) ^ votes.shingler.key)
        weight: cython.double = _number(tokens, count + i)
        votes.any_cast |= weight != 0
        for word in range(votes.words):
            for four in range(16):
                signs: cython.p_double = _SIGNS + 4 * (hashed >> 4 * four & 15)
                for bit in range(4):
                    votes.sums[64 * word + 4 * four + bit] += weight * signs[bit]
            hashed = _next_word(hashed)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _project(
    votes: cython.pointer[Votes], vector: cython.p_const_uchar, dimensions: cython.Py_ssize_t
) -> cython.void:
    i: cython.Py_ssize_t
    bit: cython.Py_ssize_t
    part: cython.int
    for i in range(dimensions):
        value: cython.double = _number(vector, i)
        if value == 0:
            continue
        votes.any_cast = True
        for bit in range(64 * votes.words):
            # The sum of four uniform numbers is near enough normal, and the same on any machine.
            drawn: uint64_t = _next_word(votes.shingler.key + 256 * i + bit)
            normal: cython.int = -2 * 0xFFFF
            for part in range(4):
                normal += drawn >> 16 * part & 0xFFFF
            votes.sums[bit] += value * normal


@cython.cfunc
def _pack_numbers(numbers: object, noun: str) -> bytes:
    try:
        packed: bytes = pack(f"{len(numbers)}d", *numbers)
    except (PackingError, TypeError, OverflowError):
        remedy = "; of a record, pass the field to compare, as in record['text']"
        raise InputTypeError(
            f"each {noun} must be a number{remedy if noun == 'weight' else ''}"
        ) from None
    i: cython.Py_ssize_t
    for i in range(len(packed) // 8):
        if not fabs(_number(packed, i)) < 1e200:  # past that, the sums could overflow
            raise InputError(f"{noun} {i} is {_number(packed, i)}: it must be within ±1e200")
    return packed


@cython.cclass
class SimHashScheme(HammingScheme):
    def __init__(self, shingle: object, dimensions: int, size: int, seed: int) -> None:
        self.method = "simhash"
        self.use_shingles(shingle, size, seed)
        if dimensions:
            self.settings["shingle"] = f"vector:{dimensions}"
        self.digest_type = SimHash
        self.key_type = BlockKeys
        self.width = size // 8
        self.state_size = cython.sizeof(Votes)
        self.whole_distances = True
        self.threshold = THRESHOLD
        self.dimensions = dimensions

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def start(self, state: cython.p_void) -> cython.void:
        votes = cython.cast(cython.pointer[Votes], state)
        start_shingles(cython.address(votes.shingler), self.unit, self.shingle_width, self.seed)
        votes.words = self.width // 8
        votes.any_cast = False
        memset(votes.sums, 0, 64 * self.width)
        if self.unit == Unit.BYTES:
            memset(votes.recent, 0, 2 * RECENT)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def absorb(
        self,
        state: cython.p_void,
        content: cython.pointer[cython.const[Content]],
        last: cython.bint,
    ) -> cython.int:
        votes = cython.cast(cython.pointer[Votes], state)
        if self.dimensions:
            _project(votes, content.data, content.length // 8)
        elif self.unit == Unit.TOKENS:
            _vote_tokens(votes, content.data, content.length // 16)
        else:
            feed_shingles(cython.address(votes.shingler), content, last, _vote_shingles, state)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def finish(self, state: cython.p_void, packed: cython.p_uchar) -> cython.int:
        votes = cython.cast(cython.pointer[Votes], state)
        i: cython.Py_ssize_t
        bit: cython.Py_ssize_t
        for i in range(self.width):
            byte: cython.uint = 0
            for bit in range(8):
                byte |= (votes.sums[8 * i + bit] > 0) << bit
            packed[self.width - 1 - i] = byte
        return not votes.any_cast

    @cython.ccall
    def conform(self, item: object) -> object:
        if self.dimensions:
            return self._conform_vector(item)
        if self.unit != Unit.TOKENS:
            return Scheme.conform(self, item)
        if isinstance(item, Mapping):
            return Scheme.conform(self, list(item)) + _pack_numbers(item.values(), "weight")
        try:
            hashes = Scheme.conform(self, item)
        except TokenTypeError as error:
            if not hasattr(error.token_type, "__float__"):
                raise
            raise InputTypeError(
                f"{error}; for tokens with weights, pass a mapping such as dict(pairs), "
                "and for a dense vector, pass dimensions="
            ) from None
        return hashes + pack("d", 1) * (len(hashes) // 8)

    def _conform_vector(self, vector: object) -> bytes:
        if not is_listing(vector) or not hasattr(vector, "__len__"):
            raise refusal(vector, f"a vector of {self.dimensions} numbers")
        if len(vector) != self.dimensions:
            raise InputError(f"this vector has {len(vector)} dimensions, not {self.dimensions}")
        return _pack_numbers(vector.tolist() if hasattr(vector, "tolist") else vector, "coordinate")

    def explain(self, failure: int) -> str:
        return "a zero vector, which has no direction" if self.dimensions else "empty or blank"

    def format(self, packed: bytes) -> str:
        return ":".join([TEXT_FORM, *map(str, self.settings.values()), packed.hex()])


@cython.no_gc
@cython.cclass
class SimHash(Digest):
    """`distance` counts the bits that differ, and `compare` falls to 0.0 where half of them do."""

    def __int__(self) -> int:
        return int.from_bytes(self.packed, "big")


@lru_cache(maxsize=256)
def _scheme(shingle: object, dimensions: int, size: int, seed: int) -> Scheme:
    return SimHashScheme(shingle, dimensions, size, seed)


@lru_cache(maxsize=256, typed=True)
def scheme(
    input_type: object,
    *,
    shingle: object = None,
    size: object = 64,
    seed: object = 1,
    dimensions: object = None,
) -> Scheme:
    if size not in SIZES:
        raise OptionError(f"size must be 64, 128 or 256 bits, not {size!r}")
    seed = whole_number("seed", seed, 0, 2**64 - 1)
    if dimensions is None:
        return _scheme(Shingle.choose(shingle, input_type), 0, int(size), seed)
    if shingle is not None:
        raise OptionError("a dense vector has no shingles: pass dimensions= or shingle=, not both")
    dimensions = whole_number("dimensions", dimensions, 1, MAX_DIMENSIONS)
    return _scheme(Shingle.parse("tokens"), dimensions, int(size), seed)


_CHOOSER = cython.declare(Chooser, Chooser(scheme))


def simhash(
    data: object,
    *,
    shingle: object = None,
    size: object = 64,
    seed: object = 1,
    dimensions: object = None,
) -> Digest:
    """Digest text (`words:3` by default), bytes (`bytes:8`), an iterable of tokens, a mapping of
    tokens to weights, or with `dimensions=` a dense vector. `size` is 64, 128 or 256 bits.

    A tuple is one token, so pass (token, weight) pairs as `dict(pairs)`.
    """
    if dimensions is None:
        return _CHOOSER.choose(data, shingle, size, seed).digest(data)
    return scheme(type(data), shingle=shingle, size=size, seed=seed, dimensions=dimensions).digest(
        data
    )


def parse(text: str) -> Digest | None:
    """Return None if `text` is not meant as a SimHash digest."""
    if not text.lower().startswith(TEXT_FORM + ":"):
        return None
    try:
        features, size, seed, digits = text[len(TEXT_FORM) + 1 :].lower().rsplit(":", 3)
        unit, _, count = features.partition(":")
        options = {"dimensions": int(count)} if unit == "vector" else {"shingle": features}
        return scheme(str, size=int(size), seed=int(seed), **options).unpack(bytes.fromhex(digits))
    except ValueError as error:
        raise InputError(f"this SimHash digest is damaged: {error}") from None
