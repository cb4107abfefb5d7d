cimport cython

from fuzzyhash.bits cimport prefetch
from fuzzyhash.duplicates.matchers.jaccard.set_cache cimport SetCache, Sets
from fuzzyhash.features.sets cimport SetMaker, ShingleSet


cdef inline void fetch_hashes(const ShingleSet *shingles) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(0, min(shingles.count + 7, 96), 8):
        prefetch(shingles.hashes + i)


@cython.final
cdef class Scorer:
    cdef SetCache cache
    cdef SetMaker maker
    cdef double threshold
    cdef bint containment

    cdef double score(self, Sets *ours, Sets *theirs) except -1 nogil
    cdef double score_at(self, int level, Sets *a, Sets *b) except -1 nogil
