cdef enum:
    REACH = 8  # bytes that a rule may look to either side, with a run of white space as one
    HELD = 2 * REACH
    SLACK = 96  # room past the end of a buffer, for loops that take many bytes at a time
    CURRENCY_EDGE = 0xFE  # as in `characters`
    EDGE = 0xFF

cdef struct Held:  # the end of the stream: REACH bytes that were passed on, and REACH that wait
    unsigned char text[HELD]
    bint waiting
    Py_ssize_t taken  # of those that wait, by a sign that began before them

cdef void start_signs(Held *held) noexcept nogil
cdef Py_ssize_t keep_signs(
    Held *held, unsigned char *block, Py_ssize_t length, bint closed, unsigned char *out
) noexcept nogil
