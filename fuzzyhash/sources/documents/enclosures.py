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
]

HALF = 32  # bits
_PLURALS = {"frame or script": "frames or scripts"}
_MOST_NAMES = 3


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
        listed = ", ".join(names[:_MOST_NAMES] + ["…"] * (len(names) > _MOST_NAMES))
        noun = kind if count == 1 else _PLURALS.get(kind, f"{kind}s")
        yield f"{count:,} {noun}" + (f" ({listed})" if names else "")
