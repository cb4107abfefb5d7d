from fuzzyhash.features.content cimport Content

cdef enum Form:  # what a block is folded for, in the order of `characters.describe`
    FOR_CHARS, FOR_WORDS
    # These drop the default-ignorable characters.
    FOR_SHORT_TEXT, FOR_TEXT, FOR_PASSAGES, FOR_LETTERS

cdef enum:
    BLOCK = 1024  # characters folded at a time
    BLOCK_BYTES = 6 * BLOCK  # the most that they fold to
    ORDER_SHIFT = 48
    LENGTH_SHIFT = 56

cdef Py_ssize_t block_end(const Content *text, Py_ssize_t start) except -1 nogil
cdef Py_ssize_t fold_block(
    const Content *text, Py_ssize_t start, Py_ssize_t stop, Form form, bint folded,
    unsigned char *out,
) noexcept nogil
cdef bint learn_block(const Content *text, Py_ssize_t start, Py_ssize_t stop)
cdef str fold_in_context(const Content *text, Py_ssize_t start, Py_ssize_t stop, Form form)
