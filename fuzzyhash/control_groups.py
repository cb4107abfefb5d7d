"""The limits that Linux control groups, of version 1 or 2, set on a process in a container."""

import os
from collections.abc import Iterator
from contextlib import suppress

ROOT = "/sys/fs/cgroup"
MEMBERSHIP = "/proc/self/cgroup"


def memory_limits() -> Iterator[int]:
    """In bytes."""
    for (limit,) in _settings("memory", ["memory.limit_in_bytes"], ["memory.max"]):
        yield limit


def cpu_limits() -> Iterator[int]:
    """In cores, rounded up."""
    for quota, period in _settings("cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"], ["cpu.max"]):
        if quota > 0:  # version 1 writes -1 for no limit
            yield -(-quota // period)


def _settings(controller: str, files_v1: list[str], files_v2: list[str]) -> Iterator[list[int]]:
    """The numbers in these files, for this process's group and for each group above it."""
    with suppress(OSError):
        for line in _read(MEMBERSHIP).splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers and controller not in controllers.split(","):
                continue
            top, files = (f"{ROOT}/{controller}", files_v1) if controllers else (ROOT, files_v2)
            levels = group.rstrip("/").split("/")
            for depth in range(len(levels)):
                folder = top + "/".join(levels[: depth + 1])
                with suppress(OSError, ValueError):  # absent, or "max"
                    yield [
                        int(word) for name in files for word in _read(f"{folder}/{name}").split()
                    ]


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())
