"""Write data sets again without some of their records. All else is copied byte for byte."""

import codecs
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzyhash.atomic import replacing
from fuzzyhash.errors import OptionError
from fuzzyhash.sources.compression import CHUNK, packed_as_named
from fuzzyhash.sources.records import format_named
from fuzzyhash.sources.records.corpus import RecordCorpus
from fuzzyhash.sources.records.dataset import Dataset
from fuzzyhash.sources.records.store import Offsets, Store
from fuzzyhash.sources.walk import STANDARD_INPUT

Mask = NDArray[np.bool_]

STANDARD_OUTPUT = "-"
# The suffixes under which each format may be written: nothing is converted.
_NAMED = {
    "JSONL": ("JSONL", "JSON"),
    "JSON": ("JSON", "JSONL"),
    "CSV": ("CSV", "TSV"),
    "Parquet": ("Parquet",),
}


def check_output(corpus: RecordCorpus, path: str, others: Iterable[str] = ()) -> None:
    """Raise OptionError unless `write_records` can work. `others` are further inputs to protect."""
    if not corpus.datasets:
        raise OptionError("--output needs at least one data set to copy records from")
    if path != STANDARD_OUTPUT:
        _check_place(path, [*corpus.paths, *others])
    first, *rest = _filled(corpus.datasets)
    for other in rest:
        if (other.format, other.header) != (first.format, first.header):
            raise OptionError(
                f"{first.path} and {other.path} cannot be written to one file: they differ in "
                + ("format" if other.format != first.format else "their columns or separator")
            )
    named = format_named(path)
    if named and first.format in _NAMED and named not in _NAMED[first.format]:
        raise OptionError(
            f"{path} is named as {named}, but records are copied unchanged, as {first.format}"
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


def write_records(corpus: RecordCorpus, dropped: ArrayLike, path: str) -> int:
    """Write all records but those at the `dropped` positions, and return how many that is."""
    check_output(corpus, path)
    keep = np.ones(len(corpus.sizes), np.bool_)
    keep[np.asarray(dropped, np.int64)] = False
    datasets: list[Any] = _filled(corpus.datasets)
    keeps = np.split(keep, np.cumsum([len(each) for each in datasets])[:-1])
    with (
        open(1, "wb", closefd=False) if path == STANDARD_OUTPUT else replacing(path) as file,
        packed_as_named(file, path) as stream,
    ):
        if datasets[0].format == "Parquet":
            from fuzzyhash.sources.records.parquet import write_parquet

            write_parquet(stream, datasets, keeps)
        else:
            pieces = (_list if datasets[0].format == "JSON" else _lines)(datasets, keeps)
            stream.writelines(_encoded(pieces, [each.store for each in datasets]))
    return int(keep.sum())


def _runs(keep: Mask) -> tuple[Offsets, Offsets]:
    """Where each run of kept records starts, and where it stops."""
    edges = np.flatnonzero(np.diff(keep, prepend=False, append=False))
    return edges[::2], edges[1::2]


def _lines(datasets: Sequence[Dataset], keeps: Sequence[Mask]) -> Iterator[bytes]:
    last = b"\n"
    for number, (dataset, keep) in enumerate(zip(datasets, keeps, strict=True)):
        store, spans = dataset.store, dataset.spans
        # What is copied lies between the dropped records. A later file's header is left out.
        top = spans.starts[0] if number else 0
        starts, ends = np.append(top, spans.ends[~keep]), np.append(spans.starts[~keep], store.size)
        if last not in b"\r\n":
            yield b"\r\n" if b"\r\n" in store.read(0, CHUNK) else b"\n"
            last = b"\n"
        for piece in _copy(store, starts, ends):
            last = piece[-1:] or last
            yield piece


def _list(datasets: Sequence[Dataset], keeps: Sequence[Mask]) -> Iterator[bytes]:
    first = datasets[0]
    if not len(first):
        yield from first.store.chunks()
        return
    yield from first.store.chunks(0, int(first.spans.starts[0]))
    comma = b""
    for dataset, keep in zip(datasets, keeps, strict=True):
        starts, ends = dataset.spans.starts, dataset.spans.ends
        firsts, stops = _runs(keep)
        if len(firsts):
            # Each run but the last takes the comma that follows it along.
            yield comma
            run_ends = np.append(starts[stops[:-1]], ends[stops[-1] - 1])
            yield from _copy(dataset.store, starts[firsts], run_ends)
            comma = b",\n"
    yield from first.store.chunks(int(first.spans.ends[-1]))


def _copy(store: Store, starts: Offsets, ends: Offsets) -> Iterator[bytes]:
    """The bytes of sorted spans, a chunk of the store at a time however long or short they are."""
    for origin in range(0, store.size, CHUNK):
        first, stop = (
            np.searchsorted(ends, origin, "right"),
            np.searchsorted(starts, origin + CHUNK),
        )
        if first < stop:
            block = memoryview(store.read(origin, origin + CHUNK))
            begins = np.maximum(starts[first:stop] - origin, 0).tolist()
            spans = map(slice, begins, (ends[first:stop] - origin).tolist())
            yield b"".join(map(block.__getitem__, spans))


def _encoded(pieces: Iterator[bytes], stores: list[Store]) -> Iterator[bytes]:
    """In the encoding of the originals, or in UTF-8 if they have several."""
    first = stores[0]
    if any(store.encoding != first.encoding for store in stores):
        yield from pieces
        return
    yield first.mark
    if first.encoding != "utf-8":
        text = codecs.iterdecode(pieces, "utf-8", "surrogateescape")
        pieces = codecs.iterencode(text, first.encoding, "surrogateescape")
    yield from pieces
