"""How long documents are, for the rule that keeps the longest."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from io import IncrementalNewlineDecoder
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.features.shingle import Chunked
from fuzzyhash.sources.opener import LARGE

_ASCII = bytes(range(128))

Measure = Callable[[Sequence[Any], Callable[[int], int]], NDArray[np.int64]]


def record_lengths(contents: Sequence[Any], size_of: Callable[[int], int]) -> NDArray[np.int64]:
    """CRLF is one line end."""
    lengths = np.fromiter(map(len, contents), np.int64, len(contents))
    for row, content in enumerate(contents):
        if type(content) is str and "\r" in content:
            lengths[row] -= content.count("\r\n")
    return lengths


def file_lengths(contents: Sequence[Any], size_of: Callable[[int], int]) -> NDArray[np.int64]:
    """A text is equally long in any encoding, with any line ends, and composed or decomposed.

    A question mark does not count, since an encoding puts it for a character that it lacks.
    """
    lengths = record_lengths(contents, size_of)
    for row, content in enumerate(contents):
        if type(content) is str:
            lengths[row] += _growth_when_decomposed(content) - content.count("?")
        elif isinstance(content, Chunked) and content.is_text:
            lengths[row] = _streamed_length(content.chunks())
        elif isinstance(content, Chunked):
            lengths[row] = max(size_of(row), LARGE)
    return lengths


def _streamed_length(chunks: Iterable[Any]) -> int:
    newlines, length = IncrementalNewlineDecoder(None, translate=True), 0
    for chunk in chunks:
        text = newlines.decode(chunk if length else chunk.removeprefix("\ufeff"))
        length += len(text) + _growth_when_decomposed(text) - text.count("?")
    return length + len(newlines.decode("", final=True))


def _growth_when_decomposed(text: str) -> int:
    """Unlike composing, this needs no context, so ASCII can be dropped first at little cost."""
    if text.isascii():
        return 0
    rest = text.encode(errors="ignore").translate(None, _ASCII).decode()
    return len(unicodedata.normalize("NFD", rest)) - len(rest)
