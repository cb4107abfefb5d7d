"""Check the candidates of one part by their shingle sets.

A document looks into its buckets, which hold only the documents admitted so far, and is scored
against those that their bitmaps do not rule out.
"""

from threading import Lock

import cython
import numpy as np
from cython.cimports.fuzzyhash.bits import prefetch
from cython.cimports.fuzzyhash.buckets.sieve import Probe, Sieve
from cython.cimports.fuzzyhash.duplicates.matchers.grouping import Edge, Grouping
from cython.cimports.fuzzyhash.duplicates.matchers.jaccard.prefixes import (
    KeyList,
    PrefixFilter,
    push,
    reserve,
)
from cython.cimports.fuzzyhash.duplicates.matchers.jaccard.score import Scorer, fetch_hashes
from cython.cimports.fuzzyhash.duplicates.matchers.jaccard.set_cache import LEVELS, SetCache, Sets
from cython.cimports.fuzzyhash.duplicates.matchers.seeker import Seeker
from cython.cimports.fuzzyhash.features.sets import ShingleSet
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.stdint import UINT64_MAX, int64_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memset

from fuzzyhash.duplicates.matchers.blocks import cut_blocks, in_threads

BITS_PER_SHINGLE = 6  # of a bitmap, for each shingle in which two sets may differ and still match
MOST_WORDS = 128
MOST_PUT_OFF = cython.declare(cython.Py_ssize_t, 1 << 17)  # pairs
FEW_PUT_OFF = cython.declare(cython.Py_ssize_t, 16)
READ_AT_ONCE = cython.declare(cython.Py_ssize_t, 1 << 18)  # bytes

Candidate = cython.struct(id=uint32_t, margin=cython.float)
# Where a document's keys end in its seeker's lists, and its slacks as it seeks and as it is found.
Profile = cython.struct(seek=cython.Py_ssize_t, post=cython.Py_ssize_t, slacks=cython.float[2])


