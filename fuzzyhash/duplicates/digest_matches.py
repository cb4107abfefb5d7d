"""The check stage of methods other than MinHash: the digests decide, and nothing is read again."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.digests.batch import Digests
from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.sketch import digest_schemes
from fuzzyhash.duplicates.stages.order import KeepOrder
from fuzzyhash.duplicates.stages.sketches import Sketches
from fuzzyhash.edges import Edges


def match_digests(job: Job, survey: Sketches, order: KeepOrder, positions: NDArray[Any]) -> Edges:
    from fuzzyhash.duplicates.by_digest import all_pairs, group_around_keepers

    settings = job.settings
    positions = positions[order.argsort(positions)]
    packed, known = survey.at("digest", positions), digest_schemes(settings)
    digests = Digests(len(positions), packed.itemsize)
    digests.packed[:] = packed.tobytes()
    digests.schemes = [known[number] for number in survey.at("scheme", positions).tolist()]
    limits: dict[str, Any] = {
        "threshold": settings.threshold if settings.max_distance is None else None,
        "max_distance": settings.max_distance,
        "protected": int(np.count_nonzero(positions < order.references)),
    }
    if settings.pairs:
        links = all_pairs(digests, threads=job.threads, **limits)
    else:
        links = group_around_keepers(digests, **limits)
    ends = positions[links.document], positions[links.match]
    return Edges.certain(*ends, links.similarity, links.distance)
