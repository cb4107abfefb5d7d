"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

database_argument = click.argument("database", metavar="DB")
paths_argument = click.argument("paths", nargs=-1, metavar="[PATH]...")
threads_option = click.option(
    "--threads", type=int, metavar="N", help="Threads to use.  [default: every core]"
)


def format_option(*formats: str) -> Callable[[Command], Command]:
    """`--format`, passed as `output_format`. The first of `formats` is the default."""
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(formats, case_sensitive=False),
        default=formats[0],
        show_default=True,
        help="How to print the results.",
    )


def walk_options(command: Command) -> Command:
    """`include`, `exclude` and `hidden`, as `sources.walk.walk` takes them."""
    for option in (
        click.option("--hidden", is_flag=True, help="Also read hidden files and folders."),
        click.option(
            "--exclude", multiple=True, metavar="GLOB", help="Leave out matching files and folders."
        ),
        click.option("--include", multiple=True, metavar="GLOB", help="Read only matching files."),
    ):
        command = option(command)
    return command
