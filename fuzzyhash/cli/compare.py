"""`fuzzyhash compare`: how alike two files or digests are, by one method or by all."""

import os
from contextlib import ExitStack
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import click

from fuzzyhash.cli.options import format_option, length_option, method_option, shingle_option
from fuzzyhash.cli.printer import print_json, print_lines, print_table, table_line
from fuzzyhash.cli.terminal import DONE, NO_MATCH, TOO_LITTLE, complain
from fuzzyhash.digests.digest import Digest
from fuzzyhash.digests.methods import DATA_METHODS, parse, scheme_for
from fuzzyhash.digests.stream import digest_content
from fuzzyhash.duplicates.matchers.shingling import Shingling
from fuzzyhash.errors import (
    IncompatibleError,
    InputError,
    MissingExtraError,
    NoDigestError,
    OptionError,
    share,
)
from fuzzyhash.features.pictures import DETAILED_SIDE, Fault, PictureError, is_picture, read_picture
from fuzzyhash.sources.digest import digest_file
from fuzzyhash.sources.documents import enclosures
from fuzzyhash.sources.opener import chunks_in, copied, open_file
from fuzzyhash.sources.walk import STANDARD_INPUT

if TYPE_CHECKING:
    from fuzzyhash.digests.tlsh import Tlsh
    from fuzzyhash.sources.files import Document

STATUSES = {"identical": DONE, "similar": DONE, "different": NO_MATCH, "unknown": TOO_LITTLE}


class Side(NamedTuple):
    """One argument: a digest, or the path at which its content can be read."""

    label: str
    source: Digest | str
    document: "Document | None" = None  # as `dedupe` reads it, if both sides are files


class Finding(NamedTuple):
    method: str
    threshold: float
    verdict: str
    similarity: float | None = None
    distance: float | None = None
    reason: str | None = None


@click.command()
@click.argument("a")
@click.argument("b")
@method_option("Use only this kind of digest.  [default: all, side by side]")
@click.option(
    "--threshold",
    type=float,
    metavar="T",
    help="The least similarity, up to 1, that counts as similar.  [default: each method's own]",
)
@shingle_option
@length_option
@click.option("--diff", is_flag=True, help="Also show the words in which two files differ.")
@format_option("table", "json")
def command(
    a: str,
    b: str,
    method: str | None,
    threshold: float | None,
    shingle: str | None,
    length: bool,
    diff: bool,
    output_format: str,
) -> int:
    """Say how alike two files or digests are.

    A and B are each a file, a digest, or - for standard input. Exits with 0 if they are similar, 1
    if not, and 3 if there is too little to judge. Where all methods are shown, MinHash decides,
    or for two pictures their pixels.

    \b
    Example:
      fuzzyhash compare draft.txt final.txt
    """
    if threshold is not None:
        share("threshold", threshold)
    if a == b == STANDARD_INPUT:
        raise OptionError("only one of A and B can be standard input")
    with ExitStack() as cleanup:
        sides = _side(a, method, cleanup), _side(b, method, cleanup)
        if diff and (output_format == "json" or any(isinstance(s.source, Digest) for s in sides)):
            raise OptionError("--diff needs two files, and cannot be used with --format json")
        plans = _plans(sides, method, shingle)
        if not length and "tlsh" not in plans:
            raise OptionError("--no-length is for TLSH only")
        if any(scheme_for(each, str, options).reads_text for each, options in plans.items()):
            sides = _with_documents(*sides)
        identical = _identical(*(side.source for side in sides))
        findings = [_judge(sides, *plan, threshold, identical, length) for plan in plans.items()]
        if not method and _are_pictures(sides):
            findings[:0] = _judge_pictures(sides, threshold, identical)
        differences = _differences(*sides)
        if output_format == "json":
            methods = [finding._asdict() for finding in findings]
            result = {"a": a, "b": b, "verdict": findings[0].verdict, "methods": methods}
            print_json([result | ({"differences": differences} if differences else {})])
        else:
            _print_table(findings)
            print_lines(table_line("{}", (sentence,)) for sentence in differences)
        if diff:
            _print_diff(sides)
    return STATUSES[findings[0].verdict]


def _side(argument: str, method: str | None, cleanup: ExitStack) -> Side:
    if os.path.isfile(argument) and argument != STANDARD_INPUT:
        return Side(argument, argument)
    if os.path.isdir(argument):
        raise InputError(f"{argument} is a folder; to search folders, run fuzzyhash dedupe")
    if argument == STANDARD_INPUT or _is_pipe(argument):
        cleanup.enter_context(copied(argument))  # each method reads for itself
        return Side(argument, argument)
    if os.path.exists(argument):
        raise InputError(f"{argument} is not a regular file")
    try:
        return Side("the digest", parse(argument, method))
    except InputError as error:
        raise InputError(f"there is no such file, and {error}") from None


def _with_documents(a: Side, b: Side) -> tuple[Side, Side]:
    if isinstance(a.source, Digest) or isinstance(b.source, Digest):
        return a, b  # a file must then be read as the digest's own was
    from fuzzyhash.sources.files import read_document

    return a._replace(document=read_document(a.source)), b._replace(
        document=read_document(b.source)
    )


def _differences(a: Side, b: Side) -> list[str]:
    if not a.document or not b.document:
        return []
    return enclosures.differences(a.document.enclosures, b.document.enclosures, a.label, b.label)


