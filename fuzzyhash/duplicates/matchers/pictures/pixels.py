"""Whether two pictures show the same thing everywhere, and how alike they are.

Resizing and compression leave small differences all over, most of all at edges. Another word or
another symbol leaves a large one in one place. So the two are brought to one size, and no tile may
differ much for its contrast, nor much more than the other tiles do.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, Resampling, Transpose

from fuzzyhash.digests.pdq import bits_of
from fuzzyhash.duplicates.matchers.pictures.tiles import measure_tiles
from fuzzyhash.features.pictures import MIN_SIDE, Picture

TURNS = (None, *Transpose)
_COARSE_SIDE, _ICON_SIDE = 200, 100
_FLAT = 8  # levels between a picture's darkest and lightest parts
# Most terms of a smooth picture are near zero, so that noise would decide their bits. This faint
# pattern, in thousandths of a level, decides them instead.
_TEXTURE = np.random.RandomState(1).randint(-1500, 1500, (64, 64))


class Tolerance(NamedTuple):
    """A tile's difference, less a floor, is taken as a share of its contrast."""

    floor: float  # in levels
    grain: float  # what the floor may rise by, where the two differ a little everywhere
    least: float  # a share that is allowed
    most: float  # and one that never is. In between, thrice what is usual in this pair is allowed

    def allows(self, a: Image, b: Image) -> bool:
        differences, contrasts = measure_tiles(np.asarray(a), np.asarray(b))
        floor = self.floor + min(4 * float(np.median(differences)), self.grain)
        shares = np.maximum(differences - floor, 0) / (contrasts + 48)
        if not (worst := shares.max()) or worst > self.most:
            return not worst
        busy = contrasts >= contrasts.max() / 4
        if not np.median(differences[busy]):  # most edges are untouched, so all should be
            return bool(worst <= self.least / 5)
        return bool(worst <= self.least + 3 * np.quantile(shares[busy], 0.75))


_USUAL = Tolerance(5, 12, 0.05, 0.25)
_PALETTE = _USUAL._replace(floor=20, least=0.15)  # 256 colours leave steps in a photo
_COLOUR = Tolerance(8, 8, 0.2, 0.3)
# An icon has too few tiles to show what is usual. If it was neither resized nor compressed, there
# is nothing to blame a difference on.
_ICON, _UNTOUCHED_ICON = Tolerance(3, 0, 0.05, 0.05), Tolerance(1, 0, 0, 0)


class View(NamedTuple):
    """A picture as it is compared. The coarse form turns most pairs down at little cost."""

    picture: Picture
    coarse: Image
    is_drawing: bool  # which means something else in another direction or shade

    @classmethod
    def of(cls, picture: Picture) -> Self:
        fine = picture.pixels
        scale = max(1, min(max(fine.size) / _COARSE_SIDE, min(fine.size) / MIN_SIDE))
        coarse = _resized(fine, (round(fine.width / scale), round(fine.height / scale)))
        if coarse.mode == "RGB" and np.ptp(np.asarray(coarse).T.copy(), axis=0).max() <= 4:
            fine, coarse = fine.convert("L"), coarse.convert("L")
        is_drawing = picture.is_transparent or _is_icon(picture) or _is_simple(picture, coarse)
        return cls(picture._replace(pixels=fine), coarse, is_drawing)

    @property
    def fine(self) -> Image:
        return self.picture.pixels

    @property
    def memory(self) -> int:
        return 4 * (self.fine.width * self.fine.height + self.coarse.width * self.coarse.height)


def turned(image: Image, turn: int) -> Image:
    method = TURNS[turn]
    return image if method is None else image.transpose(method)


def grid_of(image: Image, side: int = 64) -> Image:
    return image.convert("F").resize((side, side), Resampling.BILINEAR)


def is_flat(image: Image) -> bool:
    return bool(np.ptp(np.asarray(image.convert("L"))) < _FLAT)


def digests_of_turns(grey: Image) -> bytes:
    """The grid is of means, which unlike PDQ's own samples turn with the picture exactly."""
    grid = grid_of(grey)
    grids = np.array([turned(grid, turn) for turn in range(len(TURNS))]) * 1000 + _TEXTURE
    return b"".join(map(bits_of, grids.astype(np.int32)))


def _is_icon(picture: Picture) -> bool:
    return max(picture.size) < _ICON_SIDE * (3 if picture.is_transparent else 1)


def _is_simple(picture: Picture, coarse: Image) -> bool:
    """Whether it is mostly plain or evenly shaded. In an app icon's format, it need be less so."""
    grid = np.asarray(grid_of(coarse))
    bends = np.diff(grid, 2, axis=0)[:, 1:-1] + np.diff(grid, 2, axis=1)[1:-1]
    is_square = picture.size[0] == picture.size[1] <= 1024
    return bool(np.mean(abs(bends) > 0.5) < (0.6 if is_square else 0.2))


