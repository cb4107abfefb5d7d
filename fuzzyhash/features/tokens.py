"""Hash the user's own tokens. As in a Python set, a str never equals a bytes object."""

from operator import index

import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.cpython.object import PyObject
from cython.cimports.cpython.sequence import PySequence_Fast_ITEMS
from cython.cimports.fuzzyhash.bits import fold_product, load64, mix, prefetch
from cython.cimports.fuzzyhash.features.content import (
    PyUnicode_CheckExact,
    PyUnicode_DATA,
    PyUnicode_GET_LENGTH,
    PyUnicode_IS_COMPACT,
    PyUnicode_KIND,
)
from cython.cimports.libc.stdint import uint64_t

from fuzzyhash.errors import TokenTypeError


def _top_bytes(count: int) -> int:
    return int.from_bytes((b"\xff" * count).rjust(8, b"\0"), "little")


# Entry n keeps the last n of sixteen bytes, as a low and a high word.
_LOW_MASKS = cython.declare(uint64_t[17], [_top_bytes(max(n - 8, 0)) for n in range(17)])
_HIGH_MASKS = cython.declare(uint64_t[17], [_top_bytes(min(n, 8)) for n in range(17)])


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _hash_sixteen(data: cython.p_const_uchar, key: uint64_t) -> uint64_t:
    return fold_product(
        load64(data) ^ key, load64(data + 8) ^ cython.cast(uint64_t, 0xE7037ED1A0FE28DB)
    )


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _hash_bytes(
    data: cython.p_const_uchar, length: cython.Py_ssize_t, type_code: cython.int
) -> uint64_t:
    """`data` follows the header of its object, so the sixteen bytes before it can be read.

    Overlapping loads cover a range of lengths without a branch, which would often be mispredicted.
    """
    key: uint64_t = cython.cast(uint64_t, 0xA0761DFF78BD642F) * (8 * length + type_code + 1)
    last: cython.p_const_uchar = data + length - 16
    if length <= 16:
        low: uint64_t = load64(last) & _LOW_MASKS[length]
        high: uint64_t = load64(last + 8) & _HIGH_MASKS[length]
        return fold_product(low ^ key, high ^ cython.cast(uint64_t, 0xE7037ED1A0FE28DB))
    while last - data > 32:
        key = _hash_sixteen(data, key)
        data += 16
    middle: cython.p_const_uchar = data + ((last - data) >> 1)
    return _hash_sixteen(data, key) + _hash_sixteen(middle, ~key) + _hash_sixteen(last, 3 * key)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _hash_text(compact: cython.pointer[PyObject]) -> uint64_t:
    """Python stores a text in the narrowest code units that fit, so equal texts are equal bytes."""
    stride: cython.int = PyUnicode_KIND(compact)
    data = cython.cast(cython.p_uchar, PyUnicode_DATA(compact))
    return _hash_bytes(data, stride * PyUnicode_GET_LENGTH(compact), stride)


@cython.cfunc
def _hash_token(token: object) -> uint64_t:
    if isinstance(token, str):
        compact: str = "".join((" ", token))[1:]  # a subclass keeps its text apart from its header
        return _hash_text(cython.cast(cython.pointer[PyObject], compact))
    if isinstance(token, bytes):
        return _hash_bytes(cython.cast(bytes, token), len(cython.cast(bytes, token)), 0)
    if isinstance(token, tuple):  # an n-gram, as `zip` makes them
        return mix(_hash_token(hash_tokens(token)))
    if not hasattr(token, "__index__"):
        raise TokenTypeError(type(token))
    number = index(token)
    return ~_hash_token(number.to_bytes(number.bit_length() // 8 + 1, "little", signed=True))


@cython.ccall
def hash_tokens(tokens: object) -> bytes:
    """Return eight bytes for each token, in order."""
    if type(tokens) is not list and type(tokens) is not tuple:
        tokens = list(tokens)
    with cython.critical_section(tokens):  # no other thread may free what is borrowed
        return _hash_listed(tokens)


@cython.cfunc
def _hash_listed(tokens: object) -> bytes:
    count: cython.Py_ssize_t = len(tokens)
    packed: bytes = PyBytes_FromStringAndSize(cython.NULL, 8 * count)
    hashes = cython.cast(cython.pointer[uint64_t], PyBytes_AS_STRING(packed))
    items: cython.pointer[cython.pointer[PyObject]] = PySequence_Fast_ITEMS(tokens)
    i: cython.Py_ssize_t
    for i in range(min(count, 24)):
        prefetch(items[i])
    for i in range(count):
        # Tokens lie all over the heap, and waiting for them is most of the cost.
        ahead = cython.cast(cython.p_char, items[min(i + 24, count - 1)])
        prefetch(ahead)
        prefetch(ahead + 64)
        token: cython.pointer[PyObject] = items[i]  # borrowed: counting a reference is a write
        if PyUnicode_CheckExact(token) and PyUnicode_IS_COMPACT(token):
            hashes[i] = _hash_text(token)
        else:
            hashes[i] = _hash_token(cython.cast(object, token))
            if len(tokens) != count:  # that call may have run Python code
                raise RuntimeError("the tokens changed while they were being hashed")
            items = PySequence_Fast_ITEMS(tokens)
    return packed
