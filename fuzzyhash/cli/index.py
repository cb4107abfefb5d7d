"""`fuzzyhash index`: keep digests in a file, and search them."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import click

from fuzzyhash.cli.options import (
    database_argument,
    format_option,
    length_option,
    method_option,
    paths_argument,
    record_options,
    shingle_option,
    size_option,
    threads_option,
    together,
    walk_options,
)
from fuzzyhash.cli.printer import print_csv, print_json, print_table
from fuzzyhash.cli.skipped import MOST_SHOWN, report_skipped
from fuzzyhash.cli.terminal import (
    DONE,
    FAILED,
    NO_MATCH,
    TOO_LITTLE,
    complain,
    counted,
    note,
    progress_bar,
    readable_size,
)
from fuzzyhash.digests.digest import Digest
from fuzzyhash.digests.methods import parse
from fuzzyhash.errors import InputError
from fuzzyhash.features.shingle import BYTES, TEXT, WORDS
from fuzzyhash.matches import Match, Pair
from fuzzyhash.notes import Code, Note
from fuzzyhash.progress import Progress
from fuzzyhash.reports.schema import note_entry
from fuzzyhash.search.entries import is_unwritten
from fuzzyhash.search.file import FORMAT
from fuzzyhash.search.folders import Added, check_for_data_sets, files_under, require_addable
from fuzzyhash.search.index import Index
from fuzzyhash.search.lists import add_listed
from fuzzyhash.sources.digest_batches import digest_files
from fuzzyhash.sources.digest_lists import read_list
from fuzzyhash.sources.walk import STANDARD_INPUT

list_option = click.option(
    "--list", "lists", multiple=True, metavar="FILE", help="A list made by tlsh, ssdeep or hash."
)


limit_options = together(
    click.option("--threshold", type=float, metavar="T", help="The least similarity, up to 1."),
    click.option("--max-distance", type=float, metavar="D", help="In the method's own unit."),
)


@click.group("index")
def command() -> None:
    """Keep digests in a file, and search them.

    \b
    Example:
      fuzzyhash index add known.db ./samples --method tlsh
      fuzzyhash index query known.db suspect.bin
    """


@command.command()
@database_argument
@paths_argument
@list_option
@method_option("The kind of digest.  [default: minhash]")
@limit_options
@shingle_option
@size_option
@click.option("--prune", is_flag=True, help="Remove the entries of files that are gone from PATH.")
@walk_options
@record_options
@threads_option
def add(
    database: str,
    paths: tuple[str, ...],
    lists: tuple[str, ...],
    prune: bool,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    hidden: bool,
    field: tuple[str, ...],
    id_field: str | None,
    lines: bool,
    threads: int | None,
    **settings: Any,
) -> int:
    """Add files, folders, records or digest lists, creating DB if need be.

    Files that have not changed are not read again. A new DB records the method and its options,
    and takes the threshold or distance as the default of its searches.

    \b
    Examples:
      fuzzyhash index add known.db ./samples --method tlsh
      fuzzyhash index add seen.db posts.jsonl --field text --id-field id
    """
    if not paths and not lists:
        raise click.UsageError("name a file or folder to add, or a digest list with --list")
    of_records = bool(field or id_field or lines)
    if prune and of_records:
        raise click.UsageError("--prune is for whole files; remove records by their ids")
    require_addable(paths)
    method = settings["method"]
    if lists and not method and not is_unwritten(database):
        with Index(database, create=False) as index:
            method = index.method
    listed, skipped = _read_lists(lists, method)
    if not is_unwritten(database):
        if settings["threshold"] is not None or settings["max_distance"] is not None:
            note(f"{database} keeps the threshold that it was made with; give another to `query`")
    elif listed:
        settings = _settings_to_hold(listed[0][1], settings)
    elif of_records and method in (None, "minhash", "simhash"):
        settings["shingle"] = settings["shingle"] or str(TEXT)  # as `dedupe --against DB` compares
    elif not paths and not settings["method"]:
        raise InputError(f"{lists[0]} holds no digests to tell the method by: give --method")
    with Index(database, **settings) as index, progress_bar() as progress:
        add_paths = partial(index.add_files, prune=prune)
        if of_records:
            add_paths = partial(index.add_records, field=field, id_field=id_field, lines=lines)
        filters: dict[str, Any] = {"include": include, "exclude": exclude, "hidden": hidden}
        result = add_paths(paths, **filters, threads=threads, progress=progress)
        if listed:
            add_listed(index, listed, result)
        total = len(index)
    result.skipped += skipped
    failed = report_skipped(result.warnings + result.skipped, MOST_SHOWN if of_records else None)
    note(f"{_tally(result)}; {database} holds {_entries(total)}")
    return FAILED if failed else DONE


@command.command()
@database_argument
@paths_argument
@click.option("--digest", "spelled", multiple=True, metavar="TEXT", help="Search for a digest.")
@list_option
@limit_options
@click.option("--top", type=int, metavar="K", help="At most K matches; alone, the K nearest.")
@length_option
@walk_options
@record_options
@format_option("table", "json", "csv")
@threads_option
def query(
    database: str,
    paths: tuple[str, ...],
    spelled: tuple[str, ...],
    lists: tuple[str, ...],
    threshold: float | None,
    max_distance: float | None,
    top: int | None,
    length: bool,
    field: tuple[str, ...],
    id_field: str | None,
    lines: bool,
    output_format: str,
    threads: int | None,
    **filters: Any,
) -> int:
    """Find the entries that match files, records, digests or standard input (-).

    Exits with 0 if anything matched, 1 if nothing did, and 3 if no input had enough content.

    \b
    Example:
      fuzzyhash index query known.db suspect.bin --top 3
    """
    if not (paths or spelled or lists):
        if sys.stdin.isatty():
            raise click.UsageError("name a file or folder to search for, or give --digest")
        paths = (STANDARD_INPUT,)
    with Index(database, create=False) as index:
        sought, notes = _read_lists(lists, index.method)
        sought += [(text, parse(text, index.method)) for text in spelled]
        limit = {"threshold": threshold, "max_distance": max_distance, "top": top, "length": length}
        queries: list[tuple[Any, list[Match]]] = []
        with progress_bar() as progress:
            of_records = field or id_field or lines
            choice = {"field": field, "id_field": id_field, "lines": lines} if of_records else {}
            digests_of = _digests_of_records if of_records else _digests_of_files
            read = digests_of(index, paths, choice | filters, threads, progress, notes)
            for batch in chain([sought], read):
                queries += _answered(index, batch, limit, notes)
    answers = [matches for _, matches in queries]
    skipped = [each for each in notes if not each.is_warning]
    if output_format == "json":
        answered = [{"id": name, "matches": list(map(_fields, each))} for name, each in queries]
        print_json([{"queries": answered, "skipped": list(map(note_entry, skipped))}])
    else:
        rows = ((name, match.id, match) for name, matches in queries for match in matches)
        _print_rows(("query", "match"), rows, output_format)
    failed = report_skipped(notes, MOST_SHOWN if of_records else None)
    note(f"{sum(map(bool, answers)):,} of {counted(len(answers), 'input')} matched")
    if failed:
        return FAILED
    return DONE if any(answers) else NO_MATCH if answers else TOO_LITTLE


@command.command()
@database_argument
@limit_options
@format_option("table", "json", "csv")
@threads_option
def pairs(database: str, output_format: str, **limit: Any) -> int:
    """List every pair of entries that match. Exits with 1 if there is none.

    \b
    Example:
      fuzzyhash index pairs known.db --threshold 0.9
    """
    with Index(database, create=False) as index:
        found, total = index.pairs(**limit), len(index)
    if output_format == "json":
        print_json([{"documents": total, "pairs": list(map(_fields, found))}])
    else:
        _print_rows(("a", "b"), ((pair.a, pair.b, pair) for pair in found), output_format)
    note(f"{counted(len(found), 'pair')} among {_entries(total)}")
    return DONE if found else NO_MATCH


@command.command()
@database_argument
@click.argument("names", nargs=-1, required=True, metavar="ID...")
def remove(database: str, names: tuple[str, ...]) -> int:
    """Remove entries by id, file or folder.

    No file is touched. Exits with 1 if some ID names no entry.

    \b
    Example:
      fuzzyhash index remove known.db ./samples/old
    """
    status, removed = DONE, 0
    with Index(database, create=False) as index:
        for name in dict.fromkeys(names):
            # A script may have given numbers as ids, and an empty name is not the current folder.
            is_number = name.removeprefix("-").isdecimal() and len(name) < 19
            count = (
                # A file goes by its real path if one elsewhere had already taken its name as an id.
                (os.path.isfile(name) and index.remove(os.path.realpath(name)))
                or index.remove(name)
                or (is_number and index.remove(int(name)))
                or len(index.remove_files([name] if name else []))
            )
            if not count:
                complain(f"{database} has no entry {name}")
                status = NO_MATCH
            removed += count
        note(f"{removed:,} removed; {database} holds {_entries(len(index))}")
    return status


@command.command()
@database_argument
@click.option("--ids", "with_ids", is_flag=True, help="Also list the ids.")
@format_option("table", "json")
def info(database: str, with_ids: bool, output_format: str) -> None:
    """Show the settings and the size of an index.

    \b
    Example:
      fuzzyhash index info known.db
    """
    with Index(database, create=False) as index:
        facts = {"entries": len(index), **index.settings, "format": FORMAT.version}
        ids = list(index) if with_ids else []
    size = os.path.getsize(database)
    if output_format == "json":
        print_json([{**facts, "bytes": size, **({"ids": ids} if with_ids else {})}])
        return
    rows = [*facts.items(), ("on disk", readable_size(size)), *(("id", id) for id in ids)]
    print_table("{:<14}{}", ((name.replace("_", " "), value) for name, value in rows))


def _digests_of_files(
    index: Index,
    paths: Sequence[str],
    filters: dict[str, Any],
    threads: int | None,
    progress: Progress,
    notes: list[Note],
) -> Iterator[list[tuple[Any, Digest]]]:
    found = files_under(paths, index.path, **filters)
    notes += found.skipped + check_for_data_sets(paths, found.files, index.reads_text)
    digests, batch = digest_files(found.files, index.method, index.options, threads), []
    for done, (file, digest) in enumerate(zip(found.files, digests, strict=True), 1):
        if isinstance(digest, Note):
            notes.append(digest)
        else:
            batch.append((file.path, digest))
        progress("hashing", done, len(found.files))
    yield batch


def _digests_of_records(
    index: Index,
    paths: Sequence[str],
    reading: dict[str, Any],
    threads: int | None,
    progress: Progress,
    notes: list[Note],
) -> Iterator[list[tuple[Any, Digest]]]:
    from fuzzyhash.search.records import Records  # which loads NumPy

    records = Records(paths, index.path, **reading)
    yield from records.digests(index.method, index.options, threads, progress)
    notes += records.notes


def _answered(
    index: Index, sought: list[tuple[Any, Digest]], limit: dict[str, Any], notes: list[Note]
) -> Iterator[tuple[Any, list[Match]]]:
    notes += [Note(id, "too short or uniform", Code.NO_DIGEST) for id, d in sought if d.degenerate]
    sought = [(id, digest) for id, digest in sought if not digest.degenerate]
    answers = index.query_many([digest for _, digest in sought], **limit)
    return zip((id for id, _ in sought), answers, strict=True)


def _read_lists(
    paths: Iterable[str], method: str | None
) -> tuple[list[tuple[str, Digest]], list[Note]]:
    lists = [read_list(path, method) for path in paths]
    entries = [entry for each in lists for entry in each.entries]
    return entries, [line for each in lists for line in each.skipped]


def _settings_to_hold(digest: Digest, given: dict[str, Any]) -> dict[str, Any]:
    """A list says what a new index is for, unless the options do."""
    implied = {"method": digest.method, **digest.settings}
    if implied.get("shingle") in (str(WORDS), str(BYTES)):  # by default an index holds both
        del implied["shingle"]
    if given["method"] not in (None, digest.method):
        raise InputError(f"the list holds {digest.method} digests, not {given['method']}")
    return {**implied, **{name: value for name, value in given.items() if value is not None}}


def _tally(result: Added) -> str:
    counts = {**vars(result), "skipped": len(result.skipped), "warnings": 0}
    return ", ".join(f"{n:,} {what}" for what, n in counts.items() if n or what == "added")


def _entries(count: int) -> str:
    return counted(count, "entry", "entries")


def _fields(result: Match | Pair) -> dict[str, Any]:
    return {**result._asdict(), "distance": result.distance}


def _print_rows(
    names: tuple[str, str], rows: Iterable[tuple[Any, Any, Match | Pair]], output_format: str
) -> None:
    if output_format == "csv":
        print_csv(
            [*names, "similarity", "distance"],
            ((str(a), str(b), each.similarity, f"{each.distance:g}") for a, b, each in rows),
        )
    elif table := [(each.similarity, round(each.distance, 3), a, b) for a, b, each in rows]:
        print_table("similarity  distance  {}  {}", [names])
        print_table("{:>10.3f}{:>10g}  {}  {}", table)
