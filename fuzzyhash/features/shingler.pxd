from libc.stdint cimport uint64_t

from fuzzyhash.features.content cimport Content
from fuzzyhash.features.folding cimport Form
from fuzzyhash.features.signs cimport Held

cdef enum Unit:  # in the order of `shingle.UNITS`
    WORDS, CHARS, BYTES, TOKENS, TEXT, LETTERS

cdef enum:
    WIDEST = 2048  # tokens in a shingle
    BATCH = 2048  # hashes gathered before the sink is called
    MOST_IN_BATCH = BATCH + 6 * 1024 + 16  # one more block may land on a nearly full batch
    SCRATCH_BYTES = 6 * 1024 + 160

# Takes a batch of shingle hashes, in order and with repeats. It may overwrite them, and use the
# three places that follow.
ctypedef int (*Sink)(void *state, uint64_t *hashes, Py_ssize_t count) except -1 nogil

cdef struct Roll:  # a polynomial hash of all the tokens so far
    uint64_t value
    Py_ssize_t tokens
    bint after_gap

# Holds no pointers, so a copy of its bytes is a copy of the stream's state.
cdef struct Shingler:
    Unit unit
    Form form
    Py_ssize_t width
    uint64_t key
    uint64_t power
    Roll roll
    Roll spelling  # every character, kept only while there are too few words for a shingle
    uint64_t word_hash  # of the part of an unfinished word that `word_tail` no longer holds
    Py_ssize_t word_tail_length
    unsigned char word_tail[16]
    Held held  # what waits for the signs after it
    uint64_t recent[WIDEST]  # the roll's last `width` values

cdef struct HashBuffer:
    Sink sink
    void *sink_state
    Py_ssize_t count
    uint64_t hashes[MOST_IN_BATCH]
    uint64_t rolls[WIDEST + MOST_IN_BATCH]
    unsigned char folded[3 * SCRATCH_BYTES]  # a sign gains a gap on each side
    unsigned char punctuated[SCRATCH_BYTES]
    unsigned short starts[SCRATCH_BYTES]

cdef void start_shingles(Shingler *shingler, Unit unit, Py_ssize_t width, uint64_t seed) noexcept nogil
cdef int feed_shingles(
    Shingler *shingler, const Content *content, bint last, Sink sink, void *sink_state
) except -1 nogil
