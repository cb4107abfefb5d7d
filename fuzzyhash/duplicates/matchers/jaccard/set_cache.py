"""The shingle sets of one part's documents, read again on demand and held within a budget.

Repetitive data needs wider shingles: two unrelated tables of digits hold the same narrow ones. So a
document has a set at each of a few levels, each eight times as wide as the one before, and its
depth is the last level at which a match with it must hold. Letters are to forgive scattered typos,
which few wide shingles escape, so their levels are only twice and eight times as wide as the first.
"""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.fuzzyhash.features.content import Content, view
from cython.cimports.fuzzyhash.features.sets import SetMaker, ShingleSet
from cython.cimports.fuzzyhash.features.shingler import BYTES, LETTERS, Unit
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memset

from fuzzyhash.features.shingle import UNITS, Chunked

READ_AHEAD = cython.declare(cython.Py_ssize_t, 1 << 20)

Order = cython.struct(content=Content, unit=Unit, width=cython.int, document=cython.Py_ssize_t)


@cython.final
@cython.cclass
class SetCache:
    def __init__(
        self, read: object, sizes: object, shingle_for: object, ignored: bytes, budget: int
    ) -> None:
        """`read` turns a list of document numbers, which index `sizes`, into their contents."""
        self.read, self.sizes, self.shingle_for, self.budget = read, sizes, shingle_for, budget
        self.maker, self.by_letters = SetMaker(ignored), shingle_for("").unit == "letters"
        size: cython.Py_ssize_t = len(sizes) * LEVELS * cython.sizeof(ShingleSet)
        self.sets = cython.cast(cython.pointer[ShingleSet], resized(cython.NULL, size))
        memset(self.sets, 0, size)
        self.count = len(sizes)

    def __dealloc__(self):
        i: cython.Py_ssize_t
        for i in range(self.count * LEVELS):
            free(self.sets[i].hashes)
        free(self.sets)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def load(self, documents: list, level: cython.int) -> cython.int:
        """Make the sets of many documents, giving up the GIL once for all."""
        orders = cython.cast(
            cython.pointer[Order], resized(cython.NULL, len(documents) * cython.sizeof(Order))
        )
        viewed: list = []
        document: cython.Py_ssize_t
        for_text = self.shingle_for("")
        try:
            for document, content in zip(documents, self.read(documents), strict=True):
                shingle = for_text if type(content) is str else self.shingle_for(content)
                unit: Unit = UNITS.index(shingle.unit)
                doublings: cython.int = (1 << level) - 1 if unit == LETTERS else 3 * level
                width: cython.int = shingle.width << doublings
                if type(content) is Chunked:
                    made = self.sets + LEVELS * document + level
                    self.maker.make_any(content, shingle._replace(width=width), made)
                    continue
                if type(content) is not str or unit == BYTES:
                    content = shingle.conform(content)
                orders[len(viewed)] = Order(view(content), unit, width, document)
                viewed.append(content)
            count: cython.Py_ssize_t = len(viewed)
            with cython.nogil:
                for order in orders[:count]:
                    made = self.sets + LEVELS * order.document + level
                    self.maker.make(cython.address(order.content), order.unit, order.width, made)
        finally:
            free(orders)
        for document in documents:
            self.held += 8 * self.sets[LEVELS * document + level].count
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def load_ahead(self, document: cython.Py_ssize_t) -> cython.int:
        """Load `document` with those that follow it, for a caller that goes through in order."""
        self.trim(document)
        if self.sets[LEVELS * document].hashes:
            return 0
        with cython.gil:
            documents: list = [document]
            size: cython.Py_ssize_t = self.sizes[document]
            following: cython.Py_ssize_t
            for following in range(document + 1, self.count):
                size += self.sizes[following] + 64
                if size > READ_AHEAD or self.sets[LEVELS * following].hashes:
                    break
                documents.append(following)
            return self.load(documents, 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def locate(self, document: cython.Py_ssize_t, level: cython.int) -> cython.Py_ssize_t:
        if not self.sets[LEVELS * document + level].hashes:
            with cython.gil:
                self.load([document], level)
        return LEVELS * document + level

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def depth(self, document: cython.Py_ssize_t) -> cython.int:
        narrow: cython.pointer[ShingleSet] = self.get(document, 0)
        if narrow.repeats <= 2:
            return 0
        # Text that merely repeats itself gains few shingles from the width. Data over a tiny
        # alphabet gains many and may still run out of them, as an array of 64-bit flags does.
        # A bitmap of flat colours gains few, but then has next to none for its size.
        wide: cython.pointer[ShingleSet] = self.get(document, 1)
        has_run_out: cython.bint = wide.repeats > 2 and (
            self.by_letters or wide.count > 8 * narrow.count
        )
        return 2 if has_run_out or wide.repeats > 1000 else 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def release(self, document: cython.Py_ssize_t) -> cython.void:
        i: cython.Py_ssize_t
        for i in range(LEVELS * document, LEVELS * (document + 1)):
            self.held -= 8 * self.sets[i].count
            free(self.sets[i].hashes)
            self.sets[i].hashes, self.sets[i].count = cython.NULL, 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def trim(self, spared: cython.Py_ssize_t) -> cython.void:
        document: cython.Py_ssize_t
        if self.held > self.budget:
            for document in range(self.count):
                if document != spared:
                    self.release(document)
