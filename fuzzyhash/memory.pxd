from libc.stdlib cimport realloc

cdef extern from * nogil:
    """
    #ifdef __linux__
      #include <sys/mman.h>
      #define fh_huge_pages(p, n) madvise((void *)((size_t)(p) & -4096), n, MADV_HUGEPAGE)
    #else
      #define fh_huge_pages(p, n) 0
    #endif
    """
    int ask_for_huge_pages "fh_huge_pages"(void *block, size_t size)


cdef inline void *resized(void *block, size_t size) except NULL nogil:
    """realloc that raises MemoryError, leaving `block` as it was. NULL asks for a new block."""
    cdef void *moved = realloc(block, size + 1)
    if moved == NULL:
        with gil:
            raise MemoryError()
    if size >= 1 << 22:  # as NumPy does: random access to a large table is bound by page look-ups
        ask_for_huge_pages(moved, size + 4096)
    return moved
