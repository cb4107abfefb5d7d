# A heap of the entries of scan.pxd, with the least in front. The caller provides the room.

from libc.stdint cimport int64_t, uint32_t

from fuzzyhash.vectors.scan cimport entry


cdef struct Queue:
    int64_t *entries
    Py_ssize_t size


cdef inline void push(Queue *queue, float score, uint32_t number) noexcept nogil:
    cdef int64_t added = entry(score, number)
    cdef Py_ssize_t hole = queue.size
    queue.size += 1
    while hole and queue.entries[(hole - 1) >> 1] > added:
        queue.entries[hole] = queue.entries[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    queue.entries[hole] = added


cdef inline int64_t pop(Queue *queue) noexcept nogil:
    cdef int64_t *heap = queue.entries
    cdef int64_t least = heap[0], last = heap[queue.size - 1]
    cdef Py_ssize_t hole = 0, child
    queue.size -= 1
    while 2 * hole + 1 < queue.size:
        child = 2 * hole + 1
        child += heap[child + 1] < heap[child]
        if heap[child] >= last:
            break
        heap[hole], hole = heap[child], child
    heap[hole] = last
    return least
