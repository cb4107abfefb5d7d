"""Tell the ASCII signs that carry meaning from markup, for `text:N`, in O(n).

`-` is a minus in `-5`, but also a hyphen, a bullet and a ruled line, so its neighbours decide.
docs/dedupe.md states the rules. A block comes in folded, with its punctuation, and leaves as words
and signs with zero bytes between them. Vectorised loops copy the words and find the few places
that the rules need to look at.
"""

# build: also x86-64-v3
# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.fuzzyhash.bits import lowest_bit, zero_bytes
from cython.cimports.libc.stdint import uint8_t, uint64_t
from cython.cimports.libc.string import memcpy, memset


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _mask(code: uint8_t, first: uint8_t, last: uint8_t) -> uint8_t:
    """All bits set within the range. The compiler vectorises masks, but not truth values."""
    return -(cython.cast(uint8_t, code - first) <= cython.cast(uint8_t, last - first))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _word_mask(code: uint8_t) -> uint8_t:
    return _mask(code, ord("a"), ord("z")) | _mask(code, ord("0"), ord("9")) | _mask(code, 128, 247)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_digit(code: uint8_t) -> cython.bint:
    return ord("0") <= code <= ord("9")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _in_word(code: uint8_t) -> cython.bint:
    return _word_mask(code) != 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _ends_line(code: uint8_t) -> cython.bint:
    return code in b"\n\v\f\r"


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_space(code: uint8_t) -> cython.bint:
    return code in b" \t"


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _before(place: cython.p_uchar) -> uint8_t:
    return (place - 1)[0]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _past_spaces(place: cython.p_uchar, step: cython.Py_ssize_t) -> cython.p_uchar:
    while _is_space(place[0]):
        place += step
    return place


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _starts_number(place: cython.p_uchar) -> cython.bint:
    return _is_digit(place[place[0] == ord(".")]) or place[0] in (ord("$"), CURRENCY_EDGE)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _between_operands(sign: cython.p_uchar, size: cython.Py_ssize_t) -> cython.bint:
    left: uint8_t = _past_spaces(sign - 1, -1)[0]
    if not (_in_word(left) or left >= CURRENCY_EDGE or left in b")]\"'"):
        return False
    right: cython.p_uchar = _past_spaces(sign + size, 1)
    if _in_word(right[0]) or right[0] == EDGE or right[0] in b"([\"'":
        return True
    return _starts_number(right + (right[0] in b"+-"))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _operator_size(sign: cython.p_uchar) -> cython.Py_ssize_t:
    first: uint8_t = sign[0]
    size: cython.Py_ssize_t = 1
    if first == ord("=") or (sign[1] == ord("=") and first in b"!<>+-*/"):
        while size < 3 and sign[size] == ord("="):
            size += 1
        return size * _between_operands(sign, size)
    if _is_space(_before(sign)) and _is_space(sign[1]):
        if first == ord("-"):  # between words it is a dash
            return _is_digit(_past_spaces(sign - 1, -1)[0]) and _starts_number(
                _past_spaces(sign + 1, 1)
            )
        return first in b"*/^%<>" and _between_operands(sign, 1)
    return first in b"*^" and _in_word(_before(sign)) and _in_word(sign[1])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _plus_size(sign: cython.p_uchar) -> cython.Py_ssize_t:
    """A plus is markup only as a bullet, or as the corner of a ruled table."""
    size: cython.Py_ssize_t = 1 + (sign[1] == ord("+"))
    if _before(sign) in b"-=" or sign[size] in b"+-=" or _ends_line(_past_spaces(sign - 1, -1)[0]):
        return 0
    return size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _belongs_to_number(sign: cython.p_uchar) -> cython.bint:
    first: uint8_t = sign[0]
    if first in b"$%":
        return _is_digit(_past_spaces(sign - 1, -1)[0]) or (
            first == ord("$") and _leads_amount(_past_spaces(sign + 1, 1))
        )
    if first not in b"+-<>" or _before(sign) == ord("-"):
        return False
    if _starts_number(sign + 1):  # but after a word, these are a hyphen and the end of a tag
        return not (first in b"->" and _in_word(_before(sign)))
    return first == ord("-") and _is_digit(_before(sign)) and _ends_field(sign[1])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _leads_amount(place: cython.p_uchar) -> cython.bint:
    place += place[0] in b"+-"
    return _is_digit(place[place[0] == ord(".")])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _ends_field(code: uint8_t) -> cython.bint:
    return _is_space(code) or _ends_line(code) or code in b',;"'


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sign_size(sign: cython.p_uchar) -> cython.Py_ssize_t:
    """The length of the sign that starts here, or 0 for punctuation and markup."""
    if sign[0] == ord("#"):
        return ord("a") <= _before(sign) <= ord("z") and not (
            _in_word(sign[1]) or sign[1] == ord("#")
        )
    if _belongs_to_number(sign):
        return 1
    if sign[0] == ord("+") and sign[1] != ord("="):
        return _plus_size(sign)
    return _operator_size(sign)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _candidates(text: cython.p_uchar) -> uint64_t:
    """A bit for each of 64 bytes that may start a sign. It leaves out the commonest that do not:
    the rest of a ruled line, and a hyphen or slash inside a word."""
    flags = cython.declare(uint8_t[64])
    before: cython.p_uchar = text - 1
    i: cython.Py_ssize_t
    for i in range(64):
        code: uint8_t = text[i]
        joiner: uint8_t = _mask(code, ord("-"), ord("-")) | _mask(code, ord("/"), ord("/"))
        other: uint8_t = (
            _mask(code, ord("#"), ord("%"))
            | _mask(code, ord("*"), ord("+"))
            | _mask(code, ord("<"), ord(">"))
            | _mask(code, ord("!"), ord("!"))
            | _mask(code, ord("^"), ord("^"))
        )
        inside: uint8_t = _word_mask(before[i]) & _word_mask(text[i + 1])
        repeated: uint8_t = -(code == before[i])
        flags[i] = (other | (joiner & ~inside)) & ~repeated
    rejected: uint64_t = 0
    for i in range(4):
        rejected |= zero_bytes(flags + 16 * i) << 16 * i
    return ~rejected


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _copy_words(
    text: cython.p_uchar, length: cython.Py_ssize_t, out: cython.p_uchar
) -> cython.p_uchar:
    i: cython.Py_ssize_t
    for i in range((length + 31) & ~31):  # whole vectors
        out[i] = text[i] & _word_mask(text[i])
    return out + length


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _hold_back(held: cython.pointer[Held], end: cython.p_uchar) -> cython.p_uchar:
    """Keep the bytes before `end` for the next block, and return where those that wait begin."""
    first_waiting: cython.p_uchar = end
    i: cython.Py_ssize_t
    for i in range(HELD - 1, -1, -1):
        end -= 1
        code: uint8_t = end[0]
        # What was held has no two spaces in a row, so this ends inside it at the latest.
        while i and (_is_space(code) or _ends_line(code)):
            if not (_is_space(_before(end)) or _ends_line(_before(end))):
                break
            end -= 1
            code = end[0] if _is_space(code) else code
        held.text[i] = code
        if i == REACH:
            first_waiting = end
    held.waiting = True
    return first_waiting


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def start_signs(held: cython.pointer[Held]) -> cython.void:
    memset(held.text, 0, HELD)
    held.text[HELD - 1] = ord("\n")
    held.waiting = False
    held.taken = 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def keep_signs(
    held: cython.pointer[Held],
    block: cython.p_uchar,
    length: cython.Py_ssize_t,
    closed: cython.bint,
    out: cython.p_uchar,
) -> cython.Py_ssize_t:
    """Write the block's words and signs, and return their length. Unless the block is `closed`,
    its last bytes wait for the next.

    `block` has room for HELD bytes before it and SLACK after it, and `out` for three times that.
    """
    memcpy(block - HELD, held.text, HELD)
    memset(block + length, ord("\n"), SLACK)
    text: cython.p_uchar = block - REACH if held.waiting else block
    copied: cython.p_uchar = text + held.taken
    stop: cython.p_uchar = block + length
    if closed:
        start_signs(held)
    else:
        stop = max(text, _hold_back(held, stop))
    written: cython.p_uchar = out
    while text < stop:
        candidates: uint64_t = _candidates(text)
        while candidates:
            sign: cython.p_uchar = text + lowest_bit(candidates)
            candidates &= candidates - 1
            size: cython.Py_ssize_t = _sign_size(sign) if copied <= sign < stop else 0
            if size:
                written = _copy_words(copied, sign - copied, written)
                memcpy(written + 1, sign, 4)
                written[0] = written[size + 1] = 0
                written += size + 2
                copied = sign + size
        text += 64
    held.taken = max(copied - stop, 0)
    if copied < stop:
        written = _copy_words(copied, stop - copied, written)
    return written - out
