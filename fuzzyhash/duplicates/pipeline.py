"""The stages of dedupe, in order. Where they run and keep their results is the `Job`'s business."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.digest_matches import match_digests
from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.job import Job, Task
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.jaccard.check import Checker
from fuzzyhash.duplicates.matchers.jaccard.common import common_shingles
from fuzzyhash.duplicates.matchers.jaccard.set_cache import SetCache
from fuzzyhash.duplicates.settings import Settings
from fuzzyhash.duplicates.stages.copies import find_copies, with_copies_grouped, with_copies_paired
from fuzzyhash.duplicates.stages.order import KeepOrder
from fuzzyhash.duplicates.stages.plan import Part, Plan, plan_from_bands, plan_one_crowd
from fuzzyhash.duplicates.stages.shared_buckets import shared_buckets
from fuzzyhash.duplicates.stages.sketches import Sketches, survey
from fuzzyhash.edges import Edges
from fuzzyhash.sources.corpus import Corpus

STEP = 1024  # documents checked between two chances for Ctrl-C


class Outcome(NamedTuple):
    edges: Edges
    survey: Sketches


def find_duplicates(
    job: Job, corpus: Corpus, *, references: int = 0, ages: NDArray[np.int64] | None = None
) -> Outcome:
    """The first `references` documents are protected. `ages` serve keep=newest and oldest."""
    ignored = common_shingles(job, corpus)
    surveyed = survey(job, corpus, ignored)
    order = KeepOrder(job.settings, surveyed, references, ages)

    originals = surveyed.whole("usable")
    copies = find_copies(job, surveyed, order, originals)
    originals[copies.copy] = False

    if job.settings.method != "minhash":
        edges = match_digests(job, surveyed, order, np.flatnonzero(originals))
    else:
        edges = _check(job, corpus, _plan(job, corpus, surveyed, order, originals), ignored)

    if job.settings.pairs:
        edges = with_copies_paired(edges, copies, references)
    else:
        edges = with_copies_grouped(edges, copies)
    return Outcome(edges.take(edges.document >= references), surveyed)


def _plan(
    job: Job, corpus: Corpus, surveyed: Sketches, order: KeepOrder, originals: NDArray[np.bool_]
) -> Plan:
    if job.settings.banding is None:
        return plan_one_crowd(np.flatnonzero(originals), order, corpus.sizes)
    bands = [f"band{band}" for band in range(job.settings.banding.bands)]
    stores = shared_buckets(job, "finding candidates", surveyed, bands, originals)
    for name in surveyed.names:
        job.checkpoints.release(name, bands)
    return plan_from_bands(stores, order, corpus.sizes)


def _check(job: Job, corpus: Corpus, plan: Plan, ignored: bytes) -> Edges:
    tasks = (
        Task(
            f"check-{job.part_size}-{number}",
            len(part.positions),
            check_part,
            (Subset(corpus, part.positions), part, job.settings, ignored, job.task_memory),
        )
        for number, part in enumerate(plan.parts(job))
    )
    names = job.run("checking", len(plan.whole.positions), tasks)
    return Edges.joined(
        Edges(*(job.checkpoints.get(name, column) for column in Edges._fields)) for name in names
    )


def check_part(
    subset: Subset, part: Part, settings: Settings, ignored: bytes, memory: int
) -> Arrays:
    cache = SetCache(subset.contents, part.sizes, settings.shingle_for, ignored, memory // 2)
    checker = Checker(part, cache, settings)
    steps = (checker.visit(start, start + STEP) for start in range(0, len(subset), STEP))
    return Edges.joined(
        Edges.certain(part.positions[rows], part.positions[matches], scores)._replace(
            estimated=estimated
        )
        for rows, matches, scores, estimated in steps
    )._asdict()
