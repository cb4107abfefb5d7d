"""Print the words in which two texts differ."""

import re

import click

from fuzzyhash.cli.terminal import printable
from fuzzyhash.features.shingle import Content
from fuzzyhash.reports.diff import SPACING_LEGEND, Excerpt, diff

MOST_READ = 2_000_000  # characters of each text
MOST_SHOWN = 200_000
LONGEST_PART = 2_000


def print_diff(left: Content, right: Content, left_name: str, right_name: str) -> None:
    """Changes are marked as by `git diff --word-diff`, and coloured too on a terminal."""
    found = diff(left, right, read=MOST_READ, show=MOST_SHOWN, longest_part=LONGEST_PART)
    if found.passages or found.spacing:
        click.secho(f"--- {printable(left_name)}", bold=True)
        click.secho(f"+++ {printable(right_name)}", bold=True)
    for old, new in found.passages + found.spacing:
        click.secho(f"@@ -{old.line} +{new.line} @@", fg="cyan")
        click.echo("- " + _marked(old, "[-{}-]", "red"))
        click.echo("+ " + _marked(new, "{{+{}+}}", "green"))
    for remark in [SPACING_LEGEND] * bool(found.spacing) + found.remarks:
        click.echo(printable(remark))


def _marked(excerpt: Excerpt, marks: str, colour: str) -> str:
    parts = [printable(re.sub(r"\s+", " ", part)) for part in excerpt.parts]
    parts[1::2] = [part and click.style(marks.format(part), fg=colour) for part in parts[1::2]]
    return "".join(parts).strip()
