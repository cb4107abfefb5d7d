import os

import pytest

from fuzzyhash import control_groups, parallel
from fuzzyhash.duplicates.execution.memory import memory_budget

V1, V2 = "4:memory:/pod/app\n1:cpu,cpuacct:/pod/app\n0::/\n", "0::/pod/app\n"


@pytest.fixture
def container(tmp_path, monkeypatch):
    """A host of 64 cores, whose control groups are the given files."""

    def make(membership, files):
        for name, content in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)
        parallel._cpu_quota.cache_clear()

    monkeypatch.setattr(control_groups, "ROOT", str(tmp_path))
    monkeypatch.setattr(control_groups, "MEMBERSHIP", str(tmp_path / "membership"))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    yield make
    parallel._cpu_quota.cache_clear()


@pytest.mark.parametrize(
    ("membership", "files", "threads"),
    [
        (V2, {}, 64),
        (V2, {"pod/app/cpu.max": "max 100000\n"}, 64),
        (V2, {"pod/app/cpu.max": "250000 100000\n"}, 3),
        (V2, {"pod/app/cpu.max": "max 100000\n", "pod/cpu.max": "10000 100000\n"}, 1),
        ("0::/\n", {"cpu.max": "9900000 100000\n"}, 64),
        (V1, {"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "50000\n"}, 4),
        (V1, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
    ],
)
def test_threads_follow_the_cpu_quota(container, membership, files, threads):
    container(membership, files)
    assert (parallel.thread_count(None), parallel.thread_count(7)) == (threads, 7)


@pytest.mark.parametrize(
    ("membership", "name"), [(V1, "memory/pod/memory.limit_in_bytes"), (V2, "pod/app/memory.max")]
)
def test_memory_follows_the_limit(container, membership, name):
    container(membership, {name: "600000000\n"})
    assert memory_budget(None) == 300_000_000