def _is_pipe(path: str) -> bool:
    """Whether this is a shell's `<(command)`. A named FIFO may never be written to."""
    return path.startswith(("/dev/fd/", "/proc/self/fd/", "/dev/stdin")) and os.path.exists(path)


def _plans(
    sides: tuple[Side, Side], method: str | None, shingle: str | None
) -> dict[str, dict[str, Any]]:
    """The methods to use, each with its options. A digest brings its own."""
    options = {"shingle": shingle} if shingle is not None else {}
    if digests := [source for _, source, _ in sides if isinstance(source, Digest)]:
        given = digests[0]
        given.scheme.require(digests[-1].scheme)
        if method not in (None, given.method):
            raise IncompatibleError(f"that digest is of {given.method}, not of {method}")
        if options:
            given.scheme.require(scheme_for(given.method, str, given.settings | options))
        return {given.method: given.settings}
    if method:
        return {method: options}
    return {
        each: options if "shingle" in scheme_for(each, str, {}).settings else {}
        for each in DATA_METHODS
    }


def _identical(a: Digest | str, b: Digest | str) -> bool:
    if isinstance(a, Digest) or isinstance(b, Digest):
        return False
    with open_file(a) as left, open_file(b) as right:
        chunks = zip_longest(chunks_in(left), chunks_in(right))
        return all(ours == theirs for ours, theirs in chunks) and left.tell() > 0


def _judge(
    sides: tuple[Side, Side],
    method: str,
    options: dict[str, Any],
    threshold: float | None,
    identical: bool,
    length: bool,
) -> Finding:
    threshold = threshold or scheme_for(method, str, {}).threshold
    try:
        a, b = (_digest(side, method, options) for side in sides)
    except NoDigestError as error:
        verdict = "identical" if identical else "unknown"
        return Finding(method, threshold, verdict, reason=str(error))
    if a.settings != b.settings:
        return Finding(method, threshold, "different", reason="one is text and the other binary")
    similarity, distance = a.compare(b), a.distance(b)
    if not length and method == "tlsh":
        distance = cast("Tlsh", a).distance(b, length=False)
        similarity = a.scheme.similarity_of(distance)
    keys = [side.document.enclosures.key for side in sides if side.document]
    if keys and a.scheme.reads_text and similarity >= threshold and enclosures.rule_out(*keys):
        reason = "the text comes with other attachments or pictures"
        return Finding(method, threshold, "different", similarity, distance, reason)
    verdict = "identical" if identical else "similar" if similarity >= threshold else "different"
    return Finding(method, threshold, verdict, similarity, distance)


def _are_pictures(sides: tuple[Side, Side]) -> bool:
    return all(side.document and is_picture(side.document.content) for side in sides)


def _judge_pictures(
    sides: tuple[Side, Side], threshold: float | None, identical: bool
) -> list[Finding]:
    """By their pixels, as `dedupe` does, and by PDQ. By neither if they cannot be decoded."""
    least = threshold or scheme_for("minhash", str, {}).threshold
    contents: list[Any] = [side.document and side.document.content for side in sides]
    try:
        pictures = [read_picture(each, DETAILED_SIDE) for each in contents]
    except (PictureError, MissingExtraError) as error:
        if isinstance(error, PictureError) and error.fault == Fault.FRAMES and not identical:
            return [Finding("pixels", least, "unknown", reason="several frames or pages")]
        complain(f"warning: compared as bytes: {error}")
        return []
    from fuzzyhash.duplicates.matchers.pictures.pixels import best_likeness, is_flat

    if identical:
        found = Finding("pixels", least, "identical", 1.0)
    elif any(is_flat(each.pixels) for each in pictures):
        found = Finding("pixels", least, "unknown", reason="a flat picture")
    elif (score := best_likeness(*pictures)) is None:
        found = Finding("pixels", least, "different", reason="some part of them differs")
    else:
        found = Finding("pixels", least, "similar" if score >= least else "different", score)
    return [found, _judge(sides, "pdq", {}, threshold, identical, True)]


def _digest(side: Side, method: str, options: dict[str, Any]) -> Digest:
    label, source, document = side
    try:
        if isinstance(source, Digest):
            digest = source
        elif document and scheme_for(method, str, options).reads_text:
            as_in_dedupe = {"shingle": str(Shingling().of(document.content))}
            digest = digest_content(document.content, method, options or as_in_dedupe)
        else:
            digest = digest_file(source, method, **options)
    except NoDigestError as error:
        raise NoDigestError(f"{label}: {error}") from None
    if digest.degenerate:
        raise NoDigestError(f"{label}: too short or too uniform to tell")
    return digest


def _print_table(findings: list[Finding]) -> None:
    rows = [("method", "similarity", "threshold", "distance", "verdict")]
    for method, threshold, verdict, similarity, distance, reason in findings:
        alike = "-" if similarity is None else f"{similarity:.3f}"
        apart = "-" if distance is None else f"{round(distance, 3):g}"
        remark = f" ({reason})" if reason else ""
        rows.append((method, alike, f"{threshold:.3f}", apart, verdict + remark))
    print_table("{:<8}  {:>10}  {:>9}  {:>8}  {}", rows)


def _print_diff(sides: tuple[Side, Side]) -> None:
    from fuzzyhash.cli.diff import print_diff
    from fuzzyhash.sources.files import read_document

    print_lines(["\n"])
    left, right = ((side.document or read_document(str(side.source))).content for side in sides)
    print_diff(left, right, sides[0].label, sides[1].label)
