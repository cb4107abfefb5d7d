"""Write data sets again without some of their records. All else is copied byte for byte."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzyhash.errors import OptionError
from fuzzyhash.sources.compression import CHUNK, packed_as_named
from fuzzyhash.sources.failures import UnjoinableError
from fuzzyhash.sources.records import format_named
from fuzzyhash.sources.records.corpus import RecordCorpus
from fuzzyhash.sources.records.dataset import Dataset, Offsets, line_end
from fuzzyhash.sources.spool import Region
from fuzzyhash.sources.walk import STANDARD_INPUT
from fuzzyhash.sources.writers.partitions import Partition, partitions_of
from fuzzyhash.storage.atomic import replacing

Mask = NDArray[np.bool_]

STANDARD_OUTPUT = "-"
# The suffixes under which each format may be written: nothing is converted.
_NAMED = {
    "JSONL": ("JSONL", "JSON"),
    "JSON": ("JSON", "JSONL"),
    "CSV": ("CSV", "TSV"),
    "Parquet": ("Parquet",),
}


def check_output(
    corpus: RecordCorpus, path: str, others: Iterable[str] = (), named: Sequence[str] = ()
) -> None:
    """Raise OptionError unless `write_records` can work. `others` are further inputs to protect."""
    if not corpus.datasets:
        raise OptionError("--output needs at least one data set to copy records from")
    if path != STANDARD_OUTPUT:
        _check_place(path, [*corpus.paths, *others])
    datasets: list[Any] = _filled(corpus.datasets)
    _check_layouts(datasets)
    partitions = partitions_of([each.path for each in datasets], named)
    format = datasets[0].format
    if format == "Parquet":
        from fuzzyhash.sources.writers.parquet import ParquetOutput

        ParquetOutput(datasets, partitions)
    else:
        _check_encodings(datasets)
        _check_no_partitions(datasets, partitions)
    promised = format_named(path)
    if promised and format in _NAMED and promised not in _NAMED[format]:
        raise OptionError(
            f"{path} is named as {promised}, but records are copied unchanged, as {format}"
        )


def _check_layouts(datasets: list[Dataset]) -> None:
    seen: dict[str, tuple[Dataset, object]] = {}
    for dataset in datasets if len(datasets) > 1 else ():
        for aspect, value in dataset.layout().items():
            if value is not None and seen.setdefault(aspect, (dataset, value))[1] != value:
                raise UnjoinableError(seen[aspect][0].path, dataset.path, aspect)


def _check_encodings(datasets: list[Dataset]) -> None:
    if len({each.text.encoding for each in datasets}) == 1:
        return
    wide = any(each.text.width > 1 for each in datasets)
    first, *rest = [each for each in datasets if wide or not each.text.is_ascii()]
    for other in rest:
        if other.text.encoding != first.text.encoding:
            aspect = f"encoding ({first.text.encoding}, {other.text.encoding}); save both as UTF-8"
            raise UnjoinableError(first.path, other.path, aspect)


def _check_no_partitions(datasets: list[Dataset], partitions: list[Partition]) -> None:
    for dataset, partition in zip(datasets, partitions, strict=True):
        fields = dataset.field_names() if partition else []
        if lost := [key for key in partition if key not in fields]:
            raise OptionError(
                f"one file would lose {lost[0]!r}, which only the folders of {dataset.path} hold"
            )


def _check_place(path: str, inputs: list[str]) -> None:
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise OptionError(f"--output must be a file in a folder that exists, not {path}")
    if os.path.isfile(path):
        status = os.stat(path)
        for each in inputs:
            if os.path.samestat(status, os.stat(0 if each == STANDARD_INPUT else each)):
                raise OptionError(f"--output would overwrite the input {each}: choose another name")


def _filled(datasets: list[Dataset]) -> list[Dataset]:
    return [each for each in datasets if len(each)] or datasets[:1]


def write_records(
    corpus: RecordCorpus, dropped: ArrayLike, path: str, named: Sequence[str] = ()
) -> int:
    """Write all records but those at the `dropped` positions, and return how many that is.

    `named` are the paths that the user gave. Partition folders below them become columns.
    """
    check_output(corpus, path, named=named)
    keep = np.ones(len(corpus.sizes), np.bool_)
    keep[np.asarray(dropped, np.int64)] = False
    datasets: list[Any] = _filled(corpus.datasets)
    keeps = np.split(keep, np.cumsum([len(each) for each in datasets])[:-1])
    with (
        open(1, "wb", closefd=False) if path == STANDARD_OUTPUT else replacing(path) as file,
        packed_as_named(file, path) as stream,
    ):
        if datasets[0].format == "Parquet":
            from fuzzyhash.sources.writers.parquet import ParquetOutput

            partitions = partitions_of([each.path for each in datasets], named)
            ParquetOutput(datasets, partitions).write(stream, list(map(_runs, keeps)))
        else:
            stream.write(datasets[0].text.mark)
            stream.writelines((_list if datasets[0].format == "JSON" else _lines)(datasets, keeps))
    return int(keep.sum())


def _runs(keep: Mask) -> tuple[Offsets, Offsets]:
    """Where each run of kept records starts, and where it stops."""
    edges = np.flatnonzero(np.diff(keep, prepend=False, append=False))
    return edges[::2], edges[1::2]


def _lines(datasets: Sequence[Dataset], keeps: Sequence[Mask]) -> Iterator[bytes]:
    text = datasets[0].text
    newline = ("\r\n" if b"\r\n" in text.head() else line_end(text)).encode(text.encoding)
    last = newline
    for number, (dataset, keep) in enumerate(zip(datasets, keeps, strict=True)):
        region, spans = dataset.text.region, dataset.spans
        # What is copied lies between the dropped records. A later file's header is left out.
        top = spans.starts[0] if number else 0
        starts, ends = (
            np.append(top, spans.ends[~keep]),
            np.append(spans.starts[~keep], region.size),
        )
        if not last.endswith(newline[-text.width :]):
            yield (last := newline)
        for piece in _copy(region, starts, ends):
            last = piece or last
            yield piece


def _list(datasets: Sequence[Dataset], keeps: Sequence[Mask]) -> Iterator[bytes]:
    first, text = datasets[0], datasets[0].text
    if not len(first):
        yield from text.region.chunks()
        return
    yield from text.region.chunks(0, int(first.spans.starts[0]))
    comma = b""
    for dataset, keep in zip(datasets, keeps, strict=True):
        starts, ends = dataset.spans.starts, dataset.spans.ends
        firsts, stops = _runs(keep)
        if len(firsts):
            # Each run but the last takes the comma that follows it along.
            yield comma
            run_ends = np.append(starts[stops[:-1]], ends[stops[-1] - 1])
            yield from _copy(dataset.text.region, starts[firsts], run_ends)
            comma = ",\n".encode(text.encoding)
    yield from text.region.chunks(int(first.spans.ends[-1]))


def _copy(region: Region, starts: Offsets, ends: Offsets) -> Iterator[bytes]:
    """The bytes of sorted spans, a chunk of the region at a time however long or short they are."""
    for origin in range(0, region.size, CHUNK):
        first, stop = (
            np.searchsorted(ends, origin, "right"),
            np.searchsorted(starts, origin + CHUNK),
        )
        if first < stop:
            block = memoryview(region.read(origin, origin + CHUNK))
            begins = np.maximum(starts[first:stop] - origin, 0).tolist()
            spans = map(slice, begins, (ends[first:stop] - origin).tolist())
            yield b"".join(map(block.__getitem__, spans))
