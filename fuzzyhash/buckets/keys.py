"""Bucket keys: their layout, the base of what makes them, and those of MinHash bands.

A key is a number below 2⁶³: its table (a band, a tree, a block of bits) in the top 11 bits, and its
bucket within the table in the low 52. So all tables share one sorted sequence, each in one stretch.
"""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.cpython.memoryview import PyMemoryView_FromObject
from cython.cimports.fuzzyhash.bits import load64, mix
from cython.cimports.libc.stdint import uint32_t, uint64_t

TABLE_SHIFT = 52


@cython.cclass
class KeyMaker:
    """Gives a packed digest of `width` bytes its keys. This base class gives none.

    A subclass knows the nearest pair that it may miss, its blind spot, and serves the searches that
    would not accept such a pair. Its static method `choose(scheme, accepts, share)` returns the
    `plan` for a search, or None. A plan is the constructor's arguments, and files record it.
    """

    def __init__(self, width: int, **plan: object) -> None:
        self.plan = plan
        self.width = width
        self.blind_distance, self.blind_similarity = 0, 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def write(
        self, packed: cython.p_const_uchar, keys: cython.pointer[uint64_t]
    ) -> cython.Py_ssize_t:
        """Write the keys of a digest, and return their number."""
        return 0

    def of(self, packed: cython.const[cython.uchar][::1]) -> list:
        if len(packed) != self.width:
            raise ValueError("this digest belongs to another scheme")
        keys = cython.declare(uint64_t[MAX_KEYS])
        return [keys[i] for i in range(self.write(cython.address(packed[0]), keys))]

    def of_all(self, digests: cython.const[cython.uchar][::1]) -> bytes:
        """The keys of each digest, one after another, as 64-bit numbers."""
        count: cython.Py_ssize_t = len(digests) // self.width
        packed: bytes = PyBytes_FromStringAndSize(cython.NULL, 8 * self.most * count)
        keys = cython.cast(cython.pointer[uint64_t], PyBytes_AS_STRING(packed))
        i: cython.Py_ssize_t
        with cython.nogil:
            for i in range(count):
                self.write(cython.address(digests[i * self.width]), keys + i * self.most)
        return packed


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _write(
    signature: cython.p_const_uchar,
    bands: cython.Py_ssize_t,
    rows: cython.Py_ssize_t,
    keys: cython.pointer[uint64_t],
) -> cython.void:
    band: cython.Py_ssize_t
    pair: cython.Py_ssize_t
    for band in range(bands):
        slots: cython.p_const_uchar = signature + 4 * rows * band
        hashed: uint64_t = 0
        for pair in range(rows // 2):
            hashed = mix(hashed ^ load64(slots + 8 * pair))
        if rows & 1:
            hashed = mix(hashed ^ cython.cast(cython.pointer[uint32_t], slots)[rows - 1])
        keys[band] = bucket_key(band, hashed)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def write_band_keys(
    signature: cython.p_const_uchar,
    bands: cython.Py_ssize_t,
    rows: cython.Py_ssize_t,
    keys: cython.pointer[uint64_t],
) -> cython.void:
    # A constant lets the compiler unroll a band. These serve thresholds from about 0.7 to 0.85.
    if rows == 4:
        _write(signature, bands, 4, keys)
    elif rows == 5:
        _write(signature, bands, 5, keys)
    elif rows == 6:
        _write(signature, bands, 6, keys)
    else:
        _write(signature, bands, rows, keys)


def band_keys(
    signatures: cython.const[cython.uchar][::1],
    width: cython.Py_ssize_t,
    bands: cython.Py_ssize_t,
    rows: cython.Py_ssize_t,
) -> object:
    """Return `bands` uint64 keys for each signature of `width` bytes, one after another."""
    if not (bands > 0 and rows > 0 and 4 * bands * rows <= width):
        raise ValueError(f"{bands}×{rows} slots do not fit a signature of {width} bytes")
    count: cython.Py_ssize_t = len(signatures) // width
    packed: bytes = PyBytes_FromStringAndSize(cython.NULL, 8 * bands * count)
    keys = cython.cast(cython.pointer[uint64_t], PyBytes_AS_STRING(packed))
    i: cython.Py_ssize_t
    with cython.nogil:
        for i in range(count):
            write_band_keys(cython.address(signatures[i * width]), bands, rows, keys + i * bands)
    return PyMemoryView_FromObject(packed).cast("Q")
