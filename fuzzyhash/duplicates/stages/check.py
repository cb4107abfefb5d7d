"""Have the matcher check each part."""

from functools import partial

from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.job import CHECKED_MEMORY, DOCUMENT_OVERHEAD, Job, Task, perform
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.base import Budget, Goal, Matcher, Part
from fuzzyhash.duplicates.stages.plan import Plan
from fuzzyhash.edges import Edges
from fuzzyhash.sources.corpus import Corpus

STAGE = "checking"
LEAST_MEMORY = 32 << 20


def check_parts(job: Job, corpus: Corpus, matcher: Matcher, plan: Plan, goal: Goal) -> Edges:
    """Small parts run side by side. One that would outlast them has the machine to itself."""
    total = len(plan.whole.positions)
    read_again = slice(None if matcher.reads_again else 0)
    name = f"{goal.name.lower()}-{matcher.describe()['method']}"

    def task(run: range, budget: Budget) -> Task:
        part = plan.part(run)
        arguments = matcher, part, Subset(corpus, part.positions[read_again]), goal, budget
        return Task(f"{name}-{run.start}-{run.stop}", len(run), _check_part, arguments)

    spare = 2 * job.task_memory * job.threads
    memory = min(max(spare - CHECKED_MEMORY * total, LEAST_MEMORY), spare // 2)
    large = _large_runs(job, plan) if matcher.checks_in_threads or len(plan.runs) == 1 else []
    small = (
        task(run, Budget(memory // job.threads, 1, None)) for run in plan.runs if run not in large
    )
    names, done = job.run(STAGE, total, small), total - sum(map(len, large))
    for run in large:
        budget = Budget(memory, job.cores, partial(_advance, job, total, done))
        names.append(perform(job.checkpoints, task(run, budget))[0])
        done += len(run)
        job.progress(STAGE, done, total)
    if not names:
        return Edges.joined([])
    return Edges._make(job.collect(names, column) for column in Edges._fields)


def _large_runs(job: Job, plan: Plan) -> list[range]:
    if job.executor is not None:
        return []
    work = [
        int(plan.whole.sizes[run.start : run.stop].sum()) + DOCUMENT_OVERHEAD * len(run)
        for run in plan.runs
    ]
    share = sum(work) // (2 * job.cores)
    least = max(min(share, job.task_memory // 16), 2 * job.part_size) if len(work) > 1 else 0
    return [run for run, size in zip(plan.runs, work, strict=True) if size > least]


def _advance(job: Job, total: int, before: int, done: int) -> None:
    job.progress(STAGE, before + done, total)


def _check_part(
    matcher: Matcher, part: Part, documents: Subset, goal: Goal, budget: Budget
) -> Arrays:
    return matcher.check(part, documents, goal, budget).between(part.positions)._asdict()
