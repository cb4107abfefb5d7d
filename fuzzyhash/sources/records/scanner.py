"""Where data sets are scanned for their records: in this process, or by a cluster's workers."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from threading import get_ident
from typing import Any, NamedTuple

from fuzzyhash.errors import InputError
from fuzzyhash.parallel import map_threads
from fuzzyhash.sources.records.dataset import Dataset, Spans
from fuzzyhash.sources.records.fields import Selection
from fuzzyhash.sources.records.formats import open_fields, open_lines
from fuzzyhash.sources.spool import SharedSpool, Spool


class Scanner(NamedTuple):
    folder: str | None = None  # for working copies; with `submit`, one that the workers share
    submit: Callable[[Callable[[], Dataset]], Any] | None = None  # as an executor's
    threads: int = 1

    def start(self, paths: list[str], selection: Selection) -> Iterable[Callable[[], Dataset]]:
        """For each path, a function that gives its data set or raises what the scan raised."""
        if self.submit is None:
            # A working copy must lie in one piece, so each thread fills a spool of its own.
            each = max(self.threads // max(len(paths), 1), 1)
            spools: dict[int, Spool] = defaultdict(partial(Spool, self.folder, each))

            def scan(path: str) -> Callable[[], Dataset]:
                try:
                    dataset = _scan(path, selection, spools[get_ident()])
                except InputError as error:
                    return partial(_raise, error)
                return lambda: dataset

            return map_threads(scan, paths, self.threads)
        assert self.folder is not None
        return [
            self.submit(partial(_scan_on_worker, path, selection, self.folder)).result
            for path in map(os.path.abspath, paths)
        ]


def _raise(error: Exception) -> Dataset:
    raise error


def _scan(path: str, selection: Selection, spool: Spool) -> Dataset:
    dataset = open_fields(path, selection, spool) if selection.fields else open_lines(path, spool)
    if len(dataset):
        dataset.by_field = [dataset.read_by(field, spool) for field in selection.lone_fields]
    return dataset


def _scan_on_worker(path: str, selection: Selection, folder: str) -> Dataset:
    spool = SharedSpool(folder, path)
    dataset = _scan(path, selection, spool)
    for number, each in enumerate([dataset, *dataset.by_field]):
        if isinstance(each.spans, Spans):
            each.spans = each.spans.saved(f"{spool.name}.{number}.npy")
    return dataset
