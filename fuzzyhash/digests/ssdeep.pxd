from libc.stdint cimport uint64_t

from fuzzyhash.digests.digest cimport Scheme
from fuzzyhash.digests.window cimport Window

cdef enum:
    LEVELS = 32  # block sizes are 3 << level; the last one serves only as a second string
    SHARED_RUN = 7  # strings score 0 unless they share this many symbols in a row

# Symbols are 0…63. The first string starts at 0 and the second, of twice the block size, at 64.
cdef struct Strings:
    unsigned char lengths[2]
    unsigned char symbols[96]  # zeros past the end of each

cdef struct PackedSsdeep:  # 197 bytes
    unsigned char level
    Strings shortened  # with runs cut to three, as the score reads them
    Strings spelled

ctypedef uint64_t Places[2][64]  # for each string and symbol, a bit wherever it stands

cdef struct Level:
    uint64_t cuts
    unsigned char symbols[64]
    unsigned char at_last_cut[2]  # the level's two lanes, as they stood then

cdef struct SsdeepState:
    Window window
    uint64_t length  # so far, counting all of the piece in hand
    int lowest  # levels below this one can no longer be chosen
    int uncut  # the first level without a cut, which stands for all above it
    # Two piece hashes for each level: for its string of up to 64 symbols, and of up to 32.
    unsigned char lanes[2 * LEVELS + 24]
    Level levels[LEVELS]


cdef class SsdeepScheme(Scheme):
    pass
