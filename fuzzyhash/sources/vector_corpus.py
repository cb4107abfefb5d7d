"""Files of vectors as a corpus. An .npy file is read where it lies, a few rows at a time."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.errors import InputError
from fuzzyhash.sources.corpus import LazyIds, VectorCorpus
from fuzzyhash.sources.opener import unpacked_region
from fuzzyhash.sources.spool import Region, Spool
from fuzzyhash.sources.vectors import npy_header, numpy_errors, read_vectors
from fuzzyhash.sources.walk import VECTOR_SUFFIXES


class StoredRows:
    """The little of an array that a `VectorCorpus` asks for."""

    ndim = 2

    def __init__(self, region: Region, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.shape, self.dtype, self._region = shape, dtype, region

    def take(self, positions: Sequence[int], axis: int) -> NDArray[Any]:
        size = self.shape[1] * self.dtype.itemsize
        if isinstance(positions, range) and positions.step == 1:
            data = self._region.read(positions.start * size, positions.stop * size)
        else:
            starts = np.asarray(positions, np.int64) * size
            data = b"".join(self._region.slices(starts, starts + size))
        return np.frombuffer(data, self.dtype).reshape(-1, self.shape[1])


class VectorFile(VectorCorpus):
    def __init__(self, path: str, rows: Any, numbered: bool) -> None:
        named = LazyIds(rows.shape[0], lambda positions: [f"{path}[{row}]" for row in positions])
        super().__init__(rows, None if numbered else named)
        self.path, self.dimension = path, rows.shape[1]


def open_vectors(path: str, numbered: bool) -> VectorFile:
    """Its ids are row numbers if `numbered`, and otherwise name the file too."""
    return VectorFile(path, _stored_rows(path) or read_vectors(path).rows, numbered)


def are_shards(paths: list[str]) -> bool:
    """Whether all hold rows of floats of one length, as embeddings are saved."""
    lengths = set()
    for path in paths:
        rows = _stored_rows(path)
        lengths.add(rows.shape[1] if rows and rows.dtype.kind == "f" else 0)
        if 0 in lengths or len(lengths) > 1:
            return False
    return True


def _stored_rows(path: str) -> StoredRows | None:
    """None for a file that must be read whole, or that `read_vectors` will refuse."""
    if not path.lower().endswith(VECTOR_SUFFIXES):
        return None
    with suppress(InputError, OSError):
        region = unpacked_region(path, Spool())
        with numpy_errors():
            shape, by_column, dtype = npy_header(file := region.open())
        start = file.seek(0, os.SEEK_CUR)
        if len(shape) == 2 and shape[0] >= 0 < shape[1] and not by_column and dtype.kind in "fiub":
            is_whole = region.size - start >= shape[0] * shape[1] * dtype.itemsize
            return StoredRows(region.after(start), shape, dtype) if is_whole else None
    return None
