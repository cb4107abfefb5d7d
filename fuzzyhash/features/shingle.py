"""The `shingle=` option, and how an input is brought into the form that its pipeline reads."""

import codecs
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from fuzzyhash.errors import InputTypeError, OptionError
from fuzzyhash.features.folding import settled_length
from fuzzyhash.features.tokens import hash_tokens

# A unit's place here goes into its hashes, so a new one comes last.
UNITS = ("words", "chars", "bytes", "tokens", "text", "letters")
SPELLINGS = "text:N, words:N, chars:N, letters:N or bytes:N"
MAX_WIDTH = 32
BINARY_TYPES = (bytes, bytearray, memoryview)


class Chunked(NamedTuple):
    """Content that is too large to hold at once. Each call of `chunks` starts from the top."""

    is_text: bool
    chunks: Callable[[], Iterator[str] | Iterator[bytes]]
    length: int | None = None  # if it is known without reading


Content = str | bytes | Chunked


class TokenHashes(NamedTuple):
    """Tokens that are hashed already, eight bytes each."""

    packed: bytes


class Shingle(NamedTuple):
    """A pipeline: `width` words, characters or bytes in a row, or the user's own tokens."""

    unit: str
    width: int

    def __str__(self) -> str:
        return self.unit if self.unit == "tokens" else f"{self.unit}:{self.width}"

    @classmethod
    def parse(cls, spelling: object) -> "Shingle":
        if spelling == "tokens":
            return TOKENS
        unit, _, width = str(spelling).lower().partition(":")
        known = unit in UNITS and unit != "tokens"
        if known and width.isdecimal() and 1 <= int(width[:9]) <= MAX_WIDTH:
            return cls(unit, int(width))
        raise OptionError(
            f"shingle must be {SPELLINGS} with N from 1 to {MAX_WIDTH}, "
            f"such as words:3, not {spelling!r}"
        )

    @classmethod
    def choose(cls, spelling: object, input_type: type) -> "Shingle":
        """The pipeline that was asked for, or else the one that suits the type of the input."""
        if spelling is not None:
            return cls.parse(spelling)
        if issubclass(input_type, str):
            return WORDS
        return BYTES if issubclass(input_type, BINARY_TYPES) else TOKENS

    @property
    def reads_text(self) -> bool:
        return self.unit not in ("bytes", "tokens")

    def conform(self, item: Any) -> str | bytes:
        """Return `item` as the shingler takes it: text, bytes, or packed token hashes."""
        if self.unit == "tokens":
            if type(item) is TokenHashes:
                return item.packed
            if not _holds_tokens(item):
                raise refusal(item, "str, bytes or an iterable of tokens")
            return hash_tokens(item)
        if not self.reads_text:
            return as_bytes(item)
        return item if isinstance(item, str) else as_bytes(item).decode("utf-8", "replace")

    def pieces(self, content: Content) -> Iterator[tuple[str | bytes, bool]]:
        """Conform `content` piece by piece, and say of each piece whether it is the last."""
        if not isinstance(content, Chunked):
            yield self.conform(content), True
            return
        text = TextJoiner()
        for chunk in content.chunks():
            yield text.push(chunk) if self.reads_text else as_bytes(chunk), False
        yield self.conform(text.rest()), True


TEXT = Shingle("text", 3)
WORDS = Shingle("words", 3)
BYTES = Shingle("bytes", 8)
TOKENS = Shingle("tokens", 1)


def as_bytes(item: object) -> bytes:
    if isinstance(item, str):
        return item.encode("utf-8", "surrogatepass")
    if isinstance(item, BINARY_TYPES):
        return bytes(item)
    raise refusal(item, "str or bytes")


def refusal(item: object, wanted: str) -> InputTypeError:
    """The error for an input of the wrong type, with the remedy for the likely slips."""
    remedy = ""
    if isinstance(item, os.PathLike):
        remedy = "; for the content of a file, call digest_file(path) or pass path.read_bytes()"
    elif hasattr(item, "read"):
        remedy = "; for the content of a file, call digest_file(path) or pass file.read()"
    elif is_table(item):
        remedy = "; pass one column of the table, as in df['text']"
    elif isinstance(item, Mapping):
        remedy = "; pass the field to compare, as in record['text'], or .keys() or .values()"
    elif hasattr(item, "get_payload"):
        remedy = "; pass the text of the message"
    return InputTypeError(f"expected {wanted}, not {type(item).__name__}{remedy}")


def is_table(item: object) -> bool:
    """Whether this is a data frame, which iterates over its columns and not its rows."""
    return hasattr(type(item), "columns")


def is_listing(item: object) -> bool:
    """Whether iterating gives what `item` holds, and not its characters, keys or column names."""
    kind: type = type(item)
    return _lists(kind)


@lru_cache(maxsize=256)  # these checks take longer than digesting a few tokens
def _lists(kind: type) -> bool:
    return (
        issubclass(kind, Iterable)
        and not issubclass(kind, (str, Mapping, *BINARY_TYPES))
        and not hasattr(kind, "columns")
        and not hasattr(kind, "get_payload")  # mail iterates over the names of its headers
    )


def _holds_tokens(item: object) -> bool:
    return (is_listing(item) and not hasattr(item, "read")) or isinstance(item, Counter)


class TextJoiner:
    """Recuts a stream of text so that no cut falls inside a character or before its accents."""

    def __init__(self) -> None:
        self._undecoded = b""
        self._unsettled = ""

    def push(self, chunk: object) -> str:
        """Return the text that is now certain. Bytes are read as UTF-8."""
        if isinstance(chunk, str):
            text, self._undecoded = self.rest() + chunk, b""
        else:
            data = self._undecoded + as_bytes(chunk)
            decoded, used = codecs.utf_8_decode(data, "replace", False)
            text, self._undecoded = self._unsettled + decoded, data[used:]
        cut = settled_length(text)
        self._unsettled = text[cut:]
        return text[:cut]

    def rest(self) -> str:
        """What is left if the stream ends here."""
        return self._unsettled + self._undecoded.decode("utf-8", "replace")
