"""`fuzzyhash knn classify`: choose K, and set a kind of index against linear search."""

import unicodedata
from typing import Any

import click
import numpy as np

from fuzzyhash import vectors
from fuzzyhash.cli.knn_options import (
    index_options,
    read_matching,
    read_noting,
    reading_options,
    recall_option,
)
from fuzzyhash.cli.knn_plot import accuracy_plotter
from fuzzyhash.cli.options import format_option, threads_option
from fuzzyhash.cli.printer import print_json, print_lines, print_table
from fuzzyhash.cli.terminal import DONE, counted, note
from fuzzyhash.errors import InputError, OptionError
from fuzzyhash.sources.number_table import Vectors
from fuzzyhash.sources.vectors import naming, split_arrays
from fuzzyhash.vectors.classifier import VOTING_RECALL
from fuzzyhash.vectors.evaluation import Comparison, Labelled, compare
from fuzzyhash.vectors.space import Space

MOST_K = 1000  # for classify, which reports on every K of a range


def _k_range(_context: click.Context, _option: object, given: str) -> range:
    first, _, last = given.replace("..", "-").partition("-")
    try:
        ks = range(int(first), int(last or first) + 1)
    except ValueError:
        ks = range(0)
    if not ks or ks[0] < 1 or ks[-1] > MOST_K:
        raise click.BadParameter(f"give one K or a range such as 1-10, from 1 to {MOST_K}")
    return ks


@click.command()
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
@index_options
@recall_option(VOTING_RECALL)
@reading_options
@click.option("--test-array", metavar="NAME", help="The array of test vectors, in an .npz.")
@click.option("--test-label", metavar="COLUMN", help="As --label, if the test rows have another.")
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
    test_label: str | None,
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
    if not (array or test_array or test_path):
        array, test_array = split_arrays(train_path) or (None, None)
    known = read_noting(train_path, array, label)
    train = _labelled(train_path, known, options["metric"])
    wanted = _chosen_classes(classes, train)
    train = train.take(np.isin(train.labels, wanted))
    if test_path or test_array:
        if not test_label and (label or "").lower().endswith(".npy"):
            raise OptionError("say where the labels of the test rows are, with --test-label")
        path = test_path or train_path
        unseen = read_matching(known.headings, path, test_array, test_label or label)
        test = _labelled(path, unseen, options["metric"])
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
        print_json([sizes | result._asdict() | outcomes])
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
    rows: list[list[object]] = [["K", *columns, ""]]
    for k in result.chosen.accuracy:
        mark = "  chosen" if k == result.k and result.validation else ""
        rows.append([k, *(f"{column[k]:.2%}" for column in columns.values()), mark])
    print_table("{:>4}" + "{:>12}" * len(columns) + "{}", rows)
    print_lines(["\n"])
    print_lines(
        f"{kind}: {outcome.accuracy[result.k]:.2%} right at K = {result.k}; built in "
        f"{1000 * outcome.build_seconds:,.1f} ms, "
        f"classified in {1000 * outcome.query_seconds:,.1f} ms\n"
        for kind, outcome in outcomes.items()
    )


def _labelled(path: str, read: Vectors, metric: str) -> Labelled:
    rows, labels = read.rows, read.labels
    with naming(path):
        if labels is None:
            raise InputError("say where the labels are, as in --label last or --label y.npy")
        if labels.size != len(rows):
            raise InputError(
                f"it has {counted(len(rows), 'vector')} but {counted(labels.size, 'label')}"
            )
        Space.around(rows, metric).rows(rows)  # name a bad row before splitting renumbers them
        names = np.array([_class_name(each) for each in labels.ravel().astype(str).tolist()])
        missing = np.isin(names, ["", "nan"])
        if missing.any():
            raise InputError(f"row {missing.argmax()} has no label")
        if labels.dtype.kind == "f" and (labels % 1).any():
            raise InputError("its labels are fractions, and so look like a coordinate: see --label")
    return Labelled(rows, names)


def _class_name(label: str) -> str:
    """One spelling for 3 and 3.0, for Cat and cat, and for é as one code point or two."""
    name = unicodedata.normalize("NFKC", label).strip().casefold()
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
