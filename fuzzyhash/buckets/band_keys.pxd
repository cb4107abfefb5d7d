from libc.stdint cimport uint64_t

cdef void write_band_keys(
    const unsigned char *signature, Py_ssize_t bands, Py_ssize_t rows, uint64_t *keys
) noexcept nogil
