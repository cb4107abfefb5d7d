"""Tell a data set's format, from its name or else from its content, and open it."""

from fuzzyhash.sources.records import format_named
from fuzzyhash.sources.records.dataset import Dataset, line_spans
from fuzzyhash.sources.records.encoded import as_detected, as_unicode
from fuzzyhash.sources.records.fields import Selection
from fuzzyhash.sources.records.objects import open_json
from fuzzyhash.sources.records.store import Spool, open_unpacked
from fuzzyhash.sources.records.tables import Table


def open_lines(path: str, spool: Spool) -> Dataset:
    text = as_detected(as_unicode(open_unpacked(path, spool)))
    return Dataset(text, line_spans(text), Selection())


def open_fields(path: str, selection: Selection, spool: Spool) -> Dataset:
    store = open_unpacked(path, spool)
    named = format_named(path)
    if named == "Parquet" or store.read(0, 5) == b"PAR1\x15":
        from fuzzyhash.sources.records.parquet import Parquet

        return Parquet(store, selection, spool)
    text = as_unicode(store)
    if named in ("JSONL", "JSON") or (
        named is None and text.head(1024).lstrip().startswith((b"{", b"["))
    ):
        return open_json(text, selection, named_lines=named == "JSONL")
    return Table(as_detected(text), selection, named)


def field_names(path: str) -> list[str]:
    return open_fields(path, Selection(), Spool()).field_names()
