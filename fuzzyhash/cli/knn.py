"""`fuzzyhash knn`: build and query an index of vectors, or classify by nearest neighbours."""

import csv
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from fuzzyhash import vectors
from fuzzyhash.cli.knn_plot import accuracy_plotter
from fuzzyhash.cli.options import Command, format_option, threads_option
from fuzzyhash.cli.terminal import DONE, NO_MATCH, counted, note
from fuzzyhash.errors import InputError, OptionError
from fuzzyhash.sources.vectors import Vectors, read_vectors
from fuzzyhash.vectors.classifier import VOTING_RECALL
from fuzzyhash.vectors.evaluation import Comparison, Labelled, compare
from fuzzyhash.vectors.index import DEFAULT_RECALL
from fuzzyhash.vectors.space import METRICS, Space
from fuzzyhash.vectors.storage import is_index

MOST_K = 1000  # for classify, which reports on every K of a range


def _choice(name: str, choices: tuple[str, ...], help: str) -> Callable[[Command], Command]:
    kind = click.Choice(choices, case_sensitive=False)
    return click.option(name, type=kind, default=choices[0], show_default=True, help=help)


def _settings(_context: click.Context, _option: object, given: tuple[str, ...]) -> dict[str, Any]:
    settings = {}
    for setting in given:
        name, _, value = setting.partition("=")
        if name in ("vectors", "kind", "metric", "recall", "k", "threads", "seed"):
            raise click.BadParameter(f"{name} is not an option of a kind: see --help")
        try:
            settings[name] = json.loads(value.lower())
        except ValueError:
            raise click.BadParameter(
                f"{setting!r} should be like cells=256 or published=true"
            ) from None
    return settings


def _recall_option(default: float) -> Callable[[Command], Command]:
    help = "Share of true neighbours that an approximate kind is tuned to find."
    return click.option("--recall", default=default, show_default=True, help=help)


def _index_options(command: Command) -> Command:
    for option in (
        click.option(
            "--seed", type=click.IntRange(0), default=0, help="Seed of the random choices."
        ),
        click.option(
            "--set",
            "settings",
            multiple=True,
            metavar="NAME=VALUE",
            callback=_settings,
            help="An option of the kind, such as cells=256.",
        ),
        _choice("--metric", METRICS, "How distance is measured."),
        _choice("--kind", vectors.KINDS, "The kind of index."),
    ):
        command = option(command)
    return command


def _reading_options(command: Command) -> Command:
    for option in (
        click.option(
            "--label",
            metavar="COLUMN",
            help="The labels: a heading, a number from 1, first, last, or an .npz array.",
        ),
        click.option("--array", metavar="NAME", help="The array to read, of an .npz with several."),
    ):
        command = option(command)
    return command


@click.group()
def command() -> None:
    """Search vectors for nearest neighbours, or classify them.

    Vectors are read from .npy, .npz, CSV or space-separated text. Ids are row numbers from 0.
    """


@command.command()
@click.argument("source", metavar="VECTORS")
@click.argument("target", metavar="INDEX")
@_index_options
@_recall_option(DEFAULT_RECALL)
@click.option("-k", default=10, show_default=True, help="The number of neighbours to tune for.")
@_reading_options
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
    rows = _read(source, array, label).rows
    with _naming(source):
        index = vectors.build(rows, **options, **settings)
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
@_reading_options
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
    rows = _read(source, array, label).rows
    with _naming(source):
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
    table = csv.writer(sys.stdout, lineterminator="\n")

    def show(*cells: object) -> None:
        if output_format == "csv":
            table.writerow(cells)
        else:
            print("{:>7} {:>5} {:>9}  {}".format(*cells))

    if output_format != "json":
        show("query", "rank", "id", "distance")
    for number, (distances, ids) in enumerate(found):
        shortest = [float(str(distance)) for distance in distances]  # as float32 prints them
        if output_format == "json":
            print(json.dumps({"query": number, "ids": ids.tolist(), "distances": shortest}))
        else:
            for rank, neighbour in enumerate(zip(ids.tolist(), shortest, strict=True), 1):
                show(number, rank, *neighbour)


def _k_range(_context: click.Context, _option: object, given: str) -> range:
    first, _, last = given.replace("..", "-").partition("-")
    try:
        ks = range(int(first), int(last or first) + 1)
    except ValueError:
        ks = range(0)
    if not ks or ks[0] < 1 or ks[-1] > MOST_K:
        raise click.BadParameter(f"give one K or a range such as 1-10, from 1 to {MOST_K}")
    return ks


