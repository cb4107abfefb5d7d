"""Text whose encoding is declared, as a page's or a message's is."""

import codecs
from contextlib import suppress

from fuzzyhash.sources.text import decode

BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def decode_declared(data: bytes, charset: str | None) -> str:
    """A charset that is missing, unknown or untrue of `data` leaves it to be read as any file."""
    if not data.startswith(BYTE_ORDER_MARKS):
        with suppress(LookupError, ValueError):
            name = codecs.lookup(charset or "ascii").name
            # Browsers and mail readers take Latin-1 to mean this, and senders rely on it.
            return data.decode("cp1252" if name == "iso8859-1" else name)
    return decode(data)
