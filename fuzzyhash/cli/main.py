"""The `fuzzyhash` command: finds the subcommand, and turns failures into one line and exit 2."""

import gc
import os
import signal
import sys
import warnings
from contextlib import suppress
from importlib import import_module

import click

from fuzzyhash import __version__
from fuzzyhash.cli.terminal import FAILED, complain, note
from fuzzyhash.errors import FuzzyHashError, UnknownOptionError

# Each is a module of this package with a `command`, imported only when it is run.
COMMANDS = ("dedupe", "passages", "apply", "undo", "hash", "compare", "index", "spam", "knn")
SHELL_EXPANDS_WILDCARDS = os.name != "nt"


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"fuzzyhash.cli.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if command and not SHELL_EXPANDS_WILDCARDS:
            from fuzzyhash.cli.wildcards import expand_wildcards

            arguments = list(expand_wildcards(arguments, command))
        return name, command, arguments

    def invoke(self, ctx: click.Context) -> object:
        try:
            status = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:  # `| head`; click would exit with 1, which means "no match"
            _die_of(getattr(signal, "SIGPIPE", signal.SIGTERM))
            raise
        except EOFError as error:  # click would take it for Ctrl-C
            raise RuntimeError("some input ended early") from error
        return status


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="fuzzyhash %(version)s")
def fuzzyhash() -> None:
    """Find near-duplicate text, binary data and vectors.

    \b
    Example:
      fuzzyhash dedupe ./docs
    """


def main() -> None:
    gc.set_threshold(50_000)  # commands make many small objects, and next to no cycles
    warnings.filterwarnings("ignore", module="PIL")  # of damaged tags, in files it does not name
    try:
        status = fuzzyhash.main(
            prog_name="fuzzyhash", standalone_mode=False, windows_expand_args=False
        )
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = FAILED
    except (click.Abort, KeyboardInterrupt):
        _die_of(signal.SIGINT)
        raise
    except Exception as error:  # left to Python, it would exit with 1, which means "no match"
        with suppress(Exception):  # nor may a full or closed standard error change the status
            _report(error)
        status = FAILED
        _discard_unwritable_output()
    gc.freeze()  # or Python would look for cycles once more on its way out
    sys.exit(status)


def _die_of(number: signal.Signals) -> None:
    """End as other filters do. Clean-up has run by now, and busy threads are not waited for."""
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _report(error: Exception) -> None:
    if isinstance(error, UnknownOptionError):
        error.function = ""  # a command's user has called none
    if isinstance(error, (click.ClickException, FuzzyHashError, OSError, MemoryError)):
        complain(_one_line(error))
        return

    import platform
    import traceback

    complain("internal error. This is a bug: please report it with the command and the lines below")
    note(f"fuzzyhash {__version__}, Python {platform.python_version()}, {platform.platform()}")
    for line in "".join(traceback.format_exception(error)).splitlines():
        note(line)


def _one_line(error: BaseException) -> str:
    if isinstance(error, click.ClickException):
        return " ".join(error.format_message().split())
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return "out of memory" if isinstance(error, MemoryError) else str(error)


def _discard_unwritable_output() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # or Python would fail on it again at exit, with another status
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
