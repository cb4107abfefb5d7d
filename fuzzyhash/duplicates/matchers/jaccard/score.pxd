cimport cython

from fuzzyhash.duplicates.matchers.jaccard.set_cache cimport SetCache, Sets
from fuzzyhash.features.sets cimport SetMaker


@cython.final
cdef class Scorer:
    cdef SetCache cache
    cdef SetMaker maker
    cdef double threshold
    cdef bint containment

    cdef double score(self, Sets *ours, Sets *theirs, double least) except -1 nogil
    cdef double score_at(self, int level, Sets *a, Sets *b, double least) except -1 nogil
