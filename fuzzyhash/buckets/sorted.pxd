cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t


@cython.final
cdef class SortedStore:
    cdef readonly object keys, offsets, ids
    cdef readonly Py_ssize_t id_limit
    cdef const uint64_t[::1] key_view
    cdef const int64_t[::1] offset_view
    cdef const uint32_t[::1] id_view

    cdef uint32_t *directory
    cdef int directory_shift
    cdef uint64_t directory_size

    cdef int adopt(self, object keys, object offsets, object ids) except -1
    cdef Py_ssize_t find(self, uint64_t key) noexcept nogil
