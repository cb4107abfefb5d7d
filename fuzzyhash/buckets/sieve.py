"""Buckets whose members are sifted by a popcount, for inputs that crowd into a few of them.

Texts from one template share their keys, so a search meets most of them, and no key can help that.
What can be helped is the cost of a meeting. Each row has a bitmap and a slack, which its owner
chooses so that two rows match only if their bitmaps differ in no more bits than their slacks add up
to. That test takes a nanosecond or two, and only the rows that pass it are visited. Where the
buckets hold more entries than there are rows, the rows are scanned in their place.

Rows are numbered as they are added. Any number of threads may search at once, each with a `Visitor`
of its own. A change needs the sieve to itself.
"""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.fuzzyhash.bits import popcount, prefetch
from cython.cimports.fuzzyhash.buckets.growing import Bucket, GrowingStore, Slot
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy, memset

PAUSE = cython.declare(cython.Py_ssize_t, 1 << 23)  # work between two chances for Ctrl-C

Rows = cython.typedef(cython.pointer[cython.const[uint32_t]])


@cython.cclass
class Visitor:
    """One thread's side of a search. A subclass says what to do with the rows that pass."""

    def __dealloc__(self):
        free(self.visits)
        free(self.buckets)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def restart(self, rows: cython.Py_ssize_t) -> cython.int:
        """Until the next restart, no row is visited twice."""
        self.stamp += 1
        if rows > self.visit_room or not self.stamp:
            self.visits = cython.cast(cython.pointer[uint32_t], resized(self.visits, 6 * rows))
            memset(self.visits, 0, 6 * rows)
            self.visit_room, self.stamp = 3 * rows // 2, 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def spend(self, work: cython.Py_ssize_t) -> cython.int:
        """Hear Ctrl-C now and then. Only the main thread can, so it has to cancel the others."""
        self.work += work
        if self.work > PAUSE:
            self.work = 0
            with cython.gil:
                PyErr_CheckSignals()
                if self.cancelled:
                    raise KeyboardInterrupt
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def visit(self, id: uint32_t) -> cython.int:
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def has_joined(self, id: uint32_t) -> cython.bint:
        """For clusters: whether the search already has a match in this one's."""
        return False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cluster_of(self, id: uint32_t) -> uint32_t:
        return id


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _count_below(bucket: Bucket, row: cython.Py_ssize_t) -> cython.Py_ssize_t:
    low: cython.Py_ssize_t = 0
    high: cython.Py_ssize_t = bucket.count if row else 0
    if high and bucket.ids[high - 1] < row:
        return high
    while low < high:
        middle: cython.Py_ssize_t = (low + high) >> 1
        if bucket.ids[middle] < row:
            low = middle + 1
        else:
            high = middle
    return low


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _margin(
    probe: cython.pointer[cython.const[Probe]],
    row: cython.pointer[uint64_t],
    words: cython.Py_ssize_t,
) -> cython.float:
    differing: cython.int = 0
    i: cython.Py_ssize_t
    for i in range(words):
        differing += popcount(probe.bitmap[i] ^ row[1 + i])
    return probe.slack + cython.cast(cython.pointer[Row], row).slack - differing


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _last_passing(
    probe: cython.pointer[cython.const[Probe]],
    table: cython.pointer[uint64_t],
    words: cython.Py_ssize_t,
    rows: Rows,
    start: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
) -> cython.Py_ssize_t:
    """A place in `rows`, or `start` - 1. NULL stands for all rows."""
    at: cython.Py_ssize_t = stop - 1
    if rows:
        while at >= start and _margin(probe, table + (1 + words) * rows[at], words) < 0:
            prefetch(table + (1 + words) * rows[max(at - 16, start)] + words // 2)
            at -= 1
    else:
        while at >= start and _margin(probe, table + (1 + words) * at, words) < 0:
            at -= 1
    return at


@cython.final
@cython.cclass
class Sieve:
    def __init__(self, words: int, clusters: bool = False) -> None:
        """A bitmap has `words` of 64 bits. With `clusters`, a search passes over the rest of any
        cluster that it has joined, so that n near-copies do not cost n² steps."""
        self.words, self.store = words, GrowingStore()
        self.bucket_runs = GrowingStore() if clusters else None

    def __dealloc__(self):
        free(self.rows)
        free(self.row_runs)

    @property
    def memory(self) -> int:
        """The bytes that it may come to hold as its hash table next doubles."""
        buckets = 3 * cython.sizeof(Slot) * self.store.slot_room + 8 * self.store.pair_count
        return buckets * (1 if self.bucket_runs is None else 2) + self.count * (8 * self.words + 16)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add(self, id: uint32_t, probe: Probe) -> cython.int:
        if self.count == self.room:
            room: cython.Py_ssize_t = 2 * self.room + 256
            size: cython.Py_ssize_t = 8 * room * (1 + self.words)
            self.rows = cython.cast(cython.pointer[uint64_t], resized(self.rows, size))
            if self.bucket_runs is not None:
                runs: cython.p_void = resized(self.row_runs, 4 * room)
                self.row_runs = cython.cast(cython.pointer[uint32_t], runs)
            self.room = room
        self.row(self.count)[0] = Row(probe.slack, id)
        memcpy(self.row(self.count) + 1, probe.bitmap, 8 * self.words)
        self.store.append(self.count, probe.keys, probe.count)
        if self.bucket_runs is not None:
            self.bucket_runs.append(0, probe.keys, probe.count)
            self.row_runs[self.count] = 0
        self.count += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def search(
        self,
        visitor: Visitor,
        probe: Probe,
        first: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
        may_scan: cython.bint,
    ) -> cython.int:
        """Visit the rows from `first` to before `stop` that share a key and pass the test. If it
        `may_scan`, those that share no key may be visited too."""
        if first >= stop or not probe.count:
            return 0
        if probe.count > visitor.bucket_room:
            size: cython.Py_ssize_t = 2 * probe.count * cython.sizeof(Bucket)
            visitor.buckets = cython.cast(cython.pointer[Bucket], resized(visitor.buckets, size))
            visitor.bucket_room = 2 * probe.count
        buckets: cython.pointer[Bucket] = visitor.buckets
        self.store.look_up(probe.keys, probe.count, buckets)
        entries: cython.Py_ssize_t = 0
        longest: cython.Py_ssize_t = 0
        i: cython.Py_ssize_t
        for i in range(probe.count):
            buckets[i].count = _count_below(buckets[i], stop)
            length: cython.Py_ssize_t = buckets[i].count - _count_below(buckets[i], first)
            entries, longest = entries + length, max(longest, length)
            if length:
                prefetch(self.row(buckets[i].ids[buckets[i].count - 1]))
            else:
                buckets[i].count = 0
        visitor.spend(16 * probe.count + 2 * entries)

        runs: Bucket = Bucket(self.row_runs, 0)
        # Many short buckets may all hold the same few rows, which a scan would not know.
        if may_scan and 2 * entries > stop - first and 32 * longest > stop - first:
            return self.walk(visitor, cython.address(probe), cython.NULL, runs.ids, first, stop)
        for i in range(probe.count):
            if buckets[i].count:
                if self.row_runs:
                    self.bucket_runs.look_up(probe.keys + i, 1, cython.address(runs))
                start: cython.Py_ssize_t = _count_below(buckets[i], first)
                rows: Rows = buckets[i].ids
                self.walk(visitor, cython.address(probe), rows, runs.ids, start, buckets[i].count)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def walk(
        self,
        visitor: Visitor,
        probe: cython.pointer[cython.const[Probe]],
        rows: Rows,
        runs: cython.pointer[uint32_t],
        start: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
    ) -> cython.int:
        words: cython.Py_ssize_t = self.words
        while True:  # a constant width lets the compiler unroll each case
            if words == 1:
                stop = _last_passing(probe, self.rows, 1, rows, start, stop)
            elif words == 2:
                stop = _last_passing(probe, self.rows, 2, rows, start, stop)
            elif words == 4:
                stop = _last_passing(probe, self.rows, 4, rows, start, stop)
            elif words == 8:
                stop = _last_passing(probe, self.rows, 8, rows, start, stop)
            else:
                stop -= 1
            if stop < start:
                return 0
            number: cython.Py_ssize_t = rows[stop] if rows else stop
            row: cython.pointer[Row] = self.row(number)
            if runs and visitor.has_joined(row.id):
                stop = self.leap(visitor, rows, runs, start, stop)
            elif visitor.visits[number] != visitor.stamp:
                visitor.visits[number] = visitor.stamp
                visitor.margin = _margin(probe, cython.cast(cython.pointer[uint64_t], row), words)
                if visitor.margin >= 0:
                    visitor.visit(row.id)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def leap(
        self,
        visitor: Visitor,
        rows: Rows,
        runs: cython.pointer[uint32_t],
        start: cython.Py_ssize_t,
        at: cython.Py_ssize_t,
    ) -> cython.Py_ssize_t:
        """Where the run of one cluster that ends `at` begins. Clusters only ever merge, so a run
        stays one and can be remembered. Threads may race to note it, as either's note is true."""
        cluster: uint32_t = visitor.cluster_of(self.row(rows[at] if rows else at).id)
        before: cython.Py_ssize_t = at - runs[at] - 1
        while before >= start:
            if visitor.cluster_of(self.row(rows[before] if rows else before).id) != cluster:
                break
            before -= runs[before] + 1
        runs[at] = at - before - 1
        return before + 1
