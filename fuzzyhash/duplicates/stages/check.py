"""Have the matcher check each part."""

from functools import partial

from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.job import Job, Task
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.base import Budget, Goal, Matcher, Part
from fuzzyhash.duplicates.stages.plan import Plan
from fuzzyhash.edges import Edges
from fuzzyhash.sources.corpus import Corpus

STAGE = "checking"


def check_parts(job: Job, corpus: Corpus, matcher: Matcher, plan: Plan, goal: Goal) -> Edges:
    total = len(plan.whole.positions)
    budget = Budget(job.task_memory, 1, None)
    if len(plan.runs) == 1 and job.executor is None:  # a lone part has the machine to itself
        advance = partial(_advance, job, total)
        budget = Budget(job.task_memory, job.cores, advance)
    read_again = slice(None if matcher.reads_again else 0)
    method = matcher.describe()["method"]
    tasks = (
        Task(
            f"{goal.name.lower()}-{method}-{job.part_size}-{number}",
            len(part.positions),
            _check_part,
            (matcher, part, Subset(corpus, part.positions[read_again]), goal, budget),
        )
        for number, part in enumerate(plan.parts())
    )
    return Edges.joined(
        Edges(*(job.checkpoints.get(name, column) for column in Edges._fields))
        for name in job.run(STAGE, total, tasks)
    )


def _advance(job: Job, total: int, done: int) -> None:
    job.progress(STAGE, done, total)


def _check_part(
    matcher: Matcher, part: Part, documents: Subset, goal: Goal, budget: Budget
) -> Arrays:
    return matcher.check(part, documents, goal, budget).between(part.positions)._asdict()
