"""The checkpoints of a run that spills to disk."""

import json
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.errors import StorageError
from fuzzyhash.storage.atomic import replacing


class FolderCheckpoints:
    """A file for each result: a line of JSON that lists its arrays, and then their bytes.

    Sorting reads one small array of every result for each band, and opening an .npz file takes
    several times as long as that.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, f"{name}.arrays")

    def __contains__(self, name: str) -> bool:
        return os.path.exists(self._path(name))

    def put(self, name: str, arrays: Arrays) -> None:
        contents = [np.ravel(each).view(np.uint8).data for each in arrays.values()]
        listing, offset = {}, 0
        for (array, each), content in zip(arrays.items(), contents, strict=True):
            dtype = dtype_to_descr(each.dtype)
            listing[array] = offset, each.shape, dtype, xxh3_64_intdigest(content)
            offset += len(content)
        with replacing(self._path(name), tidy=False) as file:
            file.writelines([json.dumps(listing).encode(), b"\n", *contents])

    def get(self, name: str, array: str) -> NDArray[Any]:
        try:
            with open(self._path(name), "rb") as file:
                offset, shape, dtype, checksum = json.loads(file.readline())[array]
                file.seek(offset, os.SEEK_CUR)
                values = np.empty(shape, descr_to_dtype(dtype))
                content = values.reshape(-1).view(np.uint8).data
                file.readinto(content)
            if xxh3_64_intdigest(content) != checksum:
                raise ValueError
            return values
        except (KeyError, ValueError, TypeError):
            os.unlink(self._path(name))
            raise StorageError(
                f"{self._path(name)} was damaged; run the same command again to make it anew"
            ) from None

    def release(self, name: str, arrays: Collection[str] = ()) -> None:
        pass  # a run that is killed may need it again
