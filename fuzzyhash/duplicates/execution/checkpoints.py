"""Where the stages leave their results: named sets of arrays, in memory or in a folder.

A result appears whole or not at all, so work that finds its checkpoint is done.
"""

from collections.abc import Collection, Mapping
from typing import Any, Protocol

from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]


class Checkpoints(Protocol):
    def __contains__(self, name: str) -> bool: ...

    def put(self, name: str, arrays: Arrays) -> None: ...

    def get(self, name: str, array: str) -> NDArray[Any]: ...

    def release(self, name: str, arrays: Collection[str] = ()) -> None:
        """This run will not read these arrays again; by default, any of the result's."""


class MemoryCheckpoints:
    def __init__(self) -> None:
        self._results: dict[str, Arrays] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._results

    def put(self, name: str, arrays: Arrays) -> None:
        self._results[name] = arrays

    def get(self, name: str, array: str) -> NDArray[Any]:
        return self._results[name][array]

    def release(self, name: str, arrays: Collection[str] = ()) -> None:
        result = self._results[name]
        self._results[name] = {key: result[key] for key in result.keys() - (arrays or result)}
