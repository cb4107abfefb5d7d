"""Number the connected components of the matches."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import join_components
from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.matchers.base import Goal, Matcher
from fuzzyhash.duplicates.stages.check import check_parts
from fuzzyhash.duplicates.stages.copies import Copies
from fuzzyhash.duplicates.stages.plan import Plan
from fuzzyhash.sources.inputs import Inputs


def find_clusters(
    job: Job, inputs: Inputs, matcher: Matcher, plan: Plan, copies: Copies
) -> NDArray[np.int64]:
    """For each document after the references: from 0, in the order in which they first occur."""
    # A reference may stand in for a new copy of it, so references are compared too.
    whole = plan.whole._replace(protected=np.zeros_like(plan.whole.protected))
    edges = check_parts(job, inputs.corpus, matcher, replace(plan, whole=whole), Goal.CLUSTERS)
    total, references = len(inputs.corpus.sizes), inputs.references
    components = np.arange(total, dtype=np.uint32)
    for ends in (edges.document, edges.match), copies, inputs.indexed[:2]:
        pairs = np.column_stack(ends).ravel()
        join_components(components, np.arange(0, len(pairs) + 1, 2, dtype=np.int64), pairs)
    _, firsts, numbers = np.unique(components[references:], return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts)).astype(np.int64)[numbers]
