"""Time rivals in turn, so that a noisy machine slows them alike, and print ratios."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

US = "fuzzyhash"
ROOT = Path(__file__).parent.parent
FUZZYHASH = [sys.executable, "-m", "fuzzyhash"]


def race(
    title: str,
    rivals: Mapping[str, Callable[[], Any]],
    *,
    amount: float | None = None,
    unit: str = "",
    rounds: int = 5,
    patience: float = 4.0,
    remark: Callable[[str, Any], str] | None = None,
) -> dict[str, float]:
    """Print each rival's best time as a multiple of the first one's, and return the times.

    `amount` of `unit` gives a rate. `remark` describes a rival's result, its recall for instance.
    A rival sits out further rounds once it has used `patience` seconds.
    """
    times: dict[str, list[float]] = {name: [] for name in rivals}
    remarks = dict.fromkeys(rivals, "")
    for _ in range(rounds):
        for name, run in rivals.items():
            if sum(times[name]) < patience:
                start = time.perf_counter()
                result = run()
                times[name].append(time.perf_counter() - start)
                if remark and len(times[name]) == 1:
                    remarks[name] = remark(name, result)
                del result
    best = {name: min(taken) for name, taken in times.items()}
    ours = next(iter(best.values()))
    print(title)
    for name, taken in best.items():
        rate = f"{amount / taken:>13,.1f} {unit}/s" if amount else ""
        print(f"  {name:<34}{taken * 1000:>11,.1f} ms{rate}{taken / ours:>9.2f}×  {remarks[name]}")
    sys.stdout.flush()
    return best


def calls(function: Callable[[Any], Any], inputs: list[Any]) -> Callable[[], list[Any]]:
    return lambda: list(map(function, inputs))


def process(*command: object, input: bytes = b"", **variables: str) -> Callable[[], bytes]:
    """A rival that is a whole process, with bytecode cached as it is for users."""
    environment = {**os.environ, "PYTHONPATH": str(ROOT), **variables}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    environment.pop("PYTHONUNBUFFERED", None)

    def run() -> bytes:
        done = subprocess.run(
            list(map(str, command)), input=input, env=environment, capture_output=True
        )
        if done.returncode not in (0, 1) or b"Traceback" in done.stderr:
            raise RuntimeError(done.stderr.decode(errors="replace"))
        return done.stdout

    return run
