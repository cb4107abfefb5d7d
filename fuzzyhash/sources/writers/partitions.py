"""Columns that a data set keeps in the names of its folders, as Hive and Spark do: `lang=en/`."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePath
from urllib.parse import unquote

Partition = dict[str, str | None]

_NULL = "__HIVE_DEFAULT_PARTITION__"


def partitions_of(paths: Sequence[str], named: Sequence[str]) -> list[Partition]:
    """Those of each file, from the folders below the one that holds all the `named` paths."""
    levels = zip(*(PurePath(path).parts for path in named), strict=False)
    above = list(takewhile(lambda names: len(set(names)) == 1, levels))
    found = []
    for path in paths:
        folders = PurePath(path).parent.parts[len(above) :] if named else ()
        pairs = (map(unquote, folder.split("=")) for folder in folders if folder.count("=") == 1)
        found.append({key: None if value == _NULL else value for key, value in pairs if key})
    return found
