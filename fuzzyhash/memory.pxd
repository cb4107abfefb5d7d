from libc.stdlib cimport realloc


cdef inline void *resized(void *block, size_t size) except NULL nogil:
    """realloc that raises MemoryError, leaving `block` as it was. NULL asks for a new block."""
    cdef void *moved = realloc(block, size + 1)
    if moved == NULL:
        with gil:
            raise MemoryError()
    return moved
