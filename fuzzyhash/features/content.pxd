# A view of a str or bytes object that kernels read without the GIL. The object must outlive it.

from cpython.object cimport PyObject

cdef extern from "Python.h":
    bint PyUnicode_CheckExact(PyObject *item)
    bint PyUnicode_IS_COMPACT(PyObject *text)
    void *PyUnicode_DATA(PyObject *text)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject *text)
    int PyUnicode_KIND(PyObject *text)


cdef struct Content:
    const unsigned char *data
    Py_ssize_t length  # in characters or bytes
    int stride  # bytes to a character: 1, 2 or 4
    PyObject *owner


cdef inline Content view(object item) except *:
    cdef PyObject *owner = <PyObject *>item
    if isinstance(item, str):
        return Content(
            <unsigned char *>PyUnicode_DATA(owner), len(<str>item), PyUnicode_KIND(owner), owner
        )
    return Content(<bytes?>item, len(<bytes>item), 1, owner)
