"""The options that the `knn` commands share, and the reading of their files."""

import json
from typing import Any

import click

from fuzzyhash import vectors
from fuzzyhash.cli.options import Decorator, together
from fuzzyhash.cli.terminal import note
from fuzzyhash.sources.number_table import Vectors
from fuzzyhash.sources.vectors import naming, read_vectors
from fuzzyhash.vectors.columns import Names, in_order_of, share_no_name, usable
from fuzzyhash.vectors.space import METRICS


def _choice(name: str, choices: tuple[str, ...], help: str) -> Decorator:
    kind = click.Choice(choices, case_sensitive=False)
    return click.option(name, type=kind, default=choices[0], show_default=True, help=help)


def _settings(_context: click.Context, _option: object, given: tuple[str, ...]) -> dict[str, Any]:
    settings = {}
    for setting in given:
        name, _, value = setting.partition("=")
        if name in ("vectors", "kind", "metric", "recall", "k", "threads", "seed", "columns"):
            raise click.BadParameter(f"{name} is not an option of a kind: see --help")
        try:
            settings[name] = json.loads(value.lower())
        except ValueError:
            raise click.BadParameter(
                f"{setting!r} should be like cells=256 or published=true"
            ) from None
    return settings


def recall_option(default: float) -> Decorator:
    help = "Share of true neighbours that an approximate kind is tuned to find."
    return click.option("--recall", default=default, show_default=True, help=help)


index_options = together(
    _choice("--kind", vectors.KINDS, "The kind of index."),
    _choice("--metric", METRICS, "How distance is measured."),
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="NAME=VALUE",
        callback=_settings,
        help="An option of the kind, such as cells=256.",
    ),
    click.option("--seed", type=click.IntRange(0), default=0, help="Seed of the random choices."),
)


reading_options = together(
    click.option("--array", metavar="NAME", help="The array to read, of an .npz with several."),
    click.option(
        "--label",
        metavar="COLUMN",
        help="The labels: a heading, a number from 1, first, last, an .npz array or an .npy file.",
    ),
)


def read_noting(path: str, array: str | None, label: str | None) -> Vectors:
    read = read_vectors(path, array=array, label=label)
    if read.ignored:
        note(f"{path}: not read as coordinates: {', '.join(read.ignored)}")
    return read._replace(headings=usable(read.headings))


def read_matching(known: Names, path: str, array: str | None, label: str | None) -> Vectors:
    """Read vectors with their columns in the order of the `known` ones."""
    read = read_noting(path, array, label)
    if share_no_name(known, read.headings):
        note(f"{path}: no heading is among those that were indexed, so columns go by position")
    with naming(path):
        return read._replace(rows=in_order_of(known, read.headings, read.rows))
