cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t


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
cdef class GrowingStore:
    cdef Py_ssize_t id_limit
    cdef Slot *slots
    cdef Py_ssize_t slot_count, slot_room
    cdef Link *links
    cdef Py_ssize_t link_count, link_room

    cdef int reserve(self, Py_ssize_t more) except -1 nogil
    cdef int append(self, uint32_t id, const uint64_t *keys, Py_ssize_t count) except -1 nogil
    cdef void collect(self, const uint64_t *keys, Py_ssize_t count, Found found) noexcept nogil
    cdef Link newest(self, uint64_t key) noexcept nogil
