cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef struct Slot:
    uint64_t key
    uint32_t count  # 0 in a free slot
    uint32_t place  # of its block in `pairs`, or else its only id


cdef struct Bucket:
    uint32_t *ids
    Py_ssize_t count


@cython.final
cdef class Found:
    cdef uint32_t *ids
    cdef Py_ssize_t count
    cdef uint8_t *seen
    cdef Py_ssize_t room

    cdef int restart(self, Py_ssize_t id_limit) except -1 nogil

    cdef inline void note(self, uint32_t id) noexcept nogil:
        if not self.seen[id]:
            self.seen[id] = True
            self.ids[self.count] = id
            self.count += 1


@cython.final
cdef class GrowingStore:
    cdef Py_ssize_t id_limit
    cdef Slot *slots
    cdef Py_ssize_t slot_count, slot_room
    cdef uint64_t *pairs  # of ids, in blocks of 2ⁿ pairs
    cdef Py_ssize_t pair_count, pair_room
    cdef uint32_t vacant[32]  # for each n, 1 + the place of an outgrown block, which names the next

    cdef int reserve(self, Py_ssize_t more) except -1 nogil
    cdef int append(self, uint32_t id, const uint64_t *keys, Py_ssize_t count) except -1 nogil
    cdef int double_block(self, Slot *slot) except -1 nogil
    cdef void look_up(self, const uint64_t *keys, Py_ssize_t count, Bucket *buckets) noexcept nogil
    cdef void collect(self, const uint64_t *keys, Py_ssize_t count, Found found) noexcept nogil
