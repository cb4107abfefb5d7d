"""Read many small files in three system calls each, and hand the GIL over once for them all."""

import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Malloc
from cython.cimports.fuzzyhash.sources.descriptors import (
    READ_FLAGS,
    PyUnicode_EncodeFSDefault,
    close_descriptor,
    open_descriptor,
    read_descriptor,
)

Request = cython.struct(
    path=cython.p_char, buffer=cython.p_char, size=cython.Py_ssize_t, done=cython.bint
)


def read_exactly(paths: list, sizes: list) -> list:
    count: cython.Py_ssize_t = len(paths)
    names = [PyUnicode_EncodeFSDefault(path) for path in paths]
    contents = [PyBytes_FromStringAndSize(cython.NULL, size) for size in sizes]
    if len(contents) != count:
        raise ValueError("each path needs a size")
    requests = cython.cast(cython.pointer[Request], PyMem_Malloc(count * cython.sizeof(Request)))
    if not requests:
        raise MemoryError
    at: cython.Py_ssize_t
    try:
        for at in range(count):
            requests[at].path = PyBytes_AS_STRING(names[at])
            requests[at].buffer = PyBytes_AS_STRING(contents[at])
            requests[at].size = len(contents[at])
        with cython.nogil:
            for at in range(count):
                requests[at].done = _read(requests[at])
        return [contents[at] if requests[at].done else None for at in range(count)]
    finally:
        PyMem_Free(requests)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read(request: Request) -> cython.bint:
    if request.size == 0:  # the empty bytes object is shared, and must not be written to
        return False
    descriptor: cython.int = open_descriptor(request.path, READ_FLAGS)
    if descriptor < 0:
        return False
    # A bytes object has room for a closing zero. A file that reaches into it has grown.
    got: cython.Py_ssize_t = read_descriptor(descriptor, request.buffer, request.size + 1)
    close_descriptor(descriptor)
    return got == request.size


def count_controls(data: bytes) -> int:
    """Control bytes that text does not use. It does use bell to return, end-of-file and escape."""
    codes: cython.p_const_uchar = data
    count: cython.uint = 0
    i: cython.Py_ssize_t
    for i in range(len(data)):
        code: cython.uchar = codes[i]
        used: cython.bint = (cython.cast(cython.uchar, code - 7) < 7) | (code | 1 == 27)
        count += (code < 32) & ~used
    return count
