"""What every command needs to talk to a person: safe text, messages, progress, exit statuses."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from fuzzyhash.progress import Progress, no_progress

# Exit statuses, as for grep. A command returns one, and None counts as DONE.
DONE, NO_MATCH, FAILED, TOO_LITTLE = range(4)


def printable(text: object) -> str:
    """Escape whatever would act on a terminal or cannot be written to one."""
    text = str(text)
    if text.isascii() and text.isprintable():
        return text
    if not text.isprintable():
        text = "".join(each if each.isprintable() else _escape(each) for each in text)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _escape(character: str) -> str:
    if "\udc80" <= character <= "\udcff":  # a byte of a file name that is not UTF-8
        return f"\\x{ord(character) - 0xDC00:02x}"
    return ascii(character)[1:-1]


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def readable_size(size: float) -> str:
    if size < 999.5:
        return f"{size:.0f} B"
    for unit in ("kB", "MB", "GB", "TB"):
        size /= 1000
        if size < 999.5 or unit == "TB":
            break
    return f"{size:.1f} {unit}" if size < 99.95 else f"{size:.0f} {unit}"


def note(message: str) -> None:
    """A summary or a remark, on standard error."""
    click.echo(printable(message), err=True)


def complain(message: str) -> None:
    note(f"fuzzyhash: {message}")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show each stage on a terminal, and leave nothing behind."""
    if not sys.stderr.isatty():
        yield no_progress
        return

    from tqdm import tqdm

    bars: dict[str, tqdm[Any]] = {}
    # The terminal's echo of Ctrl-C must fit on the bar's line, or the bar is not wiped.
    width = max(0, os.get_terminal_size(sys.stderr.fileno()).columns - 3)

    def close() -> None:
        while bars:
            bars.popitem()[1].close()

    def show(stage: str, done: int, total: int | None) -> None:
        if stage not in bars:
            close()
            bars[stage] = tqdm(
                desc=stage, total=total, unit="", leave=False, delay=0.2, ncols=width
            )
        bars[stage].update(done - bars[stage].n)

    try:
        yield show
    finally:
        close()
