"""The search that every kind shares. A kind subclasses it to say which buckets to visit.

    rows      float32 or uint8 [n, d]   in the bucket order of the first table; or uint64[n, d / 64]
    ids       uint32[n]                 the id of each row
    keys, offsets, members              a SortedStore whose ids are row numbers

With a quantizer, visited rows are ranked by their codes and only a shortlist is measured. Every
array is checked once, here and in the subclass, so that no file can lead a kernel astray.
"""

import cython
import numpy as np
from cython.cimports.fuzzyhash.buckets.sorted import SortedStore
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.fuzzyhash.vectors.codes import project, rank_codes, rank_unseen, trim, weigh
from cython.cimports.fuzzyhash.vectors.scan import (
    CODE_BLOCK,
    CODES_AT_ONCE,
    NOBODY,
    QUERIES_AT_ONCE,
    Best,
    Effort,
    Pool,
    Query,
    Rows,
    address_of,
    clear,
    line_start,
    measure_rows,
    measure_shortlist,
    note_bits,
    note_live,
    note_octets,
    score_of,
    sort_worst_first,
)
from cython.cimports.libc.math import INFINITY, sqrtf
from cython.cimports.libc.stdint import (
    int8_t,
    int16_t,
    int32_t,
    int64_t,
    uint8_t,
    uint16_t,
    uint32_t,
    uint64_t,
)
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memset

from fuzzyhash.errors import InputError

_empty = cython.declare(object, np.empty)
_FLOAT32 = cython.declare(object, np.dtype(np.float32))
_INT64 = cython.declare(object, np.dtype(np.int64))


