"""Take one field out of many JSON objects without the GIL, which every JSON library holds.

Each object is checked against the whole grammar of RFC 8259, but only the field's value is built.
Whatever is unusual, valid or not, is left to the standard decoder.
"""

import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_GET_SIZE
from cython.cimports.fuzzyhash.bits import load64, lowest_bit
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcmp, memcpy, strchr, strncmp

Bytes = cython.typedef(cython.p_const_uchar)
# `at` moves towards `end`, where a bytes object has a zero, so looking at one byte is always safe.
Cursor = cython.struct(at=Bytes, end=Bytes, out=cython.p_uchar)
Value = cython.struct(start=cython.p_uchar, length=cython.Py_ssize_t, is_number=cython.bint)

DEEPEST = cython.declare(cython.int, 64)
ONES = cython.declare(uint64_t, 0x0101010101010101)
_ESCAPES = cython.declare(cython.p_const_char, b'"\\/bfnrt')
_ESCAPED = cython.declare(cython.p_const_char, b'"\\/\b\f\n\r\t')


def field_values(records: list, name: bytes) -> list:
    """For each record, the field's string or whole number, or else None."""
    count: cython.Py_ssize_t = len(records)
    size: cython.Py_ssize_t = sum(map(len, records))
    each: cython.Py_ssize_t = cython.sizeof(Cursor) + cython.sizeof(Value)
    cursors = cython.cast(cython.pointer[Cursor], resized(cython.NULL, count * each + size + 8))
    values = cython.cast(cython.pointer[Value], cursors + count)
    out = cython.cast(cython.p_uchar, values + count)
    wanted: Bytes = name
    length: cython.Py_ssize_t = len(name)
    i: cython.Py_ssize_t
    try:
        for i in range(count):
            record: bytes = records[i]
            start = cython.cast(Bytes, PyBytes_AS_STRING(record))
            cursors[i] = Cursor(start, start + PyBytes_GET_SIZE(record), out)
            out += PyBytes_GET_SIZE(record)  # nothing grows by being decoded
        with cython.nogil:
            for i in range(count):
                if not _record(cursors + i, wanted, length, values + i):
                    values[i].start = cython.NULL
        return [_built(values[i]) for i in range(count)]
    finally:
        free(cursors)


