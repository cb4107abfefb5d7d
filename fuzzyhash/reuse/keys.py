"""The bucket keys of passages. A *window* is as many tokens in a row as the shortest passage has.

A *seed* is a shingle of a third of that. Winnowing (Schleimer, Wilkerson and Aiken, 2003) keeps the
least seed of each window, which is about one in eleven, so two documents that share a window share
a kept seed. Each function gives *entries*: rows of a key, and of row << 32 | token.
"""

# build: also x86-64-v3
import cython
import numpy as np
from cython.cimports.fuzzyhash.bits import load64, mix
from cython.cimports.fuzzyhash.buckets.sorted import SortedStore
from cython.cimports.fuzzyhash.reuse.tokens import WORD, Buffer, Sequence, Tokens
from cython.cimports.libc.stdint import int64_t, uint32_t, uint64_t

MAX_WINDOW = 4096
SHORTEST_REFERENCE = 8  # words
OPENING = cython.declare(cython.Py_ssize_t, SHORTEST_REFERENCE)
STEP = cython.declare(cython.Py_ssize_t, 2048)  # windows handled at a time
MULTIPLIER = cython.declare(uint64_t, 0xD1342543DE82EF95)
_POWERS = cython.declare(uint64_t[4097], np.cumprod(np.uint64([1] + [MULTIPLIER] * 4096)).tolist())

