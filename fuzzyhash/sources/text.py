"""Whether bytes are text, and if so what they say."""

import codecs
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress

from fuzzyhash.sources.bulk import count_controls

SAMPLE = 8192  # bytes that decide between text and binary

BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
WIDE = ("utf-16", "utf-32")
_UNMARKED = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_ASCII = bytes(range(128))
_WHITE = b"\xff" * 32


def is_text(data: bytes) -> bool:
    """The one place that sends a file to the text pipeline or to the binary one."""
    if _looks_like_text(data):
        return True
    sample = data[:SAMPLE]  # in UTF-16 and UTF-32, a control byte is only part of a character
    if sample.startswith(BYTE_ORDER_MARKS):
        return _looks_like_text(sample.decode(_detect(sample), "replace").encode())
    # The detector comes last, since it takes longer than comparing a binary file does.
    possible = [each for each in _UNMARKED if _reads_as(sample, each)]
    return bool(possible) and _detect(sample) in possible


def _reads_as(sample: bytes, encoding: str) -> bool:
    """Without a byte order mark, spaces and line ends are what tells text from numbers."""
    try:
        decoded = codecs.getincrementaldecoder(encoding)().decode(sample).encode()
    except UnicodeDecodeError:
        return False
    return _looks_like_text(decoded) and len(decoded.split(None, 1)) > 1


def _unpadded(data: bytes) -> bytes:
    """Text may be padded with NULs to the end of a block. A few bytes before them prove nothing,
    and UTF-16 has zeros of its own."""
    return data.rstrip(b"\0") if data[-2:] == b"\0\0" and all(data[:16]) else data


def _looks_like_text(data: bytes) -> bool:
    sample = _unpadded(data)[:SAMPLE]
    # A bitmap, whose pixels may pass for text. One byte is far quicker to look for than a run.
    if sample.count(0, 0, 64) >= 8 or (255 in sample and _WHITE in sample):
        return False
    # A stray control byte turns up in real text; in random bytes one in eleven is one.
    return 100 * count_controls(sample) <= len(sample)


def decode(data: bytes) -> str:
    return text_and_encoding(data)[0]


def decode_declared(data: bytes, charset: str | None) -> str:
    """As a page or a message declares, unless that charset is missing, unknown or untrue."""
    if not data.startswith(BYTE_ORDER_MARKS):
        with suppress(LookupError, ValueError):
            name = codecs.lookup(charset or "ascii").name
            # Browsers and mail readers take Latin-1 to mean this, and senders rely on it.
            return data.decode("cp1252" if name == "iso8859-1" else name)
    return decode(data)


def text_and_encoding(data: bytes) -> tuple[str, str]:
    """The text has no byte order mark, and no padding of NULs."""
    with suppress(UnicodeDecodeError):
        if _may_be_utf8(data):
            return data.decode().removeprefix("\ufeff").rstrip("\0"), "utf-8"
    encoding = encoding_of_stream(lambda: iter([data]))
    return data.decode(encoding, "replace").removeprefix("\ufeff").rstrip("\0"), encoding


def encoding_of_stream(chunks: Callable[[], Iterator[bytes]]) -> str:
    """Each call of `chunks` starts over."""
    if not _may_be_utf8(head := next(chunks(), b"")):
        return _detect(head)
    with suppress(UnicodeDecodeError):
        deque(codecs.iterdecode(chunks(), "utf-8"), maxlen=0)
        return "utf-8"
    # The detector rules UTF-8 out for one bad byte. Legacy text is rarely valid even by half.
    beyond_ascii = bad = 0
    for text in codecs.iterdecode(chunks(), "utf-8", "replace"):
        beyond_ascii += len(text) - len(text.encode("ascii", "ignore"))
        bad += text.count("\ufffd")
    if beyond_ascii >= 3 * bad:
        return "utf-8"
    # It also reads only the start of what it is given, and ASCII tells it nothing.
    chunk = next(each for each in chunks() if not each.isascii())
    first = len(chunk) - len(chunk.lstrip(_ASCII))
    return _detect(chunk if first < SAMPLE else chunk[chunk.rfind(b" ", 0, first) + 1 :])


def _may_be_utf8(data: bytes) -> bool:
    """English or Russian in UTF-16 is valid UTF-8 too, with a control byte in every character."""
    return not count_controls(data[:64]) or _looks_like_text(data)


def _detect(data: bytes) -> str:
    import chardet  # a run that is all UTF-8 does not pay for loading it

    found = chardet.detect(_unpadded(data), prefer_superset=True, compat_names=False)
    return found["encoding"] or "latin-1"


def warning_about(encoding: str) -> str | None:
    """Nothing in a file tells one legacy encoding from another for certain."""
    if encoding.startswith("utf"):
        return None
    return f"its encoding is a guess ({encoding}); if a match is missing, save it as UTF-8"
