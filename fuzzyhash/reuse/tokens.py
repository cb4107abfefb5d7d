"""Documents as the sequences that are compared: a 64-bit hash for each word, or else the bytes."""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
import numpy as np
from cython.cimports.cpython.object import PyObject
from cython.cimports.fuzzyhash.features.content import Content, view
from cython.cimports.fuzzyhash.features.folding import (
    FOR_PASSAGES,
    block_end,
    fold_block,
    fold_in_context,
    learn_block,
)
from cython.cimports.fuzzyhash.features.shingler import (
    WORDS,
    Shingler,
    feed_shingles,
    start_shingles,
)
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy

from fuzzyhash.reuse.padding import without_padding


@cython.final
@cython.cclass
class Buffer:
    """Numbers that a kernel gathers without knowing how many will come."""

    def __dealloc__(self):
        free(self.values)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def reserve(self, more: cython.Py_ssize_t) -> cython.int:
        if self.count + more >= self.room:
            room: cython.Py_ssize_t = max(2 * self.room, self.count + more + 64)
            self.values = cython.cast(cython.pointer[uint64_t], resized(self.values, 8 * room))
            self.room = room
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_pair(self, first: uint64_t, second: uint64_t) -> cython.int:
        self.reserve(2)
        self.values[self.count], self.values[self.count + 1] = first, second
        self.count += 2
        return 0

    @cython.cfunc
    def rows(self, columns: cython.Py_ssize_t) -> object:
        array = np.empty(self.count, np.uint64)
        out: uint64_t[::1] = array
        if self.count:
            memcpy(cython.address(out[0]), self.values, 8 * self.count)
        return array.reshape(-1, columns)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _gather(
    words: cython.p_void, hashes: cython.pointer[uint64_t], count: cython.Py_ssize_t
) -> cython.int:
    return _append(cython.cast(Buffer, words), hashes, count)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _append(to: Buffer, values: cython.pointer[uint64_t], count: cython.Py_ssize_t) -> cython.int:
    to.reserve(count)
    memcpy(to.values + to.count, values, 8 * count)
    to.count += count
    return 0


@cython.final
@cython.cclass
class Tokens:
    def __init__(self, contents: list) -> None:
        """Each content is a str or bytes."""
        self.contents, self.count, self.words = contents, len(contents), Buffer()
        self.compared = [
            each if isinstance(each, str) else without_padding(each) for each in contents
        ]
        self.lengths, self.binary = np.empty(self.count, np.int64), np.empty(self.count, bool)
        lengths: int64_t[::1] = self.lengths
        binary: cython.uchar[::1] = self.binary.view(np.uint8)
        self.views = cython.cast(
            cython.pointer[Content], resized(cython.NULL, self.count * cython.sizeof(Content))
        )
        self.sequences = cython.cast(
            cython.pointer[Sequence], resized(cython.NULL, self.count * cython.sizeof(Sequence))
        )
        row: cython.Py_ssize_t
        characters: cython.Py_ssize_t = 0
        for row in range(self.count):
            self.views[row] = view(self.compared[row])
            binary[row] = not isinstance(self.compared[row], str)
            characters += 0 if binary[row] else self.views[row].length

        shingler = cython.declare(Shingler)
        words: cython.pointer[PyObject] = cython.cast(cython.pointer[PyObject], self.words)
        with cython.nogil:
            self.words.reserve(characters // 5)
            for row in range(self.count):
                lengths[row] = self.views[row].length
                if not binary[row]:
                    before: cython.Py_ssize_t = self.words.count
                    start_shingles(cython.address(shingler), WORDS, 1, 0)
                    shingler.form = FOR_PASSAGES
                    feed_shingles(cython.address(shingler), self.views + row, True, _gather, words)
                    lengths[row] = shingler.roll.tokens
                    self.words.count = before + lengths[row]  # no words give a shingle too

            word: cython.pointer[uint64_t] = self.words.values  # which no longer moves
            for row in range(self.count):
                if binary[row]:
                    self.sequences[row] = Sequence(self.views[row].data, lengths[row], 1)
                else:
                    data = cython.cast(cython.p_uchar, word)
                    self.sequences[row] = Sequence(data, lengths[row], WORD)
                    word += lengths[row]

    def __dealloc__(self):
        free(self.views)
        free(self.sequences)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def fold_words(
    text: cython.pointer[cython.const[Content]],
    start: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
    out: cython.p_uchar,
) -> cython.Py_ssize_t:
    """A block as the shingler sees it: folded UTF-8, with zeros between the words."""
    length: cython.Py_ssize_t = fold_block(text, start, stop, FOR_PASSAGES, False, out)
    if length >= 0:
        return length
    with cython.gil:
        if learn_block(text, start, stop):
            return fold_words(text, start, stop, out)
        return _spell(fold_in_context(text, start, stop, FOR_PASSAGES), out)


@cython.cfunc
def _spell(folded: str, out: cython.p_uchar) -> cython.Py_ssize_t:
    text: Content = view(folded)
    length: cython.Py_ssize_t = 0
    start: cython.Py_ssize_t = 0
    while start < text.length:
        stop: cython.Py_ssize_t = block_end(cython.address(text), start)
        length += fold_block(cython.address(text), start, stop, FOR_PASSAGES, True, out + length)
        start = stop
    return length
