"""From the number of a word to where it stands in the caller's own text.

Folding changes lengths, so the text is folded again and the edges of its words are counted, 64
bytes at a time. In the block that holds a wanted edge, a binary search over the block's prefixes
leads back to the character.
"""

# build: also x86-64-v3
import cython
import numpy as np
from cython.cimports.fuzzyhash.bits import lowest_bit, popcount, zero_bytes
from cython.cimports.fuzzyhash.features.content import Content
from cython.cimports.fuzzyhash.features.folding import block_end
from cython.cimports.fuzzyhash.reuse.tokens import FOLDED_BYTES, WORD, Tokens, fold_words
from cython.cimports.libc.stdint import int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcmp

from fuzzyhash.reuse.padding import with_padding

GUESSES = cython.declare(cython.int, 6)
CodeUnit = cython.fused_type(uint8_t, uint16_t, uint32_t)
Block = cython.struct(start=cython.Py_ssize_t, stop=cython.Py_ssize_t, folded=cython.p_uchar)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _count_line_ends(codes: cython.pointer[CodeUnit], count: cython.Py_ssize_t) -> uint32_t:
    """LF, CRLF and CR are one each. This reads one character more than `count`."""
    ends: uint32_t = 0
    i: cython.Py_ssize_t
    for i in range(count):
        ends += (codes[i] == 10) | ((codes[i] == 13) & (codes[i + 1] != 10))
    return ends


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _line_ends(
    text: cython.pointer[Content], start: cython.Py_ssize_t, stop: cython.Py_ssize_t
) -> uint32_t:
    if text.stride == 1:
        narrow = cython.cast(cython.pointer[uint8_t], text.data)
        return _count_line_ends[uint8_t](narrow + start, stop - start)
    if text.stride == 2:
        wide = cython.cast(cython.pointer[uint16_t], text.data)
        return _count_line_ends[uint16_t](wide + start, stop - start)
    widest = cython.cast(cython.pointer[uint32_t], text.data)
    return _count_line_ends[uint32_t](widest + start, stop - start)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _offset_of(
    text: cython.pointer[Content], block: Block, edge: cython.Py_ssize_t, is_end: cython.bint
) -> cython.Py_ssize_t:
    """The offset of the word's edge that lies at the byte `edge` of the folded block."""
    prefix = cython.declare(cython.uchar[FOLDED_BYTES])
    low: cython.Py_ssize_t = block.start
    high: cython.Py_ssize_t = block.stop
    # The shortest prefix that holds the word's last byte, or its first. Folding changes lengths
    # about evenly, so a few guesses by proportion usually settle it.
    goal: cython.Py_ssize_t = edge + 1 - is_end
    guess: cython.Py_ssize_t = block.start + goal
    guesses: cython.int = GUESSES
    while low < high:
        middle: cython.Py_ssize_t = (low + high) // 2
        if guesses > 0:
            middle = max(min(guess, high - 1), low)
        length: cython.Py_ssize_t = fold_words(text, block.start, middle, prefix)
        if length >= goal and not (is_end and memcmp(prefix, block.folded, edge)):
            high = middle
        else:
            low = middle + 1
        guess = middle + (goal - length) * (middle - block.start + 1) // (length + 1)
        guesses -= 1
    return low if is_end else low - 1


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _find_edges(
    text: cython.pointer[Content], edges: cython.pointer[int64_t], count: cython.Py_ssize_t
) -> cython.int:
    """Replace ascending edges by their offsets. Word n has the edges 2n and 2n + 1."""
    folded = cython.declare(cython.uchar[FOLDED_BYTES])
    block: Block = Block(0, 0, cython.address(folded[0]))
    done: cython.Py_ssize_t = 0
    passed: int64_t = 0
    base: cython.Py_ssize_t
    i: cython.Py_ssize_t
    while done < count and block.stop < text.length:
        block.start = block.stop
        block.stop = block_end(text, block.start)
        length: cython.Py_ssize_t = fold_words(text, block.start, block.stop, folded)
        for base in range(0, length, 64):
            gaps: uint64_t = 0
            for i in range(4):
                gaps |= zero_bytes(block.folded + base + 16 * i) << 16 * i
            changes: uint64_t = gaps ^ (gaps << 1 | (~passed & 1))
            if length - base < 64:
                changes &= (cython.cast(uint64_t, 1) << length - base) - 1
            while done < count and edges[done] < passed + popcount(changes):
                while passed < edges[done]:
                    changes &= changes - 1
                    passed += 1
                offset: int64_t = _offset_of(text, block, base + lowest_bit(changes), passed & 1)
                while done < count and edges[done] == passed:
                    edges[done] = offset
                    done += 1
            passed += popcount(changes)
    for i in range(done, count):
        edges[i] = text.length
    return 0


def locate(tokens: Tokens, rows: object, firsts: object, stops: object) -> object:
    """The start, end and line of each run of tokens, as three arrays. Binary data has line 0."""
    wanted = np.concatenate([2 * firsts, 2 * stops - 1]) + (np.tile(rows, 2) << 33)
    order = np.argsort(wanted)
    wanted = wanted[order]
    bounds: int64_t[::1] = np.searchsorted(wanted, np.arange(tokens.count + 1) << 33)
    wanted &= (1 << 33) - 1
    edges: int64_t[::1] = wanted
    lines: int64_t[::1] = np.zeros(len(wanted), np.int64)
    row: cython.Py_ssize_t
    i: cython.Py_ssize_t
    with cython.nogil:
        for row in range(tokens.count):
            if bounds[row] < bounds[row + 1] and tokens.sequences[row].width == WORD:
                text: cython.pointer[Content] = tokens.views + row
                _find_edges(text, cython.address(edges[bounds[row]]), bounds[row + 1] - bounds[row])
                line: int64_t = 1
                counted: int64_t = 0
                for i in range(bounds[row], bounds[row + 1]):
                    line += _line_ends(text, counted, edges[i])
                    lines[i], counted = line, edges[i]
    for row in np.flatnonzero(tokens.binary):
        own = wanted[bounds[row] : bounds[row + 1]]
        own[:] = with_padding(tokens.contents[row], own >> 1) + (own & 1)
    found = np.empty((2, len(wanted)), np.int64)
    found[:, order] = wanted, lines
    return found.reshape(4, -1)[:3]
