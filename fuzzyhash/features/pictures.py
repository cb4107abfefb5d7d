"""Tell pictures by their first bytes, and have Pillow decode them as a viewer shows them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from importlib import import_module
from io import SEEK_END, BufferedReader, BytesIO
from typing import TYPE_CHECKING, Any, NamedTuple

from fuzzyhash.errors import InputTypeError, MissingExtraError, NoDigestError
from fuzzyhash.features.shingle import BINARY_TYPES, Chunked, refusal

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS, MAX_SIDE, MIN_SIDE = 250_000_000, 250_000, 5
MAX_FILE = 1 << 30
DETAILED_SIDE = 1000  # pixels are compared at no less than this on the longer side

# Each group is named after its plugin in Pillow. No other plugin ever sees a user's file.
_sniff = re.compile(
    rb"""
      (?P<Jpeg> \xff\xd8\xff )
    | (?P<Png> \x89PNG\r\n\x1a\n )
    | (?P<Gif> GIF8[79]a )
    | (?P<WebP> RIFF.{4}WEBP )
    | (?P<Bmp> BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0 )
    | (?P<Tiff> II[*+]\0 | MM\0[*+] )
    | (?P<Avif> .{4}ftypavi[fs] )
    | (?P<Jpeg2K> \0\0\0\x0cjP\ \ \r\n | \xff\x4f\xff\x51 )
    | (?P<Ppm> P[456] (?:(?:\s|\#[^\n]*+\n)++\d++){2} \s )
    | (?P<Heif> .{4}ftyp(?:hei[cx]|mif1) )
    """,
    re.DOTALL | re.VERBOSE,
).match
_ORIENTATION, _SUBFILE_TYPE, _SUBFILES = 274, 254, 330  # tags of TIFF and EXIF
_UPRIGHTING = {2: 0, 3: 3, 4: 1, 5: 5, 6: 4, 7: 6, 8: 2}  # orientation → Pillow's Transpose
_LIGHT = 224  # a shape this bright would vanish on white


class Fault(Enum):
    UNKNOWN = "this is not a picture in a format that can be decoded"
    HEIF = "this picture is in the format HEIF, which Pillow does not decode"
    RAW = "this picture is a camera's raw file, which Pillow does not decode"
    DAMAGED = "this picture is damaged, or Pillow cannot decode it"
    FRAMES = "this picture has several frames or pages"
    LARGE = f"this picture is past the limit of {MAX_PIXELS:,} pixels, {MAX_SIDE:,} a side or 1 GiB"
    SMALL = f"this picture is under {MIN_SIDE} pixels wide or high"


class PictureError(NoDigestError):
    @property
    def fault(self) -> Fault:
        return Fault(str(self))


class Picture(NamedTuple):
    pixels: "Image"  # upright and opaque, in the mode L or RGB, and perhaps reduced
    size: tuple[int, int]  # upright, and in full
    depth: int  # of its format: 0 for grey, 1 for a palette and 2 for full colour
    is_transparent: bool
    is_lossy: bool  # whether its format may be


def is_picture(content: object) -> bool:
    if isinstance(content, Chunked) and not content.is_text:
        content = next(content.chunks(), b"")
    return isinstance(content, bytes) and _sniff(content, 0, 1024) is not None


def as_picture(item: Any) -> Picture:
    """From a Pillow image, an array of pixels, or a file's bytes."""
    if isinstance(item, Chunked):
        return read_picture(item)
    if isinstance(item, BINARY_TYPES):
        return read_picture(bytes(item))
    if not hasattr(type(item), "__array_interface__"):
        raise refusal(item, "a Pillow image, an array of pixels or a picture file's bytes")
    pillow = _pillow("Image")
    if not isinstance(item, pillow.Image):
        if item.dtype != "uint8" or item.ndim < 2 or item.shape[2:] not in ((), (3,), (4,)):
            raise InputTypeError(
                "pixels must be uint8, in the shape (height, width) or (height, width, 3 or 4), "
                f"not {item.dtype} in the shape {item.shape}"
            )
        item = pillow.fromarray(item)
    with _decoding():
        return _shown(item, None, grey=False)


def read_picture(
    stored: bytes | Chunked, side: int | None = None, *, grey: bool = False
) -> Picture:
    """With `side`, a picture is halved for as long as its longer side stays at least that.

    Raises PictureError and MissingExtraError.
    """
    chunks: Any = stored.chunks() if isinstance(stored, Chunked) else iter([stored])
    head = next(chunks, b"")
    found = _sniff(head, 0, 1024)
    if found is None or found.lastgroup == "Heif":
        raise PictureError((Fault.HEIF if found else Fault.UNKNOWN).value)
    plugin = _pillow(f"{found.lastgroup}ImagePlugin")
    file = BytesIO(head)
    for chunk in chunks:
        if file.seek(0, SEEK_END) + file.write(chunk) > MAX_FILE:
            raise PictureError(Fault.LARGE.value)
    file.seek(0)
    with _decoding():
        # Not `Image.open`, whose limit on pixels is under what phones take, and is global.
        # It would copy a bare BytesIO while it holds the GIL.
        image = getattr(plugin, f"{found.lastgroup}ImageFile")(BufferedReader(file))
        if _is_preview(image):
            raise PictureError(Fault.RAW.value)
        if getattr(image, "is_animated", False):
            raise PictureError(Fault.FRAMES.value)
        return _shown(image, side, grey)


def _pillow(module: str) -> Any:
    try:
        import_module("PIL")
    except ImportError:
        raise MissingExtraError("decoding pictures", "pictures") from None
    return import_module(f"PIL.{module}")


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except (PictureError, MemoryError):
        raise
    except _pillow("Image").DecompressionBombError:
        raise PictureError(Fault.LARGE.value) from None
    except Exception:  # each decoder has its own
        raise PictureError(Fault.DAMAGED.value) from None


def _shown(image: "Image", side: int | None, grey: bool) -> Picture:
    width, height = size = image.size
    if width * height > MAX_PIXELS or max(size) > MAX_SIDE:
        raise PictureError(Fault.LARGE.value)
    if min(size) < MIN_SIDE:
        raise PictureError(Fault.SMALL.value)
    depth = 1 if image.mode[0] == "P" else 2 * (_pillow("Image").getmodebase(image.mode) != "L")
    is_lossy = image.format in ("JPEG", "WEBP", "AVIF", "JPEG2000")
    mode = "RGB" if depth and not grey else "L"
    most = min(max(size) // side, min(size) // MIN_SIDE) if side else 1
    scale = 1 << max(most.bit_length() - 1, 0)
    # JPEG can skip most of its work. Its last row and column then cover less than a whole pixel.
    drafted = side and image.draft(mode, (width // scale, height // scale))
    image.load()  # which turns a TIFF upright
    size = size if drafted else image.size
    orientation = _orientation(image)
    extent = drafted[1] if drafted else (0, 0, *size)
    image, is_transparent = _opaque(image, mode)
    reduced = size[0] // scale, size[1] // scale
    if extent[2:] != reduced:
        image = image.resize(reduced, _pillow("Image").Resampling.HAMMING, extent, reducing_gap=2)
    if orientation in _UPRIGHTING:
        image = image.transpose(_pillow("Image").Transpose(_UPRIGHTING[orientation]))
        size = (size[1], size[0]) if orientation > 4 else size
    return Picture(image, size, depth, is_transparent, is_lossy)


def _orientation(image: "Image") -> Any:
    with suppress(Exception):  # a viewer shows a picture whose tags are damaged
        return image.getexif().get(_ORIENTATION, 1)
    return 1


def _is_preview(image: "Image") -> bool:
    """A camera's raw file is a TIFF that starts with one."""
    tags: Any = image.getexif() if image.format == "TIFF" else {}
    return bool(_SUBFILES in tags or tags.get(_SUBFILE_TYPE, 0) & 1)


def _opaque(image: "Image", mode: str) -> tuple["Image", bool]:
    """In `mode`, on white or else on black, and whether any of that shows through."""
    if image.mode[0] in "IF":  # more than 8 bits, of which Pillow would keep the lowest values
        image = image.convert("F")
        extrema: Any = image.getextrema()
        image = image.point(lambda value: value * (255 / (extrema[1] or 1)))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = image.getchannel("A")
        if alpha.getextrema()[0] != 255:
            tones = image.convert("L").histogram(alpha)
            backdrop = "white" if 20 * sum(tones[:_LIGHT]) > sum(tones) else "black"
            shown = _pillow("Image").new(mode, image.size, backdrop)
            shown.paste(image.convert(mode), mask=alpha)
            return shown, True
    return image if image.mode == mode else image.convert(mode), False