# The prefix hashes of a step, and the tokens in its windows, in its seeds and in the opening by
# which a reference's seed or a short reference is sought.
Step = cython.struct(
    rolls=uint64_t[8193],
    window=cython.Py_ssize_t,
    seed=cython.Py_ssize_t,
    opening=cython.Py_ssize_t,
)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _fit(
    step: cython.pointer[Step], of: Sequence, words: cython.Py_ssize_t, size: cython.Py_ssize_t
) -> cython.void:
    step.window = words if of.width == WORD else size
    step.seed = min(step.window, max(step.window // 3, 6))
    step.opening = min(step.seed, OPENING) if of.width == WORD else step.seed


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _token(of: Sequence, at: cython.Py_ssize_t) -> uint64_t:
    return load64(of.data + WORD * at) if of.width == WORD else of.data[at] + 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _roll(
    step: cython.pointer[Step], of: Sequence, start: cython.Py_ssize_t, count: cython.Py_ssize_t
) -> cython.void:
    """Prepare the shingles of the next `count` windows, as far as the sequence goes."""
    multiplier: uint64_t = MULTIPLIER
    roll: uint64_t = 0
    step.rolls[0] = 0
    i: cython.Py_ssize_t
    for i in range(min(count + step.window - 1, of.length - start)):
        roll = step.rolls[i + 1] = (roll + _token(of, start + i)) * multiplier


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _shingle(
    step: cython.pointer[Step], start: cython.Py_ssize_t, length: cython.Py_ssize_t
) -> uint64_t:
    return step.rolls[start + length] - step.rolls[start] * _POWERS[length]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _least_seeds(
    step: cython.pointer[Step], windows: cython.Py_ssize_t, chosen: cython.pointer[uint32_t]
) -> cython.Py_ssize_t:
    """List where the least seeds of the windows start, each once.

    A seed's rank has its start in the low bits. Minima over 2, 4, 8, … ranks are vector code.
    """
    span: cython.Py_ssize_t = step.window - step.seed + 1
    count: cython.Py_ssize_t = windows + span - 1
    spare = cython.declare(uint32_t[6145])
    ranks: cython.pointer[uint32_t] = chosen
    minima: cython.pointer[uint32_t] = spare
    i: cython.Py_ssize_t
    for i in range(count):
        ranks[i] = cython.cast(uint32_t, _shingle(step, i, step.seed) >> 32) << 16 | i
    covered: cython.Py_ssize_t = 1
    while covered < span:
        shift: cython.Py_ssize_t = min(covered, span - covered)
        count -= shift
        for i in range(count):
            minima[i] = min(ranks[i], ranks[i + shift])
        ranks, minima = minima, ranks
        covered += shift
    count = 0
    previous: uint32_t = 0xFFFFFFFF
    for i in range(windows):
        rank: uint32_t = ranks[i]
        chosen[count] = rank & 0xFFFF
        count += rank != previous
        previous = rank
    return count


def seeds(tokens: Tokens, words: cython.Py_ssize_t, size: cython.Py_ssize_t) -> object:
    """The winnowed seeds, for windows of so many `words`, or of this `size` in binary data."""
    entries: Buffer = Buffer()
    step = cython.declare(Step)
    chosen = cython.declare(uint32_t[6145])
    row: uint64_t
    i: cython.Py_ssize_t
    with cython.nogil:
        for row in range(cython.cast(uint64_t, tokens.count)):
            sequence: Sequence = tokens.sequences[row]
            _fit(cython.address(step), sequence, words, size)
            last: cython.Py_ssize_t = -1
            start: cython.Py_ssize_t = 0
            while start + step.window <= sequence.length:
                windows: cython.Py_ssize_t = min(STEP, sequence.length - step.window + 1 - start)
                _roll(cython.address(step), sequence, start, windows)
                for i in range(_least_seeds(cython.address(step), windows, chosen)):
                    if start + chosen[i] > last:
                        last = start + chosen[i]
                        key: uint64_t = _shingle(cython.address(step), chosen[i], step.seed)
                        entries.add_pair(key, row << 32 | last)
                start += windows
    return entries.rows(2)


def windows_around(
    tokens: Tokens, seeds: uint64_t[::1], words: cython.Py_ssize_t, size: cython.Py_ssize_t
) -> object:
    """Every window that holds one of the seeds at these ascending places."""
    entries: Buffer = Buffer()
    step = cython.declare(Step)
    done: uint64_t = 0  # the place of the first window that is not listed yet
    number: cython.Py_ssize_t
    i: cython.Py_ssize_t
    with cython.nogil:
        for number in range(len(seeds)):
            origin: uint64_t = seeds[number] >> 32 << 32
            sequence: Sequence = tokens.sequences[origin >> 32]
            _fit(cython.address(step), sequence, words, size)
            seed: cython.Py_ssize_t = seeds[number] - origin
            start: cython.Py_ssize_t = max(seed + step.seed - step.window, 0)
            start = max(origin + start, done) - origin
            count: cython.Py_ssize_t = min(seed, sequence.length - step.window) + 1 - start
            if count > 0:
                _roll(cython.address(step), sequence, start, count)
                for i in range(count):
                    key: uint64_t = _shingle(cython.address(step), i, step.window)
                    entries.add_pair(key, origin + start + i)
                done = origin + start + count
    return entries.rows(2)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _hash(of: Sequence, start: cython.Py_ssize_t, length: cython.Py_ssize_t) -> uint64_t:
    """Of one shingle, as `_shingle` gives it."""
    roll: uint64_t = 0
    i: cython.Py_ssize_t
    for i in range(start, start + length):
        roll = (roll + _token(of, i)) * MULTIPLIER
    return roll


def short_texts(tokens: Tokens, words: cython.Py_ssize_t) -> object:
    """The entries of the references that count only whole."""
    entries: Buffer = Buffer()
    row: uint64_t
    for row in range(cython.cast(uint64_t, tokens.count)):
        sequence: Sequence = tokens.sequences[row]
        if sequence.width == WORD and OPENING <= sequence.length < words:
            entries.add_pair(_hash(sequence, 0, sequence.length), row << 32)
    return entries.rows(2)


def openings(
    tokens: Tokens, places: uint64_t[:], words: cython.Py_ssize_t, size: cython.Py_ssize_t
) -> object:
    """For the seeds or short texts at these places: rows of the hash of their first tokens, and of
    their length. A short text's is negative."""
    found: Buffer = Buffer()
    step = cython.declare(Step)
    i: cython.Py_ssize_t
    for i in range(len(places)):
        sequence: Sequence = tokens.sequences[places[i] >> 32]
        _fit(cython.address(step), sequence, words, size)
        key: uint64_t = _hash(sequence, cython.cast(uint32_t, places[i]), step.opening)
        found.add_pair(key, -sequence.length if sequence.length < step.window else step.seed)
    return found.rows(2)


def fingerprints(tokens: Tokens, runs: int64_t[:, :]) -> object:
    """32 bits for each (row, first token, stop). Reports store them, so they must never change."""
    found: int64_t[::1] = np.empty(len(runs), np.int64)
    number: cython.Py_ssize_t
    i: cython.Py_ssize_t
    with cython.nogil:
        for number in range(len(runs)):
            sequence: Sequence = tokens.sequences[runs[number, 0]]
            total: uint64_t = 0
            for i in range(runs[number, 2] - runs[number, 1]):
                total += mix(_token(sequence, runs[number, 1] + i) + i * MULTIPLIER)
            found[number] = total >> 32
    return np.asarray(found)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _may_hold(bits: cython.pointer[uint64_t], shift: cython.int, key: uint64_t) -> cython.bint:
    word: uint64_t = bits[key >> shift]
    return word >> (key >> 20 & 63) & word >> (key >> 26 & 63) & word >> (key >> 32 & 63) & 1


@cython.final
@cython.cclass
class ReferenceKeys:
    """The keys of a reference set. Other documents give only the entries that have one of them.

    A Bloom filter, with a key's three bits in one word and small enough for the processor's cache,
    turns nearly all shingles away. It holds the openings, and the phrases of `--loose`.
    """

    arguments: tuple
    keys: SortedStore
    openings: SortedStore  # the lengths of what starts so
    bits: uint64_t[::1]
    shift: cython.int

    def __init__(self, keys: object, openings: object, phrases: object) -> None:
        self.arguments = keys, openings, phrases
        keys = np.concatenate([keys, phrases])
        self.keys = SortedStore.build(keys, np.zeros(len(keys), np.uint32))
        openings = np.unique(openings, axis=0)
        self.openings = SortedStore.build(openings[:, 0], openings[:, 1].astype(np.uint32))
        marked: uint64_t[::1] = np.concatenate([openings[:, 0], phrases])
        self.shift = 64 - min(max((len(marked) // 2).bit_length(), 10), 26)
        self.bits = np.zeros(1 << (64 - self.shift), np.uint64)
        one: uint64_t = 1
        low: cython.int
        i: cython.Py_ssize_t
        for i in range(len(marked)):
            key: uint64_t = marked[i]
            for low in range(20, 33, 6):
                self.bits[key >> self.shift] |= one << (key >> low & 63)

    def __reduce__(self) -> tuple:
        return ReferenceKeys, self.arguments

    def among(self, phrases: object) -> object:
        keys: uint64_t[:] = phrases[:, 0]
        bits: cython.pointer[uint64_t] = cython.address(self.bits[0])
        kept: Buffer = Buffer()
        i: cython.Py_ssize_t
        with cython.nogil:
            for i in range(len(keys)):
                if _may_hold(bits, self.shift, keys[i]) and self.keys.find(keys[i]) >= 0:
                    kept.add_pair(i, 0)
        return phrases[kept.rows(2)[:, 0]]

    def found_in(self, tokens: Tokens, words: cython.Py_ssize_t, size: cython.Py_ssize_t) -> tuple:
        """The entries of the references' seeds, and those of whole short references."""
        seeds: Buffer = Buffer()
        wholes: Buffer = Buffer()
        step = cython.declare(Step)
        bits: cython.pointer[uint64_t] = cython.address(self.bits[0])
        shift: cython.int = self.shift
        multiplier: uint64_t = MULTIPLIER
        row: uint64_t
        i: cython.Py_ssize_t
        with cython.nogil:
            for row in range(cython.cast(uint64_t, tokens.count)):
                of: Sequence = tokens.sequences[row]
                _fit(cython.address(step), of, words, size)
                last: cython.Py_ssize_t = step.opening - 1
                power: uint64_t = _POWERS[step.opening]
                roll: uint64_t = _hash(of, 0, min(last, of.length))
                for i in range(of.length - last):
                    key: uint64_t = (roll + _token(of, i + last)) * multiplier
                    roll = key - _token(of, i) * power
                    if _may_hold(bits, shift, key):
                        self._add_opened(key, of, row << 32 | i, seeds, wholes)
        return seeds.rows(2), wholes.rows(2)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _add_opened(
        self, opening: uint64_t, of: Sequence, place: uint64_t, seeds: Buffer, wholes: Buffer
    ) -> cython.int:
        bucket: cython.Py_ssize_t = self.openings.find(opening)
        if bucket < 0:
            return 0
        start: cython.Py_ssize_t = cython.cast(uint32_t, place)
        i: int64_t
        for i in range(self.openings.offset_view[bucket], self.openings.offset_view[bucket + 1]):
            length: cython.int = self.openings.id_view[i]
            if start + abs(length) <= of.length:
                key: uint64_t = _hash(of, start, abs(length))
                if self.keys.find(key) < 0:
                    continue
                if length > 0:
                    seeds.add_pair(key, place)
                else:
                    wholes.add_pair(key, place)
        return 0
