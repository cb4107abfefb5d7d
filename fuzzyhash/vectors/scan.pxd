from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy


cdef enum:
    LANES = 32  # partial sums of a float loop: a compiler may not reorder a single sum
    CODE_BLOCK = 64  # a code is a whole number of cache lines
    CODES_AT_ONCE = 64  # codes that are ranked at a time
    QUERIES_AT_ONCE = 16  # that are projected at a time
    FEW_SLOTS = 16
    NOBODY = -1  # the number in an empty slot


cdef struct Best:  # the least entries offered so far, as a heap with the worst in front
    int64_t *slots
    Py_ssize_t size
    float worst


cdef struct Pool:  # like Best, but cheaper for many: unordered, and cut back only now and then
    int64_t *slots  # room for 2 * size + CODES_AT_ONCE
    Py_ssize_t size, count
    float worst


cdef struct Rows:
    const float *floats  # two of these three are NULL
    const uint8_t *octets
    const uint64_t *words  # a bit for each coordinate
    const uint32_t *ids
    const uint8_t *removed  # by id; NULL while nothing is removed
    Py_ssize_t count, dimension


cdef struct Codes:
    const int8_t *values
    const float *lengths  # squared
    Py_ssize_t width


cdef struct Quantizer:  # see quantizer.py
    const float *mean
    const int16_t *axes
    const float *steps
    Codes codes


cdef struct Effort:
    float limit  # of the squared distance
    Py_ssize_t probes
    const uint32_t *among  # the rows that a filter lets by; NULL without one
    Py_ssize_t among_count
    bint only_among  # so few that they are simply scanned


cdef struct Query:
    const float *vector
    Rows rows
    Best best
    Pool shortlist
    Py_ssize_t probes, scanned
    double stretch  # of `probes`, to make up for rows that a filter leaves out
    Py_ssize_t met, met_live  # under a filter: a sample of the rows on the way, and those it lets by
    bint is_trial  # and so must find its way as if no trial row were there
    int16_t *octets  # the vector again, valid if `is_octets`; or its bits, among rows of words
    bint is_octets
    int16_t *centred  # room for `project`
    float *projected
    int16_t *weights  # a code's dot product with these, times `unit`, is twice the true one
    float unit, length
    uint8_t *seen  # a bit for each row, where a search can meet one again
    void *scratch  # the kind's own


cdef inline int32_t bits_of(float score) noexcept nogil:
    """In the order of scores that are not negative. A compiler finds their greatest by vectors."""
    cdef int32_t bits
    memcpy(&bits, &score, 4)
    return bits


cdef inline float float_of(int32_t bits) noexcept nogil:
    cdef float score
    memcpy(&score, &bits, 4)
    return score


cdef inline int64_t entry(float score, uint32_t number) noexcept nogil:
    """One word that sorts by score, which must not be negative, and then by number."""
    return <int64_t><uint32_t>bits_of(score) << 32 | number


cdef inline float score_of(int64_t packed) noexcept nogil:
    return float_of(packed >> 32)


cdef inline void *line_start(void *address) noexcept nogil:
    """Of the first cache line from `address` on."""
    return <void *>((<size_t>address + 63) >> 6 << 6)


cdef inline bint is_live(const Rows *rows, Py_ssize_t row) noexcept nogil:
    return rows.removed == NULL or not rows.removed[rows.ids[row]]


cdef inline void note_live(Query *query, const uint32_t *rows, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(0, count if query.stretch > 1 else 0, 8):
        query.met += 1
        query.met_live += is_live(&query.rows, rows[i])


cdef void clear(Best *best, float limit) noexcept nogil
cdef void offer(Best *best, float score, uint32_t number) noexcept nogil
cdef void sort_worst_first(Best *best) noexcept nogil
cdef float dot(const float *a, const float *b, Py_ssize_t size) noexcept nogil
cdef float squared_distance(const float *a, const float *b, Py_ssize_t size) noexcept nogil
cdef void measure_rows(Query *query, const Rows *rows, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
cdef void measure_shortlist(Query *query) noexcept nogil
cdef void note_bits(Query *query) noexcept nogil
cdef void note_octets(Query *query) noexcept nogil
cdef void *address_of(object array) except? NULL
