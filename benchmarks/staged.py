"""Run the command, and print the seconds of each stage: python -m benchmarks.staged ARGUMENT..."""

import json
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fuzzyhash.cli.main import main
from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.output import Output
from fuzzyhash.sources.inputs import Sources

seconds: dict[str, float] = defaultdict(float)
running: list[str] = []


def time_calls(owner: type, method: str, stage_of: Callable[..., str]) -> None:
    untimed = getattr(owner, method)

    def timed(self: object, *arguments: Any, **options: Any) -> Any:
        running.append(stage_of(*arguments))
        start = time.perf_counter()
        try:
            return untimed(self, *arguments, **options)
        finally:
            stage = running.pop()
            if not running:
                seconds[stage] += time.perf_counter() - start

    setattr(owner, method, timed)


time_calls(Sources, "__init__", lambda *_: "listing files")
time_calls(Sources, "open", lambda *_: "opening inputs")
time_calls(Job, "run", lambda stage, *_: stage)
time_calls(Output, "write", lambda *_: "writing")
with open(os.dup(1), "w") as report:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    with suppress(SystemExit):
        main()
    json.dump(seconds, report)
sys.stdout.flush()
