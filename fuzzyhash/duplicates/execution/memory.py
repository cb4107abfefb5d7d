"""How much memory a run may use."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from fuzzyhash.control_groups import memory_limits
from fuzzyhash.errors import byte_size

ASSUMED = 4 << 30  # where the system does not tell


class Needs(NamedTuple):
    """Bytes that a run needs beyond what every run does."""

    held: int = 0  # throughout
    task: int = 0  # by the task that has the largest document
    check: int = 0  # by a check, which would be slow in less
    if_alike: int = 0  # more, if nearly every document is a duplicate
    pair: int = 0  # for each pair, if pairs are wanted


def memory_budget(memory: int | str | None) -> int:
    """Bytes, from a number, from a size such as "4GB", or else half of what the machine has."""
    if memory is None:
        return min(_limits(), default=ASSUMED) // 2
    return byte_size("memory", memory, least=1)


def _limits() -> Iterator[int]:
    with suppress(AttributeError, ValueError):
        yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    yield from memory_limits()
