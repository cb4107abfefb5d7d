"""Set exact copies aside, so that the later stages see each content once, and bring them back."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.stages.order import KeepOrder
from fuzzyhash.duplicates.stages.shared_buckets import shared_buckets
from fuzzyhash.duplicates.stages.sketches import Sketches
from fuzzyhash.edges import Edges, ranges


class Copies(NamedTuple):
    """Sorted by original. An original is the first of its content in keep order."""

    copy: NDArray[np.uint32]
    original: NDArray[np.uint32]

    def without(self, positions: NDArray[Any]) -> "Copies":
        stays = ~np.isin([self.copy, self.original], positions).any(axis=0)
        return Copies(self.copy[stays], self.original[stays])


def find_copies(
    job: Job, sketches: Sketches, order: KeepOrder, usable: NDArray[np.bool_], apart: int
) -> Copies:
    """The documents before the position `apart` are no copies of those after it."""
    names = shared_buckets(job, "finding copies", sketches, ["identity_high"], usable)
    positions = job.collect(names, "ids")
    identity = [*sketches.fingerprints(positions).T, (positions < apart).astype(np.uint64)]
    by_order = order.argsort(positions)
    by_identity = by_order[np.lexsort([word[by_order] for word in identity])]
    positions = positions[by_identity]

    is_copy = np.zeros(len(positions), bool)
    is_copy[1:] = np.all([np.diff(word[by_identity]) == 0 for word in identity], axis=0)
    originals = positions[~is_copy][np.cumsum(~is_copy) - 1]
    by_original = np.argsort(originals[is_copy], kind="stable")
    return Copies(positions[is_copy][by_original], originals[is_copy][by_original])


def with_copies_grouped(edges: Edges, copies: Copies) -> Edges:
    """A copy follows its original to that one's keeper, or else has the original as its keeper."""
    edges = edges.take(np.argsort(edges.document))
    followed, copy = _copies_of(edges.document, copies)
    alone = ~np.isin(copies.original, edges.document, kind="table")
    return Edges.joined(
        [
            edges,
            edges.take(followed)._replace(document=copies.copy[copy]),
            Edges.certain(copies.copy[alone], copies.original[alone]),
        ]
    )


def with_copies_paired(edges: Edges, copies: Copies, references: int) -> Edges:
    """A copy pairs with all that its original pairs with, and with every other of its content."""
    for end in ("document", "match"):
        edge, copy = _copies_of(getattr(edges, end), copies)
        edges = Edges.joined([edges, edges.take(edge)._replace(**{end: copies.copy[copy]})])
    copies = Copies(*(column[copies.copy >= references] for column in copies))
    first_sibling = np.searchsorted(copies.original, copies.original)
    later, earlier = ranges(first_sibling, np.arange(len(first_sibling)))
    among_copies = Edges.certain(copies.copy[later], copies.copy[earlier])
    return Edges.joined([edges, Edges.certain(*copies), among_copies])


def _copies_of(positions: NDArray[Any], copies: Copies) -> tuple[NDArray[Any], NDArray[Any]]:
    """Every (index into `positions`, index into `copies`) where the one is the other's original."""
    return ranges(
        np.searchsorted(copies.original, positions, "left"),
        np.searchsorted(copies.original, positions, "right"),
    )
