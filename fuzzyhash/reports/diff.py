"""The words in which two texts differ, as short passages with some context.

Similarity ignores letter case and punctuation. A diff shows them, because someone who is about to
discard a file needs to see that -5 mW became 5 MW. Spacing is compared apart from the words: it is
mostly noise, but it also puts a value in its column and a statement in its block. Only line ends
and the way that accents are stored count for nothing.
"""

import re
import unicodedata
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count, pairwise
from typing import NamedTuple

from fuzzyhash.features.characters import continues_word
from fuzzyhash.features.shingle import Chunked, Content
from fuzzyhash.reports.diff_align import Change, align

CONTEXT = 10  # tokens on each side of a change
CHANGES_PER_PASSAGE = 8
SPACING_BESIDE_WORDS = 3  # passages. A text that was wrapped anew would fill the diff with them
ELLIPSIS = "…"
SAME_TEXT = "The text is the same."
SPACING_LEGEND = "· is a space, → a tab, ↵ a line end and ⍽ another kind of space."
_SPACING_SIGNS = {" ": "·", "\t": "→", "\n": "↵"}


class Excerpt(NamedTuple):
    """One side of a passage. `parts` are unchanged and changed text by turns."""

    line: int  # of the first change
    parts: list[str]


class Passage(NamedTuple):
    left: Excerpt
    right: Excerpt


class Diff(NamedTuple):
    passages: list[Passage]
    spacing: list[Passage]  # their changed parts are written in the signs of SPACING_LEGEND
    remarks: list[str]  # what the passages leave out, or why there are none
    only_left: int = 0  # places where the left text has words that the right lacks
    only_right: int = 0
    is_partial: bool = False
    characters_read: int = 0


class _Cluster(NamedTuple):
    """Changes that are shown together, and the tokens of context before and after them."""

    changes: list[Change]
    lead: int
    trail: int


def diff(
    left: Content,
    right: Content,
    *,
    read: int,
    show: int,
    longest_part: int,
    right_first: bool = False,
) -> Diff:
    """Compare the first `read` characters of each text, and give about `show` characters of
    passages. A part of more than `longest_part` characters loses its middle. With `right_first`,
    the passages in which the right text has words of its own come before the others."""
    if not (_is_text(left) and _is_text(right)):
        return Diff([], [], ["Binary content has no words to compare."])
    names: dict[str, int] = defaultdict(count().__next__)
    old, new = _Text(left, read, names), _Text(right, read, names)
    changes = align(old.tokens, new.tokens)
    end = len(old.tokens)
    if changes and (
        old.is_cut_at(changes[-1].left_start) or new.is_cut_at(changes[-1].right_start)
    ):
        end = changes.pop().left_start  # the other text may go on in just the same way

    def shown(clusters: list[_Cluster], gaps: bool) -> list[Passage]:
        nonlocal show
        passages = []
        for changes, *context in clusters:
            if show <= 0:
                break
            passage = Passage(
                old.excerpt([change[:2] for change in changes], context, longest_part, gaps),
                new.excerpt([change[2:] for change in changes], context, longest_part, gaps),
            )
            passages.append(passage)
            show -= sum(len(part) for side in passage for part in side.parts)
        return passages

    of_words = list(_clusters(changes, 0, end))
    if right_first:
        of_words.sort(key=lambda cluster: not any(map(_adds, cluster.changes)))
    of_spacing = list(_spacing_clusters(old, new, changes, end))
    passages = shown(of_words, gaps=False)
    spacing = shown(of_spacing[: SPACING_BESIDE_WORDS if changes else None], gaps=True)

    remarks = []
    if len(passages) < len(of_words):
        remarks.append(
            f"Showing {_total(of_words[: len(passages)]):,} of {len(changes):,} changes."
        )
    if len(spacing) < len(of_spacing):
        some, every = _total(of_spacing[: len(spacing)]), _total(of_spacing)
        remarks.append(f"Showing {some:,} of {every:,} changes in spacing.")
    if was_cut := old.was_cut or new.was_cut:
        remarks.append(f"Only the first {read:,} characters were compared word by word.")
    elif not changes:
        remarks.append("Only the spacing differs." if of_spacing else SAME_TEXT)
    return Diff(
        passages,
        spacing,
        remarks,
        only_left=sum(change.left_start < change.left_end for change in changes),
        only_right=sum(map(_adds, changes)),
        is_partial=was_cut or show <= 0 < len(of_words + of_spacing) - len(passages + spacing),
        characters_read=len(old.text) + len(new.text),
    )


def _adds(change: Change) -> bool:
    return change.right_start < change.right_end


def _total(clusters: Iterable[_Cluster]) -> int:
    return sum(len(cluster.changes) for cluster in clusters)


def _is_text(content: Content) -> bool:
    return content.is_text if isinstance(content, Chunked) else isinstance(content, str)


