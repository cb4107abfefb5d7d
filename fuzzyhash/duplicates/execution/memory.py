"""How much memory a run may use."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from fuzzyhash.control_groups import memory_limits
from fuzzyhash.errors import OptionError

ASSUMED = 4 << 30  # where the system does not tell


def memory_budget(memory: int | str | None) -> int:
    """Bytes, from a number, from a size such as "4GB", or else half of what the machine has."""
    if memory is None:
        return min(_limits(), default=ASSUMED) // 2
    size = re.fullmatch(r"(\d{1,20}(?:\.\d+)?) ?(?:([kmgt])(i?))?b?", str(memory).strip().lower())
    if not size or not float(size[1]):
        raise OptionError(f"memory must be a size such as 500MB or 4GB, not {memory!r}")
    return int(float(size[1]) * (1024 if size[3] else 1000) ** " kmgt".index(size[2] or " "))


def _limits() -> Iterator[int]:
    with suppress(AttributeError, ValueError):
        yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    yield from memory_limits()
