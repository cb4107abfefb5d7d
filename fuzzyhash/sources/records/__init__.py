"""Data sets, whose records are the documents: JSONL, JSON, CSV, TSV, Parquet and plain lines.

A data set is scanned once for where its records lie, and is read again by those offsets.
"""

from fuzzyhash.sources.compression import inner_suffix

_FORMATS = {
    ".jsonl": "JSONL",
    ".ndjson": "JSONL",
    ".json": "JSON",
    ".csv": "CSV",
    ".tsv": "TSV",
    ".tab": "TSV",
    ".parquet": "Parquet",
    ".pq": "Parquet",
}


def format_named(path: str) -> str | None:
    """The format of data set that a file's name promises, if any."""
    return _FORMATS.get(inner_suffix(path))
