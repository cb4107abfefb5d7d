"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click

from fuzzyhash.digests.methods import METHODS
from fuzzyhash.features.shingle import SPELLINGS

Decorator = Callable[[Any], Any]

database_argument = click.argument("database", metavar="DB")
paths_argument = click.argument("paths", nargs=-1, metavar="[PATH]...")
threads_option = click.option(
    "--threads", type=int, metavar="N", help="Threads to use.  [default: every usable core]"
)
shingle_option = click.option("--shingle", metavar="S", help=f"MinHash and SimHash: {SPELLINGS}.")
size_option = click.option(
    "--size", type=int, metavar="N", help="MinHash's slots or SimHash's bits."
)
length_option = click.option(
    "--no-length",
    "length",
    is_flag=True,
    flag_value=False,
    default=True,
    help="TLSH: leave the length out of the distance, as tlsh -xlen does.",
)


def format_option(*formats: str) -> Decorator:
    """`--format`, passed as `output_format`. The first of `formats` is the default."""
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(formats, case_sensitive=False),
        default=formats[0],
        show_default=True,
        help="How to print the results.",
    )


def method_option(help: str, default: str | None = None) -> Decorator:
    methods = click.Choice(METHODS, case_sensitive=False)
    return click.option("--method", type=methods, default=default, show_default=True, help=help)


def together(*options: Decorator) -> Decorator:
    """One decorator for several options, which are listed in this order."""
    return lambda command: reduce(lambda so_far, option: option(so_far), reversed(options), command)


# `include`, `exclude` and `hidden`, as `sources.walk.walk` takes them.
walk_options = together(
    click.option("--include", multiple=True, metavar="GLOB", help="Read only matching files."),
    click.option(
        "--exclude", multiple=True, metavar="GLOB", help="Leave out matching files and folders."
    ),
    click.option("--hidden", is_flag=True, help="Also read hidden files and folders."),
)

record_options = together(
    click.option(
        "--field",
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

against_field_option = click.option(
    "--against-field",
    multiple=True,
    metavar="NAME",
    help="The reference set's field, if it is another. May be repeated.",
)

file_filter_options = together(
    click.option("--gitignore", is_flag=True, help="Leave out what Git's ignore files name."),
    click.option("--min-size", metavar="SIZE", help="Leave out smaller files, such as under 1kB."),
)

limit_options = together(
    threads_option,
    click.option(
        "--memory",
        metavar="SIZE",
        help="Spill to disk so as to stay within this, such as 4GB.  "
        "[default: half of the machine's]",
    ),
    click.option("--work-dir", metavar="DIR", help="Spill there, and resume from there if killed."),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)


def prints_results(output: str | None) -> bool:
    """With --output that file is the result, and the findings are listed only on request."""
    source = click.get_current_context().get_parameter_source("output_format")
    return output is None or (output != "-" and source is not click.core.ParameterSource.DEFAULT)
