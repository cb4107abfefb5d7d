"""Loops over digests that lie end to end in one buffer, with no object for each."""

import cython
from cython.cimports.cpython.bytearray import PyByteArray_AS_STRING
from cython.cimports.cpython.object import PyObject
from cython.cimports.cpython.sequence import PySequence_Fast_ITEMS
from cython.cimports.fuzzyhash.digests.digest import Scheme, comparable
from cython.cimports.fuzzyhash.features.content import Content, view
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy


def digest_into(scheme: Scheme, items: list, packed: bytearray, row: cython.Py_ssize_t) -> list:
    """Write the packed forms of `items` from `row` on, releasing the GIL once for all.

    Returns (position, failure) for each item that has no digest.
    """
    count: cython.Py_ssize_t = len(items)
    if row < 0 or (row + count) * scheme.width > len(packed):
        raise IndexError("the rows lie outside the buffer")
    out = cython.cast(cython.p_uchar, PyByteArray_AS_STRING(packed)) + row * scheme.width
    conformed: list = [scheme.conform(item) for item in items]
    contents = cython.cast(
        cython.pointer[Content],
        resized(cython.NULL, count * (cython.sizeof(Content) + 8) + scheme.state_size),
    )
    failures = cython.cast(cython.p_longlong, contents + count)
    state: cython.p_void = failures + count
    i: cython.Py_ssize_t
    try:
        for i in range(count):
            contents[i] = view(conformed[i])
        with cython.nogil:
            for i in range(count):
                scheme.start(state)
                scheme.absorb(state, contents + i, True)
                failures[i] = scheme.finish(state, out + i * scheme.width)
        return [(i, failures[i]) for i in range(count) if failures[i]]
    finally:
        free(contents)


def rows_of_others(scheme: Scheme, schemes: list) -> list:
    """The positions in `schemes` that hold anything but this very scheme object."""
    items: cython.pointer[cython.pointer[PyObject]] = PySequence_Fast_ITEMS(schemes)
    own = cython.cast(cython.pointer[PyObject], scheme)
    differences: cython.size_t = 0  # seldom any, which vectors can tell
    i: cython.Py_ssize_t
    for i in range(len(schemes)):
        differences |= cython.cast(cython.size_t, items[i]) ^ cython.cast(cython.size_t, own)
    return [i for i in range(len(schemes) if differences else 0) if items[i] != own]


def pack_into(scheme: Scheme, digests: list, packed: bytearray) -> list:
    """Lay digests of this scheme end to end, and return the positions that hold None."""
    if len(packed) != len(digests) * scheme.width:
        raise IndexError("the buffer does not fit the digests")
    out: cython.p_char = PyByteArray_AS_STRING(packed)
    missing: list = []
    i: cython.Py_ssize_t
    for i in range(len(digests)):
        if (digest := digests[i]) is None:
            missing.append(i)
        else:
            memcpy(out + i * scheme.width, comparable(scheme, digest), scheme.width)
    return missing


def measure_into(
    scheme: Scheme,
    queries: cython.const[cython.uchar][::1],
    rows: cython.const[cython.uchar][::1],
    out: cython.double[:, :],
    similarities: cython.bint,
) -> None:
    """Set out[i, j] to the distance, or the similarity, of packed query i and packed row j."""
    count: cython.Py_ssize_t = out.shape[1]
    if len(queries) != out.shape[0] * scheme.width or len(rows) != count * scheme.width:
        raise IndexError("the table does not fit the digests")
    if count > 1 and out.strides[1] != cython.sizeof(cython.double):
        raise IndexError("the table's rows are not contiguous")
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    with cython.nogil:
        for i in range(out.shape[0] if count else 0):
            line: cython.p_double = cython.address(out[i, 0])
            query: cython.p_const_uchar = cython.address(queries[i * scheme.width])
            scheme.distances(query, cython.address(rows[0]), count, INFINITY, line)
            for j in range(count if similarities else 0):
                line[j] = scheme.similarity_at(line[j])
