"""Run fuzzyhash and its peers in turn: python -m benchmarks [SUITE[.CASE] ...]

A suite is a module in `suites`, and a case is one of the functions in its CASES.
"""

import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

# Peers read these once, at import. A case that wants more threads starts a process.
for variable in ("RAYON_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
# Where a machine sets these, they hold NumPy and faiss below the processor's speed.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)


def main(wanted: list[str]) -> None:
    suites = [suite.name for suite in pkgutil.iter_modules([str(Path(__file__).parent / "suites")])]
    for name in wanted or suites:
        suite, _, only = name.partition(".")
        if suite not in suites:
            sys.exit(f"no suite {suite!r}: choose from {', '.join(suites)}")
        cases = {case.__name__: case for case in import_module(f"benchmarks.suites.{suite}").CASES}
        if only and only not in cases:
            sys.exit(f"no case {only!r} in {suite}: choose from {', '.join(cases)}")
        for case in [only] if only else cases:
            print(f"\n## {suite}.{case}", flush=True)
            cases[case]()


main(sys.argv[1:])
