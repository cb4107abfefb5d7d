"""Pictures that tests draw."""

import io
import random
import zlib

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def picture_of(data):
    """A picture file that changes as little as `data` does: a pixel for each byte or word."""
    if isinstance(data, str):
        words = bytes(zlib.crc32(word.encode()) % 256 for word in data.split())
        return b"P5 17 17 255 " + words[:289]
    return b"P5 64 62 255 " + bytes(data[:3968])


def photo(seed, size=(640, 480)):
    """Colours that vary at every scale, and most at the largest, as a photo's do."""
    chance, pixels = np.random.default_rng(seed), 128.0
    for side in 3, 6, 12, 24, 48, 96:
        shades = chance.integers(0, 160, (side, side, 1)) + chance.integers(0, 96, (side, side, 3))
        layer = Image.fromarray(shades.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)
        pixels = pixels + (np.asarray(layer) - 128.0) * 1.2 / side**0.5
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def page(seed, total="1,250.00", size=(620, 800), paper="white", ink="black"):
    chance, image = random.Random(seed), Image.new("RGB", size, paper)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(14)
    draw.rectangle((40, 20, size[0] - 40, 60), "navy")
    for top in range(80, size[1] - 80, 24):
        words = ("".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(11))
        draw.text((40, top), " ".join(words), ink, font)
    draw.text((40, size[1] - 60), f"Total {total}", ink, font)
    return image


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()
