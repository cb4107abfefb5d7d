"""The text of an RTF file, without its styles, which would make short files look alike."""

import re

from striprtf.striprtf import rtf_to_text

from fuzzyhash.sources.enclosures import with_pictures
from fuzzyhash.sources.failures import DamagedError
from fuzzyhash.sources.text import decode

# Its properties, perhaps in groups of their own, and then its hex digits.
_PICTURE = re.compile(rb"(?s)\\pict\b.{0,4000}?([0-9A-Fa-f\s]{100,}+)")


def rtf_text(data: bytes) -> str:
    try:
        text: str = rtf_to_text(decode(data), errors="replace")  # type: ignore[no-untyped-call]
    except (LookupError, TypeError, ValueError, OverflowError):
        raise DamagedError("this RTF file is damaged") from None
    return with_pictures(text.strip(), lambda: _PICTURE.findall(data))
