"""Follow rewritten text from a shared phrase to both its ends, by local alignment of stems.

It is gapped BLAST (Altschul and others, 1997) on words: two hits close together start an alignment,
a word in common earns its weight, any edit costs the same, and the search stops where the score has
dropped far below its best. A *piece* is a row of two first places, two stops and a score, where a
place is row << 32 | word, ours before theirs.
"""

import cython
import numpy as np
from cython.cimports.fuzzyhash.reuse.stems import Stems, Words
from cython.cimports.fuzzyhash.reuse.tokens import Buffer
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import llabs
from cython.cimports.libc.string import memmove

# Two hits are at least APART words apart, and so are not one phrase, and at most CLOSE.
APART = cython.declare(int64_t, 6)
CLOSE = cython.declare(int64_t, 50)
EDIT = cython.declare(int64_t, 7)  # in the unit of the weights
DROP = cython.declare(int64_t, 450)
VERBATIM = cython.declare(cython.Py_ssize_t, 12)  # words that leave no doubt about the alignment
BAND = cython.declare(cython.size_t, 512)
RECENT = cython.declare(cython.Py_ssize_t, 32)  # hits or pieces that each is compared with

End = cython.struct(ours=cython.Py_ssize_t, theirs=cython.Py_ssize_t, score=int64_t)