def _clusters(changes: list[Change], start: int, end: int) -> Iterator[_Cluster]:
    """Gather the changes whose contexts would meet. Context stays within the left text's tokens
    `start` to `end`, and stops at the neighbouring changes, or it would show them as unchanged."""
    first = 0
    for stop, last in enumerate(changes, 1):
        following = changes[stop].left_start if stop < len(changes) else end
        distance = following - last.left_end
        if stop in (len(changes), first + CHANGES_PER_PASSAGE) or distance > 2 * CONTEXT:
            lead = min(CONTEXT, changes[first].left_start - start)
            yield _Cluster(changes[first:stop], lead, min(CONTEXT, distance))
            first, start = stop, last.left_end


def _spacing_clusters(
    old: "_Text", new: "_Text", changes: list[Change], end: int
) -> Iterator[_Cluster]:
    """Where the gap before a token differs, within the stretches that `changes` leave equal. A gap
    beside a change is part of that change."""
    start, shift = 0, 0
    for number in range(len(changes) + 1):
        is_last = number == len(changes)
        stop = end if is_last else changes[number].left_start
        ends_both = is_last and not (old.was_cut or new.was_cut)
        gaps = range(start + (number > 0), stop + ends_both)
        if gaps and old.around(gaps[0], gaps[-1]) != new.around(gaps[0] + shift, gaps[-1] + shift):
            differing = [
                Change(at, at, at + shift, at + shift)
                for at in gaps
                if old.around(at, at) != new.around(at + shift, at + shift)
            ]
            yield from _clusters(differing, start, stop)
        if not is_last:
            start = changes[number].left_end
            shift = changes[number].right_end - start


class _Kinds(dict[int, str]):
    """For str.translate: a space, a (m)ark, part of a (w)ord, or a token (a)lone."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isspace() or character == "\ufeff":
            kind = " "
        elif unicodedata.category(character)[0] == "M":
            kind = "m"
        else:
            kind = "w" if continues_word(character) else "a"
        self[code] = kind
        return kind


_KINDS = _Kinds()
_TOKEN = re.compile("w[wm]*|[am]m*")


class _Text:
    """The start of a text, cut into tokens. Equal tokens get equal numbers from `names`."""

    def __init__(self, content: Content, limit: int, names: dict[str, int]) -> None:
        text = _start_of(content, limit + 1)
        self.was_cut = len(text) > limit
        text = text[:limit].removeprefix("\ufeff")
        self.text = text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.tokens: list[int] = []
        self._starts, self._ends = array("q"), array("q")
        for match in _TOKEN.finditer(text.translate(_KINDS)):
            start, end = match.span()
            if not (self.was_cut and end == len(text)):  # that may be half a word
                self.tokens.append(names[_composed(text[start:end])])
                self._starts.append(start)
                self._ends.append(end)

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.text)]

    def is_cut_at(self, token: int) -> bool:
        return self.was_cut and token == len(self.tokens)

    def around(self, first: int, last: int) -> str:
        """The text from the gap before one token to the gap before another, with both gaps."""
        return self.text[self._gap(first)[0] : self._gap(last)[1]]

    def excerpt(
        self, spans: list[tuple[int, int]], context: list[int], longest: int, gaps: bool
    ) -> Excerpt:
        """The changed `spans` of tokens in their context, or with `gaps` the gap before each."""
        first, last = spans[0][0] - context[0], spans[-1][1] + context[1]
        places = [self._gap(span[0]) if gaps else self._characters(*span) for span in spans]
        cuts = [cut for place in places for cut in place]
        start, end = self._characters(first, last)
        bounds = [min(start, cuts[0]), *cuts, max(end, cuts[-1])]
        parts = [self.text[begin:stop] for begin, stop in pairwise(bounds)]
        if gaps:
            parts[1::2] = map(_in_signs, parts[1::2])
        parts = [shortened(part, longest) for part in parts]
        if first > 0:
            parts[0] = ELLIPSIS + parts[0]
        if last < len(self.tokens):
            parts[-1] += ELLIPSIS
        # A change of indentation belongs to the line on which the gap ends.
        return Excerpt(1 + bisect_left(self._line_ends, cuts[1 if gaps else 0]), parts)

    def _gap(self, token: int) -> tuple[int, int]:
        start = self._ends[token - 1] if token else 0
        return start, self._starts[token] if token < len(self.tokens) else len(self.text)

    def _characters(self, first: int, last: int) -> tuple[int, int]:
        if first < last:
            return self._starts[first], self._ends[last - 1]
        place = self._ends[first - 1] if first else 0
        return place, place


def _in_signs(gap: str) -> str:
    return "".join(_SPACING_SIGNS.get(character, "⍽") for character in gap)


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


def shortened(part: str, longest: int) -> str:
    if len(part) <= longest:
        return part
    half = longest // 2
    return f"{part[:half]} [{ELLIPSIS}{len(part) - 2 * half:,} characters{ELLIPSIS}] {part[-half:]}"
