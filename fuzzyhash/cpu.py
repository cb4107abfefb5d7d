"""Choose among the builds of a kernel.

setup.py lists the levels of processor. A kernel that gains from one is compiled again, into a
folder of that name beside it. The folders of the levels that this processor can run go first on
their package's search path, so each kernel is imported from the fastest that holds it.
"""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import os

import cython


def levels() -> list:
    """The names of those that this processor can run, slowest first."""
    names: list = ["baseline"]
    number: cython.int = 0
    while level_if_runnable(number):
        names += level_if_runnable(number).decode("ascii").split()
        number += 1
    return names


def prefer_fastest_build(package_path: list) -> None:
    runnable, package = levels(), package_path[0]
    highest = os.environ.get("FUZZYHASH_CPU") or runnable[len(runnable) - 1]
    if highest not in runnable:
        raise ImportError(f"FUZZYHASH_CPU must be one of {', '.join(runnable)}, not {highest!r}")
    for name in runnable[1 : runnable.index(highest) + 1]:
        package_path.insert(0, os.path.join(package, name.replace("-", "_")))