@command.command()
@click.argument("train_path", metavar="TRAIN")
@click.argument("test_path", metavar="[TEST]", required=False)
@click.option(
    "-k",
    "ks",
    default="1-10",
    show_default=True,
    metavar="K[-K]",
    callback=_k_range,
    help="One K, or a range to choose from.",
)
@click.option("--classes", metavar="A,B,…", help="Use only these classes.")
@click.option("--train-size", type=click.IntRange(1), metavar="N", help="Train on N random rows.")
@click.option("--plot", metavar="FILE", help="Draw accuracy against K, as .png, .svg or .pdf.")
@_index_options
@_recall_option(VOTING_RECALL)
@_reading_options
@click.option("--test-array", metavar="NAME", help="The array of test vectors, in an .npz.")
@format_option("table", "json")
@threads_option
def classify(
    train_path: str,
    test_path: str | None,
    ks: range,
    classes: str | None,
    train_size: int | None,
    plot: str | None,
    array: str | None,
    test_array: str | None,
    label: str | None,
    output_format: str,
    seed: int,
    settings: dict[str, Any],
    **options: Any,
) -> int:
    """Choose K on a validation split, then compare accuracy and time with linear search.

    Without test vectors, a fifth of TRAIN is held out to be them.

    \b
    Example:
      fuzzyhash knn classify digits.npz -k 1-10 --plot accuracy.png
    """
    draw = accuracy_plotter(plot) if plot else None
    train = _read_labelled(train_path, array, label, options["metric"])
    wanted = _chosen_classes(classes, train)
    train = train.take(np.isin(train.labels, wanted))
    if test_path or test_array:
        test = _read_labelled(test_path or train_path, test_array, label, options["metric"])
        test = test.take(np.isin(test.labels, wanted)) if classes else test
        if not np.isin(test.labels, wanted).any():
            raise InputError("no test row has a label that is among the training classes")
    else:
        train, test = train.hold_out(seed)
    if train_size:
        if train_size > len(train.rows):
            raise OptionError(
                f"--train-size is {train_size:,}, but there are {len(train.rows):,} rows"
            )
        train = train.split(train_size, seed)[0]

    result = compare(vectors.KNNClassifier(**options, **settings, seed=seed), train, test, ks, seed)
    sizes = {"classes": len(wanted), "train": len(train.rows), "test": len(test.rows)}
    if output_format == "json":
        outcomes = {"chosen": result.chosen._asdict(), "linear": result.linear._asdict()}
        print(json.dumps(sizes | result._asdict() | outcomes))
    else:
        note("{classes:,} classes, {train:,} training rows, {test:,} test rows".format(**sizes))
        _print_comparison(result)
    if draw:
        draw(result)
    return DONE


def _print_comparison(result: Comparison) -> None:
    outcomes = {outcome.kind: outcome for outcome in (result.chosen, result.linear)}
    columns = {"validation": result.validation} if result.validation else {}
    columns |= {kind: outcome.accuracy for kind, outcome in outcomes.items()}
    print("   K" + "".join(f"{name:>12}" for name in columns))
    for k in result.chosen.accuracy:
        mark = "  chosen" if k == result.k and result.validation else ""
        print(f"{k:>4}" + "".join(f"{column[k]:>12.2%}" for column in columns.values()) + mark)
    print()
    for kind, outcome in outcomes.items():
        print(
            f"{kind}: {outcome.accuracy[result.k]:.2%} right at K = {result.k}; built in "
            f"{1000 * outcome.build_seconds:,.1f} ms, "
            f"classified in {1000 * outcome.query_seconds:,.1f} ms"
        )


def _read(path: str, array: str | None, label: str | None) -> Vectors:
    read = read_vectors(path, array=array, label=label)
    if read.ignored:
        note(f"{path}: not read as coordinates: {', '.join(read.ignored)}")
    return read


def _read_labelled(path: str, array: str | None, label: str | None, metric: str) -> Labelled:
    rows, labels, _ = _read(path, array, label)
    with _naming(path):
        if labels is None:
            raise InputError("say where the labels are, as in --label first or --label last")
        if labels.size != len(rows):
            raise InputError(
                f"it has {counted(len(rows), 'vector')} but {counted(labels.size, 'label')}"
            )
        Space.around(rows, metric).rows(rows)  # name a bad row before splitting renumbers them
        names = np.array([_class_name(each) for each in labels.ravel().astype(str).tolist()])
        missing = np.isin(names, ["", "nan"])
        if missing.any():
            raise InputError(f"row {missing.argmax()} has no label")
    return Labelled(rows, names)


def _class_name(label: str) -> str:
    """One spelling for 3, 3.0 and 3.0000, and for Cat and cat."""
    name = label.strip().casefold()
    try:
        return name if name.isdigit() else repr(float(name)).removesuffix(".0")
    except ValueError:
        return name


def _chosen_classes(classes: str | None, train: Labelled) -> list[str]:
    present: list[str] = np.unique(train.labels).tolist()
    wanted = sorted(set(map(_class_name, classes.split(",")))) if classes else present
    if absent := sorted(set(wanted) - set(present)):
        raise OptionError(
            f"no training row has the class {absent[0]!r}; there are {', '.join(present[:20])}"
        )
    return wanted


@contextmanager
def _naming(path: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
