cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t


cdef struct Link:
    uint32_t id  # 1 + the id; 0 in a free slot
    uint32_t older  # 1 + where in `links` the bucket goes on, or 0


cdef struct Slot:
    uint64_t key
    Link newest


@cython.final
cdef class Found:
    cdef uint32_t *ids
    cdef Py_ssize_t count
    cdef uint8_t *seen
    cdef Py_ssize_t room

    cdef int restart(self, Py_ssize_t id_limit) except -1 nogil


@cython.final
cdef class ArrayStore:
    cdef readonly object keys, offsets, ids
    cdef readonly Py_ssize_t id_limit
    cdef const uint64_t[::1] key_view
    cdef const int64_t[::1] offset_view
    cdef const uint32_t[::1] id_view

    cdef uint32_t *directory
    cdef int directory_shift
    cdef uint64_t directory_size

    cdef Slot *slots
    cdef Py_ssize_t slot_count, slot_room
    cdef Link *links
    cdef Py_ssize_t link_count, link_room

    cdef int adopt(self, object keys, object offsets, object ids) except -1
    cdef Py_ssize_t find(self, uint64_t key) noexcept nogil
    cdef int reserve(self, Py_ssize_t more) except -1 nogil
    cdef int append(self, uint32_t id, const uint64_t *keys, Py_ssize_t count) except -1 nogil
    cdef void collect(self, const uint64_t *keys, Py_ssize_t count, Found found) noexcept nogil
