from libc.stdint cimport uint64_t


cdef inline uint64_t bucket_key(uint64_t table, uint64_t bucket) noexcept nogil:
    """Only the low 52 bits of `bucket` count."""
    return table << 52 | bucket & 0xFFFFFFFFFFFFFULL


cdef void write_band_keys(
    const unsigned char *signature, Py_ssize_t bands, Py_ssize_t rows, uint64_t *keys
) noexcept nogil
