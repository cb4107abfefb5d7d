"""PDQ: 256 bits that say which of a picture's low frequencies stand above their median.

This is Meta's perceptual hash, as ThreatExchange's lists hold it. The brightness is blurred and
sampled on a 64×64 grid, of whose cosine transform 16×16 terms are kept. It costs O(pixels), and
is all in whole numbers, so that no bit depends on the processor.
"""

import re

import cython
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.fuzzyhash.bits import load64, popcount
from cython.cimports.fuzzyhash.digests.digest import Digest, Scheme, bytes_of
from cython.cimports.fuzzyhash.digests.hamming import HammingScheme
from cython.cimports.fuzzyhash.features.content import Content
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.math import M_PI, cos, lround
from cython.cimports.libc.stdint import INT64_MAX, INT64_MIN, int32_t, int64_t, uint32_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy, memset

from fuzzyhash.digests.hamming import BlockKeys
from fuzzyhash.errors import InputError, OptionError

TEXT_FORM = "pdq1:"
MAX_DISTANCE = 31  # as its authors advise
GRID_BYTES = cython.declare(cython.Py_ssize_t, 4 * 64 * 64)  # int32 thousandths of a grey level

State = cython.struct(failure=cython.int, packed=cython.uchar[32])

_COSINES = cython.declare(int64_t[1024])  # 16 rows of 64, and none for the constant term
for _place in range(1024):
    _COSINES[_place] = lround(32768 * cos(M_PI * (_place // 64 + 1) * (_place % 64 * 2 + 1) / 128))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _pixel(
    sample: cython.Py_ssize_t, offset: cython.Py_ssize_t, length: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """Where a sample's blur reads. A window of even width leans half a pixel forward, twice."""
    window: cython.Py_ssize_t = (length + 127) // 128
    return min((2 * sample + 1) * length // 128 + 1 - window % 2 + offset, length - 1)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _sample(
    pixels: cython.p_const_uchar,
    width: cython.Py_ssize_t,
    height: cython.Py_ssize_t,
    channels: cython.Py_ssize_t,
    grid: cython.pointer[int32_t],
) -> cython.int:
    """Two moving averages make one triangular window, which is needed only at the samples."""
    stride: cython.Py_ssize_t = width * channels
    across: cython.Py_ssize_t = (width + 127) // 128
    down: cython.Py_ssize_t = (height + 127) // 128
    sums = cython.cast(cython.pointer[uint32_t], resized(cython.NULL, 4 * stride))
    row: cython.Py_ssize_t
    column: cython.Py_ssize_t
    offset: cython.Py_ssize_t
    for row in range(64):
        memset(sums, 0, 4 * stride)
        for offset in range(1 - down, down):
            line: cython.p_const_uchar = pixels + stride * _pixel(row, offset, height)
            weight: uint32_t = down - max(offset, -offset)
            for column in range(stride):
                sums[column] += weight * line[column]
        for column in range(64):
            total: int64_t = 0
            for offset in range(1 - across, across):
                at: cython.pointer[uint32_t] = sums + channels * _pixel(column, offset, width)
                red: int64_t = at[0]
                green: int64_t = at[channels // 2]
                blue: int64_t = at[channels - 1]
                total += (across - max(offset, -offset)) * (299 * red + 587 * green + 114 * blue)
            grid[64 * row + column] = total // (across * across * down * down)
    free(sums)
    return 0


@cython.cfunc
def _grid_of(item: object) -> bytes:
    from fuzzyhash.features.pictures import as_picture  # digests are compared without it

    image = as_picture(item).pixels
    pixels: bytes = image.tobytes()
    width: cython.Py_ssize_t = image.width
    height: cython.Py_ssize_t = image.height
    channels: cython.Py_ssize_t = len(pixels) // (width * height)
    grid: bytes = PyBytes_FromStringAndSize(cython.NULL, GRID_BYTES)
    source: cython.p_const_uchar = bytes_of(pixels)
    target = cython.cast(cython.pointer[int32_t], bytes_of(grid))
    with cython.nogil:
        _sample(source, width, height, channels, target)
    return grid


@cython.cfunc
def _quality(grid: cython.pointer[int32_t]) -> cython.int:
    steps: cython.int = 0
    i: cython.Py_ssize_t
    for i in range(64 * 64):
        if i % 64:
            steps += abs(grid[i] - grid[i - 1]) // 2550
        if i >= 64:
            steps += abs(grid[i] - grid[i - 64]) // 2550
    return min(steps // 90, 100)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _transform(grid: cython.pointer[int32_t], terms: cython.pointer[int64_t]) -> cython.void:
    line = cython.declare(int64_t[64])
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    k: cython.Py_ssize_t
    for i in range(16):
        memset(line, 0, cython.sizeof(line))
        for k in range(64):
            for j in range(64):
                line[j] += _COSINES[64 * i + k] * grid[64 * k + j]
        for j in range(16):
            terms[16 * i + j] = 0
            for k in range(64):
                terms[16 * i + j] += _COSINES[64 * j + k] * line[k]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _write_bits(terms: cython.pointer[int64_t], packed: cython.p_uchar) -> cython.void:
    """In the order of the hex digits, so that bit 0 comes last."""
    memset(packed, 0, 32)
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    median: int64_t = terms[0]  # the 128th smallest, which is sought between these two
    low: int64_t = INT64_MIN
    high: int64_t = INT64_MAX
    for i in range(256):
        if low < terms[i] < high:
            up_to: cython.int = 0
            for j in range(256):
                up_to += terms[j] <= terms[i]
            if up_to >= 128:
                median = high = terms[i]
            else:
                low = terms[i]
    for i in range(256):
        packed[31 - i // 8] |= (terms[i] > median) << i % 8


def bits_of(grid: cython.const[int32_t][:, ::1]) -> bytes:
    """The packed digest of a 64×64 grid of brightness, in thousandths of a level."""
    if grid.shape[0] != 64 or grid.shape[1] != 64:
        raise ValueError("the grid is not 64×64")
    terms = cython.declare(int64_t[256])
    packed = cython.declare(cython.uchar[32])
    with cython.nogil:
        _transform(cython.cast(cython.pointer[int32_t], cython.address(grid[0, 0])), terms)
        _write_bits(terms, packed)
    return cython.cast(cython.p_char, packed)[:32]


@cython.cclass
class PdqScheme(HammingScheme):
    # What it absorbs is a picture's grid, or else one byte that says why there is none.

    def __init__(self) -> None:
        self.method = "pdq"
        self.settings = {}
        self.digest_type = Pdq
        self.key_type = BlockKeys
        self.width = 32
        self.state_size = cython.sizeof(State)
        self.whole_distances = True
        self.threshold = self.similarity_at(MAX_DISTANCE)

    @cython.ccall
    def conform(self, item: object) -> object:
        from fuzzyhash.features.pictures import Fault, PictureError

        try:
            return _grid_of(item)
        except PictureError as error:
            return bytes([1 + list(Fault).index(error.fault)])

    def explain(self, failure: int) -> str:
        from fuzzyhash.features.pictures import Fault

        return list(Fault)[failure - 1].value

    def new_state(self) -> bytearray:
        raise OptionError("pdq takes no stream: give it a whole picture, or call digest_file(path)")

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def absorb(
        self,
        state: cython.p_void,
        content: cython.pointer[cython.const[Content]],
        last: cython.bint,
    ) -> cython.int:
        found = cython.cast(cython.pointer[State], state)
        terms = cython.declare(int64_t[256])
        if content.length == GRID_BYTES:
            _transform(cython.cast(cython.pointer[int32_t], content.data), terms)
            _write_bits(terms, found.packed)
        else:
            found.failure = cython.cast(cython.p_uchar, content.data)[0] if content.length else 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def finish(self, state: cython.p_void, packed: cython.p_uchar) -> cython.int:
        found = cython.cast(cython.pointer[State], state)
        memcpy(packed, found.packed, 32)
        return found.failure

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_degenerate(self, packed: cython.p_const_uchar) -> cython.bint:
        # Half of the bits are set unless terms are equal, as those of a flat picture all are.
        bits: cython.int = 0
        i: cython.Py_ssize_t
        for i in range(4):
            bits += popcount(load64(packed + 8 * i))
        return bits < 64

    def format(self, packed: bytes) -> str:
        return TEXT_FORM + packed.hex()


@cython.no_gc
@cython.cclass
class Pdq(Digest):
    """`distance` counts the bits that differ. `bytes(digest).hex()` is the form in Meta's lists."""

    measured_quality: object

    @property
    def quality(self) -> int | None:
        """How much detail the picture has, up to 100. Only a digest that `pdq` made knows it."""
        return self.measured_quality


_SCHEME = cython.declare(Scheme, PdqScheme())


def scheme(input_type: object) -> Scheme:
    return _SCHEME


def pdq(picture: object) -> Digest:
    """Digest a Pillow image, an array of 8-bit pixels, or the bytes of a picture file."""
    grid: bytes = _grid_of(picture)
    state = cython.declare(State)
    _SCHEME.start(cython.address(state))
    digest: Pdq = _SCHEME.conclude(cython.address(state), grid)
    digest.measured_quality = _quality(cython.cast(cython.pointer[int32_t], bytes_of(grid)))
    return digest


def parse(text: str) -> Digest | None:
    """Return None unless `text` has PDQ's prefix, or is 64 hex digits."""
    if found := re.fullmatch(f"(?:{TEXT_FORM})?([0-9a-f]{{64}})", text.lower()):
        return _SCHEME.wrap(bytes.fromhex(found[1]))
    if text.lower().startswith(TEXT_FORM):
        raise InputError("this PDQ digest is damaged: it should have 64 hex digits")
    return None