@cython.cclass
class Searcher:
    def __init__(self, parts: dict) -> None:
        self.parts = parts
        count, dimension = parts["rows"].shape
        if parts["rows"].dtype == np.uint64:
            self.rows.words = cython.cast(
                cython.pointer[cython.const[uint64_t]], self.part("rows", "u8", (count, dimension))
            )
            dimension *= 64
        elif parts["rows"].dtype == np.uint8 and dimension > 3:
            self.rows.octets = cython.cast(
                cython.p_const_uchar, self.part("rows", "u1", (count, dimension))
            )
        else:
            self.rows.floats = self.floats("rows", (count, dimension))
        self.rows.count, self.rows.dimension = count, dimension
        self.rows.ids = cython.cast(
            cython.pointer[cython.const[uint32_t]], self.part("ids", "u4", (count,))
        )

        self.store = SortedStore(parts["keys"], parts["offsets"], parts["members"])
        self.buckets = self.most_probes = len(self.store.keys)
        self.part("keys", "u8", (self.buckets,))
        self.offsets = cython.cast(
            cython.pointer[cython.const[int64_t]], self.part("offsets", "i8", (self.buckets + 1,))
        )
        self.members = cython.cast(
            cython.pointer[cython.const[uint32_t]], self.part("members", "u4", self.store.ids.shape)
        )
        self.meets_again = self.several_tables = len(self.store.ids) > count
        self.require(self.store.id_limit <= count <= len(self.store.ids))

        if "codes" in parts:
            width = len(parts["steps"])
            self.require(width > 0 and width % CODE_BLOCK == 0)
            self.quantizer.mean = self.floats("mean", (dimension,))
            self.quantizer.axes = cython.cast(
                cython.pointer[cython.const[int16_t]], self.part("axes", "i2", (width, dimension))
            )
            self.quantizer.steps = self.floats("steps", (width,))
            self.quantizer.codes.values = cython.cast(
                cython.pointer[cython.const[int8_t]], self.part("codes", "i1", (count, width))
            )
            self.quantizer.codes.lengths = self.floats("lengths", (count,))
            self.quantizer.codes.width = width
            self.numbers("trials", (len(parts["trials"]),), count)
        self.require(self.quantizer.codes.width > 0 or not self.several_tables)

    @cython.cfunc
    def part(self, name: str, dtype: str, shape: tuple) -> cython.p_void:
        array = self.parts[name]
        self.require(array.dtype == dtype and array.shape == shape)
        return address_of(array)

    @cython.cfunc
    def floats(self, name: str, shape: tuple) -> cython.p_const_float:
        return cython.cast(cython.p_const_float, self.part(name, "f4", shape))

    @cython.cfunc
    def numbers(
        self, name: str, shape: tuple, limit: cython.Py_ssize_t
    ) -> cython.pointer[cython.const[uint32_t]]:
        values = cython.cast(cython.pointer[cython.const[uint32_t]], self.part(name, "u4", shape))
        self.require(self.parts[name].max(initial=0) < limit)
        return values

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def require(self, sound: cython.bint) -> cython.int:
        if not sound:
            raise InputError("its arrays do not fit together")
        return 0

    def set_changes(self, added: object, added_ids: object, removed: object) -> None:
        """Also search the float32 rows `added`, and skip the ids marked in `removed`, or None."""
        marks: cython.p_const_uchar = cython.NULL
        if removed is not None:
            marks = cython.cast(cython.p_const_uchar, address_of(removed))
        floats = cython.cast(cython.p_const_float, address_of(added))
        ids = cython.cast(cython.pointer[cython.const[uint32_t]], address_of(added_ids))
        rows: Rows = Rows(
            floats, cython.NULL, cython.NULL, ids, marks, len(added), self.rows.dimension
        )
        owners: tuple = added, added_ids, removed
        with cython.critical_section(self):  # a search takes the pointers and their owners as one
            self.added = rows
            self.changes, owners = owners, self.changes

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scratch_size(self, probes: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """The bytes that `visit` needs at `query.scratch`."""
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def locality_key(self, vector: cython.p_const_float) -> uint16_t:
        """If `has_locality`: a number that is close for queries that will read the same rows."""
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def visit(self, query: cython.pointer[Query]) -> cython.void:
        """Scan the buckets that this kind chooses; `query.probes` is less than `most_probes`."""
        self.scan_rows(query, 0, self.rows.count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scan_rows(
        self, query: cython.pointer[Query], start: cython.Py_ssize_t, stop: cython.Py_ssize_t
    ) -> cython.void:
        query.scanned += stop - start
        if self.quantizer.codes.width:
            rank_codes(
                query,
                cython.address(self.quantizer.codes),
                start,
                stop,
                cython.address(query.rows),
                cython.address(query.shortlist),
            )
        else:
            measure_rows(query, cython.address(query.rows), start, stop)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scan_bucket(self, query: cython.pointer[Query], bucket: cython.Py_ssize_t) -> cython.void:
        start: cython.Py_ssize_t = self.offsets[bucket]
        stop: cython.Py_ssize_t = self.offsets[bucket + 1]
        if self.several_tables:
            query.scanned += stop - start
            rank_unseen(
                query, cython.address(self.quantizer.codes), self.members + start, stop - start
            )
        else:
            note_live(query, self.members + start, stop - start)
            self.scan_rows(query, start, stop)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scan_among(
        self, query: cython.pointer[Query], effort: cython.pointer[cython.const[Effort]]
    ) -> cython.void:
        query.scanned += effort.among_count
        if self.quantizer.codes.width:
            rank_unseen(
                query, cython.address(self.quantizer.codes), effort.among, effort.among_count
            )
            return
        i: cython.Py_ssize_t
        for i in range(effort.among_count):
            measure_rows(query, cython.address(query.rows), effort.among[i], effort.among[i] + 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def answer(
        self,
        query: cython.pointer[Query],
        added: cython.pointer[cython.const[Rows]],
        effort: cython.pointer[cython.const[Effort]],
    ) -> cython.void:
        """Under a filter, go on until the probes have met as many rows as they would without."""
        quantized: cython.bint = self.quantizer.codes.width > 0
        if self.rows.octets:
            note_octets(query)
        elif self.rows.words:
            note_bits(query)
        if quantized:
            weigh(query, cython.address(self.quantizer))
        probes: cython.double = effort.probes
        before: cython.Py_ssize_t = query.scanned
        query.stretch = 1
        is_filtered: cython.bint = effort.among != cython.NULL
        if is_filtered and quantized:
            query.stretch = (self.rows.count + 1.0) / (effort.among_count + 0.5)
        while True:
            query.probes = cython.cast(int64_t, min(probes * query.stretch + 0.5, self.most_probes))
            is_last: cython.bint = query.probes == self.most_probes or effort.only_among
            is_last |= is_filtered and 4 * (query.scanned - before) > effort.among_count
            clear(cython.address(query.best), effort.limit)
            query.shortlist.count, query.shortlist.worst = 0, INFINITY
            query.met = query.met_live = 0
            if query.seen:
                memset(query.seen, 0, self.rows.count // 8 + 1)
            if not is_last:
                self.visit(query)
            elif is_filtered:
                self.scan_among(query, effort)
            else:
                self.scan_rows(query, 0, self.rows.count)
            if query.stretch > 1 and query.met_live * query.stretch < 0.7 * query.met:
                query.stretch = 2 * max(query.met / (query.met_live + 0.5), query.stretch)
                continue
            if quantized:
                trim(cython.address(query.shortlist))
                measure_shortlist(query)
            if added.count:
                measure_rows(query, added, 0, added.count)
            if query.best.worst < INFINITY or is_last:
                break
            probes = 4 * probes + 1  # fewer than k were found: look further
        sort_worst_first(cython.address(query.best))

    @cython.cfunc
    def order_of(self, vectors: cython.p_const_float, count: cython.Py_ssize_t) -> object:
        """An order in which each query finds its rows still in the cache."""
        keys = np.empty(count, np.uint16)
        each = cython.cast(cython.pointer[uint16_t], address_of(keys))
        i: cython.Py_ssize_t
        with cython.nogil:
            for i in range(count):
                each[i] = self.locality_key(vectors + i * self.rows.dimension)
        return np.argsort(keys, kind="stable").astype(np.int64, copy=False)

    @cython.cfunc
    def equip(
        self,
        query: cython.pointer[Query],
        k: cython.Py_ssize_t,
        rerank: cython.Py_ssize_t,
        marks: cython.bint,
        together: cython.Py_ssize_t,
    ) -> cython.p_void:
        """Give `query` its working memory, as one block for the caller to free."""
        width: cython.Py_ssize_t = self.quantizer.codes.width
        dimension: cython.Py_ssize_t = self.rows.dimension
        scratch: cython.Py_ssize_t = self.scratch_size(self.most_probes) // 8 + 1
        pool: cython.Py_ssize_t = 2 * rerank + CODES_AT_ONCE
        seen: cython.Py_ssize_t = self.rows.count // 8 + 1 if marks else 0
        size: cython.Py_ssize_t = 8 * (k + pool + scratch) + seen + 64
        size += together * (4 * width + 2 * dimension) + 2 * (width + dimension)
        block = cython.cast(cython.pointer[int64_t], resized(cython.NULL, size))
        query.best = Best(block, k, 0)
        query.shortlist = Pool(block + k, rerank, 0, 0)
        query.scratch = block + k + pool
        query.projected = cython.cast(cython.p_float, line_start(block + k + pool + scratch))
        query.weights = cython.cast(cython.pointer[int16_t], query.projected + together * width)
        query.centred = query.weights + width
        query.octets = query.centred + together * dimension
        query.seen = cython.cast(cython.pointer[uint8_t], query.octets + dimension)
        if not marks:
            query.seen = cython.NULL
        query.rows, query.scanned = self.rows, 0
        return block

    def search(
        self,
        queries: object,
        k: cython.Py_ssize_t,
        limit: cython.float,
        probes: cython.Py_ssize_t,
        rerank: cython.Py_ssize_t,
        scale: cython.float,
        among: object = None,
        is_trial: cython.bint = False,
    ) -> tuple:
        """Return (distances, ids, rows scanned) for float32 rows, or for one lone vector.

        Only rows within the squared distance `limit` count; an id of -1 fills the rest. Squared
        distances are multiplied by `scale`, or if that is 0 their root is taken. `among` is an
        `Among`.
        """
        dimension: cython.Py_ssize_t = self.rows.dimension
        count: cython.Py_ssize_t = queries.size // dimension
        shape: tuple = (k,)
        if queries.ndim == 2:
            shape = count, k
        distances, ids = _empty(shape, _FLOAT32), _empty(shape, _INT64)
        if k == 0:
            return distances, ids, 0
        vectors = cython.cast(cython.p_const_float, address_of(queries))
        distance = cython.cast(cython.p_float, address_of(distances))
        id = cython.cast(cython.pointer[int64_t], address_of(ids))
        turns: cython.pointer[cython.const[int64_t]] = cython.NULL
        if self.has_locality and count > 256 and not self.quantizer.codes.width:
            order = self.order_of(vectors, count)
            turns = cython.cast(cython.pointer[cython.const[int64_t]], address_of(order))

        with cython.critical_section(self):
            _kept_alive = self.changes  # even if another thread changes the index meanwhile
            added: Rows = self.added
        query = cython.declare(Query)
        width: cython.Py_ssize_t = self.quantizer.codes.width
        effort: Effort = Effort(limit, probes, cython.NULL, 0, False)
        marks: cython.p_const_uchar = added.removed
        if among is not None:
            marks = added.removed = cython.cast(cython.p_const_uchar, address_of(among.excluded))
            added.count = min(added.count, among.added)
            effort.among = cython.cast(cython.pointer[uint32_t], address_of(among.rows))
            effort.among_count, effort.only_among = len(among.rows), among.is_few
        block: cython.p_void = self.equip(
            cython.address(query),
            k,
            max(k, min(rerank, self.rows.count)),
            self.meets_again or (among is not None and width > 0),
            min(count, QUERIES_AT_ONCE),
        )
        projected: cython.p_float = query.projected
        query.rows.removed, query.is_trial = marks, is_trial
        turn: cython.Py_ssize_t
        j: cython.Py_ssize_t
        with cython.nogil:
            for turn in range(count):
                i: cython.Py_ssize_t = turns[turn] if turns else turn
                query.vector = vectors + i * dimension
                if width and turn % QUERIES_AT_ONCE == 0:
                    project(
                        query.vector,
                        min(count - turn, QUERIES_AT_ONCE),
                        dimension,
                        cython.address(self.quantizer),
                        query.centred,
                        projected,
                    )
                query.projected = projected + turn % QUERIES_AT_ONCE * width
                self.answer(cython.address(query), cython.address(added), cython.address(effort))
                for j in range(k):
                    slot: int64_t = query.best.slots[k - 1 - j]
                    distance[i * k + j] = score_of(slot) * scale if scale else sqrtf(score_of(slot))
                    id[i * k + j] = (
                        -1 if cython.cast(int32_t, slot) == NOBODY else cython.cast(uint32_t, slot)
                    )
        free(block)
        return distances, ids, query.scanned