@cython.cfunc
def _built(value: Value) -> object:
    if not value.start:
        return None
    spelled = cython.cast(cython.p_char, value.start)
    try:
        if value.is_number:
            return int(spelled[: value.length]) if value.length < 40 else None
        return spelled[: value.length].decode("utf-8")
    except ValueError:  # a value of another type, or bytes that are not UTF-8
        return None


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _record(
    cursor: cython.pointer[Cursor],
    name: Bytes,
    length: cython.Py_ssize_t,
    found: cython.pointer[Value],
) -> cython.bint:
    found.start = cython.NULL
    if not _take(cursor, b"{"):
        return False
    while True:
        start: cython.p_uchar = cursor.out
        if not (_take(cursor, b'"') and _string(cursor) and _take(cursor, b":")):
            return False
        is_wanted: cython.bint = cursor.out - start == length and not memcmp(start, name, length)
        first: cython.uchar = _peek(cursor)
        spelling: Bytes = cursor.at
        cursor.out = start
        if not _value(cursor, 1):
            return False
        if not is_wanted:
            cursor.out = start
        elif first == b'"':
            found[0] = Value(start, cursor.out - start, False)
        else:
            found[0] = Value(cython.cast(cython.p_uchar, spelling), cursor.at - spelling, True)
        if not _take(cursor, b","):
            return _take(cursor, b"}") and not _peek(cursor) and cursor.at == cursor.end


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _peek(cursor: cython.pointer[Cursor]) -> cython.uchar:
    while cursor.at[0] in b" \t\r\n":
        cursor.at += 1
    return cursor.at[0]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _take(cursor: cython.pointer[Cursor], wanted: cython.uchar) -> cython.bint:
    is_there: cython.bint = _peek(cursor) == wanted
    cursor.at += is_there
    return is_there


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _value(cursor: cython.pointer[Cursor], depth: cython.int) -> cython.bint:
    if _take(cursor, b'"'):
        return _string(cursor)
    is_object: cython.bint = _take(cursor, b"{")
    if not is_object and not _take(cursor, b"["):
        return _word(cursor) or _number(cursor)
    closing: cython.uchar = 125 if is_object else 93
    if _take(cursor, closing):
        return True
    while depth < DEEPEST:
        if is_object and not (_take(cursor, b'"') and _string(cursor) and _take(cursor, b":")):
            return False
        if not _value(cursor, depth + 1):
            return False
        if not _take(cursor, b","):
            return _take(cursor, closing)
    return False


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _word(cursor: cython.pointer[Cursor]) -> cython.bint:
    at = cython.cast(cython.p_const_char, cursor.at)
    if at[0] < 97:
        return False
    length: cython.int = 4 * (not strncmp(at, b"true", 4) or not strncmp(at, b"null", 4))
    length += 5 * (not strncmp(at, b"false", 5))
    cursor.at += length
    return length > 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _number(cursor: cython.pointer[Cursor]) -> cython.bint:
    cursor.at += cursor.at[0] == b"-"
    if cursor.at[0] == b"0":
        cursor.at += 1
    elif not _digits(cursor):
        return False
    if cursor.at[0] == b".":
        cursor.at += 1
        if not _digits(cursor):
            return False
    if cursor.at[0] in b"eE":
        cursor.at += 1 + (cursor.at[1] in b"+-")
        return _digits(cursor)
    return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _digits(cursor: cython.pointer[Cursor]) -> cython.bint:
    start: Bytes = cursor.at
    while 48 <= cursor.at[0] <= 57:
        cursor.at += 1
    return cursor.at > start


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _equal_bytes(word: uint64_t, byte: uint64_t) -> uint64_t:
    """The top bit of the first such byte is set, and no bit below it."""
    word ^= ONES * byte
    return (word - ONES) & ~word & ONES << 7


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _string(cursor: cython.pointer[Cursor]) -> cython.bint:
    """Decode up to the closing quote, eight bytes at a time while none is special."""
    at: Bytes = cursor.at
    out: cython.p_uchar = cursor.out
    end: Bytes = cursor.end
    while at < end:
        if end - at >= 8:
            word: uint64_t = load64(at)
            memcpy(out, cython.address(word), 8)
            special: uint64_t = _equal_bytes(word, 34) | _equal_bytes(word, 92)
            if not special:
                at, out = at + 8, out + 8
                continue
            at, out = at + (lowest_bit(special) >> 3), out + (lowest_bit(special) >> 3)
        if at[0] == b'"':
            cursor.at, cursor.out = at + 1, out
            return True
        if at[0] != b"\\":
            out[0] = at[0]
            at, out = at + 1, out + 1
        elif at[1] == b"n":  # by far the commonest escape
            out[0] = 10
            at, out = at + 2, out + 1
        else:
            cursor.at, cursor.out = at + 1, out
            if not _escape(cursor):
                return False
            at, out = cursor.at, cursor.out
    return False


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _escape(cursor: cython.pointer[Cursor]) -> cython.bint:
    code: cython.int = -1
    if cursor.at[0] == b"u":
        code = _code_unit(cursor)
        if code >> 10 == 0x36 and cursor.at[0] == b"\\" and cursor.at[1] == b"u":
            cursor.at += 1
            low: cython.int = _code_unit(cursor)
            code = 0x10000 + ((code & 1023) << 10 | low & 1023) if low >> 10 == 0x37 else -1
    elif cursor.at[0] and strchr(_ESCAPES, cursor.at[0]):
        code = _ESCAPED[strchr(_ESCAPES, cursor.at[0]) - _ESCAPES]
        cursor.at += 1
    if code < 0 or code >> 11 == 0x1B:  # a lone surrogate is no UTF-8
        return False
    more: cython.int = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    cursor.out[0] = (code >> 6 * more) | (0xF80 >> more if more else 0)
    i: cython.int
    for i in range(1, more + 1):
        cursor.out[i] = 0x80 | code >> 6 * (more - i) & 63
    cursor.out += more + 1
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _code_unit(cursor: cython.pointer[Cursor]) -> cython.int:
    """The four hex digits after the `u` at the cursor, or -1."""
    code: cython.int = 0
    i: cython.int
    for i in range(1, 5):
        digit: cython.uchar = cursor.at[i]
        if not (48 <= digit <= 57 or 97 <= digit | 32 <= 102):
            return -1
        code = code << 4 | (digit & 15) + 9 * (digit > 57)
    cursor.at += 5
    return code
