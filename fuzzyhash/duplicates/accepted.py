"""Known duplicates: the matches that an earlier report lists, which a run then leaves out.

A match is known if both of its documents, in either role, were in one group or pair. A file is
known by its path, so it may be edited, and a further copy is new. A record's line changes with any
edit above it, so it is known by its content, as often as the report has that content.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, islice, product
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.findings import Findings
from fuzzyhash.errors import InputError, OptionError
from fuzzyhash.reports.review import is_spared
from fuzzyhash.reports.schema import GroupEntry
from fuzzyhash.sources.inputs import Paths, Sources, several

_SAMPLE = 200  # names that are tried to find where a report's files are now

_Parts = tuple[str, ...]  # of an absolute path


class Accepted:
    """Reads the reports before the work starts, and takes them out of the run's own files."""

    def __init__(self, paths: Paths, sources: Sources) -> None:
        names = several(paths)
        self._reports = [_Known(name, sources) for name in names]
        if names and sources.unit == "files":
            own = set(map(_as_found, names))
            sources.leave_out(lambda files: [f for f in files if _as_found(f.path) not in own])

    def left_out_of(self, findings: Findings) -> Findings:
        if not self._reports or not len(findings.edges.match):
            return findings
        return findings.accepting(np.any([each.among(findings) for each in self._reports], axis=0))


class _Known:
    def __init__(self, path: str, sources: Sources) -> None:
        from fuzzyhash.reports.json import read_report

        try:
            self._report = read_report(path)
        except OSError as error:
            raise InputError(f"--accept {path}: {error.strerror}") from None
        if (kind := self._report["kind"]) != sources.unit:
            raise OptionError(f"--accept {path} lists {kind}, and this run compares {sources.unit}")
        _narrow_to_spared(self._report.get("groups", []))
        self._places = [os.path.dirname(path), os.curdir, *sources.paths, *sources.against]

    def among(self, findings: Findings) -> NDArray[np.bool_]:
        """For each edge, whether it is known."""
        ends = np.stack([findings.edges.document, findings.edges.match])
        positions, places = np.unique(ends, return_inverse=True)
        listed, names = self._named(findings, positions)
        holders = defaultdict(set)
        for number, members in enumerate(listed):
            for member in members:
                holders[member].add(number)
        held = [holders.get(name, set()) for name in names]
        edges: Any = places.reshape(ends.shape).T.tolist()
        return np.array([not held[a].isdisjoint(held[b]) for a, b in edges], bool)

    def _named(
        self, findings: Findings, positions: NDArray[Any]
    ) -> tuple[Iterable[Iterable[Hashable]], Iterable[Hashable]]:
        """The report's groups or pairs, and the documents at `positions`, named alike."""
        groups, pairs = self._report.get("groups", []), self._report.get("pairs", [])
        if findings.kind != "files" and groups:
            seen: Counter[str] = Counter()
            listed = [_numbered(_fingerprints(group), seen) for group in groups]
            words = findings.sketches.fingerprints(positions).astype(">u8")
            return listed, _numbered(words.tobytes().hex(" ", 16).split(), Counter())
        ids = [[group["keep"], *(each["id"] for each in group["duplicates"])] for group in groups]
        ids += [[pair["a"], pair["b"]] for pair in pairs]
        if findings.kind != "files":  # pairs have no fingerprints
            return (map(str, each) for each in ids), map(str, findings.name(positions))
        paths = [[_as_reported(self._report["base"], str(id)) for id in each] for each in ids]
        present = [_as_found(str(id)) for id in findings.inputs.corpus.ids]
        old, new = _move([path for each in paths for path in each], set(present), self._places)
        moved = ([_moved(path, old, new) for path in each] for each in paths)
        return moved, [present[position] for position in positions.tolist()]


def _narrow_to_spared(groups: list[GroupEntry]) -> None:
    """A review has accepted only what it spared. The rest is to go, or yet to be looked at."""
    duplicates = (each for group in groups for each in group["duplicates"])
    if any("decision" in each or "former_keeper" in each for each in chain(groups, duplicates)):
        for group in groups:
            group["duplicates"] = list(filter(is_spared, group["duplicates"]))


def _fingerprints(group: GroupEntry) -> list[str]:
    return [group["fingerprint"], *(each["fingerprint"] for each in group["duplicates"])]


def _numbered(fingerprints: Iterable[str], seen: Counter[str]) -> list[tuple[str, int]]:
    numbered = []
    for fingerprint in fingerprints:
        seen[fingerprint] += 1
        numbered.append((fingerprint, seen[fingerprint]))
    return numbered


def _as_found(path: str) -> _Parts:
    return Path(os.path.abspath(path)).parts


def _as_reported(base: str, path: str) -> _Parts:
    """The report may come from another system."""
    flavour: type[PurePath] = PurePosixPath if base.startswith("/") else PureWindowsPath
    parts: list[str] = []
    for part in flavour(base, path).parts:
        parts = (parts[:-1] or parts) if part == ".." else [*parts, part]
    return tuple(parts)


def _moved(path: _Parts, old: _Parts, new: _Parts) -> _Parts:
    return new + path[len(old) :]


def _move(paths: Sequence[_Parts], present: set[_Parts], places: list[str]) -> tuple[_Parts, ...]:
    """A folder above all `paths`, and the folder at or above `places` that stands for it now.

    The move that finds the most files wins, and of equals the one that keeps most of each path.
    """
    shared = tuple(os.path.commonprefix([path[:-1] for path in paths]))  # noqa: RUF071 - of parts
    folders = {_as_found(place) for place in places if os.path.isdir(place or os.curdir)}
    above = sorted({folder[:depth] for folder in folders for depth in range(len(folder) + 1)})
    sample = list(islice(paths, 0, None, len(paths) // _SAMPLE + 1))
    moves = product((shared[:depth] for depth in range(len(shared) + 1)), above)
    return max(moves, key=lambda move: sum(_moved(path, *move) in present for path in sample))
