"""What a second core gains, stage by stage, and what that suggests for sixteen.

A stage's serial share is the one that Amdahl's law needs to explain its times on one thread and
on two (Karp and Flatt, 1990). So it counts all that failed to scale: the GIL, the disk, memory.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.inputs import CACHE, debian_package
from benchmarks.suites.scale import made_up_records
from benchmarks.timing import process

ROUNDS, MANY_CORES, RECORDS = 3, 16, 1_000_000
REST = "start-up, and between stages"


def _stages(run: Callable[[], bytes]) -> dict[str, float]:
    start = time.perf_counter()
    stages = json.loads(run())
    return {**stages, REST: time.perf_counter() - start - sum(stages.values())}


def _scaling(title: str, *arguments: object) -> None:
    command = sys.executable, "-m", "benchmarks.staged", *arguments, "--threads"
    rounds = [[_stages(process(*command, threads)) for threads in (1, 2)] for _ in range(ROUNDS)]
    one, two = (min(runs, key=lambda run: sum(run.values())) for runs in zip(*rounds, strict=True))
    print(f"{title}\n  {'':<30}{'1 thread':>10}{'2 threads':>11}{'gain':>8}{'serial':>8}")
    rows = {stage: (one[stage], two.get(stage, 0)) for stage in one}
    rows["all"] = sum(one.values()), sum(two.values())
    for stage, (alone, paired) in rows.items():
        if alone >= 0.01:
            serial = min(max(2 * paired / alone - 1, 0), 1)
            print(
                f"  {stage:<30}{alone:>8.2f} s{paired:>9.2f} s{alone / paired:>7.2f}×{serial:>8.0%}"
            )
    gain = 1 / (serial + (1 - serial) / MANY_CORES)
    print(f"  ESTIMATE for {MANY_CORES} cores, not measured: {gain:.1f}× one core", flush=True)


def _drivers() -> list[Path]:
    """The network, media and USB drivers of two releases of Linux: 18,000 files."""
    folders = []
    for version in ("6.1", "6.12"):
        name = f"linux-source-{version}"
        package = debian_package(name)
        parts = [f"{name}/drivers/{part}" for part in ("net", "media", "usb")]
        if not (package / name).exists():
            subprocess.run(["tar", "xf", f"usr/src/{name}.tar.xz", *parts], cwd=package, check=True)
        folders += [package / part for part in parts]
    return folders


def folders() -> None:
    _scaling("dedupe on the drivers of two releases of Linux", "dedupe", *_drivers())


def _data_set(title: str, source: Path, output: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        _scaling(title, "dedupe", source, "--field", "text", "--output", f"{folder}/{output}")


def jsonl() -> None:
    _data_set("a million records, JSONL shards to shards", made_up_records(RECORDS), "out/")
    _data_set("half of them, one file to one", made_up_records(RECORDS) / "0.jsonl", "out.jsonl")


def parquet() -> None:
    from pyarrow.json import read_json
    from pyarrow.parquet import write_table

    folder = CACHE / f"records-{RECORDS}-parquet"
    if not folder.exists():
        unfinished = Path(tempfile.mkdtemp(dir=CACHE))
        for shard in made_up_records(RECORDS).iterdir():
            write_table(
                read_json(shard), unfinished / f"{shard.stem}.parquet", row_group_size=50_000
            )
        unfinished.rename(folder)
    _data_set("a million records, Parquet shards to shards", folder, "out/")


def passages() -> None:
    _scaling("passages on the drivers of two releases of Linux", "passages", *_drivers())


def pictures() -> None:
    from benchmarks.picture_inputs import camera_folder, edited

    wallpapers = map(edited, ["mate-backgrounds", "plasma-workspace-wallpapers"])
    _scaling("dedupe on a folder of 12-megapixel JPEGs", "dedupe", camera_folder())
    _scaling("dedupe on wallpapers, each with nine edited copies", "dedupe", *wallpapers)


CASES = [folders, jsonl, parquet, passages, pictures]
