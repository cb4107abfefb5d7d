"""`fuzzyhash index`: keep digests in a file, and search them."""

import os
import sys
from collections.abc import Iterable
from typing import Any

import click

from fuzzyhash.cli.options import (
    database_argument,
    format_option,
    length_option,
    method_option,
    paths_argument,
    shingle_option,
    size_option,
    threads_option,
    together,
    walk_options,
)
from fuzzyhash.cli.printer import print_csv, print_json, print_table
from fuzzyhash.cli.skipped import report_skipped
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
from fuzzyhash.features.shingle import BYTES, WORDS
from fuzzyhash.matches import Match, Pair
from fuzzyhash.notes import Code, Note
from fuzzyhash.reports.schema import note_entry
from fuzzyhash.search.entries import is_unwritten
from fuzzyhash.search.file import FORMAT
from fuzzyhash.search.folders import Added, files_under, require_addable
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
@threads_option
def add(
    database: str,
    paths: tuple[str, ...],
    lists: tuple[str, ...],
    prune: bool,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    hidden: bool,
    threads: int | None,
    **settings: Any,
) -> int:
    """Add files, folders or digest lists, creating DB if need be.

    Files that have not changed are not read again. A new DB records the method and its options,
    and takes the threshold or distance as the default of its searches.

    \b
    Example:
      fuzzyhash index add known.db ./samples --method tlsh
    """
    if not paths and not lists:
        raise click.UsageError("name a file or folder to add, or a digest list with --list")
    require_addable(paths)
    listed, skipped = _read_lists(lists)
    if not is_unwritten(database):
        if settings["threshold"] is not None or settings["max_distance"] is not None:
            note(f"{database} keeps the threshold that it was made with; give another to `query`")
    elif listed:
        settings = _settings_to_hold(listed[0][1], settings)
    elif not paths and not settings["method"]:
        raise InputError(f"{lists[0]} holds no digests to tell the method by: give --method")
    with Index(database, **settings) as index, progress_bar() as progress:
        result = index.add_files(
            paths,
            prune=prune,
            include=include,
            exclude=exclude,
            hidden=hidden,
            threads=threads,
            progress=progress,
        )
        if listed:
            add_listed(index, listed, result)
        total = len(index)
    result.skipped += skipped
    failed = report_skipped(result.skipped)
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
    output_format: str,
    threads: int | None,
    **filters: Any,
) -> int:
    """Find the entries that match files, digests or standard input (-).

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
        sought, skipped = _read_lists(lists)
        sought += [(text, parse(text)) for text in spelled]
        found = files_under(paths, database, **filters)
        skipped += found.skipped
        names = [file.path for file in found.files]
        digests = digest_files(found.files, index.method, index.options, threads)
        with progress_bar() as progress:
            for done, (name, digest) in enumerate(zip(names, digests, strict=True), 1):
                if isinstance(digest, Note):
                    skipped.append(digest)
                else:
                    sought.append((name, digest))
                progress("hashing", done, len(names))
        skipped += [
            Note(name, "too short or uniform", Code.NO_DIGEST) for name, d in sought if d.degenerate
        ]
        sought = [(name, digest) for name, digest in sought if not digest.degenerate]
        answers = index.query_many(
            [digest for _, digest in sought],
            threshold=threshold,
            max_distance=max_distance,
            top=top,
            length=length,
        )
    queries = [(name, matches) for (name, _), matches in zip(sought, answers, strict=True)]
    if output_format == "json":
        answered = [{"id": name, "matches": list(map(_fields, each))} for name, each in queries]
        print_json([{"queries": answered, "skipped": list(map(note_entry, skipped))}])
    else:
        rows = ((name, match.id, match) for name, matches in queries for match in matches)
        _print_rows(("query", "match"), rows, output_format)
    failed = report_skipped(skipped)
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


def _read_lists(paths: Iterable[str]) -> tuple[list[tuple[str, Digest]], list[Note]]:
    lists = [read_list(path) for path in paths]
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
    counts = {**vars(result), "skipped": len(result.skipped)}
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
