"""`fuzzyhash knn`: build and query an index of vectors, or classify by nearest neighbours."""

import os
from collections.abc import Iterable
from itertools import chain, count, repeat
from typing import Any

import click
from numpy.typing import NDArray

from fuzzyhash import vectors
from fuzzyhash.cli.knn_classify import classify
from fuzzyhash.cli.knn_options import (
    index_options,
    read_matching,
    read_noting,
    reading_options,
    recall_option,
)
from fuzzyhash.cli.options import format_option, threads_option
from fuzzyhash.cli.printer import print_csv, print_json, print_table
from fuzzyhash.cli.terminal import DONE, NO_MATCH, counted, note
from fuzzyhash.errors import OptionError
from fuzzyhash.sources.vectors import naming
from fuzzyhash.vectors.index import DEFAULT_RECALL
from fuzzyhash.vectors.storage import is_index


@click.group()
def command() -> None:
    """Search vectors for nearest neighbours, or classify them.

    Vectors are read from .npy, .npz, CSV or space-separated text. Ids are row numbers from 0.

    \b
    Example:
      fuzzyhash knn build vectors.npy vectors.index
      fuzzyhash knn query vectors.index queries.npy -k 5
    """


@command.command()
@click.argument("source", metavar="VECTORS")
@click.argument("target", metavar="INDEX")
@index_options
@recall_option(DEFAULT_RECALL)
@click.option("-k", default=10, show_default=True, help="The number of neighbours to tune for.")
@reading_options
def build(
    source: str,
    target: str,
    array: str | None,
    label: str | None,
    settings: dict[str, Any],
    **options: Any,
) -> int:
    """Index the vectors of a file, and save the index.

    \b
    Example:
      fuzzyhash knn build vectors.npy vectors.index --metric cosine
    """
    if os.path.isfile(target) and os.path.getsize(target) and not is_index(target):
        raise OptionError(f"{target} exists and is not a vector index: choose another path")
    read = read_noting(source, array, label)
    with naming(source):
        index = vectors.build(read.rows, columns=read.headings, **options, **settings)
    index.save(target)
    size = f"{counted(len(index), 'vector')} of {index.dimension}"
    found = "recall not measured" if index.recall is None else f"recall {index.recall:.3f}"
    note(f"{target}: {size}, {index.kind}, {index.metric}, {found}")
    return DONE


@command.command()
@click.argument("index_path", metavar="INDEX")
@click.argument("source", metavar="QUERIES")
@click.option("-k", type=click.IntRange(1), help="Neighbours for each query.  [default: 10]")
@click.option("--radius", type=float, help="Give all neighbours within this distance.")
@reading_options
@format_option("table", "json", "csv")
@threads_option
def query(
    index_path: str,
    source: str,
    k: int | None,
    radius: float | None,
    array: str | None,
    label: str | None,
    output_format: str,
    threads: int | None,
) -> int:
    """Find the nearest indexed vectors to each row of a file.

    \b
    Example:
      fuzzyhash knn query vectors.index queries.npy -k 5
    """
    index = vectors.load(index_path)
    rows = read_matching(index.columns, source, array, label).rows
    with naming(source):
        if radius is None:
            found = list(zip(*index.query(rows, k or 10, threads=threads), strict=True))
        else:
            within = index.query_radius(rows, radius, threads=threads)
            found = [(distances[:k], ids[:k]) for distances, ids in within]
    _print_neighbours(found, output_format)
    return DONE if any(len(ids) for _, ids in found) else NO_MATCH


def _print_neighbours(
    found: Iterable[tuple[NDArray[Any], NDArray[Any]]], output_format: str
) -> None:
    answers = (
        (number, ids.tolist(), list(map(float, distances.astype(str))))  # as float32 prints them
        for number, (distances, ids) in enumerate(found)
    )
    if output_format == "json":
        print_json(dict(zip(("query", "ids", "distances"), each, strict=True)) for each in answers)
        return
    heading = "query", "rank", "id", "distance"
    rows = (row for number, *columns in answers for row in zip(repeat(number), count(1), *columns))
    if output_format == "csv":
        print_csv(heading, rows)
    else:
        print_table("{:>7} {:>5} {:>9}  {}", chain([heading], rows))


command.add_command(classify)
