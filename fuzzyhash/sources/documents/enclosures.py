"""What a document holds besides its body: a separate part, which no score includes.

It rules a match out where the text is a mere label: two invoices with one cover note are no
duplicates, nor are two photos with one caption. Of any other match it tells what each side has
that the other lacks.
"""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

Kind = Literal[
    "attachment",
    "picture",
    "drawing",  # shapes on a page of a PDF, which other formats do not tell from their layout
    "frame or script",
    "embedded object",
    "mark",  # ink, a highlight or a stamp
    "digital signature",
    "comment",
    "form value",
    "member",  # of an archive
]

HALF = 32  # bits
_PLURALS = {"frame or script": "frames or scripts"}
_MOST_NAMES, _MOST_MEMBERS = 3, 20
ARCHIVE = "archive"


class Enclosures(NamedTuple):
    format: str = ""
    # A hash of a message's attachments in the high half, and of a caption's pictures in the low.
    key: int = 0
    items: Sequence[tuple[Kind, int, str]] = ()  # each with a hash of its content, and any name


NONE = Enclosures()


def rule_out(a: Any, b: Any) -> Any:
    """Whether two keys, or each two of two arrays, forbid a match. `Grouping` has this rule too.

    Pictures must agree only if both are under a caption, so one more word never parts two texts.
    """
    low = (1 << HALF) - 1
    return (a != b) & ((a >> HALF != b >> HALF) | ((a & low != 0) & (b & low != 0)))


def differences(a: Enclosures, b: Enclosures, path_a: str, path_b: str) -> list[str]:
    """Sentences on what each has that the other lacks."""
    names = [os.path.basename(path_a), os.path.basename(path_b)]
    name_a, name_b = names if names[0] != names[1] else (path_a, path_b)
    if ARCHIVE in (a.format, b.format):
        return list(_of_archives(a, b, name_a, name_b))
    return [
        f"{name} has {what} that {other} lacks."
        for ours, theirs, name, other in ((a, b, name_a, name_b), (b, a, name_b, name_a))
        for what in _lacked(ours, theirs)
    ]


def _lacked(ours: Enclosures, theirs: Enclosures) -> Iterator[str]:
    held = {(kind, hash) for kind, hash, _ in theirs.items}
    lacked = [(kind, name) for kind, hash, name in ours.items if (kind, hash) not in held]
    counts = Counter(kind for kind, _ in lacked)
    if ours.format != theirs.format:  # each format stores a picture in its own way
        del counts["drawing"], counts["embedded object"], counts["frame or script"]
        if any(kind in ("picture", "drawing") for kind, _ in held):
            del counts["picture"]
    for kind, count in counts.items():
        names = [name for each, name in lacked if each == kind and name]
        yield _counted(kind, count, names, _MOST_NAMES)


def _of_archives(a: Enclosures, b: Enclosures, name_a: str, name_b: str) -> Iterator[str]:
    def members(names: list[str]) -> str:
        return _counted("member", len(names), names, _MOST_MEMBERS)

    in_a, in_b = ({name: hash for _, hash, name in each.items} for each in (a, b))
    if a.format != b.format:
        name, held = (name_a, in_a) if a.format == ARCHIVE else (name_b, in_b)
        yield f"{name} is an archive of {members(list(held))}."
        return
    if changed := [name for name, hash in in_a.items() if in_b.get(name, hash) != hash]:
        yield f"They differ in {members(changed)}."
    for ours, theirs, name, other in (in_a, in_b, name_a, name_b), (in_b, in_a, name_b, name_a):
        if lacked := [each for each in ours if each not in theirs]:
            yield f"{name} has {members(lacked)} that {other} lacks."


def _counted(kind: Kind, count: int, names: list[str], most: int) -> str:
    listed = ", ".join(names[:most] + ["…"] * (len(names) > most))
    noun = kind if count == 1 else _PLURALS.get(kind, f"{kind}s")
    return f"{count:,} {noun}" + (f" ({listed})" if names else "")
