"""The thread pool that kernels run in. Results come back in the order of the work."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain, islice, repeat, takewhile
from typing import TypeVar

from fuzzyhash.control_groups import cpu_limits
from fuzzyhash.errors import whole_number

Work = TypeVar("Work")
Done = TypeVar("Done")

MAX_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """Check a `threads=` option; None stands for every core that this process may use."""
    if threads is not None:
        return whole_number("threads", threads, 1, MAX_THREADS)
    if hasattr(os, "sched_getaffinity"):
        return min(len(os.sched_getaffinity(0)), _cpu_quota())
    return os.cpu_count() or 1


@cache
def _cpu_quota() -> int:
    """A container sees all of its host's cores, however few it has time on."""
    return min(cpu_limits(), default=MAX_THREADS)


def map_threads(
    function: Callable[[Work], Done], work: Iterable[Work], threads: int | None
) -> Iterator[Done]:
    """Like `map`, a few pieces ahead of the reader. A single piece starts no thread."""
    threads = thread_count(threads)
    work = iter(work)
    first = list(islice(work, 2))
    if threads == 1 or len(first) < 2:
        yield from map(function, chain(first, work))
    else:
        yield from _map_in_pool(function, chain(first, work), threads)


def read_ahead(pieces: Iterable[Done], threads: int) -> Iterator[Done]:
    """Given a thread to spare, make the next few pieces while the reader uses this one."""
    if threads == 1:
        return iter(pieces)
    wrapped = zip(pieces)
    made = _map_in_pool(lambda _: next(wrapped, ()), repeat(None), 1)
    return chain.from_iterable(takewhile(bool, made))


def _map_in_pool(
    function: Callable[[Work], Done], work: Iterable[Work], threads: int
) -> Iterator[Done]:
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    running: deque[Future[Done]] = deque()
    try:
        for piece in work:
            running.append(pool.submit(function, piece))
            if len(running) > 8 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C should not wait for the queue
