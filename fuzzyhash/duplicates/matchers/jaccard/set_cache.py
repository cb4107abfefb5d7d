"""The shingle sets of one part's documents, read again on demand and held within a budget.

Repetitive data needs wider shingles: two unrelated tables of digits hold the same narrow ones. So a
document has a set at each of a few levels, each eight times as wide as the one before, and its
depth is the last level at which a match with it must hold. Letters are to forgive scattered typos,
which few wide shingles escape, so their levels are only twice and eight times as wide as the first.

Every document looks at the keepers before it, so no keeper is a better one to drop than another.
Sets therefore stay once they are in, and those that come when the cache is full do not. Threads
may load and widen sets at once, each with its own `SetMaker`, but discard only those that no other
is using.
"""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
import numpy as np
from cython.cimports.fuzzyhash.features.content import Content, view
from cython.cimports.fuzzyhash.features.sets import SetMaker, ShingleSet
from cython.cimports.fuzzyhash.features.shingler import BYTES, LETTERS, Unit
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.stdint import UINT64_MAX, uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy, memset

from fuzzyhash.features.shingle import UNITS, Chunked

OVERHEAD = cython.declare(cython.Py_ssize_t, 80)  # bytes of a set beside its hashes

Order = cython.struct(content=Content, unit=Unit, width=cython.int, made=cython.pointer[ShingleSet])
Places = cython.typedef(cython.pointer[cython.pointer[Sets]])


@cython.cfunc
@cython.exceptval(check=True)
def _zeroed(size: cython.Py_ssize_t) -> cython.p_void:
    return memset(resized(cython.NULL, size), 0, size)


@cython.cfunc
@cython.exceptval(check=False)
def _doublings(unit: Unit, level: cython.int) -> cython.int:
    return (1 << level) - 1 if unit == LETTERS else 3 * level


@cython.final
@cython.cclass
class SetCache:
    def __init__(
        self, read: object, count: int, shingle_for: object, ignored: bytes, budget: int
    ) -> None:
        """`read` turns a list of document numbers, all below `count`, into their contents."""
        self.read, self.shingle_for, self.ignored, self.budget = read, shingle_for, ignored, budget
        self.sets = cython.cast(Places, _zeroed(count * cython.sizeof(cython.p_void)))
        self.count, self.by_letters = count, shingle_for("").unit == "letters"

    def __dealloc__(self):
        i: cython.Py_ssize_t
        for i in range(self.count):
            self.discard(self.sets + i)
        free(self.sets)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def make(self, maker: SetMaker, documents: list, level: cython.int, made: Places) -> cython.int:
        """Make the sets of many documents, giving up the GIL once for all. The caller has to
        `discard` them, even after an error."""
        orders = cython.cast(
            cython.pointer[Order], resized(cython.NULL, len(documents) * cython.sizeof(Order))
        )
        viewed: list = []
        for_text = self.shingle_for("")
        text_unit: Unit = UNITS.index(for_text.unit)
        text_width: cython.int = for_text.width << _doublings(text_unit, level)
        i: cython.Py_ssize_t
        try:
            for i, content in enumerate(self.read(documents)):
                made[i] = cython.cast(cython.pointer[Sets], _zeroed(cython.sizeof(Sets)))
                made[i].document = documents[i]
                order = cython.declare(Order)
                order.unit, order.width = text_unit, text_width
                order.made = cython.address(made[i].narrowest)
                if type(content) is not str or text_unit == BYTES:
                    shingle = self.shingle_for(content)
                    order.unit = UNITS.index(shingle.unit)
                    order.width = shingle.width << _doublings(order.unit, level)
                    if type(content) is Chunked:
                        maker.make_any(content, shingle._replace(width=order.width), order.made)
                        continue
                    content = shingle.conform(content)
                order.content = view(content)
                orders[len(viewed)] = order
                viewed.append(content)
            count: cython.Py_ssize_t = len(viewed)
            with cython.nogil:
                for order in orders[:count]:
                    maker.make(cython.address(order.content), order.unit, order.width, order.made)
        finally:
            free(orders)
        with cython.critical_section(self):
            for i in range(len(documents)):
                self.held += OVERHEAD + 8 * made[i].narrowest.count
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def load(
        self, maker: SetMaker, start: cython.Py_ssize_t, stop: cython.Py_ssize_t
    ) -> cython.int:
        i: cython.Py_ssize_t
        missing: list = [i for i in range(start, stop) if not self.sets[i]]
        made = cython.cast(Places, _zeroed(len(missing) * cython.sizeof(cython.p_void)))
        try:
            return self.make(maker, missing, 0, made) if missing else 0
        finally:
            for i in range(len(missing)):
                self.sets[cython.cast(cython.Py_ssize_t, missing[i])] = made[i]
            free(made)

    def samples(self, limit: cython.Py_ssize_t) -> tuple:
        """For each document: a row of `limit` hashes, ascending and padded, how many of them are
        its own, and the ceiling up to which those are all of its set."""
        maker: SetMaker = SetMaker()
        maker.most = limit
        self.load(maker, 0, self.count)
        hashes = np.full((self.count, limit), UINT64_MAX, np.uint64)
        rows: uint64_t[:, ::1] = hashes
        sizes, ceilings = [], []
        i: cython.Py_ssize_t
        for i in range(self.count):
            sample: ShingleSet = self.sets[i].narrowest
            memcpy(cython.address(rows[i, 0]), sample.hashes, 8 * sample.count)
            sizes.append(sample.count)
            ceilings.append(sample.ceiling)
        hashes.sort()
        return hashes, np.array(sizes, np.int64), np.array(ceilings, np.uint64)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def widen(self, maker: SetMaker, sets: cython.pointer[Sets], level: cython.int) -> cython.int:
        made: cython.pointer[Sets] = cython.NULL
        try:
            self.make(maker, [sets.document], level, cython.address(made))
            with cython.critical_section(self):
                if not sets.wider:  # unless another thread was quicker
                    sets.wider, made = made, cython.NULL
        finally:
            self.discard(cython.address(made))
            maker.tabled = cython.NULL
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def depth(self, maker: SetMaker, sets: cython.pointer[Sets]) -> cython.int:
        if sets.narrowest.repeats <= 2:
            return 0
        # Text that merely repeats itself gains few shingles from the width. Data over a tiny
        # alphabet gains many and may still run out of them, as an array of 64-bit flags does.
        # A bitmap of flat colours gains few, but then has next to none for its size.
        wide: cython.pointer[ShingleSet] = self.at(maker, sets, 1)
        has_run_out: cython.bint = wide.repeats > 2 and (
            self.by_letters or wide.count > 8 * sets.narrowest.count
        )
        return 2 if has_run_out or wide.repeats > 1000 else 1

    @cython.cfunc
    @cython.exceptval(check=False)
    def discard(self, sets: Places) -> cython.void:
        if sets[0]:
            self.discard(cython.address(sets[0].wider))
            with cython.critical_section(self):
                self.held -= OVERHEAD + 8 * sets[0].narrowest.count
            free(sets[0].narrowest.hashes)
            free(sets[0])
            sets[0] = cython.NULL

    @cython.cfunc
    @cython.exceptval(check=False)
    def trim(self, start: cython.Py_ssize_t, stop: cython.Py_ssize_t) -> cython.void:
        """Discard as many of these documents' sets as the budget needs."""
        while stop > start and self.held > self.budget:
            stop -= 1
            self.discard(self.sets + stop)
