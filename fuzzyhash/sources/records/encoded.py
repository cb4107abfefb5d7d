"""A region that holds text, in whatever encoding it was saved. Nothing is ever recoded.

Records are found by their ASCII punctuation, code unit by code unit, and decoded one at a time.
"""

import codecs
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.errors import InputError
from fuzzyhash.sources.compression import CHUNK
from fuzzyhash.sources.spool import Region
from fuzzyhash.sources.text import WIDE, encoding_of_stream, is_text, text_and_encoding

_MARKS = {  # the longer of two that start alike comes first
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_CODE_UNITS = {"utf-16-le": "<u2", "utf-16-be": ">u2", "utf-32-le": "<u4", "utf-32-be": ">u4"}


class Encoded(NamedTuple):
    region: Region  # without the mark
    encoding: str = "utf-8"
    mark: bytes = b""

    @property
    def width(self) -> int:
        """The bytes in a code unit."""
        return self.code_units(b"").itemsize

    def code_units(self, data: bytes) -> NDArray[Any]:
        return np.frombuffer(data, _CODE_UNITS.get(self.encoding, "u1"))

    def narrowed(self, data: bytes) -> bytes:
        """A byte for each code unit, which is right where that is ASCII."""
        if self.encoding not in _CODE_UNITS:
            return data
        return self.code_units(data).clip(max=255).astype(np.uint8).tobytes()

    def head(self, size: int = CHUNK) -> bytes:
        return self.narrowed(self.region.read(0, size))

    def is_ascii(self) -> bool:
        return self.width == 1 and not self.mark and all(map(bytes.isascii, self.region.chunks()))


def as_unicode(region: Region) -> Encoded:
    """The region as UTF-8, unless it is UTF-16 or UTF-32."""
    head = region.read(0, CHUNK)
    if not is_text(head):
        raise InputError(f"{region.path} is not text")
    mark = next((mark for mark in _MARKS if head.startswith(mark)), b"")
    encoding = _MARKS.get(mark) or (text_and_encoding(head)[1] if 0 in head else "")
    text = Encoded(
        region.after(len(mark)), encoding if encoding.startswith(WIDE) else "utf-8", mark
    )
    if text.region.size % text.width:
        raise InputError(f"{region.path} is not valid {encoding}, or is cut short")
    return text


def as_detected(text: Encoded) -> Encoded:
    """For formats that may also be in a legacy encoding, as JSON may not."""
    if text.mark or text.width > 1:
        return text
    detected = text._replace(encoding=encoding_of_stream(text.region.chunks))
    if detected.width > 1 or "\r\n".encode(detected.encoding) != b"\r\n":
        raise InputError(f"{text.region.path} seems to be {detected.encoding}: save it as UTF-8")
    return detected
