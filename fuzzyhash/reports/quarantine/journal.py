"""A quarantine's journal: where each of its files came from. docs/review.md gives the format.

An entry is on disk before its file moves, and the journal is only ever replaced whole. So an entry
says that a file may be in the quarantine, and the folder itself says whether it is.
"""

import json
import os
from contextlib import AbstractContextManager
from io import StringIO
from typing import Any, NamedTuple

from fuzzyhash.errors import StorageError
from fuzzyhash.reports.quarantine.moves import sync_folder
from fuzzyhash.reports.quarantine.report import is_path
from fuzzyhash.sources.text import decode
from fuzzyhash.sources.walk import QUARANTINE_JOURNAL
from fuzzyhash.storage.atomic import replacing
from fuzzyhash.storage.locks import exclusive

FORMAT = "fuzzyhash-quarantine"
VERSION = 1
LOCK = ".fuzzyhash-lock"  # empty, and means nothing unless a process holds it


class Entry(NamedTuple):
    original: str  # absolute
    stored: str  # relative to the quarantine, with forward slashes
    keeper: str  # absolute


def is_quarantine(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, QUARANTINE_JOURNAL))


def create(folder: str) -> None:
    """Make `folder` a quarantine. An empty journal is a valid one, so this cannot be half done."""
    os.makedirs(folder, mode=0o700, exist_ok=True)
    os.close(os.open(os.path.join(folder, QUARANTINE_JOURNAL), os.O_CREAT | os.O_WRONLY, 0o600))
    sync_folder(os.path.dirname(os.path.abspath(folder)))


def locked(folder: str) -> AbstractContextManager[None]:
    """Keep other runs out of a quarantine."""
    return exclusive(os.path.join(folder, LOCK), f"{folder}: another apply or undo is using it")


def write(folder: str, entries: list[Entry]) -> None:
    lines = [{"format": FORMAT, "version": VERSION}, *(entry._asdict() for entry in entries)]
    with replacing(os.path.join(folder, QUARANTINE_JOURNAL)) as file:
        file.writelines(json.dumps(line).encode() + b"\n" for line in lines)
    sync_folder(folder)


def read(folder: str) -> list[Entry]:
    if not is_quarantine(folder):
        raise StorageError(f"{folder}: not a quarantine: it holds no {QUARANTINE_JOURNAL}")
    path = os.path.join(folder, QUARANTINE_JOURNAL)
    with open(path, "rb") as file:
        text = StringIO(decode(file.read()), newline=None)
    lines = [(number, line) for number, line in enumerate(text, 1) if line.strip()]
    entries = []
    for number, line in lines:
        try:
            if number == lines[0][0]:
                _check_header(json.loads(line))
            else:
                entries.append(_entry(json.loads(line)))
        except (ValueError, RecursionError) as error:
            cause = "not valid JSON" if isinstance(error, json.JSONDecodeError) else error
            raise StorageError(f"{path}: line {number}: {cause}; no file was moved") from None
    return entries


def _check_header(header: Any) -> None:
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ValueError("not the header of a fuzzyhash journal")
    if header.get("version") != VERSION:
        raise ValueError(f"version {header.get('version')!r}, and this fuzzyhash reads {VERSION}")


def _entry(line: Any) -> Entry:
    if not isinstance(line, dict) or not all(is_path(line.get(key)) for key in Entry._fields):
        raise ValueError('an entry needs the paths "original", "stored" and "keeper"')
    entry = Entry(*(line[key] for key in Entry._fields))
    if not os.path.isabs(entry.original):
        raise ValueError('"original" must be an absolute path')
    run, *rest = entry.stored.split("/")
    if not run.isdecimal() or not rest or {"", ".", ".."}.intersection(rest):
        raise ValueError('"stored" must be a path inside one of the numbered folders')
    return entry
