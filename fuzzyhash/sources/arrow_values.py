"""Make Python objects of a few values of an Arrow column, given where each lies in memory.

The caller keeps the buffers alive, and has checked that every value lies inside one.
"""

import cython
from cython.cimports.cpython.buffer import PyBuffer_FillInfo
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.cpython.unicode import PyUnicode_DecodeUTF8
from cython.cimports.libc.stdint import int64_t
from xxhash import xxh3_128_digest


def values_at(
    addresses: cython.const[int64_t][:], sizes: cython.const[int64_t][:], as_text: cython.bint
) -> list:
    """An empty value is "" for binary data too, as a missing one is."""
    values: list = [""] * len(sizes)
    at: cython.Py_ssize_t
    for at in range(len(sizes)):
        if size := sizes[at]:
            data = cython.cast(cython.p_char, addresses[at])
            if as_text:
                values[at] = PyUnicode_DecodeUTF8(data, size, cython.NULL)
            else:
                values[at] = PyBytes_FromStringAndSize(data, size)
    return values


@cython.final
@cython.cclass
class _Window:
    """A buffer that is moved from value to value, so that hashing one copies nothing."""

    data: cython.p_void
    size: cython.Py_ssize_t

    def __getbuffer__(self, view: cython.pointer[cython.Py_buffer], flags: cython.int):
        PyBuffer_FillInfo(view, self, self.data, self.size, True, flags)


def fingerprints_at(
    addresses: cython.const[int64_t][:], sizes: cython.const[int64_t][:], as_text: cython.bint
) -> bytes:
    """What `corpus.fingerprint` gives for each value."""
    window: _Window = _Window()
    digest, seed = xxh3_128_digest, bool(as_text)
    found: list = []
    at: cython.Py_ssize_t
    for at in range(len(sizes)):
        window.data, window.size = cython.cast(cython.p_void, addresses[at]), sizes[at]
        found.append(digest(window, seed))
    return b"".join(found)
