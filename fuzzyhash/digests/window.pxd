# A window that slides over a stream of bytes, across the cuts between its pieces, and the
# step from counters to bits that follows it.

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from fuzzyhash.features.content cimport Content

cdef struct Window:
    uint64_t position  # how many bytes have been visited
    unsigned char recent[8]  # zeros before the start of the stream

# Takes the bytes from the window's position on. It may also read the eight that lie before `data`.
ctypedef void (*Visitor)(void *state, const unsigned char *data, Py_ssize_t count) noexcept nogil


cdef inline void slide(
    Window *window, const Content *piece, Visitor visit, void *state
) noexcept nogil:
    cdef unsigned char seam[16]
    cdef Py_ssize_t head = min(piece.length, 8)
    memcpy(seam, window.recent, 8)
    memcpy(seam + 8, piece.data, head)
    visit(state, seam + 8, head)
    window.position += head
    visit(state, piece.data + head, piece.length - head)
    window.position += piece.length - head
    if head < 8:
        memcpy(window.recent, seam + head, 8)
    else:
        memcpy(window.recent, piece.data + piece.length - 8, 8)


cdef inline unsigned char bits_above(const int64_t *counts, int64_t limit) noexcept nogil:
    """Bit i says whether count i of eight exceeds `limit`."""
    cdef unsigned int bits = 0
    cdef int i
    for i in range(8):
        bits += bits + (counts[7 - i] > limit)
    return bits
