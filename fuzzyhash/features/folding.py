"""NFKC and case folding, a block at a time and without the GIL.

A block of text becomes UTF-8 in which a zero byte stands for whatever separates tokens. Nearly
every character folds the same way wherever it stands, so a table answers. Most marks that could
join the letter before them do not, and a second table holds such pairs. A block that neither table
can vouch for goes through `unicodedata` first.
"""

# build: also x86-64-v3
# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.fuzzyhash.bits import mix
from cython.cimports.fuzzyhash.features.content import Content, view
from cython.cimports.libc.stdint import uint8_t, uint16_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy

from fuzzyhash.features import characters
from fuzzyhash.features.unicode14 import without_ignorables

CodeUnit = cython.fused_type(uint8_t, uint16_t, uint32_t)

# A table of every code point for each of the six forms. An entry is 0 until it is first needed,
# then six bytes of output, the combining class, and the output's length under NEEDS_CONTEXT.
_tables = cython.declare(uint64_t[0x660000])
# The class of a dropped character: a mark that follows it seems out of order, and gets its context.
DROPPED = cython.declare(uint8_t, 255)
NEEDS_CONTEXT = cython.declare(uint64_t, 0x8000000000000000)
FIRST_HAN = cython.declare(uint32_t, 0x4E00)  # of the block of unified ideographs
LAST_HAN = cython.declare(uint32_t, 0x9FFF)

# Pairs of characters that stay apart, by their hash. A pair whose slot is taken goes the slow way.
_apart = cython.declare(uint64_t[0x10000])
JOINED = cython.declare(uint64_t, 0x8000000000000000)  # marks a pair that does not


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _slot_of(pair: uint64_t) -> cython.pointer[uint64_t]:
    return _apart + (mix(pair) & 0xFFFF)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _table(form: cython.Py_ssize_t) -> cython.pointer[uint64_t]:
    return _tables + form * 0x110000


@cython.cfunc
def _pack(output: bytes, order: uint64_t, needs_context: cython.bint) -> uint64_t:
    entry: uint64_t = order << ORDER_SHIFT | cython.cast(uint64_t, len(output)) << LENGTH_SHIFT
    memcpy(cython.address(entry), cython.cast(cython.p_char, output), len(output))
    return entry | NEEDS_CONTEXT * needs_context


@cython.cfunc
def _learn(code: uint32_t) -> cython.bint:
    """Say whether the character was new."""
    with cython.critical_section(characters):
        if _table(FOR_LETTERS)[code]:  # the last to be filled
            return False
    outputs, order, needs_context = characters.describe(chr(code))
    form: cython.Py_ssize_t
    with cython.critical_section(characters):
        for form, output in enumerate(outputs):
            entry: uint64_t = _pack(output, order if output else DROPPED, needs_context)
            if FIRST_HAN <= code <= LAST_HAN:
                _fill_han(_table(form), entry, output.index(chr(code).encode()))
            _table(form)[code] = entry
    return True


@cython.cfunc
def _fill_han(table: cython.pointer[uint64_t], model: uint64_t, place: cython.int) -> cython.void:
    """These all fold alike, and a text has thousands, each of which would wait for the GIL.

    `model` is the entry of one, whose three bytes of UTF-8 start at `place`.
    """
    around: uint64_t = model & ~(cython.cast(uint64_t, 0xFFFFFF) << 8 * place)
    code: uint64_t
    for code in range(FIRST_HAN, LAST_HAN + 1):
        spelt: uint64_t = 0x8080E0 | code >> 12 | (code >> 6 & 63) << 8 | (code & 63) << 16
        table[code] = around | spelt << 8 * place


@cython.cfunc
def _learn_pair(before: uint64_t, code: uint32_t) -> cython.bint:
    """Say whether the pair is now known to stay apart, and was not before."""
    pair: uint64_t = before << 32 | code
    if not _table(FOR_WORDS)[code] & NEEDS_CONTEXT or _slot_of(pair)[0]:
        return False
    apart: cython.bint = characters.stays_apart(chr(before), chr(code))
    _slot_of(pair)[0] = pair if apart else pair | JOINED
    return apart


@cython.cfunc
def learn_block(
    text: cython.pointer[cython.const[Content]], start: cython.Py_ssize_t, stop: cython.Py_ssize_t
) -> cython.bint:
    """Say whether the block had characters or pairs that the tables lacked."""
    block: str = cython.cast(str, text.owner)[start:stop]
    learnt: cython.bint = False
    before: uint32_t = 0
    for character in block:
        learnt |= _learn(ord(character))
        learnt |= _learn_pair(before, ord(character))
        before = ord(character)
    return learnt


