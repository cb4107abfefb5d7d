"""Choose between the two builds of a kernel.

A kernel that gains from AVX2 is compiled a second time into the folder `x86_64_v3` beside it.
Where the processor can run that build, the folder goes first on its package's search path.
"""

import os

import cython
from cython.cimports.fuzzyhash.bits import runs_x86_64_v3


def prefer_fastest_build(package_path: list) -> None:
    capable: cython.bint = runs_x86_64_v3()
    if capable and not os.environ.get("FUZZYHASH_BASELINE_CPU"):
        package_path.insert(0, os.path.join(package_path[0], "x86_64_v3"))
