"""Whether bytes are text, and if so what they say."""

import codecs
from collections.abc import Iterable
from functools import cache

import cchardet

from fuzzyhash.sources.bulk import count_controls

SAMPLE = 8192  # bytes that decide between text and binary

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_WHITE = b"\xff" * 32

GUESSED = "its encoding is a guess"


def is_text(data: bytes) -> bool:
    """The one place that sends a file to the text pipeline or to the binary one."""
    sample = data[:SAMPLE]
    if sample.startswith(_WIDE_MARKS):
        sample = decode(sample).encode()
    if sample.count(0, 0, 64) >= 8 or _WHITE in sample:  # a bitmap, whose pixels may pass for text
        return False
    # A stray control byte turns up in real text; in random bytes one in eleven is one.
    return 100 * count_controls(sample) <= len(sample)


def encoding_of(data: bytes) -> str:
    return _codec_name(cchardet.detect(data)["encoding"])


@cache
def _codec_name(label: str | None) -> str:
    if label in (None, "ASCII", "HZ-GB-2312"):  # the last is its name for ASCII with ~{ and ~}
        return "utf-8"
    try:
        return codecs.lookup(str(label)).name
    except LookupError:  # the detector knows a few encodings that Python does not
        return "latin-1"


def encoding_of_stream(chunks: Iterable[bytes]) -> str:
    """A long file may be plain ASCII at first, which says nothing about the rest."""
    before = b""
    for chunk in chunks:
        if before or not chunk.isascii():
            if before:
                return encoding_of(before + chunk)
            before = chunk  # it may end inside its first character that is not ASCII
    return encoding_of(before)


def doubt_about(encoding: str) -> str | None:
    """Nothing in a file tells one legacy encoding from another for certain."""
    if encoding.startswith("utf"):
        return None
    return f"{GUESSED} ({encoding}); if a match is missing, save it as UTF-8"


def decode(data: bytes) -> str:
    return data.decode(encoding_of(data), "replace")
