"""Turn walked files into a corpus: of the files themselves, or of the records in them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from fuzzyhash.cli.options import together
from fuzzyhash.cli.terminal import complain
from fuzzyhash.errors import InputError, OptionError
from fuzzyhash.notes import Note
from fuzzyhash.sources.records import format_named
from fuzzyhash.sources.records.fields import Selection, listed
from fuzzyhash.sources.walk import File

if TYPE_CHECKING:  # these load NumPy, which a command should not pay for just to have the options
    from fuzzyhash.sources.corpus import Corpus
    from fuzzyhash.sources.records.scanner import Scanner

VECTOR_SUFFIXES = (".npy", ".npz")


# `fields`, `id_field` and `lines`, as `open_corpus` takes them.
record_options = together(
    click.option(
        "--field",
        "fields",
        multiple=True,
        metavar="NAME",
        help="Compare the records of JSONL, JSON, CSV, TSV or Parquet files by this field. "
        "May be repeated.",
    ),
    click.option(
        "--id-field", metavar="NAME", help="Name records by this field.  [default: FILE:LINE]"
    ),
    click.option("--lines", is_flag=True, help="Compare the lines of the files."),
)


def open_corpus(
    files: Sequence[File],
    *,
    fields: Sequence[str] = (),
    id_field: str | None = None,
    lines: bool = False,
    raw: bool = False,
    alone: bool = True,
    memory: int | None = None,
    scanner: "Callable[[], Scanner] | None" = None,
) -> tuple["Corpus", list[Note]]:
    """The corpus, and the files that take no part in it because they hold no records.

    It is a RecordCorpus under `fields` or `lines`, and else a FileCorpus, of bytes if `raw`.
    `alone` says that the files are compared with nothing else, so that a single one is a slip.
    """
    from fuzzyhash.sources.corpus import KEPT_IN_MEMORY, FileCorpus

    if fields and lines:
        raise OptionError("--field and --lines cannot be used together")
    if id_field is not None and not fields:
        raise OptionError("--id-field needs --field, to say what is compared")
    if fields or lines:
        from fuzzyhash.sources.records.corpus import RecordCorpus

        records = RecordCorpus(
            (file.path for file in files),
            Selection(tuple(fields), id_field),
            scanner() if scanner else None,
        )
        for path, warning, _ in records.warnings:
            complain(f"warning: {path}: {warning}")
        return records, records.left_out
    if alone and len(files) == 1 and format_named(files[0].path):
        raise OptionError(_ask_for_field(files[0].path))
    return FileCorpus(files, raw=raw, memory=min(memory or KEPT_IN_MEMORY, KEPT_IN_MEMORY)), []


def _ask_for_field(path: str) -> str:
    from fuzzyhash.sources.records.formats import field_names

    request = f"{path} is a data set: say what to compare with --field NAME"
    with suppress(InputError):
        if names := field_names(path):
            return f"{request}. Its fields are {listed(names)}"
    return f"{request}, or with --lines"
