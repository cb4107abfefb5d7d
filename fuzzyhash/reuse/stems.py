"""Words as they survive rewriting: a stem for each, and a weight that says how telling it is.

No list of any language's words is used. A stem is a word's first letters, and a word weighs little
if it is short or if its document uses it often.
"""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
import numpy as np
from cython.cimports.fuzzyhash.bits import mix
from cython.cimports.fuzzyhash.features.content import Content
from cython.cimports.fuzzyhash.features.folding import block_end
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.fuzzyhash.reuse.tokens import FOLDED_BYTES, Buffer, Tokens, fold_words
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memset

STEM = cython.declare(cython.Py_ssize_t, 5)  # letters
LONG = cython.declare(cython.Py_ssize_t, 3)  # letters of a word that counts in a phrase
# Weights are in tenths of a bit. A word has one bit for each letter, up to HEAVIEST, and no more
# than its rarity in the document exceeds COMMON. Documents count as PRIOR words longer.
HEAVIEST = cython.declare(cython.int, 60)
COMMON = cython.declare(cython.int, 30)
PRIOR = cython.declare(cython.Py_ssize_t, 500)
# Ten times the binary logarithm, rounded, so that no result depends on a processor's log2.
_LOGARITHMS = cython.declare(uint8_t[513], [(n**20).bit_length() // 2 for n in range(513)])


@cython.final
@cython.cclass
class Stems:
    def __init__(self, tokens: Tokens) -> None:
        starts = np.append(0, np.cumsum(np.where(tokens.binary, 0, tokens.lengths)))
        self.tokens, self.starts = tokens, starts
        self.stems = np.empty(starts[tokens.count] + 1, np.uint32)
        self.weights = np.empty(len(self.stems), np.uint8)
        self.ready = np.zeros(tokens.count, np.uint8)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def read(self, row: cython.Py_ssize_t) -> cython.int:
        """Fill in a document's stems, with their lengths for weights."""
        text: cython.pointer[Content] = self.tokens.views + row
        stems: cython.pointer[uint32_t] = cython.address(self.stems[self.starts[row]])
        lengths: cython.pointer[uint8_t] = cython.address(self.weights[self.starts[row]])
        folded = cython.declare(cython.uchar[FOLDED_BYTES])
        word: cython.Py_ssize_t = -1
        letters: cython.Py_ssize_t = 0
        size: cython.Py_ssize_t = 0
        stem: uint32_t = 0
        start: cython.Py_ssize_t = 0
        i: cython.Py_ssize_t
        while start < text.length and self.starts[row] < self.starts[row + 1]:
            stop: cython.Py_ssize_t = block_end(text, start)
            for i in range(fold_words(text, start, stop, folded)):
                byte: uint8_t = folded[i]
                if not byte:
                    letters = size = stem = 0
                    continue
                word += not letters
                letters += byte & 0xC0 != 0x80
                if letters <= STEM:
                    stem = (stem + byte) * cython.cast(uint32_t, 0x9E3779B1)
                # A character of three bytes is a syllable or a whole word in most scripts.
                size = min(size + (byte & 0xC0 != 0x80) + 2 * (byte >= 0xE0), 255)
                stems[word], lengths[word] = stem, size
            start = stop
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=True)
    def weighed(self, row: cython.Py_ssize_t) -> Words:
        """Stems are counted by their top bits, which now and then counts two as one."""
        stems: cython.pointer[uint32_t] = cython.address(self.stems[self.starts[row]])
        weights: cython.pointer[uint8_t] = cython.address(self.weights[self.starts[row]])
        length: cython.Py_ssize_t = self.starts[row + 1] - self.starts[row]
        i: cython.Py_ssize_t
        if not self.ready[row]:
            self.read(row)
            shift: cython.int = 24
            while shift > 8 and 1 << (32 - shift) < 8 * length:
                shift -= 1
            counts = cython.cast(cython.pointer[uint32_t], resized(cython.NULL, 4 << (32 - shift)))
            memset(counts, 0, 4 << (32 - shift))
            for i in range(length):
                counts[stems[i] >> shift] += 1
            for i in range(length):
                rarity: cython.Py_ssize_t = min((length + PRIOR) // counts[stems[i] >> shift], 512)
                weights[i] = max(0, min(_LOGARITHMS[rarity] - COMMON, 10 * weights[i], HEAVIEST))
            free(counts)
            self.ready[row] = True
        return Words(stems, weights, length)


def phrases(tokens: Tokens) -> object:
    """Entries for each three long words in a row, in whatever order and whatever stands between."""
    words: Stems = Stems(tokens)
    entries: Buffer = Buffer()
    keys = cython.declare(uint64_t[3])
    places = cython.declare(uint64_t[3])
    row: uint64_t
    i: cython.Py_ssize_t
    with cython.nogil:
        for row in range(cython.cast(uint64_t, tokens.count)):
            words.read(row)
            seen: cython.Py_ssize_t = 0
            for i in range(words.starts[row], words.starts[row + 1]):
                if words.weights[i] >= LONG:
                    keys[seen % 3] = mix(words.stems[i])
                    places[seen % 3] = row << 32 | i - words.starts[row]
                    seen += 1
                    if seen >= 3:
                        entries.add_pair(keys[0] + keys[1] + keys[2], places[(seen - 2) % 3])
    return entries.rows(2)