@cython.cfunc
def fold_in_context(
    text: cython.pointer[cython.const[Content]],
    start: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
    form: Form,
) -> str:
    """Fold a block as a whole, and make the table ready for the result."""
    block: str = cython.cast(str, text.owner)[start:stop]
    folded: str = characters.fold(block if form <= FOR_WORDS else without_ignorables(block))
    for character in folded:
        _learn(ord(character))
    return folded


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _safe_cut(
    text: cython.pointer[cython.const[Content]], wanted: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """The nearest place at or before `wanted` where a cut does not change how the text folds."""
    place: cython.Py_ssize_t
    code: uint32_t
    last_resort: cython.Py_ssize_t = -1
    # Real text has no longer run of marks (UAX #15 allows 30), and the bound keeps time linear.
    for place in range(wanted, max(wanted - 64, -1), -1):
        code = 0
        memcpy(cython.address(code), text.data + place * text.stride, text.stride)
        if code < 128:
            return place
        if not _table(FOR_LETTERS)[code]:
            with cython.gil:
                _learn(code)
        description: uint64_t = _table(FOR_LETTERS)[code]
        order: uint8_t = cython.cast(uint8_t, description >> ORDER_SHIFT)
        if not description & NEEDS_CONTEXT and not order:
            return place
        if order == DROPPED:  # safe for the forms that keep it
            last_resort = max(last_resort, place)
    if wanted < 64:
        return 0
    return wanted if last_resort < 0 else last_resort


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def block_end(
    text: cython.pointer[cython.const[Content]], start: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    return text.length if text.length - start <= BLOCK else _safe_cut(text, start + BLOCK)


def settled_length(text: str) -> int:
    """How much of `text` folds the same way whatever follows it."""
    content: Content = view(text)
    return _safe_cut(cython.address(content), content.length - 1) if text else 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _fold_ascii(
    codes: cython.pointer[cython.const[CodeUnit]],
    count: cython.Py_ssize_t,
    form: Form,
    out: cython.p_uchar,
) -> cython.bint:
    """Fold as if all were ASCII, and say whether it was. The compiler vectorises these loops."""
    i: cython.Py_ssize_t
    code: uint8_t
    seen: CodeUnit = 0
    if form in (FOR_WORDS, FOR_PASSAGES, FOR_LETTERS):
        for i in range(count):
            seen |= codes[i]
            code = cython.cast(uint8_t, codes[i])
            lower: uint8_t = code | 32
            letter: uint8_t = -(cython.cast(uint8_t, lower - 97) < 26)
            digit: uint8_t = -(cython.cast(uint8_t, code - 48) < 10)
            out[i] = (lower & letter) | (code & digit)
    elif form == FOR_TEXT:
        for i in range(count):
            seen |= codes[i]
            code = cython.cast(uint8_t, codes[i])
            capital: uint8_t = -(cython.cast(uint8_t, code - 65) < 26)
            out[i] = code | (capital & 32)
    else:
        for i in range(count):
            seen |= codes[i]
            code = cython.cast(uint8_t, codes[i])
            upper: uint8_t = -(cython.cast(uint8_t, code - 65) < 26)
            space: uint8_t = -(
                (cython.cast(uint8_t, code - 9) < 5) | (cython.cast(uint8_t, code - 28) < 5)
            )
            out[i] = (code | (upper & 32)) & ~space
    return seen < 128


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _all_stay_apart(
    codes: cython.pointer[cython.const[CodeUnit]],
    count: cython.Py_ssize_t,
    table: cython.pointer[uint64_t],
) -> cython.bint:
    before: uint64_t = 0
    i: cython.Py_ssize_t
    for i in range(count):
        pair: uint64_t = before << 32 | codes[i]
        if table[codes[i]] & NEEDS_CONTEXT and _slot_of(pair)[0] != pair:
            return False
        before = codes[i]
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _fold(
    codes: cython.pointer[cython.const[CodeUnit]],
    count: cython.Py_ssize_t,
    form: Form,
    folded: cython.bint,
    out: cython.p_uchar,
) -> cython.Py_ssize_t:
    if codes[0] < 128 and _fold_ascii(codes, count, form, out):
        return count
    table: cython.pointer[uint64_t] = _table(form)
    start: cython.Py_ssize_t = 0
    length: cython.Py_ssize_t = 0
    previous_order: uint8_t = 0
    # Only the top bit of these counts.
    contextual: uint64_t = 0
    trouble: uint64_t = 0
    i: cython.Py_ssize_t
    while start < count:
        run: cython.Py_ssize_t = min(count - start, 64)
        if codes[start] < 128 and _fold_ascii(codes + start, run, form, out + length):
            length += run
            previous_order = 0
        else:
            for i in range(start, start + run):
                description: uint64_t = table[codes[i]]
                memcpy(out + length, cython.address(description), 8)
                length += (description >> LENGTH_SHIFT) & 7
                order: uint8_t = cython.cast(uint8_t, description >> ORDER_SHIFT)
                contextual |= description
                trouble |= ~description & (description - 1)  # an unknown character
                if order and order < previous_order:
                    trouble = NEEDS_CONTEXT
                previous_order = order
        start += run
    if folded:
        return length
    if contextual & NEEDS_CONTEXT and not _all_stay_apart(codes, count, table):
        return -1
    return -1 if trouble & NEEDS_CONTEXT else length


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def fold_block(
    text: cython.pointer[cython.const[Content]],
    start: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
    form: Form,
    folded: cython.bint,
    out: cython.p_uchar,
) -> cython.Py_ssize_t:
    """Return the number of bytes written, or -1 if the table alone cannot fold the block.

    `out` has room for BLOCK_BYTES + 8. `folded` says that the text came from `fold_in_context`.
    """
    count: cython.Py_ssize_t = stop - start
    if text.stride == 1:
        narrow = cython.cast(cython.pointer[uint8_t], text.data)
        return _fold[uint8_t](narrow + start, count, form, folded, out)
    if text.stride == 2:
        wide = cython.cast(cython.pointer[uint16_t], text.data)
        return _fold[uint16_t](wide + start, count, form, folded, out)
    widest = cython.cast(cython.pointer[uint32_t], text.data)
    return _fold[uint32_t](widest + start, count, form, folded, out)
