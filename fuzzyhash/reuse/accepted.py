"""Known passages: those that an earlier report lists, which a run then leaves out.

A passage is known by its words, as often as the report has them. It may move, and a further copy
or an edit of it is new.
"""

import os
from collections import Counter
from collections.abc import Iterable

from fuzzyhash.errors import InputError
from fuzzyhash.reports.passages import PassageEntry, read_report
from fuzzyhash.sources.inputs import Paths, Sources, several


class Accepted:
    """Reads the reports before the work starts, and takes them out of the run's own files."""

    def __init__(self, paths: Paths, sources: Sources) -> None:
        self.names = several(paths)
        self._known: Counter[str] = Counter()
        for name in self.names:
            try:
                passages = read_report(name)["passages"]
            except OSError as error:
                raise InputError(f"--accept {name}: {error.strerror}") from None
            for passage in passages:
                for fingerprint, count in passage["fingerprints"].items():
                    self._known[fingerprint] = max(self._known[fingerprint], count)
        if own := set(map(os.path.abspath, self.names)):
            sources.leave_out(
                lambda files: [f for f in files if os.path.abspath(f.path) not in own]
            )

    def among(self, passages: Iterable[PassageEntry]) -> list[bool]:
        return [
            all(count <= self._known[key] for key, count in passage["fingerprints"].items())
            for passage in passages
        ]
