"""The inner loops that rank rows by their codes, which quantizer.py describes."""

# build: also x86-64-v3, avx512
# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.fuzzyhash.bits import prefetch
from cython.cimports.fuzzyhash.selection import quickselect
from cython.cimports.fuzzyhash.vectors.scan import (
    bits_of,
    dot,
    entry,
    float_of,
    is_live,
    note_live,
    score_of,
    squared_distance,
)
from cython.cimports.libc.math import fabsf, sqrtf
from cython.cimports.libc.stdint import int8_t, int16_t, int32_t, uint32_t

# A unit vector at this length fits 16 bits, and the dot product of two of them fits 32.
AXIS_LENGTH = 32000.0
_AXIS_LENGTH = cython.declare(cython.float, AXIS_LENGTH)
_TINY = cython.declare(cython.float, 1e-18)
# The cosine assumed between the parts of two neighbours that the quantizer's axes leave out.
_RESIDUAL_COSINE = cython.declare(cython.float, 0.6)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _along_four_axes(
    vector: cython.pointer[cython.const[int16_t]],
    axes: cython.pointer[cython.const[int16_t]],
    size: cython.Py_ssize_t,
    scale: cython.float,
    out: cython.p_float,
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
    vectors: cython.p_const_float,
    count: cython.Py_ssize_t,
    size: cython.Py_ssize_t,
    quantizer: cython.pointer[cython.const[Quantizer]],
    centred: cython.pointer[int16_t],
    projected: cython.p_float,
) -> cython.void:
    """Put up to QUERIES_AT_ONCE into the quantizer's space, with their squared lengths last.

    Reading the axes costs more than the products, so they are 16 bits and are read once for all.
    """
    units = cython.declare(cython.float[QUERIES_AT_ONCE])
    lengths = cython.declare(cython.float[QUERIES_AT_ONCE])
    width: cython.Py_ssize_t = quantizer.codes.width
    row: cython.Py_ssize_t
    i: cython.Py_ssize_t
    for row in range(count):
        vector: cython.p_const_float = vectors + row * size
        lengths[row] = squared_distance(vector, quantizer.mean, size)
        scale: cython.float = _AXIS_LENGTH / max(sqrtf(lengths[row]), _TINY)
        for i in range(size):
            centred[row * size + i] = cython.cast(int16_t, (vector[i] - quantizer.mean[i]) * scale)
        units[row] = 1 / (scale * _AXIS_LENGTH)
    for i in range(0, width, 4):
        axes: cython.pointer[cython.const[int16_t]] = quantizer.axes + i * size
        for row in range(count):
            out: cython.p_float = projected + row * width + i
            _along_four_axes(centred + row * size, axes, size, units[row], out)
    for row in range(count):
        projected[row * width + width - 1] = lengths[row]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def weigh(
    query: cython.pointer[Query], quantizer: cython.pointer[cython.const[Quantizer]]
) -> cython.void:
    """From what `project` gave, make the weights by which a query ranks codes."""
    width: cython.Py_ssize_t = quantizer.codes.width
    projected: cython.p_float = query.projected
    query.length, projected[width - 1] = projected[width - 1], 0
    residual: cython.float = query.length - dot(projected, projected, width)
    projected[width - 1] = _RESIDUAL_COSINE * sqrtf(max(residual, 0))

    largest: int32_t = bits_of(1e-33)
    i: cython.Py_ssize_t
    for i in range(width):
        largest = max(largest, bits_of(fabsf(projected[i] * quantizer.steps[i])))
    scale: cython.float = 32767 / float_of(largest)
    for i in range(width):
        query.weights[i] = cython.cast(int16_t, projected[i] * quantizer.steps[i] * scale)
    query.unit = 2 / scale


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def trim(pool: cython.pointer[Pool]) -> cython.void:
    """Keep only the `size` least entries, in no order."""
    if pool.count > pool.size:
        quickselect(pool.slots, 0, pool.count, pool.size - 1)
        pool.count, pool.worst = pool.size, score_of(pool.slots[pool.size - 1])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _admit(
    pool: cython.pointer[Pool],
    estimates: cython.p_const_float,
    numbers: cython.pointer[cython.const[uint32_t]],
    count: cython.Py_ssize_t,
    rows: cython.pointer[cython.const[Rows]],
) -> cython.void:
    """Of up to CODES_AT_ONCE entries, add those that may be among the least, with no branch."""
    candidates = cython.declare(uint32_t[CODES_AT_ONCE])
    worst: cython.float = pool.worst
    found: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    for i in range(count):
        candidates[found] = i
        found += estimates[i] <= worst
    for i in range(found):
        number: uint32_t = numbers[candidates[i]]
        pool.slots[pool.count] = entry(estimates[candidates[i]], number)
        pool.count += rows == cython.NULL or is_live(rows, number)
    if pool.count >= 2 * pool.size:
        trim(pool)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def admit(pool: cython.pointer[Pool], score: cython.float, number: uint32_t) -> cython.void:
    _admit(pool, cython.address(score), cython.address(number), 1, cython.NULL)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _product(
    weights: cython.pointer[cython.const[int16_t]],
    code: cython.pointer[cython.const[int8_t]],
    width: cython.Py_ssize_t,
) -> int32_t:
    product: int32_t = 0
    i: cython.Py_ssize_t
    for i in range(width):
        product += weights[i] * cython.cast(int16_t, code[i])
    return product


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _products(
    weights: cython.pointer[cython.const[int16_t]],
    codes: cython.pointer[cython.const[int8_t]],
    count: cython.Py_ssize_t,
    width: cython.Py_ssize_t,
    out: cython.pointer[int32_t],
) -> cython.void:
    i: cython.Py_ssize_t
    line: cython.Py_ssize_t
    for i in range(count):
        for line in range(0, width, 64):
            prefetch(codes + (i + 8) * width + line)
        out[i] = _product(weights, codes + i * width, width)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _estimate(
    query: cython.pointer[cython.const[Query]], length: cython.float, product: int32_t
) -> cython.float:
    return fabsf(query.length + length - query.unit * product)  # below 0 only by rounding


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def rank_codes(
    query: cython.pointer[cython.const[Query]],
    codes: cython.pointer[cython.const[Codes]],
    start: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
    rows: cython.pointer[cython.const[Rows]],
    pool: cython.pointer[Pool],
) -> cython.void:
    """Pool a stretch of codes by estimated distance. `rows`, if given, says which are removed."""
    products = cython.declare(int32_t[CODES_AT_ONCE])
    estimates = cython.declare(cython.float[CODES_AT_ONCE])
    numbers = cython.declare(uint32_t[CODES_AT_ONCE])
    width: cython.Py_ssize_t = codes.width
    i: cython.Py_ssize_t
    while start < stop:
        count: cython.Py_ssize_t = min(CODES_AT_ONCE, stop - start)
        first: cython.pointer[cython.const[int8_t]] = codes.values + start * width
        if width == 64:  # the usual widths, as constants, give loops that unroll
            _products(query.weights, first, count, 64, products)
        elif width == 128:
            _products(query.weights, first, count, 128, products)
        elif width == 192:
            _products(query.weights, first, count, 192, products)
        else:
            _products(query.weights, first, count, width & -CODE_BLOCK, products)
        for i in range(count):
            estimates[i] = _estimate(query, codes.lengths[start + i], products[i])
            numbers[i] = cython.cast(uint32_t, start) + cython.cast(uint32_t, i)
        _admit(pool, estimates, numbers, count, rows)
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
    """Put on the shortlist those of a bucket's rows that no other table has brought."""
    estimates = cython.declare(cython.float[CODES_AT_ONCE])
    fresh = cython.declare(uint32_t[CODES_AT_ONCE])
    width: cython.Py_ssize_t = codes.width & -CODE_BLOCK
    i: cython.Py_ssize_t
    while count > 0:
        found: cython.Py_ssize_t = 0
        for i in range(min(CODES_AT_ONCE, count)):
            row: uint32_t = members[i]
            prefetch(codes.values + row * width)
            prefetch(codes.lengths + row)
            fresh[found] = row
            found += 1 - (query.seen[row >> 3] >> (row & 7) & 1)
            query.seen[row >> 3] |= 1 << (row & 7)
        note_live(query, fresh, found)
        for i in range(found):
            product: int32_t = _product(query.weights, codes.values + fresh[i] * width, width)
            estimates[i] = _estimate(query, codes.lengths[fresh[i]], product)
        _admit(cython.address(query.shortlist), estimates, fresh, found, cython.address(query.rows))
        members, count = members + CODES_AT_ONCE, count - CODES_AT_ONCE
