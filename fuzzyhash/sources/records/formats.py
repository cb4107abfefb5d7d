"""Tell a data set's format, from its name or else from its content, and open it."""

from fuzzyhash.errors import InputError
from fuzzyhash.sources.records import format_named
from fuzzyhash.sources.records.dataset import Dataset, line_spans
from fuzzyhash.sources.records.fields import Selection
from fuzzyhash.sources.records.objects import JsonLines, open_json
from fuzzyhash.sources.records.store import Spool, Store, as_utf8, holds_text, open_unpacked
from fuzzyhash.sources.records.tables import Table


class NotTextError(InputError):
    def __init__(self, path: str) -> None:
        super().__init__(f"{path} is not text: it is binary, or UTF-16 without a byte order mark")


def open_lines(path: str, spool: Spool) -> Dataset:
    text = _text(open_unpacked(path, spool), spool)
    return Dataset(text, line_spans(text), Selection())


def open_fields(path: str, selection: Selection, spool: Spool) -> JsonLines | Table:
    store = open_unpacked(path, spool)
    named = format_named(path)
    if named == "Parquet" or store.read(0, 5) == b"PAR1\x15":
        from fuzzyhash.sources.records.parquet import Parquet

        return Parquet(store, selection, spool)
    text = _text(store, spool)
    if named in ("JSONL", "JSON") or (
        named is None and text.read(0, 1024).lstrip().startswith((b"{", b"["))
    ):
        return open_json(text, selection, named_lines=named == "JSONL")
    return Table(text, selection, tabs_first=named == "TSV")


def field_names(path: str) -> list[str]:
    return open_fields(path, Selection(), Spool()).field_names()


def _text(store: Store, spool: Spool) -> Store:
    if not holds_text(store):
        raise NotTextError(store.path)
    return as_utf8(store, spool)
