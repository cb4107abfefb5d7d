"""Tell a data set's format, from its name or else from its content, and open it."""

from fuzzyhash.sources.opener import unpacked_region
from fuzzyhash.sources.records import format_named
from fuzzyhash.sources.records.dataset import Dataset, line_spans
from fuzzyhash.sources.records.delimited import Delimited
from fuzzyhash.sources.records.encoded import as_detected, as_unicode
from fuzzyhash.sources.records.fields import Selection
from fuzzyhash.sources.records.objects import open_json
from fuzzyhash.sources.spool import Spool


def open_lines(path: str, spool: Spool) -> Dataset:
    text = as_detected(as_unicode(unpacked_region(path, spool)))
    return Dataset(text, line_spans(text), Selection())


def open_fields(path: str, selection: Selection, spool: Spool) -> Dataset:
    region = unpacked_region(path, spool)
    named = format_named(path)
    if named == "Parquet" or region.read(0, 5) == b"PAR1\x15":
        from fuzzyhash.sources.records.parquet import Parquet

        return Parquet(region, selection, spool)
    text = as_unicode(region)
    if named in ("JSONL", "JSON") or (
        named is None and text.head(1024).lstrip().startswith((b"{", b"["))
    ):
        return open_json(text, selection, named_lines=named == "JSONL")
    return Delimited(as_detected(text), selection, named)


def field_names(path: str) -> list[str]:
    return open_fields(path, Selection(), Spool()).field_names()
