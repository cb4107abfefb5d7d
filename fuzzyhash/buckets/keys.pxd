from libc.stdint cimport uint64_t

cdef enum:
    MAX_KEYS = 2048


cdef class KeyMaker:
    cdef readonly dict plan
    cdef readonly Py_ssize_t most  # keys of one digest
    cdef Py_ssize_t width
    cdef double blind_distance, blind_similarity

    cdef Py_ssize_t write(self, const unsigned char *packed, uint64_t *keys) noexcept nogil


cdef inline uint64_t bucket_key(uint64_t table, uint64_t bucket) noexcept nogil:
    """Only the low 52 bits of `bucket` count."""
    return table << 52 | bucket & 0xFFFFFFFFFFFFFULL


cdef void write_band_keys(
    const unsigned char *signature, Py_ssize_t bands, Py_ssize_t rows, uint64_t *keys
) noexcept nogil
