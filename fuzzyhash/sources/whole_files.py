"""Catch data sets that are about to be taken as whole files, because --field was forgotten."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, takewhile

from fuzzyhash.errors import InputError, OptionError
from fuzzyhash.notes import Code, Note
from fuzzyhash.sources.records import format_named
from fuzzyhash.sources.records.fields import listed
from fuzzyhash.sources.walk import File

_MAY_BE_SHARD = re.compile(r"json|\.p(?:arquet|q)").search  # quick, for large trees


def check_whole_files(
    paths: Sequence[str],
    files: list[File],
    against: Sequence[str] = (),
    references: Sequence[File] = (),
) -> list[Note]:
    """Refuse a lone data set or a folder of shards. Other tables may be meant as files."""
    tables = list(takewhile(format_named, (file.path for file in chain(references, files))))
    all_are_tables = len(tables) == len(references) + len(files)
    if all_are_tables and len(tables) == 1 and not any(map(os.path.isdir, against)):
        raise OptionError(_ask_for_field(tables[0]))
    if all(map(os.path.isdir, paths)) and 2 * len(shards := shards_among(files)) > len(files):
        raise OptionError(
            f"{_ask_for_field(shards[0])}. To compare whole shards, name them as files"
        )
    return [taken_whole(paths[0])] if all_are_tables and len(tables) > 1 else []


def shards_among(files: list[File]) -> list[str]:
    named = (file.path for file in files if _MAY_BE_SHARD(file.path[-16:].lower()))
    return [path for path in named if format_named(path) in ("JSONL", "Parquet")]


def taken_whole(path: str) -> Note:
    reason = "data sets are compared as whole files; to compare records, add --field NAME"
    return Note(path, reason, Code.CHECK_OPTIONS)


def _ask_for_field(path: str) -> str:
    from fuzzyhash.sources.records.formats import field_names

    request = f"{path} is a data set: say what to compare with --field NAME"
    with suppress(InputError):
        if names := field_names(path):
            return f"{request}. Its fields are {listed(names)}"
    return f"{request}, or with --lines"
