"""The stages of a run, in order. Where they run and keep their results is the `Job`'s business."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.findings import Findings
from fuzzyhash.duplicates.matchers.base import Goal, KindMatcher, Matcher
from fuzzyhash.duplicates.stages.check import check_parts
from fuzzyhash.duplicates.stages.clusters import find_clusters
from fuzzyhash.duplicates.stages.copies import find_copies, with_copies_grouped, with_copies_paired
from fuzzyhash.duplicates.stages.lengths import file_lengths, record_lengths
from fuzzyhash.duplicates.stages.order import KeepOrder
from fuzzyhash.duplicates.stages.plan import plan_kind, plan_parts
from fuzzyhash.duplicates.stages.sketches import sketch_corpus
from fuzzyhash.edges import Edges
from fuzzyhash.notes import Code, Note
from fuzzyhash.sources.inputs import Inputs

if TYPE_CHECKING:
    from fuzzyhash.duplicates.indexes import Indexes

_ONE_WAY = (
    "references that stand inside your documents, as leaked test items do, are not looked for: "
    "find those with fuzzyhash passages --against"
)


@dataclass(frozen=True)
class Settings:
    """What decides the result of a run."""

    matcher: Matcher
    keep: str
    pairs: bool
    clusters: bool = False
    clusters_only: bool = False
    indexes: "Indexes | None" = None
    kinds: tuple[KindMatcher, ...] = ()  # such as pictures, which `matcher` then does not see

    def describe(self) -> dict[str, Any]:
        indexes = {} if self.indexes is None else {"indexes": self.indexes.describe()}
        return {**self.matcher.describe(), "keep": self.keep, **indexes}


def find_duplicates(job: Job, inputs: Inputs, settings: Settings) -> Findings:
    if settings.indexes is not None:
        inputs = settings.indexes.looked_up(job, inputs, settings.pairs)
    corpus, references, pairs = inputs.corpus, inputs.references, settings.pairs
    matcher = settings.matcher.fitted(job, corpus)
    if matcher.directed and references:
        inputs.notes.append(Note("--containment", _ONE_WAY, Code.CHECK_OPTIONS))
    measures_length = settings.keep == "longest" and not matcher.matches_equals
    lengths = file_lengths if inputs.unit == "files" else record_lengths
    measure = lengths if measures_length else None
    sketches = sketch_corpus(job, corpus, matcher, settings.kinds, measure=measure)
    order = KeepOrder(job, settings.keep, sketches, inputs)

    originals = sketches.whole("usable")
    # In pairs, references are not compared, so one cannot stand in for a new document.
    copies = find_copies(job, sketches, order, originals, references if pairs else 0)
    originals[copies.copy] = False

    kind_plans = []
    for number, kind in enumerate(settings.kinds, 1):
        taken = sketches.whole("kind") == number
        kind_plans.append(plan_kind(job, kind, sketches, order, originals, taken))
        originals &= ~taken
    plan = plan_parts(job, matcher, sketches, order, originals)
    matcher = matcher.tuned(job, corpus, plan.whole)
    clusters, edges = None, Edges.joined([])
    if settings.clusters:  # of records, which are all of one kind
        clusters = find_clusters(job, inputs, matcher, plan, copies)
    if inputs.entries and not pairs:  # what repeats an index is settled, and is nobody's keeper
        settled = inputs.indexed.document
        plan, copies, originals[settled] = plan.without(settled), copies.without(settled), False
        kind_plans = [own.without(settled) for own in kind_plans]
    goal = Goal.PAIRS if pairs else Goal.GROUPS
    if not settings.clusters_only:
        edges = check_parts(job, corpus, matcher, plan, goal)
    others = [
        check_parts(job, corpus, kind, own, goal)
        for kind, own in zip(settings.kinds, kind_plans, strict=True)
        if own.runs
    ]
    turned_down = 0
    if pairs:
        edges = with_copies_paired(Edges.joined([edges, *others]), copies, references)
    else:
        upheld = matcher.review(job, corpus, plan.whole, edges, originals)
        turned_down = len(edges.match) - len(upheld.match)
        edges = Edges.joined([upheld, *others])
        del plan, upheld  # as each step from here on copies the edges
        edges = with_copies_grouped(edges, copies)
    edges = Edges.joined([edges.take(edges.document >= references), inputs.indexed])
    described = settings.describe()
    return Findings(
        job, inputs, sketches, edges, matcher, pairs, described, turned_down, clusters, copies
    )
