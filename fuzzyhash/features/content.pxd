# A view of a str or bytes object that kernels read without the GIL. The object must outlive it.

from cpython.object cimport PyObject

cdef extern from "Python.h":
    void *PyUnicode_DATA(object text)
    int PyUnicode_KIND(object text)
    bint PyUnicode_IS_ASCII(object text)


cdef struct Content:
    const unsigned char *data
    Py_ssize_t length  # in characters or bytes
    int stride  # bytes to a character: 1, 2 or 4
    PyObject *owner


cdef inline Content view(object item) except *:
    if isinstance(item, str):
        return Content(
            <unsigned char *>PyUnicode_DATA(item), len(<str>item), PyUnicode_KIND(item),
            <PyObject *>item,
        )
    return Content(<bytes?>item, len(<bytes>item), 1, <PyObject *>item)
