"""The words in which two texts differ, as short passages with some context.

Similarity ignores letter case and punctuation. A diff shows them, because someone who is about to
discard a file needs to see that -5 mW became 5 MW. It ignores only spacing and how accents are
stored.
"""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from fuzzyhash.features.characters import GAP, describe
from fuzzyhash.features.shingle import Chunked, Content
from fuzzyhash.reports.diff_align import Change, align

CONTEXT = 10  # tokens on each side of a change
CHANGES_PER_PASSAGE = 8
ELLIPSIS = "…"


class Excerpt(NamedTuple):
    """One side of a passage. `parts` are unchanged and changed text by turns."""

    line: int  # of the first change
    parts: list[str]


class Passage(NamedTuple):
    left: Excerpt
    right: Excerpt


class Diff(NamedTuple):
    passages: list[Passage]
    remarks: list[str]  # what the passages leave out, or why there are none
    characters_read: int


def diff(left: Content, right: Content, *, read: int, show: int, longest_part: int) -> Diff:
    """Compare the first `read` characters of each text, and give about `show` characters of
    passages. A part of more than `longest_part` characters loses its middle."""
    if not (_is_text(left) and _is_text(right)):
        return Diff([], ["Binary content has no words to compare."], 0)
    names: dict[str, int] = defaultdict(count().__next__)
    old, new = _Text(left, read, names), _Text(right, read, names)
    changes = align(old.tokens, new.tokens)
    end = len(old.tokens)
    if changes and (
        old.is_cut_at(changes[-1].left_start) or new.is_cut_at(changes[-1].right_start)
    ):
        end = changes.pop().left_start  # the other text may go on in just the same way

    passages, shown = [], 0
    for cluster in _clusters(changes):
        if show <= 0:
            break
        # Context stops at the neighbouring changes, or it would show them as unchanged.
        before = changes[shown - 1].left_end if shown else 0
        shown += len(cluster)
        after = changes[shown].left_start if shown < len(changes) else end
        lead = min(CONTEXT, cluster[0].left_start - before)
        trail = min(CONTEXT, after - cluster[-1].left_end)
        passage = Passage(
            old.excerpt([change[:2] for change in cluster], lead, trail, longest_part),
            new.excerpt([change[2:] for change in cluster], lead, trail, longest_part),
        )
        passages.append(passage)
        show -= sum(len(part) for side in passage for part in side.parts)

    remarks = []
    if shown < len(changes):
        remarks.append(f"Showing the first {shown:,} of {len(changes):,} changes.")
    if old.was_cut or new.was_cut:
        remarks.append(f"Only the first {read:,} characters were compared word by word.")
    elif not changes:
        remarks.append("The words and punctuation are the same.")
    return Diff(passages, remarks, len(old.text) + len(new.text))


def _is_text(content: Content) -> bool:
    return content.is_text if isinstance(content, Chunked) else isinstance(content, str)


def _clusters(changes: list[Change]) -> Iterator[list[Change]]:
    """Gather the changes whose contexts would meet."""
    cluster: list[Change] = []
    for change in changes:
        if cluster and (
            len(cluster) == CHANGES_PER_PASSAGE
            or change.left_start - cluster[-1].left_end > 2 * CONTEXT
        ):
            yield cluster
            cluster = []
        cluster.append(change)
    if cluster:
        yield cluster


class _Kinds(dict[int, str]):
    """For str.translate: a space, a (m)ark, part of a (w)ord, or a token (a)lone."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isspace() or character == "\ufeff":
            kind = " "
        elif unicodedata.category(character)[0] == "M":
            kind = "m"
        else:
            _, word_form, _, _ = describe(character)
            kind = "a" if GAP in word_form else "w"
        self[code] = kind
        return kind


_KINDS = _Kinds()
_TOKEN = re.compile("w[wm]*|[am]m*")


class _Text:
    """The start of a text, cut into tokens. Equal tokens get equal numbers from `names`."""

    def __init__(self, content: Content, limit: int, names: dict[str, int]) -> None:
        text = _start_of(content, limit + 1)
        self.was_cut = len(text) > limit
        self.text = text = text[:limit].replace("\r\n", "\n").replace("\r", "\n")
        self.tokens: list[int] = []
        self._starts, self._ends = array("q"), array("q")
        for match in _TOKEN.finditer(text.translate(_KINDS)):
            start, end = match.span()
            if not (self.was_cut and end == len(text)):  # that may be half a word
                self.tokens.append(names[_composed(text[start:end])])
                self._starts.append(start)
                self._ends.append(end)
        self._line, self._counted = 1, 0

    def is_cut_at(self, token: int) -> bool:
        return self.was_cut and token == len(self.tokens)

    def excerpt(self, spans: list[tuple[int, int]], lead: int, trail: int, longest: int) -> Excerpt:
        """The changed `spans` of tokens in their context. Excerpts are to be taken in order."""
        first, last = spans[0][0] - lead, spans[-1][1] + trail
        cuts = [cut for span in spans for cut in self._characters(*span)]
        start, end = self._characters(first, last)
        self._line += self.text.count("\n", self._counted, cuts[0])
        self._counted = cuts[0]
        parts = [
            _shortened(self.text[begin:stop], longest)
            for begin, stop in zip([start, *cuts], [*cuts, end], strict=True)
        ]
        if first > 0:
            parts[0] = ELLIPSIS + parts[0]
        if last < len(self.tokens):
            parts[-1] += ELLIPSIS
        return Excerpt(self._line, parts)

    def _characters(self, first: int, last: int) -> tuple[int, int]:
        if first < last:
            return self._starts[first], self._ends[last - 1]
        place = self._ends[first - 1] if first else 0
        return place, place


def _composed(token: str) -> str:
    # No real word is this long, and normalizing a pile of accents takes quadratic time.
    return unicodedata.normalize("NFC", token) if len(token) < 256 else token


def _start_of(content: Content, length: int) -> str:
    if not isinstance(content, Chunked):
        return str(content[:length])
    text = ""
    for chunk in content.chunks():
        text += str(chunk)
        if len(text) >= length:
            break
    return text[:length]


def _shortened(part: str, longest: int) -> str:
    if len(part) <= longest:
        return part
    half = longest // 2
    return f"{part[:half]} [{ELLIPSIS}{len(part) - 2 * half:,} characters{ELLIPSIS}] {part[-half:]}"
