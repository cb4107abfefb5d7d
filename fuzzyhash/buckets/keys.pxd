from libc.stdint cimport uint64_t


cdef inline uint64_t bucket_key(uint64_t table, uint64_t bucket) noexcept nogil:
    """The key of `store.py`: only the low 52 bits of `bucket` count."""
    return table << 52 | bucket & 0xFFFFFFFFFFFFFULL
