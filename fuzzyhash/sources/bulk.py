"""Read many small files or records with few system calls, and one hand-over of the GIL."""

import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.cpython.exc import PyErr_SetFromErrno
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Malloc
from cython.cimports.fuzzyhash.sources.descriptors import (
    READ_FLAGS,
    PyUnicode_EncodeFSDefault,
    close_descriptor,
    open_descriptor,
    pread,
    read_descriptor,
)
from cython.cimports.libc.stdint import int64_t, uint32_t
from cython.cimports.libc.string import memchr, memcpy, memset

from fuzzyhash.sources.walk import STANDARD_INPUT

NEAR = cython.declare(int64_t, 8 << 10)  # to read through such a gap is cheaper than a second read
WINDOW = cython.declare(int64_t, 256 << 10)

FileRead = cython.struct(
    path=cython.p_char, buffer=cython.p_char, size=cython.Py_ssize_t, done=cython.bint
)


def read_small(files: object, most: cython.Py_ssize_t) -> list:
    """The bytes of each `File`, or None for whatever needs the general way of reading:
    standard input, and a file that is empty, over `most` bytes, of another size or unreadable."""
    names = [PyUnicode_EncodeFSDefault(file[0]) for file in files]
    sizes = [file[1] if file[1] <= most and file[0] != STANDARD_INPUT else 0 for file in files]
    contents = [PyBytes_FromStringAndSize(cython.NULL, size) for size in sizes]
    count: cython.Py_ssize_t = min(len(names), len(contents))
    reads = cython.cast(cython.pointer[FileRead], PyMem_Malloc(count * cython.sizeof(FileRead)))
    if not reads:
        raise MemoryError
    at: cython.Py_ssize_t
    try:
        for at in range(count):
            reads[at].path = PyBytes_AS_STRING(names[at])
            reads[at].buffer = PyBytes_AS_STRING(contents[at])
            reads[at].size = len(contents[at])
        with cython.nogil:
            for at in range(count):
                reads[at].done = _read(reads[at])
        return [contents[at] if reads[at].done else None for at in range(count)]
    finally:
        PyMem_Free(reads)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read(file: FileRead) -> cython.bint:
    if file.size == 0:  # the empty bytes object is shared, and must not be written to
        return False
    descriptor: cython.int = open_descriptor(file.path, READ_FLAGS)
    if descriptor < 0:
        return False
    # A bytes object has room for a closing zero. A file that reaches into it has grown.
    got: cython.Py_ssize_t = read_descriptor(descriptor, file.buffer, file.size + 1)
    close_descriptor(descriptor)
    return got == file.size


def read_spans(
    descriptor: cython.int, starts: cython.const[int64_t][:], ends: cython.const[int64_t][:]
) -> list:
    count: cython.Py_ssize_t = min(len(starts), len(ends))
    at: cython.Py_ssize_t
    spans = [PyBytes_FromStringAndSize(cython.NULL, ends[at] - starts[at]) for at in range(count)]
    buffers = cython.cast(
        cython.pp_char, PyMem_Malloc(count * cython.sizeof(cython.p_char) + WINDOW)
    )
    if not buffers:
        raise MemoryError
    window = cython.cast(cython.p_char, buffers + count)
    first: cython.Py_ssize_t = 0
    try:
        for at in range(count):
            buffers[at] = PyBytes_AS_STRING(spans[at])
        with cython.nogil:
            while first < count:
                origin: int64_t = starts[first]
                stop: cython.Py_ssize_t = first + 1
                while (
                    stop < count
                    and 0 <= starts[stop] - ends[stop - 1] <= NEAR
                    and ends[stop] - origin <= WINDOW
                ):
                    stop += 1
                if stop == first + 1:
                    _read_at(descriptor, buffers[first], origin, ends[first])
                else:
                    _read_at(descriptor, window, origin, ends[stop - 1])
                    for at in range(first, stop):
                        memcpy(buffers[at], window + starts[at] - origin, ends[at] - starts[at])
                first = stop
        return spans
    finally:
        PyMem_Free(buffers)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _read_at(
    descriptor: cython.int, buffer: cython.p_char, start: int64_t, end: int64_t
) -> cython.int:
    while start < end:
        got: cython.Py_ssize_t = pread(descriptor, buffer, end - start, start)
        if got < 0:
            with cython.gil:
                PyErr_SetFromErrno(OSError)
        if got == 0:  # the file has shrunk, which the caller finds out
            memset(buffer, 0, end - start)
            break
        buffer, start = buffer + got, start + got
    return 0


def offsets_of(data: bytes, byte: cython.uchar) -> bytes:
    """Where the byte stands, as 32-bit numbers."""
    first: cython.p_char = data
    end: cython.p_char = first + len(data)
    offsets = cython.cast(cython.pointer[uint32_t], PyMem_Malloc(4 * len(data)))
    if not offsets:
        raise MemoryError
    count: cython.Py_ssize_t = 0
    try:
        with cython.nogil:
            at = cython.cast(cython.p_char, memchr(first, byte, end - first))
            while at:
                offsets[count] = at - first
                count += 1
                at = cython.cast(cython.p_char, memchr(at + 1, byte, end - at - 1))
        return cython.cast(cython.p_char, offsets)[: 4 * count]
    finally:
        PyMem_Free(offsets)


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
