"""The checkpoints of a run that spills to disk."""

import os
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.errors import StorageError
from fuzzyhash.storage.atomic import replacing


class FolderCheckpoints:
    """An .npz file for each result: arrays can be read one by one, and each has a checksum."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, f"{name}.npz")

    def __contains__(self, name: str) -> bool:
        return os.path.exists(self._path(name))

    def put(self, name: str, arrays: Arrays) -> None:
        with replacing(self._path(name), tidy=False) as file:
            np.savez(file, allow_pickle=False, **arrays)

    def get(self, name: str, array: str) -> NDArray[Any]:
        try:
            with zipfile.ZipFile(self._path(name)) as result, result.open(f"{array}.npy") as file:
                return np.lib.format.read_array(file, allow_pickle=False)
        except (zipfile.BadZipFile, KeyError, ValueError, EOFError):
            os.unlink(self._path(name))
            raise StorageError(
                f"{self._path(name)} was damaged; run the same command again to make it anew"
            ) from None

    def release(self, name: str, arrays: Collection[str] = ()) -> None:
        pass  # a run that is killed may need it again