def with_second_hit(ours: int64_t[:], theirs: int64_t[:]) -> object:
    """Which hits have another close after them. Those of a pair come in the order of ours."""
    found: uint8_t[::1] = np.zeros(len(ours), np.uint8)
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    with cython.nogil:
        for i in range(len(ours)):
            for j in range(i + 1, min(i + RECENT, len(ours))):
                if found[i] or not 0 <= ours[j] - ours[i] <= CLOSE:
                    break
                found[i] = ours[j] - ours[i] >= APART <= llabs(theirs[j] - theirs[i]) <= CLOSE
    return np.asarray(found).view(bool)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _beyond(words: Words, at: cython.Py_ssize_t, way: cython.Py_ssize_t) -> Words:
    """The words from a point on, forwards if `way` is 1, or backwards. Word n is at way * n."""
    first: cython.Py_ssize_t = at - (way < 0)
    return Words(words.stems + first, words.weights + first, words.length - at if way > 0 else at)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _verbatim(ours: Words, theirs: Words, at: End, way: cython.Py_ssize_t) -> End:
    """Past the words that agree."""
    while at.ours < ours.length and at.theirs < theirs.length:
        if ours.stems[way * at.ours] != theirs.stems[way * at.theirs]:
            break
        gain: int64_t = min(ours.weights[way * at.ours], theirs.weights[way * at.theirs])
        at = End(at.ours + 1, at.theirs + 1, at.score + gain)
    return at


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _best_end(ours: Words, theirs: Words, start: End, way: cython.Py_ssize_t) -> End:
    """Of the alignments from `start`. It stops where copied text begins, which needs no table.

    `scores` is a ring that holds one row of the table, from column `low` to `high`.
    """
    scores = cython.declare(int64_t[512])
    best: End = start
    low: cython.size_t = start.theirs
    high: cython.size_t = min(theirs.length, start.theirs + DROP // EDIT)
    i: cython.Py_ssize_t
    j: cython.size_t
    for j in range(low, high + 1):
        scores[j & 511] = start.score - EDIT * (j - low)
    for i in range(start.ours, ours.length):
        stem: uint32_t = ours.stems[way * i]
        floor: int64_t = best.score - DROP
        diagonal: int64_t = scores[low & 511]
        score: int64_t = diagonal - EDIT
        scores[low & 511] = score
        for j in range(low, min(cython.cast(cython.size_t, theirs.length), low + BAND - 1)):
            if j > high and score < floor:
                break
            above: int64_t = scores[(j + 1) & 511] if j < high else floor - DROP
            score = max(score, max(above, diagonal)) - EDIT
            if theirs.stems[way * cython.cast(cython.Py_ssize_t, j)] == stem:
                weight: uint8_t = theirs.weights[way * cython.cast(cython.Py_ssize_t, j)]
                score = max(score, diagonal + min(ours.weights[way * i], weight))
                if score > best.score:
                    best = End(i + 1, j + 1, score)
            scores[(j + 1) & 511], diagonal = score, above
            high += j == high and score >= floor
        if best.ours == i + 1 and _verbatim(ours, theirs, best, way).ours > i + VERBATIM:
            break
        while low <= high and scores[low & 511] < floor:
            low += 1
        if low > high:
            break
        while scores[high & 511] < floor:
            high -= 1
    return best


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _reach(ours: Words, theirs: Words, hit: End, way: cython.Py_ssize_t) -> End:
    """How many words of each side the alignment takes in this way, and what it scores."""
    ours, theirs = _beyond(ours, hit.ours, way), _beyond(theirs, hit.theirs, way)
    end: End = End(0, 0, 0)
    while True:
        best: End = _best_end(ours, theirs, end, way)
        end = _verbatim(ours, theirs, best, way)
        if end.ours - best.ours < VERBATIM:
            return end


def align(
    ours: Stems, theirs: Stems, our_places: uint64_t[::1], their_places: uint64_t[::1]
) -> object:
    """The pieces around these hits. Those of a pair come together, in the order of ours."""
    out: Buffer = Buffer()
    i: cython.Py_ssize_t
    k: cython.Py_ssize_t
    with cython.nogil:
        for i in range(len(our_places)):
            a: uint64_t = our_places[i]
            b: uint64_t = their_places[i]
            is_known: cython.bint = False
            for k in range(min(out.count // 5, RECENT)):
                piece: cython.pointer[uint64_t] = out.values + out.count - 5 * (k + 1)
                is_known |= piece[0] <= a < piece[2] and piece[1] <= b < piece[3]
            our_words: Words = ours.weighed(a >> 32)
            their_words: Words = theirs.weighed(b >> 32)
            hit: End = End(cython.cast(uint32_t, a), cython.cast(uint32_t, b), 0)
            # A file that has changed is read as empty.
            if not is_known and hit.ours < our_words.length and hit.theirs < their_words.length:
                before: End = _reach(our_words, their_words, hit, -1)
                after: End = _reach(our_words, their_words, hit, 1)
                out.add_pair(a - before.ours, b - before.theirs)
                out.add_pair(a + after.ours, b + after.theirs)
                out.reserve(1)
                out.values[out.count] = before.score + after.score
                out.count += 1
    return out.rows(5).view("i8")


def strongest(ours: Stems, theirs: Stems, pieces: int64_t[:, ::1]) -> object:
    """Which pieces to keep. Those of a pair come together, the best first.

    Text has one source, so a piece goes if better ones cover half of it on either side. It stays
    if one of them meets it on both, since the two are then parts of one passage.
    """
    kept: uint8_t[::1] = np.zeros(len(pieces), np.uint8)
    # For each word of each side, the last piece that took it.
    owners: int32_t[:, ::1] = np.zeros((2, max(len(ours.stems), len(theirs.stems))), np.int32)
    words = cython.declare(cython.pointer[int32_t][2])
    first: cython.Py_ssize_t = 0  # of the pair
    i: cython.Py_ssize_t
    side: cython.Py_ssize_t
    word: cython.Py_ssize_t
    with cython.nogil:
        for i in range(len(pieces)):
            if (pieces[i, 0] ^ pieces[first, 0] | pieces[i, 1] ^ pieces[first, 1]) >> 32:
                first = i
            kept[i] = True
            met: cython.Py_ssize_t = -1
            for side in range(2):
                row: int64_t = pieces[i, side] >> 32
                origin: int64_t = theirs.starts[row] if side else ours.starts[row]
                words[side] = cython.address(owners[side, origin + pieces[i, side] - (row << 32)])
                covered: cython.Py_ssize_t = 0
                for word in range(pieces[i, side + 2] - pieces[i, side]):
                    if words[side][word] > first:
                        covered, met = covered + 1, words[side][word] - 1
                kept[i] &= 2 * covered <= pieces[i, side + 2] - pieces[i, side]
            if met >= 0:
                kept[i] |= _gap(cython.address(pieces[i, 0]), cython.address(pieces[met, 0])) < 0
            for side in range(2 * kept[i]):
                for word in range(pieces[i, side + 2] - pieces[i, side]):
                    words[side][word] = i + 1
    return np.asarray(kept).view(bool)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _gap(a: cython.pointer[int64_t], b: cython.pointer[int64_t]) -> int64_t:
    """Between two pieces, on the side where it is wider. It is negative if they overlap on both."""
    return max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3])


def joined(pieces: int64_t[:, ::1], gap: int64_t) -> object:
    """Pieces less than `gap` apart on both sides become one, as when sentences have changed
    places. Those of a pair come in the order of ours, and are overwritten."""
    count: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    k: cython.Py_ssize_t
    side: cython.Py_ssize_t
    with cython.nogil:
        for i in range(len(pieces)):
            new: cython.pointer[int64_t] = cython.address(pieces[i, 0])
            for k in range(count - 1, max(count - RECENT, 0) - 1, -1):
                old: cython.pointer[int64_t] = cython.address(pieces[k, 0])
                if _gap(old, new) < gap:
                    # The words that both have on our side earn only once.
                    weaker: cython.pointer[int64_t] = old if old[4] < new[4] else new
                    twice: int64_t = max(min(old[2], new[2]) - max(old[0], new[0]), 0)
                    new[4] += old[4] - weaker[4] // (weaker[2] - weaker[0]) * twice
                    for side in range(2):
                        new[side] = min(new[side], old[side])
                        new[side + 2] = max(new[side + 2], old[side + 2])
                    count -= 1
                    memmove(old, old + 5, 40 * (count - k))
            memmove(cython.address(pieces[count, 0]), new, 40)
            count += 1
    return np.asarray(pieces)[:count]
