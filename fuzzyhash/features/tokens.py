"""Hash the user's own tokens. A str counts as its UTF-8 bytes, and an int as itself."""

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
    PyUnicode_IS_ASCII,
)
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.libc.string import memcpy

from fuzzyhash.errors import InputTypeError


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _hash_bytes(data: cython.p_const_uchar, length: cython.Py_ssize_t) -> uint64_t:
    state: uint64_t = cython.cast(uint64_t, 0xA0761DFF78BD642F) * (length + 1)
    key: uint64_t = cython.cast(uint64_t, 0xE7037ED1A0FE28DB)
    low: uint64_t = 0
    high: uint64_t = 0
    start: cython.Py_ssize_t
    # The last two loads overlap what came before, so no byte past the end is read.
    if length >= 8:
        for start in range(0, length - 16, 16):
            state = fold_product(load64(data + start) ^ state, load64(data + start + 8) ^ key)
        low, high = load64(data + max(length - 16, 0)), load64(data + length - 8)
    elif length >= 4:
        halves = cython.declare(uint32_t[2])
        memcpy(halves, data, 4)
        memcpy(halves + 1, data + length - 4, 4)
        low, high = halves[0], halves[1]
    elif length:
        low = data[0] | data[length >> 1] << 8 | data[length - 1] << 16
    return fold_product(low ^ state, high ^ key)


@cython.cfunc
def _hash_token(token: object) -> uint64_t:
    if isinstance(token, str):
        token = token.encode("utf-8", "surrogatepass")
    if isinstance(token, bytes):
        return _hash_bytes(token, len(token))
    if isinstance(token, tuple):  # an n-gram, as `zip` makes them
        return mix(_hash_token(hash_tokens(token)))
    if not hasattr(token, "__index__"):
        raise InputTypeError(
            f"a token must be a str, bytes, an int or a tuple of those, not {type(token).__name__}"
        )
    number = index(token)
    return ~_hash_token(number.to_bytes(number.bit_length() // 8 + 1, "little", signed=True))


@cython.ccall
def hash_tokens(tokens: object) -> bytes:
    """Return eight bytes for each token, in order."""
    if type(tokens) is not list and type(tokens) is not tuple:
        tokens = list(tokens)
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
        if PyUnicode_CheckExact(token) and PyUnicode_IS_ASCII(token):
            data = cython.cast(cython.p_uchar, PyUnicode_DATA(token))
            hashes[i] = _hash_bytes(data, PyUnicode_GET_LENGTH(token))
        else:
            hashes[i] = _hash_token(cython.cast(object, token))
            if len(tokens) != count:  # that call may have run Python code
                raise RuntimeError("the tokens changed while they were being hashed")
            items = PySequence_Fast_ITEMS(tokens)
    return packed