@cython.final
@cython.cclass
class JaccardGrouping(Grouping):
    cache: SetCache
    prefixes: PrefixFilter  # None, and no bitmaps either, unless some bucket is oversized
    sieve: Sieve
    threshold: cython.double
    containment: cython.bint
    room_for_sieve: cython.Py_ssize_t
    component: uint32_t  # of the newest row of the sieve
    component_row: cython.Py_ssize_t  # the first of that component
    # The arrays of a `Part`.
    sizes: cython.const[int64_t][::1]
    offsets: cython.const[int64_t][::1]
    buckets: cython.const[uint32_t][::1]
    oversized: cython.const[uint64_t][::1]
    components: cython.const[uint32_t][::1]
    counts: uint32_t[::1]  # of each admitted document's shingles
    # Of the counting of shingles.
    counting: object  # a lock
    level: cython.int
    shingles: cython.Py_ssize_t  # of all documents
    depths: cython.int  # a bit for each depth that occurs in oversized buckets

    def __init__(
        self,
        part: object,
        goal: int,
        cache: SetCache,
        threshold: float,
        containment: bool,
        budget: object,
    ) -> None:
        super().__init__(part.protected, goal, part.enclosures)
        self.cache, self.threshold, self.containment = cache, threshold, containment
        self.sizes, self.offsets, self.buckets = part.sizes, part.offsets, part.buckets
        self.oversized, self.components = part.oversized, part.components
        self.room_for_sieve, self.counts = budget.memory // 2, np.empty(len(part.sizes), np.uint32)
        words = self.count_shingles(part.sizes, budget) if part.oversized.any() else 0
        self.sieve = Sieve(words, self.parents != cython.NULL)

    @cython.cfunc
    def count_shingles(self, sizes: object, budget: object) -> object:
        """Set up the prefix filter, and return the words that a bitmap needs."""
        counters = min(int(sizes.sum()) // 4, budget.memory // 8)
        self.prefixes = PrefixFilter(counters, self.threshold, self.containment)
        self.counting = Lock()
        blocks = list(cut_blocks(sizes, budget))
        seekers = [self.seeker() for _ in range(max(map(len, blocks)))]
        for level in range(LEVELS):
            self.level = level
            for shares in blocks if level == 0 or self.depths >> level & 1 else ():
                in_threads(JaccardSeeker.count_shingles, seekers, shares)
        differing = 2 * self.shingles / len(sizes) * (1 - self.threshold) / (1 + self.threshold)
        return min(2 << int(BITS_PER_SHINGLE * differing / 128).bit_length(), MOST_WORDS)

    @property
    def admitted(self) -> int:
        return self.sieve.count

    def seeker(self) -> object:
        return JaccardSeeker(self)

    def is_full(self) -> bool:
        return self.sieve.memory > self.room_for_sieve

    def forget(self, documents: range) -> None:
        self.sieve, self.component_row = Sieve(self.sieve.words, self.parents != cython.NULL), 0
        self.cache.budget, budget = 0, self.cache.budget
        self.cache.trim(documents.start, documents.stop)
        self.cache.budget = budget

    def leave(self, documents: range, settled: cython.bint) -> None:
        document: cython.Py_ssize_t
        for document in range(documents.start, documents.stop if settled else 0):
            if self.best[document]:
                self.cache.discard(self.cache.sets + document)
        self.cache.trim(documents.start, documents.stop)


@cython.final
@cython.cclass
class JaccardSeeker(Seeker):
    check: JaccardGrouping
    scorer: Scorer
    from_band: cython.bint  # whether the buckets in hand are listed ones
    # Of the documents in its share, one after another: the keys under which each looks for others,
    # those under which they find it, its bitmap and its profile. Listed buckets are only posted.
    seek: KeyList
    post: KeyList
    bitmaps: KeyList
    profiles: cython.pointer[Profile]
    ranked: KeyList
    waiting: Candidate[32]  # for their sets to be fetched together
    waiting_count: cython.Py_ssize_t
    put_off: KeyList  # pairs whose earlier document has to be read again, with that one on top
    own_put_off: cython.Py_ssize_t  # how many of them the document in hand has added

    def __init__(self, check: JaccardGrouping) -> None:
        super().__init__(check)
        self.check, self.scorer = check, Scorer(check.cache, check.threshold, check.containment)

    def __dealloc__(self):
        free(self.seek.keys)
        free(self.post.keys)
        free(self.bitmaps.keys)
        free(self.profiles)
        free(self.ranked.keys)
        free(self.put_off.keys)

    def count_shingles(self, documents: range) -> None:
        check: JaccardGrouping = self.check
        start: cython.Py_ssize_t = documents.start
        stop: cython.Py_ssize_t = documents.stop
        check.cache.load(self.scorer.maker, start, stop)
        i: cython.Py_ssize_t
        with check.counting, cython.nogil:
            for i in range(start, stop):
                sets: cython.pointer[Sets] = check.cache.sets[i]
                if check.oversized[i]:
                    check.depths |= 1 << check.cache.depth(self.scorer.maker, sets)
                if check.oversized[i] or not check.level:
                    check.prefixes.count(check.cache.at(self.scorer.maker, sets, check.level))
                if not check.level:
                    check.shingles += sets.narrowest.count
        check.cache.trim(start, stop)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def prepare(self) -> cython.int:
        self.check.cache.load(self.scorer.maker, self.start, self.stop)
        self.scorer.maker.tabled = cython.NULL  # another set may lie where a discarded one did
        count: cython.Py_ssize_t = self.stop - self.start
        size: cython.Py_ssize_t = (1 + count) * cython.sizeof(Profile)
        self.profiles = cython.cast(cython.pointer[Profile], resized(self.profiles, size))
        memset(self.profiles, 0, size)
        self.seek.count = self.post.count = 0
        reserve(cython.address(self.bitmaps), count * self.check.sieve.words)
        i: cython.Py_ssize_t
        with cython.nogil:
            for i in range(count):
                self.add_keys(self.start + i)
                self.profiles[i + 1].seek = self.seek.count
                self.profiles[i + 1].post = self.post.count
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_keys(self, document: cython.Py_ssize_t) -> cython.int:
        i: cython.Py_ssize_t
        for i in range(self.check.offsets[document], self.check.offsets[document + 1]):
            push(cython.address(self.post), self.check.buckets[i])
        if self.check.prefixes is None:
            return 0
        sets: cython.pointer[Sets] = self.check.cache.sets[document]
        shingles: cython.pointer[ShingleSet] = cython.address(sets.narrowest)
        ranked: cython.pointer[KeyList] = cython.address(self.ranked)
        words: cython.Py_ssize_t = self.check.sieve.words
        i = document - self.start
        self.check.prefixes.rank(shingles, ranked)
        self.check.prefixes.draw(
            shingles, ranked, self.bitmaps.keys + i * words, words, self.profiles[i + 1].slacks
        )
        if not self.check.oversized[document]:
            return 0
        # A pair must match at the depth of its deeper member, so that level is enough to find it.
        level: cython.int
        for level in range(self.check.cache.depth(self.scorer.maker, sets), LEVELS):
            if self.check.depths >> level & 1:
                if level:
                    shingles = self.check.cache.at(self.scorer.maker, sets, level)
                    self.check.prefixes.rank(shingles, ranked)
                salt: uint64_t = self.check.components[document]
                self.check.prefixes.add_keys(
                    shingles, ranked, salt, cython.address(self.seek), cython.address(self.post)
                )
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def probe(self, seeks: cython.bint) -> Probe:
        i: cython.Py_ssize_t = self.document - self.start
        before: cython.pointer[Profile] = self.profiles + i
        own: cython.pointer[Profile] = before + 1
        bitmap: cython.pointer[uint64_t] = self.bitmaps.keys + i * self.check.sieve.words
        if seeks:
            return Probe(
                self.seek.keys + before.seek, own.seek - before.seek, bitmap, own.slacks[0]
            )
        return Probe(self.post.keys + before.post, own.post - before.post, bitmap, own.slacks[1])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def find(self, first: cython.Py_ssize_t) -> cython.int:
        rows: cython.Py_ssize_t = self.check.sieve.count
        self.restart(rows)
        self.own_put_off = 0
        prefix: Probe = self.probe(True)
        listed: Probe = prefix
        listed.keys = self.probe(False).keys
        listed.count = self.check.offsets[self.document + 1] - self.check.offsets[self.document]
        self.from_band = True
        self.check.sieve.search(self, listed, first, rows, False)
        self.consider_waiting()
        self.from_band = False
        if self.check.components[self.document] == self.check.component:
            self.check.sieve.search(self, prefix, max(first, self.check.component_row), rows, True)
        return self.consider_waiting()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def admit(self) -> cython.int:
        if self.check.components[self.document] != self.check.component:
            self.check.component = self.check.components[self.document]
            self.check.component_row = self.check.sieve.count
        self.check.counts[self.document] = self.check.cache.sets[self.document].narrowest.count
        return self.check.sieve.add(self.document, self.probe(False))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def visit(self, id: uint32_t) -> cython.int:
        prefetch(cython.address(self.check.oversized[id]))
        prefetch(cython.address(self.check.counts[id]))
        prefetch(self.check.cache.sets + id)
        self.waiting[self.waiting_count] = Candidate(id, self.margin)
        self.waiting_count += 1
        # For clusters, one match spares many comparisons, so nothing waits.
        return self.consider_waiting() if self.waiting_count == 32 or self.grouping.parents else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def consider_waiting(self) -> cython.int:
        sets: cython.pointer[cython.pointer[Sets]] = self.check.cache.sets
        count: cython.Py_ssize_t = 0
        i: cython.Py_ssize_t
        for i in range(self.waiting_count):
            if self.is_promising(self.waiting[i]):
                prefetch(sets[self.waiting[i].id])
                self.waiting[count] = self.waiting[i]
                count += 1
        self.waiting_count = 0
        for i in range(count):
            if sets[self.waiting[i].id]:
                fetch_hashes(cython.address(sets[self.waiting[i].id].narrowest))
        for i in range(count):
            if self.is_promising(self.waiting[i]):  # a match may have raised the bar
                self.consider(self.waiting[i].id)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_promising(self, other: Candidate) -> cython.bint:
        bits: uint64_t = self.check.oversized[self.document] & self.check.oversized[other.id]
        if not (self.from_band or bits):
            return False  # they share no bucket
        if self.check.prefixes is None:
            return True
        ours: cython.Py_ssize_t = self.check.cache.sets[self.document].narrowest.count
        best = self.check.prefixes.best_score(other.margin, ours, self.check.counts[other.id])
        return self.may_count(Edge(self.document, other.id, best, 0, False))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def consider(self, id: uint32_t) -> cython.int:
        if self.grouping.rules_out(self.document, id):
            return 0
        if self.check.cache.sets[id]:
            return self.compare(self.document, self.check.cache.sets[id])
        push(cython.address(self.put_off), cython.cast(uint64_t, id) << 32 | self.document)
        self.own_put_off += 1
        # For clusters, a match spares a document its other candidates, so only a few may wait.
        is_due: cython.bint = self.grouping.parents and not self.own_put_off % FEW_PUT_OFF
        if is_due or self.put_off.count == MOST_PUT_OFF:
            with cython.gil:
                self.conclude()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def compare(self, document: cython.Py_ssize_t, theirs: cython.pointer[Sets]) -> cython.int:
        ours: cython.pointer[Sets] = self.check.cache.sets[document]
        self.spend(64 + ours.narrowest.count + theirs.narrowest.count)
        score: cython.double = self.scorer.score(ours, theirs)
        if not score:
            return 0
        sampled: cython.bint = ours.narrowest.ceiling & theirs.narrowest.ceiling != UINT64_MAX
        return self.keep(Edge(document, theirs.document, score, 0, sampled))

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def conclude(self) -> cython.int:
        """Read each missing document once for all the pairs that wait for it."""
        if not self.put_off.count:
            return 0
        packed: bytes = cython.cast(cython.p_char, self.put_off.keys)[: 8 * self.put_off.count]
        pairs: uint64_t[::1] = np.sort(np.frombuffer(packed, np.uint64))
        self.put_off.count = 0
        start: cython.Py_ssize_t = 0
        while start < len(pairs):
            others: list = []
            size: cython.Py_ssize_t = 0
            stop: cython.Py_ssize_t = start
            while stop < len(pairs):
                if stop == start or pairs[stop] >> 32 != pairs[stop - 1] >> 32:
                    if size > READ_AT_ONCE:
                        break
                    others.append(pairs[stop] >> 32)
                    size += 64 + self.check.sizes[pairs[stop] >> 32]
                stop += 1
            self.compare_read(others, pairs[start:stop])
            start = stop
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def compare_read(self, others: list, pairs: uint64_t[::1]) -> cython.int:
        size: cython.Py_ssize_t = len(others) * cython.sizeof(cython.p_void)
        made = cython.cast(cython.pointer[cython.pointer[Sets]], resized(cython.NULL, size))
        memset(made, 0, size)
        i: cython.Py_ssize_t
        try:
            self.check.cache.make(self.scorer.maker, others, 0, made)
            with cython.nogil:
                other: cython.Py_ssize_t = 0
                for i in range(len(pairs)):
                    other += made[other].document != cython.cast(int64_t, pairs[i] >> 32)
                    self.compare(cython.cast(uint32_t, pairs[i]), made[other])
        finally:
            for i in range(len(others)):
                self.check.cache.discard(made + i)
            free(made)
            self.scorer.maker.tabled = cython.NULL
        return 0
