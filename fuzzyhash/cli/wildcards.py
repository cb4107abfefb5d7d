"""Expand wildcards on Windows, whose shells leave that to the program.

Click would expand them all, and so turn `--include *.md` into the names in the current folder.
"""

import os
from collections.abc import Iterator, Sequence
from glob import glob

import click


def expand_wildcards(arguments: Sequence[str], command: click.Command) -> Iterator[str]:
    """What a Unix shell would pass, if the value of each option that takes a GLOB were quoted."""
    take_globs = set(_glob_options(command))
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if before in take_globs or os.path.lexists(argument):  # "a[1].txt" may be a file's name
            yield argument
        else:
            path = os.path.expanduser(argument)
            yield from sorted(glob(path, recursive=True)) or [path]


def _glob_options(command: click.Command) -> Iterator[str]:
    for parameter in command.params:
        if parameter.metavar == "GLOB":
            yield from parameter.opts
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            yield from _glob_options(subcommand)
