"""The inner loops that every kind of index shares: top-k and true distances.

Distances are squared here. They are sums of squared differences, so equal vectors give exactly 0.
"""

# build: also x86-64-v3, avx512
# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
import numpy as np
from cython.cimports.cpython.buffer import PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.fuzzyhash.bits import load64, popcount, prefetch
from cython.cimports.libc.math import INFINITY, NAN, fabsf, sqrt
from cython.cimports.libc.stdint import int16_t, int32_t, int64_t, uint32_t, uint64_t


@cython.cfunc
def address_of(array: object) -> cython.p_void:
    """Where a contiguous array's data lie, for as long as the caller keeps the array."""
    view = cython.declare(cython.Py_buffer)
    PyObject_GetBuffer(array, cython.address(view), PyBUF_C_CONTIGUOUS)
    data: cython.p_void = view.buf
    PyBuffer_Release(cython.address(view))
    return data


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def clear(best: cython.pointer[Best], limit: cython.float) -> cython.void:
    i: cython.Py_ssize_t
    for i in range(best.size):
        best.slots[i] = entry(limit, NOBODY)
    best.worst = limit


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _replace_root(
    heap: cython.pointer[int64_t], size: cython.Py_ssize_t, new: int64_t
) -> cython.void:
    hole: cython.Py_ssize_t = 0
    child: cython.Py_ssize_t = 1
    while child < size:
        child += heap[min(child + 1, size - 1)] > heap[child]
        if heap[child] <= new:
            break
        heap[hole] = heap[child]
        hole, child = child, 2 * child + 1
    heap[hole] = new


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def offer(best: cython.pointer[Best], score: cython.float, number: uint32_t) -> cython.void:
    new: int64_t = entry(score, number)
    slots: cython.pointer[int64_t] = best.slots
    size: cython.Py_ssize_t = best.size
    if new >= slots[0]:
        return
    i: cython.Py_ssize_t
    if size <= FEW_SLOTS:  # kept sorted, which is also a heap, with no branch to mispredict
        above: int64_t = new
        for i in range(size - 1, 0, -1):
            below: int64_t = slots[i]
            slots[i] = min(above, below)
            above = max(above, below)
        slots[0] = above
    else:
        _replace_root(slots, size, new)
    best.worst = score_of(slots[0])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def sort_worst_first(best: cython.pointer[Best]) -> cython.void:
    if best.size <= FEW_SLOTS:
        return
    slots: cython.pointer[int64_t] = best.slots
    i: cython.Py_ssize_t
    for i in range(best.size - 1, 0, -1):
        worst: int64_t = slots[0]
        _replace_root(slots, i, slots[i])
        slots[i] = worst
    for i in range(best.size // 2):
        slots[i], slots[best.size - 1 - i] = slots[best.size - 1 - i], slots[i]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _total(sums: cython.p_const_float) -> cython.float:
    folded = cython.declare(cython.float[8])
    i: cython.Py_ssize_t
    for i in range(8):
        folded[i] = (sums[i] + sums[i + 8]) + (sums[i + 16] + sums[i + 24])
    return ((folded[0] + folded[4]) + (folded[1] + folded[5])) + (
        (folded[2] + folded[6]) + (folded[3] + folded[7])
    )


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def dot(
    a: cython.p_const_float,
    b: cython.p_const_float,
    size: cython.Py_ssize_t,
) -> cython.float:
    sums = cython.declare(cython.float[LANES])
    total: cython.float = 0
    lane: cython.Py_ssize_t
    if size >= LANES:
        for lane in range(LANES):
            sums[lane] = a[lane] * b[lane]
        a, b, size = a + LANES, b + LANES, size - LANES
        while size >= LANES:
            for lane in range(LANES):
                sums[lane] += a[lane] * b[lane]
            a, b, size = a + LANES, b + LANES, size - LANES
        total = _total(sums)
    for lane in range(size):
        total += a[lane] * b[lane]
    return total


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def squared_distance(
    a: cython.p_const_float,
    b: cython.p_const_float,
    size: cython.Py_ssize_t,
) -> cython.float:
    sums = cython.declare(cython.float[LANES])
    total: cython.float = 0
    lane: cython.Py_ssize_t
    if size >= LANES:
        for lane in range(LANES):
            sums[lane] = (a[lane] - b[lane]) * (a[lane] - b[lane])
        a, b, size = a + LANES, b + LANES, size - LANES
        while size >= LANES:
            for lane in range(LANES):
                sums[lane] += (a[lane] - b[lane]) * (a[lane] - b[lane])
            a, b, size = a + LANES, b + LANES, size - LANES
        total = _total(sums)
    while size >= 4:  # added in pairs, so that each sum waits for fewer others
        for lane in range(4):
            sums[lane] = (a[lane] - b[lane]) * (a[lane] - b[lane])
        total += (sums[0] + sums[2]) + (sums[1] + sums[3])
        a, b, size = a + 4, b + 4, size - 4
    for lane in range(size):
        total += (a[lane] - b[lane]) * (a[lane] - b[lane])
    return total


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _distance_to_octets(
    query: cython.pointer[cython.const[Query]],
    row: cython.p_const_uchar,
    size: cython.Py_ssize_t,
) -> cython.float:
    i: cython.Py_ssize_t
    if query.is_octets:
        whole: int32_t = 0
        for i in range(size):
            step: int16_t = query.octets[i] - row[i]
            whole += step * step
        return whole
    widened = cython.declare(cython.float[256])
    total: cython.float = 0
    start: cython.Py_ssize_t
    for start in range(0, size, 256):
        for i in range(min(256, size - start)):
            widened[i] = row[start + i]
        total += squared_distance(query.vector + start, widened, min(256, size - start))
    return total


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def note_octets(query: cython.pointer[Query]) -> cython.void:
    """Rows of whole numbers from 0 to 255 are stored as bytes; see if the query is one too."""
    vector: cython.p_const_float = query.vector
    octets: cython.pointer[int16_t] = query.octets
    size: cython.Py_ssize_t = query.rows.dimension
    misfits: int32_t = 0
    i: cython.Py_ssize_t
    for i in range(size):
        misfits |= (vector[i] < 0) | (vector[i] > 255)
    if not misfits:
        for i in range(size):
            whole: int32_t = cython.cast(int32_t, vector[i])
            misfits |= cython.cast(cython.float, whole) != vector[i]
            octets[i] = whole
    query.is_octets = not misfits


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def note_bits(query: cython.pointer[Query]) -> cython.void:
    packed = cython.cast(cython.p_uchar, query.octets)
    i: cython.Py_ssize_t
    bit: cython.int
    for i in range(query.rows.dimension >> 3):
        byte: cython.int = 0
        for bit in range(8):
            byte = 2 * byte + (query.vector[8 * i + bit] != 0)
        packed[i] = byte


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _count_bits(
    sought: cython.p_const_uchar,
    words: cython.pointer[cython.const[uint64_t]],
    count: cython.Py_ssize_t,
    size: cython.Py_ssize_t,
    out: cython.pointer[int32_t],
) -> int32_t:
    """The bits in which each of some rows differs, and the least of those numbers."""
    least: int32_t = 1 << 30
    row: cython.Py_ssize_t
    i: cython.Py_ssize_t
    for row in range(count):
        total: int64_t = 0
        for i in range(size):
            total += popcount(load64(sought + 8 * i) ^ words[size * row + i])
        out[row] = total
        least = min(least, cython.cast(int32_t, total))
    return least


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _measure_words(
    query: cython.pointer[Query],
    rows: cython.pointer[cython.const[Rows]],
    start: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
) -> cython.void:
    differing = cython.declare(int32_t[CODES_AT_ONCE])
    sought = cython.cast(cython.p_const_uchar, query.octets)
    size: cython.Py_ssize_t = rows.dimension >> 6
    least: int32_t
    i: cython.Py_ssize_t
    while start < stop:
        count: cython.Py_ssize_t = min(stop - start, CODES_AT_ONCE)
        words: cython.pointer[cython.const[uint64_t]] = rows.words + size * start
        if size == 1:  # the usual sizes, as constants, let vectors take several rows at once
            least = _count_bits(sought, words, count, 1, differing)
        elif size == 2:
            least = _count_bits(sought, words, count, 2, differing)
        elif size == 4:
            least = _count_bits(sought, words, count, 4, differing)
        else:
            least = _count_bits(sought, words, count, size, differing)
        for i in range(count if least <= query.best.worst else 0):
            if differing[i] <= query.best.worst and is_live(rows, start + i):
                offer(cython.address(query.best), differing[i], rows.ids[start + i])
        start += count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def measure_rows(
    query: cython.pointer[Query],
    rows: cython.pointer[cython.const[Rows]],
    start: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
) -> cython.void:
    size: cython.Py_ssize_t = rows.dimension
    distance: cython.float
    row: cython.Py_ssize_t
    if rows.words:
        _measure_words(query, rows, start, stop)
        return
    if size == 3:  # point clouds: a loop over so few coordinates would cost more than they do
        x: cython.float = query.vector[0]
        y: cython.float = query.vector[1]
        z: cython.float = query.vector[2]
        for row in range(start, stop):
            p: cython.p_const_float = rows.floats + 3 * row
            distance = (x - p[0]) * (x - p[0]) + (y - p[1]) * (y - p[1]) + (z - p[2]) * (z - p[2])
            if distance <= query.best.worst and is_live(rows, row):
                offer(cython.address(query.best), distance, rows.ids[row])
        return
    for row in range(start, stop):
        if rows.octets:
            distance = _distance_to_octets(query, rows.octets + size * row, size)
        else:
            distance = squared_distance(query.vector, rows.floats + size * row, size)
        if distance <= query.best.worst and is_live(rows, row):
            offer(cython.address(query.best), distance, rows.ids[row])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def measure_shortlist(query: cython.pointer[Query]) -> cython.void:
    rows: cython.pointer[cython.const[Rows]] = cython.address(query.rows)
    first = cython.cast(cython.p_const_uchar, rows.floats)
    stride: cython.Py_ssize_t = 4 * rows.dimension
    if rows.octets:
        first, stride = rows.octets, rows.dimension
    elif rows.words:
        first, stride = cython.cast(cython.p_const_uchar, rows.words), rows.dimension >> 3
    slots: cython.pointer[int64_t] = query.shortlist.slots
    count: cython.Py_ssize_t = query.shortlist.count
    i: cython.Py_ssize_t
    line: cython.Py_ssize_t
    for i in range(count):
        slots[i] = cython.cast(uint32_t, slots[i])
    for i in range(-3, count):  # rows lie anywhere in memory, so each is asked for three ahead
        if i + 3 < count:
            prefetch(rows.ids + slots[i + 3])
            for line in range(0, min(stride, 2048), 64):
                prefetch(first + stride * slots[i + 3] + line)
        if i >= 0:
            measure_rows(query, rows, slots[i], slots[i] + 1)


def first_beyond(values: object, limit: cython.float) -> int:
    """The flat position of the first float32 that is NaN or beyond ±limit, or -1."""
    data = cython.cast(cython.p_const_float, address_of(values))
    count: cython.Py_ssize_t = values.size
    beyond: int32_t = 0
    i: cython.Py_ssize_t
    for i in range(count):
        beyond |= not fabsf(data[i]) <= limit
    for i in range(count if beyond else 0):
        if not fabsf(data[i]) <= limit:
            return i
    return -1


def scale_to_unit(rows: cython.const[cython.float][:, ::1], units: cython.float[:, ::1]) -> None:
    """A row that has no direction becomes NaN."""
    size: cython.Py_ssize_t = rows.shape[1]
    row: cython.Py_ssize_t
    i: cython.Py_ssize_t
    with cython.nogil:
        for row in range(rows.shape[0]):
            given: cython.p_const_float = cython.address(rows[row, 0])
            unit: cython.p_float = cython.address(units[row, 0])
            squared: cython.double = dot(given, given, size)
            if not 1e-30 < squared < 1e30:  # where float32 loses digits
                squared = 0
                for i in range(size):
                    squared += cython.cast(cython.double, given[i]) * given[i]
            scale: cython.double = 1 / sqrt(squared) if 0 < squared < INFINITY else NAN
            for i in range(size):
                unit[i] = given[i] * scale


def cosines(
    units: cython.const[cython.float][:, ::1],
    a: cython.const[cython.Py_ssize_t][:],
    b: cython.const[cython.Py_ssize_t][:],
) -> object:
    """Between the rows a[i] and b[i]. Taken from their distance, it is exact for close rows."""
    found = np.empty(len(a))
    out: cython.double[::1] = found
    i: cython.Py_ssize_t
    with cython.nogil:
        for i in range(len(a)):
            apart: cython.double = squared_distance(
                cython.address(units[a[i], 0]), cython.address(units[b[i], 0]), units.shape[1]
            )
            out[i] = 1 - apart / 2
    return found


def sieve(
    queries: cython.const[cython.float][:, ::1],
    block: cython.const[cython.float][:, ::1],
    ids: cython.const[uint32_t][::1],
    bounds: cython.const[cython.float][:, ::1],
    slots: int64_t[:, ::1],
) -> None:
    """Measure each row of `block` whose lower bound does not rule it out of a query's `slots`."""
    rows = cython.declare(Rows)
    rows.floats, rows.octets, rows.words = cython.address(block[0, 0]), cython.NULL, cython.NULL
    rows.ids, rows.removed = cython.address(ids[0]), cython.NULL
    rows.count, rows.dimension = block.shape[0], block.shape[1]
    query = cython.declare(Query)
    i: cython.Py_ssize_t
    start: cython.Py_ssize_t
    row: cython.Py_ssize_t
    with cython.nogil:
        for i in range(queries.shape[0]):
            query.vector = cython.address(queries[i, 0])
            query.best = Best(cython.address(slots[i, 0]), slots.shape[1], score_of(slots[i, 0]))
            bound: cython.p_const_float = cython.address(bounds[i, 0])
            for start in range(0, rows.count, 64):
                stop: cython.Py_ssize_t = min(start + 64, rows.count)
                hopeful: int32_t = 0
                for row in range(start, stop):
                    hopeful |= bound[row] <= query.best.worst
                for row in range(start, stop if hopeful else start):
                    if bound[row] <= query.best.worst:
                        measure_rows(cython.address(query), cython.address(rows), row, row + 1)
