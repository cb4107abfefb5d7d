"""A task's documents as tokens, a few at a time."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.execution.job import DOCUMENT_OVERHEAD
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.features.shingle import Chunked, Content
from fuzzyhash.reuse.tokens import Tokens
from fuzzyhash.sources.corpus import Batch

STEP = 1 << 19  # bytes of documents, whose tokens then stay in the processor's cache


def steps(sizes: NDArray[np.int64]) -> Iterator[slice]:
    numbers = np.cumsum(sizes + DOCUMENT_OVERHEAD) // STEP
    cuts = [0, *(np.flatnonzero(np.diff(numbers)) + 1).tolist(), len(sizes)]
    return (slice(*pair) for pair in pairwise(cuts))


def whole(content: Content) -> Any:
    if isinstance(content, Chunked):
        return ("" if content.is_text else b"").join(content.chunks())  # type: ignore[arg-type]
    return content if isinstance(content, str) else bytes(content)


def tokens_of(contents: list[Any]) -> Tokens:
    return Tokens(contents if set(map(type, contents)) == {str} else list(map(whole, contents)))


def read_records(documents: Subset, rows: slice) -> Batch:
    """Without fingerprints, which are of no use here. Only an empty record can have a note."""
    contents = documents.contents(rows)
    return Batch(contents, b"", {}) if all(contents) else documents.read(rows)


def read_again(documents: Subset, rows: slice) -> Tokens:
    return tokens_of(documents.contents(rows))
