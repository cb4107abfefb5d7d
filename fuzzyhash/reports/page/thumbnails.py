"""Small copies of the pictures that a page lists, which travel inside it."""

from base64 import b64encode
from collections.abc import Callable
from io import BytesIO
from typing import Any

from fuzzyhash.errors import FuzzyHashError
from fuzzyhash.features.pictures import read_picture
from fuzzyhash.parallel import map_threads

MOST_THUMBNAILS = 10_000
ALL_PIXELS = 250_000_000  # which the thumbnails of a page share
LONGEST_SIDE = 400


def add_thumbnails(groups: list[dict[str, Any]], read: Callable[[Any], Any], threads: int) -> None:
    """A group gets one for each of its contents that can be decoded."""
    wanted = [
        (group, content, id)
        for group in groups
        for content, id in {
            each["content"]: each["id"] for each in (group["keeper"], *group["rows"])
        }.items()
    ][:MOST_THUMBNAILS]
    side = min(LONGEST_SIDE, int((ALL_PIXELS / max(len(wanted), 1)) ** 0.5))

    def thumbnail(id: object) -> dict[str, Any] | None:
        try:
            picture = read_picture(read(id) or b"", side)
        except (OSError, FuzzyHashError):
            return None
        scale = min(1, side / max(picture.size))
        width, height = (max(1, round(scale * each)) for each in picture.size)
        picture.pixels.resize((width, height)).save(
            stored := BytesIO(), "JPEG", quality=75, comment=b""
        )
        return {"size": picture.size, "jpeg": b64encode(stored.getvalue()).decode()}

    made = map_threads(thumbnail, (id for _, _, id in wanted), threads)
    for (group, content, _), each in zip(wanted, made, strict=True):
        if each:
            group.setdefault("thumbnails", {})[content] = each
