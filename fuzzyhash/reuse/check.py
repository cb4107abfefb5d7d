"""The last stage: read the documents of some candidates again, and keep the matches."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.reuse.candidates import Kind
from fuzzyhash.reuse.extension import extend
from fuzzyhash.reuse.keys import fingerprints
from fuzzyhash.reuse.loose import with_rewritten
from fuzzyhash.reuse.offsets import locate
from fuzzyhash.reuse.reading import read_again, steps
from fuzzyhash.reuse.settings import Settings
from fuzzyhash.reuse.shuffle import Rows, documents_at, places_in, stable_order
from fuzzyhash.reuse.stems import Stems
from fuzzyhash.reuse.tokens import Tokens

# A stretch of a document: in tokens, with how many the document has, and as the caller counts.
# Binary data has line 0. A match is two stretches, the earlier document's first.
_FIELDS = ("position", "first", "stop", "total", "fingerprint", "start", "end", "line")
STRETCH = np.dtype([(name, np.uint32) for name in _FIELDS])
Stretches = NDArray[np.void]


def check(ours: Subset, theirs: Subset, candidates: Rows, settings: Settings) -> Arrays:
    """`candidates` come in the order of our places. The subsets have just their documents."""
    our_positions, our_places = documents_at(candidates[:, 0])
    by_pair = stable_order(candidates[:, 1] >> 32)
    their_positions, their_places = documents_at(candidates[:, 1].take(by_pair))
    our_places, kinds = our_places.take(by_pair), candidates[:, 2].astype(np.uint8).take(by_pair)

    our_tokens = read_again(ours, slice(0, len(ours)))
    our_stems = Stems(our_tokens) if settings.loose else None
    our_runs, their_stretches = [], []
    for rows in steps(theirs.sizes()):
        own, tokens = places_in(their_places, rows), read_again(theirs, rows)
        places = np.stack([our_places[own], their_places[own] - (rows.start << 32)])
        exact = kinds[own] != Kind.PHRASE
        here, there = places.compress(exact, axis=1)
        runs = extend(our_tokens, tokens, here, there, kinds[own][exact], *settings.windows)
        if our_stems:
            here, there = places.compress(~exact, axis=1)
            runs = with_rewritten(runs, our_stems, Stems(tokens), here, there, settings.min_words)
        our_runs.append(runs[..., 0])
        their_stretches.append(_stretches(tokens, their_positions[rows], runs[..., 1]))
    our_stretches = _stretches(our_tokens, our_positions, np.concatenate(our_runs))
    matches = np.column_stack([np.concatenate(their_stretches), our_stretches])
    backwards = matches["position"][:, 0] > matches["position"][:, 1]
    matches[backwards] = matches[backwards, ::-1]
    return {"matches": matches}


def _stretches(tokens: Tokens, positions: NDArray[Any], runs: NDArray[np.int64]) -> Stretches:
    rows, firsts, stops = runs.T
    in_tokens = firsts, stops, tokens.lengths[rows], fingerprints(tokens, runs)
    columns = positions[rows], *in_tokens, *locate(tokens, rows, firsts, stops)
    return np.column_stack(columns).astype(np.uint32).view(STRETCH)[:, 0]
