"""`fuzzyhash spam`: learn messages, check others against them, and forget them again."""

from collections import Counter
from collections.abc import Iterator

import click

from fuzzyhash.cli.options import database_argument, format_option, paths_argument
from fuzzyhash.cli.printer import print_json, print_table
from fuzzyhash.cli.skipped import report_skipped
from fuzzyhash.cli.terminal import (
    DONE,
    FAILED,
    NO_MATCH,
    TOO_LITTLE,
    complain,
    counted,
    note,
    progress_bar,
)
from fuzzyhash.progress import Progress
from fuzzyhash.sources.mailbox import Mailboxes
from fuzzyhash.sources.walk import STANDARD_INPUT
from fuzzyhash.spam.file import Label
from fuzzyhash.spam.filter import CheckResult, Explanation, SpamFilter

lines_option = click.option("--lines", is_flag=True, help="Each line is a message, such as an SMS.")


@click.group()
def command() -> None:
    """Learn spam and ham, and check mail against them.

    A PATH is a message, an mbox, a Maildir, a folder, a plain text, or - for standard input.

    \b
    Example:
      fuzzyhash spam learn spam.db --spam Junk.mbox --ham Maildir
      fuzzyhash spam check spam.db < message.eml
    """


@command.command()
@database_argument
@click.option("--spam", multiple=True, metavar="PATH", help="Unwanted mail. May be repeated.")
@click.option("--ham", multiple=True, metavar="PATH", help="Wanted mail. May be repeated.")
@lines_option
def learn(database: str, spam: tuple[str, ...], ham: tuple[str, ...], lines: bool) -> int:
    """Add messages to the filter DB, which is made if need be.

    Exits 3 if no message had enough content to learn.

    \b
    Example:
      fuzzyhash spam learn spam.db --spam Junk.mbox --ham Maildir
    """
    if not spam and not ham:
        raise click.UsageError("say what to learn, with --spam PATH or --ham PATH")
    if both := set(spam) & set(ham):
        raise click.UsageError(f"{min(both)} cannot be both --spam and --ham")
    given: dict[Label, tuple[str, ...]] = {"spam": spam, "ham": ham}
    sources = {label: Mailboxes(paths, lines=lines) for label, paths in given.items() if paths}
    usable = 0
    with SpamFilter(database) as spam_filter:
        for label, mailboxes in sources.items():
            with progress_bar() as progress:
                learned = spam_filter.learn_many(_to_learn(mailboxes, label, progress), label)
            usable += learned.new + learned.known
            note(
                f"{label}: {learned.new:,} learned, {learned.known:,} known already, "
                f"{learned.too_little:,} with too little content"
            )
        _describe(database, spam_filter)
        if contested := spam_filter.contested:
            note(
                f"{counted(contested, 'message')} learned as both will count as ham; "
                "to make one spam, forget it and learn it again"
            )
    return _status(DONE if usable else TOO_LITTLE, *sources.values())


@command.command()
@database_argument
@paths_argument
@click.option(
    "--threshold",
    type=float,
    metavar="T",
    help="The least score of spam.  [default: from 0.3 down to 0.13 as ham is learned]",
)
@click.option(
    "--explain", is_flag=True, help="Show the measures, and the phrases that weighed most."
)
@lines_option
@format_option("table", "json")
def check(
    database: str,
    paths: tuple[str, ...],
    threshold: float | None,
    explain: bool,
    lines: bool,
    output_format: str,
) -> int:
    """Judge messages, by default the one on standard input; for an mbox there, give -.

    Prints the verdict, the score and the closest known spam. Exits 0 if any message is spam, 1 if
    none is, and 3 if none had enough content to judge.

    \b
    Example:
      fuzzyhash spam check spam.db < message.eml
    """
    # A delivered message has an envelope line, and may quote another: it must not pass for an mbox.
    mailboxes = Mailboxes(paths or [STANDARD_INPUT], lines=lines, single=not paths)
    verdicts: Counter[str] = Counter()
    with SpamFilter(database) as spam_filter:
        if not spam_filter.counts["spam"]:
            complain(f"{database} has learned no spam yet")
        for id, message in mailboxes:
            why = spam_filter.explain(message, threshold=threshold) if explain else None
            result = why.result if why else spam_filter.check(message, threshold=threshold)
            verdicts[result.verdict] += 1
            (_print_json if output_format == "json" else _print_rows)(id, result, why)
    if verdicts.total() != 1:
        tally = ", ".join(f"{verdicts[each]:,} {each}" for each in ("spam", "clean", "unknown"))
        note(f"{counted(verdicts.total(), 'message')}: {tally}")
    status = DONE if verdicts["spam"] else NO_MATCH if verdicts["clean"] else TOO_LITTLE
    return _status(status, mailboxes)


@command.command()
@database_argument
@paths_argument
@click.option("--id", "ids", multiple=True, metavar="ID", help="A spam as `check` names it.")
@lines_option
def forget(database: str, paths: tuple[str, ...], ids: tuple[str, ...], lines: bool) -> int:
    """Undo the learning of messages, whether as spam or as ham.

    Exits 1 if none of them had been learned.

    \b
    Example:
      fuzzyhash spam forget spam.db mistake.eml
    """
    if not paths and not ids:
        raise click.UsageError("say what to forget, with a PATH, - or --id ID")
    mailboxes = Mailboxes(paths, lines=lines)
    with SpamFilter(database) as spam_filter:
        forgotten = sum(spam_filter.forget(id=id) for id in ids)
        forgotten += sum(spam_filter.forget(message) for _, message in mailboxes)
        note(f"forgot {counted(forgotten, 'message')}")
        _describe(database, spam_filter)
    return _status(DONE if forgotten else NO_MATCH, mailboxes)


def _to_learn(
    mailboxes: Mailboxes, label: Label, progress: Progress
) -> Iterator[tuple[str | None, bytes | str]]:
    for done, (id, message) in enumerate(mailboxes):
        progress(f"learning {label}", done, None)
        # Every piped message would have the same name, so the filter names it by its hash.
        yield None if id.partition(":")[0] == STANDARD_INPUT else id, message


def _print_json(id: str, result: CheckResult, why: Explanation | None) -> None:
    row = {"id": id, **result._asdict()}
    if why:
        row |= {"measures": why.measures, "phrases": [each._asdict() for each in why.phrases]}
    print_json([row])


def _print_rows(id: str, result: CheckResult, why: Explanation | None) -> None:
    closest = "" if result.match is None else f"  closest: {result.match}"
    print_table("{:<7}  {:.2f}  {}{}", [(result.verdict, result.score, id, closest)])
    if why:
        print_table("{1:>13.2f}  {0}", why.measures.items())
        print_table('{1:>+13.1f}  "{0}"', why.phrases)


def _describe(database: str, spam_filter: SpamFilter) -> None:
    counts = spam_filter.counts
    note(
        f"{database} holds {counts['spam']:,} spam and {counts['ham']:,} ham; "
        f"its threshold is {spam_filter.threshold:.2f}"
    )


def _status(otherwise: int, *sources: Mailboxes) -> int:
    """Report what was skipped. An input that could not be read makes the run a failure."""
    skipped = [each for mailboxes in sources for each in mailboxes.skipped]
    return FAILED if report_skipped(skipped) else otherwise
