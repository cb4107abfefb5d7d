from libc.stdint cimport int64_t


cdef void quickselect(int64_t *entries, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t nth) noexcept nogil
