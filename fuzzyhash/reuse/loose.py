"""`--loose`: which of the aligned pieces of two documents are passages."""

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.reuse.alignment import align, joined, strongest
from fuzzyhash.reuse.shuffle import Rows
from fuzzyhash.reuse.stems import Stems

# For each of `min_words`: the score of a passage, which is about a third of what a copy earns; that
# of a piece of it; and the words between two pieces.
PASSAGE, PIECE, GAP = 15, 5, 2


def with_rewritten(
    runs: NDArray[np.int64],
    ours: Stems,
    theirs: Stems,
    our_places: Rows,
    their_places: Rows,
    min_words: int,
) -> NDArray[np.int64]:
    """`runs`, as `extend` gives them, with what is found around the phrases at these places."""
    pieces = align(ours, theirs, our_places, their_places)
    pieces = pieces[pieces[:, 4] >= PIECE * min_words]
    pieces = _by_pair(pieces, -pieces[:, 4])
    pieces = pieces[strongest(ours, theirs, pieces)]

    certain = 1 << 36  # a score that no alignment reaches
    ends = (runs[:, :1] << 32 | runs[:, 1:]).reshape(-1, 4)
    pieces = np.concatenate([pieces, np.column_stack([ends, np.full(len(runs), certain)])])
    pieces = joined(_by_pair(pieces, pieces[:, 0]), GAP * min_words)

    firsts, stops, scores = pieces[:, :2], pieces[:, 2:4], pieces[:, 4]
    enough = (scores >= PASSAGE * min_words) & ((stops - firsts).min(axis=1) >= min_words)
    found = np.stack([firsts >> 32, firsts & 0xFFFFFFFF, stops & 0xFFFFFFFF], axis=1)
    return found.compress(enough | (scores >= certain), axis=0)


def _by_pair(pieces: NDArray[np.int64], then: NDArray[np.int64]) -> NDArray[np.int64]:
    return pieces[np.lexsort((then, pieces[:, 0] >> 32, pieces[:, 1] >> 32))]
