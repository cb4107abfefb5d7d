"""Write data sets again without some of their records. All else is copied byte for byte."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.errors import OptionError
from fuzzyhash.parallel import read_ahead
from fuzzyhash.sources.compression import CHUNK, Codec, codec_named, packed
from fuzzyhash.sources.failures import UnjoinableError
from fuzzyhash.sources.records import format_named
from fuzzyhash.sources.records.corpus import RecordCorpus
from fuzzyhash.sources.records.cuts import Cuts
from fuzzyhash.sources.records.dataset import Dataset, Offsets, line_end
from fuzzyhash.sources.spool import Region
from fuzzyhash.sources.walk import STANDARD_INPUT
from fuzzyhash.sources.writers.annotations import Annotations, annotated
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


class Edit(NamedTuple):
    """What is to change in some records."""

    dropped: Offsets  # ascending rows
    annotations: Annotations | None = None  # only if none is dropped
    cuts: Cuts | None = None  # likewise

    def between(self, start: int, stop: int) -> "Edit":
        own = self.dropped[slice(*np.searchsorted(self.dropped, [start, stop]))]
        annotations = self.annotations and self.annotations.between(start, stop)
        return Edit(own - start, annotations, self.cuts and self.cuts.between(start, stop))

    def keep(self, count: int) -> Mask:
        keep = np.ones(count, np.bool_)
        keep[self.dropped] = False
        return keep


def check_output(
    corpus: RecordCorpus, path: str, others: Iterable[str] = (), named: Sequence[str] = ()
) -> None:
    """Raise OptionError unless `write_edited` can work. `others` are further inputs to protect."""
    if not corpus.datasets:
        raise OptionError("--output needs at least one data set to copy records from")
    if path != STANDARD_OUTPUT:
        _check_place(path, [*corpus.paths, *others])
    datasets = _filled(corpus.datasets)
    check_joinable(datasets, partitions_of([each.path for each in datasets], named))
    format = datasets[0].format
    promised = format_named(path)
    if promised and format in _NAMED and promised not in _NAMED[format]:
        raise OptionError(
            f"{path} is named as {promised}, but records are copied unchanged, as {format}"
        )


def check_joinable(datasets: list[Any], partitions: list[Partition]) -> None:
    _check_layouts(datasets)
    if datasets[0].format == "Parquet":
        from fuzzyhash.sources.writers.parquet import ParquetOutput

        ParquetOutput(datasets, partitions)
    else:
        _check_encodings(datasets)
        _check_no_partitions(datasets, partitions)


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
                f"one file would lose {lost[0]!r}, which only the folders of {dataset.path} hold: "
                "end --output with a slash, to write a folder"
            )


def _check_place(path: str, inputs: list[str]) -> None:
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise OptionError(f"--output must be a file in a folder that exists, not {path}")
    if os.path.isfile(path):
        status = os.stat(path)
        for each in inputs:
            if os.path.samestat(status, os.stat(0 if each == STANDARD_INPUT else each)):
                raise OptionError(f"--output would overwrite the input {each}: choose another name")


def _filled(datasets: list[Dataset]) -> list[Dataset]:
    return [each for each in datasets if len(each)] or datasets[:1]


def write_edited(
    datasets: list[Dataset], edit: Edit, path: str, named: Sequence[str] = (), threads: int = 1
) -> None:
    """`named` are the paths that the user gave. Partition folders below them become columns."""
    datasets = _filled(datasets)
    edits = [edit.between(*rows) for rows in pairwise(accumulate(map(len, datasets), initial=0))]
    partitions = partitions_of([each.path for each in datasets], named)
    with open(1, "wb", closefd=False) if path == STANDARD_OUTPUT else replacing(path) as file:
        write_datasets(file, codec_named(path), datasets, edits, partitions, threads)


def write_datasets(
    file: BinaryIO,
    codec: Codec | None,
    datasets: list[Any],
    edits: list[Edit],
    partitions: list[Partition],
    threads: int = 1,
) -> None:
    with packed(file, codec) as stream:
        if datasets[0].format == "Parquet":
            from fuzzyhash.sources.writers.parquet import ParquetOutput

            runs = [_runs(edit.keep(len(each))) for each, edit in zip(datasets, edits, strict=True)]
            annotations = [edit.annotations for edit in edits]
            cuts = [edit.cuts for edit in edits]
            ParquetOutput(datasets, partitions).write(stream, runs, annotations, cuts, threads)
        else:
            stream.write(datasets[0].text.mark)
            pieces = (_list if datasets[0].format == "JSON" else _lines)(datasets, edits)
            stream.writelines(read_ahead(pieces, threads))


def _runs(keep: Mask) -> tuple[Offsets, Offsets]:
    """Where each run of kept records starts, and where it stops."""
    edges = np.flatnonzero(np.diff(keep, prepend=False, append=False))
    return edges[::2], edges[1::2]


def _lines(datasets: Sequence[Dataset], edits: Sequence[Edit]) -> Iterator[bytes]:
    text = datasets[0].text
    newline = ("\r\n" if b"\r\n" in text.head() else line_end(text)).encode(text.encoding)
    last = newline
    for number, (dataset, edit) in enumerate(zip(datasets, edits, strict=True)):
        region, spans = dataset.text.region, dataset.spans
        # What is copied lies between the dropped records. A later file's header is left out.
        top = spans.starts[0] if number else 0
        starts = np.append(top, spans.ends[edit.dropped])
        ends = np.append(spans.starts[edit.dropped], region.size)
        if not last.endswith(newline[-text.width :]):
            yield (last := newline)
        for piece in _edited(dataset, edit, starts, ends):
            last = piece or last
            yield piece


def _list(datasets: Sequence[Dataset], edits: Sequence[Edit]) -> Iterator[bytes]:
    first, text = datasets[0], datasets[0].text
    if not len(first):
        yield from text.region.chunks()
        return
    yield from text.region.chunks(0, int(first.spans.starts[0]))
    comma = b""
    for dataset, edit in zip(datasets, edits, strict=True):
        starts, ends = dataset.spans.starts, dataset.spans.ends
        firsts, stops = _runs(edit.keep(len(dataset)))
        if len(firsts):
            # Each run but the last takes the comma that follows it along.
            yield comma
            run_ends = np.append(starts[stops[:-1]], ends[stops[-1] - 1])
            yield from _edited(dataset, edit, starts[firsts], run_ends)
            comma = ",\n".encode(text.encoding)
    yield from text.region.chunks(int(first.spans.ends[-1]))


def _edited(dataset: Dataset, edit: Edit, starts: Offsets, ends: Offsets) -> Iterator[bytes]:
    if edit.annotations:
        return annotated(dataset, edit.annotations, starts.item(), ends.item())
    if edit.cuts:
        return _with_cuts(dataset, edit.cuts, starts.item(), ends.item())
    return _copy(dataset.text.region, starts, ends)


def _with_cuts(dataset: Dataset, cuts: Cuts, start: int, end: int) -> Iterator[bytes]:
    """The bytes from `start` to `end`, among which lie all the records."""
    region, spans = dataset.text.region, dataset.spans
    for row, stretches in cuts.by_record():
        yield from region.chunks(start, int(spans.starts[row]))
        start = int(spans.ends[row])
        yield dataset.without(row, region.read(int(spans.starts[row]), start), stretches)
    yield from region.chunks(start, end)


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
