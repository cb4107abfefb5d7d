"""How long documents are, for the rule that keeps the longest."""

from collections.abc import Callable, Iterable, Sequence
from io import IncrementalNewlineDecoder
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.stages.text_lengths import file_length, record_length
from fuzzyhash.features.shingle import Chunked
from fuzzyhash.sources.opener import LARGE

Measure = Callable[[Sequence[Any], Callable[[int], int]], NDArray[np.int64]]


def record_lengths(contents: Sequence[Any], size_of: Callable[[int], int]) -> NDArray[np.int64]:
    lengths = [record_length(each) if type(each) is str else len(each) for each in contents]
    return np.array(lengths, np.int64)


def file_lengths(contents: Sequence[Any], size_of: Callable[[int], int]) -> NDArray[np.int64]:
    def length_of(row: int, content: Any) -> int:
        if isinstance(content, Chunked):
            return content.length or (
                _streamed_length(content.chunks()) if content.is_text else max(size_of(row), LARGE)
            )
        return file_length(content) if type(content) is str else len(content)

    return np.array(list(map(length_of, range(len(contents)), contents)), np.int64)


def _streamed_length(chunks: Iterable[Any]) -> int:
    newlines, length = IncrementalNewlineDecoder(None, translate=True), 0
    for chunk in chunks:
        length += file_length(newlines.decode(chunk if length else chunk.removeprefix("\ufeff")))
    return length + len(newlines.decode("", final=True))
