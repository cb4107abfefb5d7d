"""Pictures for the benchmarks, made once from Debian packages. A file is named FAMILY.EDIT.TYPE."""

import random
import textwrap
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageEnhance, ImageFont, ImageOps

from benchmarks.inputs import CACHE, debian_package, records

Named = Iterator[tuple[str, Image.Image]]


def _scaled(image: Image.Image, side: int, method: int = Image.Resampling.LANCZOS) -> Image.Image:
    return ImageOps.contain(image, (side, side), method)


EDITS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "half.jpg": lambda image: _scaled(image, max(image.size) // 2, Image.Resampling.BICUBIC),
    "thumbnail.png": lambda image: _scaled(image, 256),
    "recompressed.jpg": lambda image: image,
    "converted.webp": lambda image: image,
    "palette.gif": lambda image: _scaled(image, 640),
    "grey.jpg": ImageOps.grayscale,
    "brightened.jpg": lambda image: ImageEnhance.Brightness(image).enhance(1.2),
    "mirrored.jpg": ImageOps.mirror,
    "turned.jpg": lambda image: image.rotate(90, expand=True),
}


def _made(name: str, make: Callable[[Path], None]) -> Path:
    folder = CACHE / "pictures" / name
    if not folder.exists():
        (scratch := folder.with_suffix(".part")).mkdir(parents=True, exist_ok=True)
        make(scratch)
        scratch.rename(folder)
    return folder


def wallpapers(package: str) -> Named:
    """The largest version of each design, on navy if it is transparent. GNOME's flat ones for
    VNC, which are to match nothing, are left out."""
    families: dict[str, Path] = {}
    paths = (path for path in debian_package(package).rglob("*") if not path.is_symlink())
    for path in sorted(paths, key=lambda path: (path.stat().st_size, path)):
        if path.suffix in (".jpg", ".png", ".webp") and not path.name.startswith("vnc"):
            name = path.parts[path.parts.index("contents") - 1] if "contents" in path.parts else ""
            families[name or path.stem.split("_")[0].split("-")[0]] = path
    for name, path in sorted(families.items()):
        image = _scaled(Image.open(path), 1600).convert("RGBA")
        yield (
            name,
            Image.alpha_composite(Image.new("RGBA", image.size, "navy"), image).convert("RGB"),
        )


def edited(package: str) -> Path:
    def make(folder: Path) -> None:
        for name, image in wallpapers(package):
            image.save(folder / f"{name}.original.jpg", quality=95)
            for edit, apply in EDITS.items():
                quality = 30 if edit.startswith("recompressed") else 80
                apply(image).save(folder / f"{name}.{edit}", quality=quality)

    return _made(package, make)


def pages(count: int = 1000) -> Path:
    """News stories under one letterhead. Every tenth is the page before with one word changed."""

    def make(folder: Path) -> None:
        font = ImageFont.load_default(15)
        words = " ".join(dict.fromkeys(row["text"] for row in records("reuters21578"))).split()
        for number in range(count):
            start = 400 * (number - (number % 10 == 9))
            own = words[start : start + 400]
            if number % 10 == 9:
                own[random.Random(number).randrange(400)] = f"{number}.50"
            page = Image.new("L", (827, 1169), 255)
            draw = ImageDraw.Draw(page)
            draw.rectangle((70, 50, 757, 110), 60)
            draw.multiline_text((70, 140), textwrap.fill(" ".join(own), 85), 0, font, spacing=10)
            page.save(folder / f"page{number}.original.{'png' if number % 4 < 2 else 'jpg'}")

    return _made("pages", make)


def icons(size: str) -> Path:
    """Icons of one size. Of those in which no pixel differs by over 8 levels, one is taken."""

    def make(folder: Path) -> None:
        paths = debian_package("adwaita-icon-theme").glob(f"usr/share/icons/*/{size}/*/*.png")
        taken: list[np.ndarray] = []
        for path in sorted(paths):
            pixels = np.asarray(Image.open(path).convert("RGBA").convert("RGBa"), np.int16)
            same_size = (each for each in taken if each.shape == pixels.shape)
            if all(np.abs(each - pixels).max() > 8 for each in same_size):
                taken.append(pixels)
                (folder / f"icon{len(taken)}.original.png").write_bytes(path.read_bytes())

    return _made(f"icons-{size}", make)


def camera_folder() -> Path:
    """JPEGs of 12 megapixels, with a sensor's noise. Every tenth has a smaller copy."""

    def make(folder: Path) -> None:
        noise = Image.effect_noise((4000, 3000), 3).convert("RGB")
        folders = map(edited, ["mate-backgrounds", "plasma-workspace-wallpapers"])
        designs = [path for each in folders for path in sorted(each.glob("*.original.jpg"))]
        for number, (path, half) in enumerate(product(designs, range(2))):
            image = Image.open(path)
            box = half * image.width // 2, 0, (half + 1) * image.width // 2, image.height
            photo = ImageChops.add(image.resize(noise.size, box=box), noise, offset=-128)
            photo.save(folder / f"{number}.original.jpg", quality=92)
            if number % 10 == 0:
                _scaled(photo, 1600).save(folder / f"{number}.shared.jpg", quality=80)

    return _made("camera", make)