def likeness(a: View, b: View, turn: int) -> float | None:
    """The correlation of their brightness once `a` is turned, or None if they differ somewhere."""
    is_drawing = a.is_drawing or b.is_drawing
    if is_drawing and turn:
        return None
    tolerance = _tolerance(a.picture, b.picture)
    coarse = _same_size(turned(a.coarse, turn), b.coarse)
    if not any(_agree(*pair, tolerance) for pair in _alike_in_tone(*coarse, is_drawing)):
        return None
    fine = _same_size(turned(a.fine, turn), b.fine)
    if not any(_agree(*pair, tolerance) for pair in _alike_in_tone(*fine, is_drawing)):
        return None
    return _correlation(*fine)


def best_likeness(a: Picture, b: Picture) -> float | None:
    views = View.of(a), View.of(b)
    scores = (likeness(*views, turn) for turn in range(len(TURNS)))
    return max((score for score in scores if score is not None), default=None)


def _tolerance(a: Picture, b: Picture) -> Tolerance:
    if _is_icon(a) or _is_icon(b):
        return _UNTOUCHED_ICON if a.size == b.size and not (a.is_lossy or b.is_lossy) else _ICON
    if a.is_transparent and b.is_transparent:
        return _ICON
    return _PALETTE if (a.depth == 1) != (b.depth == 1) else _USUAL


def _resized(image: Image, size: tuple[int, int]) -> Image:
    return image.resize(size, Resampling.BICUBIC, reducing_gap=2) if size != image.size else image


def _same_size(a: Image, b: Image) -> tuple[Image, Image]:
    size = min(a.width, b.width), min(a.height, b.height)
    return _resized(a, size), _resized(b, size)


def _alike_in_tone(a: Image, b: Image, is_drawing: bool) -> Iterator[tuple[Image, Image]]:
    """The two as they are, and then with a change of brightness or to grey made up for."""
    if is_drawing:
        yield (a, b) if a.mode == b.mode else (a.convert("RGB"), b.convert("RGB"))
        return
    if a.mode != b.mode:
        colour, b = (a, b) if b.mode == "L" else (b, a)
        a = _as_grey(colour, b)
    yield a, b
    ours, theirs = (np.reshape(each.histogram(), (-1, 256)).sum(axis=0) for each in (a, b))
    if ours[:2].sum() + ours[-2:].sum() > theirs[:2].sum() + theirs[-2:].sum():
        a, b, ours, theirs = b, a, theirs, ours  # what was clipped cannot be brought back
    curve = np.searchsorted(np.cumsum(theirs), np.cumsum(ours) - ours / 2)  # histogram matching
    yield a.point(curve.tolist() * len(a.mode)), b


def _as_grey(colour: Image, grey: Image) -> Image:
    """Programs weigh red, green and blue in different ways."""
    samples, target = (np.asarray(each.resize((32, 32), Resampling.BOX)) for each in (colour, grey))
    terms = np.column_stack([samples.reshape(-1, 3), np.ones(target.size)])
    # Pulled towards the usual weights, since a picture of few colours does not settle them.
    usual, pull = np.array([0.299, 0.587, 0.114, 0]), np.diag([3000, 3000, 3000, 1])
    weights = np.linalg.solve(terms.T @ terms + pull, terms.T @ target.ravel() + pull @ usual)
    return colour.convert("L", tuple(weights))


def _agree(a: Image, b: Image, tolerance: Tolerance) -> bool:
    if not tolerance.allows(a.convert("L"), b.convert("L")):
        return False
    if a.mode == "L":
        return True
    factor = max(1, min(4, min(a.size) // 32))  # formats store colour more coarsely
    ours, theirs = (each.reduce(factor).convert("YCbCr").split()[1:] for each in (a, b))
    return all(map(_COLOUR.allows, ours, theirs))


def _correlation(a: Image, b: Image) -> float:
    """From whole numbers, so that equal pixels give exactly 1 on every processor."""
    factor = max(1, min(max(a.size) // _COARSE_SIDE, min(a.size)))
    planes: list[NDArray[Any]] = [
        np.asarray(each.reduce(factor).convert("L"), np.int64).ravel() for each in (a, b)
    ]

    def covariance(x: NDArray[Any], y: NDArray[Any]) -> int:
        return len(x) * int(x @ y) - int(x.sum()) * int(y.sum())

    x, y = planes
    both, apart = max(covariance(x, y), 0), covariance(x, x) * covariance(y, y)
    return float((both * both / apart) ** 0.5) if apart else 0.0
