"""How much two planes of pixels differ in each tile, and how much contrast there is to blame."""

import cython
import numpy as np
from cython.cimports.libc.stdint import int16_t, uint8_t

TILE = cython.declare(cython.Py_ssize_t, 8)


def measure_tiles(a: cython.const[uint8_t][:, ::1], b: cython.const[uint8_t][:, ::1]) -> tuple:
    """For each tile: the greatest difference between means of 3×3 pixels, and the span of tones.

    Those means pass over the ringing of JPEG and the dots of dithering, but not over a stroke.
    """
    height: cython.Py_ssize_t = a.shape[0]
    width: cython.Py_ssize_t = a.shape[1]
    if b.shape[0] != height or b.shape[1] != width or min(height, width) < 3:
        raise ValueError("the planes differ in shape, or are under 3×3")
    found = np.zeros((2, (height - 3) // TILE + 1, (width - 3) // TILE + 1), np.int16)
    tiles: int16_t[:, :, ::1] = found
    room: int16_t[:, ::1] = np.empty((4, width), np.int16)
    sums: cython.pointer[int16_t] = cython.address(room[0, 0])
    worst: cython.pointer[int16_t] = cython.address(room[1, 0])
    darkest: cython.pointer[int16_t] = cython.address(room[2, 0])
    lightest: cython.pointer[int16_t] = cython.address(room[3, 0])
    row: cython.Py_ssize_t
    column: cython.Py_ssize_t
    x: cython.Py_ssize_t
    y: cython.Py_ssize_t
    with cython.nogil:
        for row in range(tiles.shape[1]):
            for x in range(width):
                worst[x], darkest[x], lightest[x] = 0, 255, 0
            for y in range(TILE * row, min(TILE * row + TILE, height - 2)):
                ours: cython.p_const_uchar = cython.address(a[y, 0])
                theirs: cython.p_const_uchar = cython.address(b[y, 0])
                for x in range(width):
                    sums[x] = _down(ours + x, width) - _down(theirs + x, width)
                for x in range(width - 2):
                    total: int16_t = sums[x] + sums[x + 1] + sums[x + 2]
                    worst[x] = max(worst[x], total, cython.cast(int16_t, -total))
            for y in range(TILE * row, min(TILE * row + TILE + 2, height)):
                ours, theirs = cython.address(a[y, 0]), cython.address(b[y, 0])
                for x in range(width):
                    darkest[x] = min(darkest[x], ours[x], theirs[x])
                    lightest[x] = max(lightest[x], ours[x], theirs[x])
            for column in range(tiles.shape[2]):
                most: int16_t = 0
                low: int16_t = 255
                high: int16_t = 0
                for x in range(TILE * column, min(TILE * column + TILE, width)):
                    most = max(most, worst[x])
                for x in range(TILE * column, min(TILE * column + TILE + 2, width)):
                    low, high = min(low, darkest[x]), max(high, lightest[x])
                tiles[0, row, column], tiles[1, row, column] = most, high - low
    return found[0].ravel() / np.float32(9), found[1].ravel().astype(np.float32)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _down(pixel: cython.p_const_uchar, width: cython.Py_ssize_t) -> int16_t:
    return pixel[0] + pixel[width] + pixel[2 * width]
