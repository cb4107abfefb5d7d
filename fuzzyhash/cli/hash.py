"""`fuzzyhash hash`: print the digest of each file."""

from collections.abc import Iterator
from typing import Any

import click

from fuzzyhash.cli.options import (
    format_option,
    method_option,
    shingle_option,
    size_option,
    threads_option,
    walk_options,
)
from fuzzyhash.cli.printer import print_json, print_lines
from fuzzyhash.cli.skipped import report_skipped
from fuzzyhash.cli.terminal import DONE, FAILED, TOO_LITTLE, complain, printable
from fuzzyhash.digests.digest import Digest
from fuzzyhash.digests.methods import scheme_for
from fuzzyhash.notes import Note
from fuzzyhash.sources.digest_batches import digest_files
from fuzzyhash.sources.digest_lists import list_header, list_line
from fuzzyhash.sources.walk import walk


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@method_option("The kind of digest.", default="minhash")
@shingle_option
@size_option
@click.option("--seed", type=int, metavar="N", help="MinHash and SimHash: picks the hashing.")
@format_option("list", "legacy", "json")
@click.option(
    "--recursive",
    "-r",
    is_flag=True,
    expose_value=False,
    help="Changes nothing: folders are always read in full.",
)
@walk_options
@threads_option
def command(
    paths: tuple[str, ...],
    method: str,
    output_format: str,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    hidden: bool,
    threads: int | None,
    **settings: Any,
) -> int:
    """Print the digests of files and folders.

    A PATH of - is standard input. The tlsh and ssdeep commands read the output as a list of their
    own. --format legacy writes bare hex, for tlsh before 4 and for Meta's PDQ tools. Exits with 2
    if a file could not be read, and with 3 if none had a digest.

    \b
    Example:
      fuzzyhash hash samples/ --method tlsh > known.txt
    """
    options = {name: value for name, value in settings.items() if value is not None}
    scheme_for(method, str, options)  # refuses bad options before any file is read
    found = walk(paths, include=include, exclude=exclude, hidden=hidden)
    digests = digest_files(found.files, method, options, threads)
    printed = 0

    def named_digests() -> Iterator[tuple[str, Digest]]:
        nonlocal printed
        for file, outcome in zip(found.files, digests, strict=True):
            if isinstance(outcome, Note):
                found.skipped.append(outcome)
            else:
                printed += 1
                yield file.path, outcome

    if output_format == "json":
        print_json({"id": path, "digest": str(digest)} for path, digest in named_digests())
    else:
        print_lines(_list_lines(named_digests(), method, legacy=output_format == "legacy"))
    if not found.files and not found.skipped:
        complain("no files to read")
    if report_skipped(found.skipped):
        return FAILED
    return DONE if printed else TOO_LITTLE


def _list_lines(digests: Iterator[tuple[str, Digest]], method: str, legacy: bool) -> Iterator[str]:
    for number, (path, digest) in enumerate(digests):
        if number == 0 and (header := list_header(method)):
            yield header + "\n"
        yield list_line(printable(path), digest, legacy=legacy) + "\n"
