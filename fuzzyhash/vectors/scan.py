"""The inner loops that every kind of index shares: top-k, true distances, and ranking by codes.

Distances are squared here. They are sums of squared differences, so equal vectors give exactly 0.
"""

# build: also x86-64-v3
# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.cpython.buffer import PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.fuzzyhash.bits import prefetch
from cython.cimports.libc.math import fabsf, sqrtf
from cython.cimports.libc.stdint import int8_t, int16_t, int32_t, int64_t, uint8_t, uint32_t

# A unit vector at this length fits 16 bits, and the dot product of two of them fits 32.
AXIS_LENGTH = 32000.0
_AXIS_LENGTH = cython.declare(cython.float, AXIS_LENGTH)
# The cosine assumed between the parts of two neighbours that the sketch's axes leave out.
_RESIDUAL_COSINE = cython.declare(cython.float, 0.6)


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
def _total(sums: cython.pointer[cython.const[cython.float]]) -> cython.float:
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
    a: cython.pointer[cython.const[cython.float]],
    b: cython.pointer[cython.const[cython.float]],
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
    a: cython.pointer[cython.const[cython.float]],
    b: cython.pointer[cython.const[cython.float]],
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
    row: cython.pointer[cython.const[uint8_t]],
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
    vector: cython.pointer[cython.const[cython.float]] = query.vector
    octets: cython.pointer[uint8_t] = query.octets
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
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_live(rows: cython.pointer[cython.const[Rows]], row: cython.Py_ssize_t) -> cython.bint:
    return rows == cython.NULL or rows.removed == cython.NULL or not rows.removed[rows.ids[row]]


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
    if size == 3:  # point clouds: a loop over so few coordinates would cost more than they do
        x: cython.float = query.vector[0]
        y: cython.float = query.vector[1]
        z: cython.float = query.vector[2]
        for row in range(start, stop):
            p: cython.pointer[cython.const[cython.float]] = rows.floats + 3 * row
            distance = (x - p[0]) * (x - p[0]) + (y - p[1]) * (y - p[1]) + (z - p[2]) * (z - p[2])
            if distance <= query.best.worst and _is_live(rows, row):
                offer(cython.address(query.best), distance, rows.ids[row])
        return
    for row in range(start, stop):
        if rows.octets:
            distance = _distance_to_octets(query, rows.octets + size * row, size)
        else:
            distance = squared_distance(query.vector, rows.floats + size * row, size)
        if distance <= query.best.worst and _is_live(rows, row):
            offer(cython.address(query.best), distance, rows.ids[row])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def measure_shortlist(query: cython.pointer[Query]) -> cython.void:
    rows: cython.pointer[cython.const[Rows]] = cython.address(query.rows)
    first: cython.pointer[cython.const[uint8_t]] = (
        rows.octets
        if rows.octets
        else cython.cast(cython.pointer[cython.const[uint8_t]], rows.floats)
    )
    stride: cython.Py_ssize_t = rows.dimension * (1 if rows.octets else 4)
    slots: cython.pointer[int64_t] = query.shortlist.slots
    count: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    line: cython.Py_ssize_t
    for i in range(query.shortlist.size):
        row: uint32_t = cython.cast(uint32_t, slots[i])
        slots[count] = row
        count += row != cython.cast(uint32_t, NOBODY)
    for i in range(-3, count):  # rows lie anywhere in memory, so each is asked for three ahead
        if i + 3 < count:
            prefetch(rows.ids + slots[i + 3])
            for line in range(0, min(stride, 1024), 64):
                prefetch(first + stride * slots[i + 3] + line)
        if i >= 0:
            measure_rows(query, rows, slots[i], slots[i] + 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _along_four_axes(
    vector: cython.pointer[cython.const[int16_t]],
    axes: cython.pointer[cython.const[int16_t]],
    size: cython.Py_ssize_t,
    scale: cython.float,
    out: cython.pointer[cython.float],
) -> cython.void:
    a: int32_t = 0
    b: int32_t = 0
    c: int32_t = 0
    d: int32_t = 0
    i: cython.Py_ssize_t
    for i in range(size):
        a += vector[i] * axes[i]
        b += vector[i] * axes[size + i]
        c += vector[i] * axes[2 * size + i]
        d += vector[i] * axes[3 * size + i]
    out[0], out[1], out[2], out[3] = a * scale, b * scale, c * scale, d * scale


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def project(
    query: cython.pointer[Query], sketch: cython.pointer[cython.const[Sketch]]
) -> cython.void:
    """Put the query into the sketch's space. 16-bit products halve the bytes that are read."""
    size: cython.Py_ssize_t = query.rows.dimension
    width: cython.Py_ssize_t = sketch.codes.width
    projected: cython.pointer[cython.float] = query.projected
    i: cython.Py_ssize_t
    query.length = squared_distance(query.vector, sketch.mean, size)
    scale: cython.float = _AXIS_LENGTH / max(sqrtf(query.length), cython.cast(cython.float, 1e-18))
    for i in range(size):
        query.centred[i] = cython.cast(int16_t, (query.vector[i] - sketch.mean[i]) * scale)
    for i in range(0, width, 4):
        _along_four_axes(
            query.centred, sketch.axes + i * size, size, 1 / (scale * _AXIS_LENGTH), projected + i
        )
    residual: cython.float = query.length - dot(projected, projected, width)
    projected[width - 1] = _RESIDUAL_COSINE * sqrtf(max(residual, 0))

    largest: cython.float = 1e-33
    for i in range(width):
        largest = max(largest, fabsf(projected[i] * sketch.steps[i]))
    scale = 32767 / largest
    for i in range(width):
        query.weights[i] = cython.cast(int16_t, projected[i] * sketch.steps[i] * scale)
    query.unit = 2 / scale


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _block_product(
    weights: cython.pointer[cython.const[int16_t]], code: cython.pointer[cython.const[int8_t]]
) -> int32_t:
    product: int32_t = 0
    i: cython.Py_ssize_t
    for i in range(CODE_BLOCK):
        product += weights[i] * cython.cast(int16_t, code[i])
    return product


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _estimate(
    query: cython.pointer[cython.const[Query]],
    codes: cython.pointer[cython.const[Codes]],
    row: cython.Py_ssize_t,
) -> cython.float:
    code: cython.pointer[cython.const[int8_t]] = codes.values + row * codes.width
    product: int32_t = _block_product(query.weights, code)
    done: cython.Py_ssize_t = CODE_BLOCK
    while done < codes.width:
        product += _block_product(query.weights + done, code + done)
        done += CODE_BLOCK
    return query.length + codes.lengths[row] - query.unit * product


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def rank_codes(
    query: cython.pointer[cython.const[Query]],
    codes: cython.pointer[cython.const[Codes]],
    start: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
    rows: cython.pointer[cython.const[Rows]],
    best: cython.pointer[Best],
) -> cython.void:
    """Offer a stretch of codes by estimated distance. `rows`, if given, says which are removed."""
    estimates = cython.declare(cython.float[64])
    i: cython.Py_ssize_t
    while start < stop:
        # Estimating apart from choosing keeps the weights in registers and the loop unbroken.
        count: cython.Py_ssize_t = min(64, stop - start)
        for i in range(count):
            prefetch(codes.values + (start + i + 8) * codes.width)
            estimates[i] = _estimate(query, codes, start + i)
        for i in range(count):
            if estimates[i] <= best.worst and _is_live(rows, start + i):
                offer(best, estimates[i] if estimates[i] > 0 else 0, start + i)
        start += count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def rank_unseen(
    query: cython.pointer[Query],
    codes: cython.pointer[cython.const[Codes]],
    members: cython.pointer[cython.const[uint32_t]],
    count: cython.Py_ssize_t,
) -> cython.void:
    """Offer to the shortlist those of a bucket's rows that no other table has offered."""
    fresh = cython.declare(uint32_t[64])
    i: cython.Py_ssize_t
    start: cython.Py_ssize_t
    for start in range(0, count, 64):
        found: cython.Py_ssize_t = 0
        for i in range(start, min(start + 64, count)):
            row: uint32_t = members[i]
            prefetch(codes.values + row * codes.width)
            prefetch(codes.lengths + row)
            fresh[found] = row
            found += 1 - (query.seen[row >> 3] >> (row & 7) & 1)
            query.seen[row >> 3] |= 1 << (row & 7)
        for i in range(found):
            estimate: cython.float = _estimate(query, codes, fresh[i])
            if estimate <= query.shortlist.worst and _is_live(cython.address(query.rows), fresh[i]):
                offer(cython.address(query.shortlist), estimate if estimate > 0 else 0, fresh[i])


def first_beyond(values: object, limit: cython.float) -> int:
    """The flat position of the first float32 that is NaN or beyond ±limit, or -1."""
    data: cython.pointer[cython.const[cython.float]] = cython.cast(
        cython.pointer[cython.const[cython.float]], address_of(values)
    )
    count: cython.Py_ssize_t = values.size
    beyond: int32_t = 0
    i: cython.Py_ssize_t
    for i in range(count):
        beyond |= not fabsf(data[i]) <= limit
    for i in range(count if beyond else 0):
        if not fabsf(data[i]) <= limit:
            return i
    return -1


def sieve(
    queries: cython.const[cython.float][:, ::1],
    block: cython.const[cython.float][:, ::1],
    ids: cython.const[uint32_t][::1],
    bounds: cython.const[cython.float][:, ::1],
    slots: int64_t[:, ::1],
) -> None:
    """Measure each row of `block` whose lower bound does not rule it out of a query's `slots`."""
    rows = cython.declare(Rows)
    rows.floats, rows.octets = cython.address(block[0, 0]), cython.NULL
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
            bound: cython.pointer[cython.const[cython.float]] = cython.address(bounds[i, 0])
            for start in range(0, rows.count, 64):
                stop: cython.Py_ssize_t = min(start + 64, rows.count)
                hopeful: int32_t = 0
                for row in range(start, stop):
                    hopeful |= bound[row] <= query.best.worst
                for row in range(start, stop if hopeful else start):
                    if bound[row] <= query.best.worst:
                        measure_rows(cython.address(query), cython.address(rows), row, row + 1)
