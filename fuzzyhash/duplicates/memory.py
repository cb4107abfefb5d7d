"""How much memory a run may use."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fuzzyhash.errors import OptionError

ASSUMED = 4 << 30  # where the system does not tell
CONTROL_GROUPS = Path("/sys/fs/cgroup")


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
    for path in _control_group_files():
        with suppress(OSError, ValueError):  # absent, or "max"
            yield int(path.read_text())


def _control_group_files() -> Iterator[Path]:
    """A container's limit may be set on this process's group or on any group above it."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            for level in (Path(group.lstrip("/")), *Path(group.lstrip("/")).parents):
                if not controllers:
                    yield CONTROL_GROUPS / level / "memory.max"
                elif "memory" in controllers.split(","):
                    yield CONTROL_GROUPS / "memory" / level / "memory.limit_in_bytes"
