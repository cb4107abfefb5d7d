"""Line up two sequences of tokens, in near-linear time whatever they hold.

Where few edits separate them, the shortest script is found exactly (Myers, "An O(ND) Difference
Algorithm and Its Variations"). Otherwise they are cut at runs of tokens that occur once in each,
as in patience diff, and the pieces are tried again. A piece with no such run is crossed a few edits
at a time. The steps are counted, and what is left when they run out becomes one change: the script
is then longer than it could be, but it is always true.
"""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

MOST_EDITS = 64  # in one search, whose cost is the square of this
ANCHOR_WIDTHS = (32, 4, 1)  # widest first, as a short run may be unique by chance
STEPS_PER_TOKEN = 8


class Change(NamedTuple):
    """left[left_start:left_end] gives way to right[right_start:right_end]."""

    left_start: int
    left_end: int
    right_start: int
    right_end: int

    @property
    def is_one_sided(self) -> bool:
        return self.left_start == self.left_end or self.right_start == self.right_end


class _Path(NamedTuple):
    """A way through both sequences: one edit after `before`, then `matched` equal tokens."""

    left: int
    right: int
    matched: int
    before: "_Path | None"


def align(left: list[int], right: list[int]) -> list[Change]:
    """The changes that turn `left` into `right`, in order, with equal tokens between them."""
    changes: list[Change] = []
    whole = Change(0, len(left), 0, len(right))
    for change in _Aligner(left, right).changes(whole, ANCHOR_WIDTHS):
        if changes and changes[-1].left_end == change.left_start:
            changes[-1] = changes[-1]._replace(left_end=change.left_end, right_end=change.right_end)
        elif change.left_start < change.left_end or change.right_start < change.right_end:
            changes.append(change)
    return changes


class _Aligner:
    def __init__(self, left: list[int], right: list[int]) -> None:
        self.left, self.right = left, right
        self.steps = 4 * MOST_EDITS**2 + STEPS_PER_TOKEN * (len(left) + len(right))

    def changes(self, span: Change, widths: tuple[int, ...]) -> Iterator[Change]:
        span = self._trimmed(span)
        while not span.is_one_sided and self.steps > 0:
            path = self._furthest_path(span)
            rest = span._replace(left_start=path.left, right_start=path.right)
            while widths and (path.left, path.right) != (span.left_end, span.right_end):
                pieces, widths = self._between_anchors(span, widths[0]), widths[1:]
                if pieces != [span]:
                    for piece in pieces:
                        yield from self.changes(piece, widths)
                    return
            yield from _edits(path)
            span = rest
        yield span

    def _trimmed(self, span: Change) -> Change:
        head = self._matched(span.left_start, span.right_start, span)
        left_start, right_start = span.left_start + head, span.right_start + head
        left_end, right_end = span.left_end, span.right_end
        while (
            left_end > left_start
            and right_end > right_start
            and self.left[left_end - 1] == self.right[right_end - 1]
        ):
            left_end, right_end = left_end - 1, right_end - 1
        return Change(left_start, left_end, right_start, right_end)

    def _matched(self, left: int, right: int, span: Change) -> int:
        """How many tokens are equal from here on. Long runs are compared in growing slices."""
        most = min(span.left_end - left, span.right_end - right)
        done, stride = 0, 1
        while stride := min(stride, most - done):
            end = done + stride
            if self.left[left + done : left + end] == self.right[right + done : right + end]:
                done, stride = end, stride * 2
            else:
                most, stride = end - 1, stride // 2
        self.steps -= 1 + done // 256
        return done

    def _furthest_path(self, span: Change) -> _Path:
        """Reach the end of `span` in the fewest edits, or get as far as MOST_EDITS allow."""
        front = [_Path(span.left_start, span.right_start, 0, None)]
        for _ in range(MOST_EDITS):
            diagonals: dict[int, tuple[int, int, _Path]] = {}
            for path in front:
                for left, right in (path.left + 1, path.right), (path.left, path.right + 1):
                    rival = diagonals.get(left - right)
                    inside = left <= span.left_end and right <= span.right_end
                    if inside and (rival is None or rival[0] < left):
                        diagonals[left - right] = left, right, path
            front = []
            for left, right, before in diagonals.values():
                matched = self._matched(left, right, span)
                front.append(_Path(left + matched, right + matched, matched, before))
                if (left + matched, right + matched) == (span.left_end, span.right_end):
                    return front[-1]
        return max(front, key=lambda path: path.left + path.right)

    def _between_anchors(self, span: Change, width: int) -> list[Change]:
        in_left = _unique_runs(self.left, span.left_start, span.left_end, width)
        in_right = _unique_runs(self.right, span.right_start, span.right_end, width)
        shared = [(left, in_right[run]) for run, left in in_left.items() if run in in_right]
        pieces = []
        left_start, right_start = span.left_start, span.right_start
        for left, right in _longest_rising(shared):
            if self.left[left] == self.right[right]:  # runs are known only by their hashes
                if (left, right) != (left_start, right_start):
                    pieces.append(Change(left_start, left, right_start, right))
                left_start, right_start = left + 1, right + 1
        return [*pieces, Change(left_start, span.left_end, right_start, span.right_end)]


def _edits(path: _Path) -> list[Change]:
    edits = []
    while before := path.before:
        left, right = path.left - path.matched, path.right - path.matched
        edits.append(Change(before.left, left, before.right, right))
        path = before
    return edits[::-1]


def _unique_runs(tokens: list[int], start: int, end: int, width: int) -> dict[int, int]:
    """Where each run of `width` tokens starts that occurs only once, in order, by its hash."""
    starts: dict[int, int] = {}
    for position in range(start, end - width + 1):
        run = hash(tuple(tokens[position : position + width]))
        starts[run] = -1 if run in starts else position
    return {run: position for run, position in starts.items() if position >= 0}


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most pairs, kept in order, whose second members rise: patience sorting."""
    tops: list[int] = []
    top_indexes = [-1]
    before = []
    for index, (_, value) in enumerate(pairs):
        pile = bisect_left(tops, value)
        before.append(top_indexes[pile])
        tops[pile : pile + 1], top_indexes[pile + 1 : pile + 2] = [value], [index]
    chain, index = [], top_indexes[-1]
    while index >= 0:
        chain.append(pairs[index])
        index = before[index]
    return chain[::-1]
