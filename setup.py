"""Compile the kernels: every module of the package that imports cython."""

import filecmp
import os
import platform
import shutil
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

RUNTIME = "fuzzyhash._runtime"  # Cython's support code, compiled once for all kernels
V3_MARK = "# build: also x86-64-v3"  # see fuzzyhash/cpu.py
CHECKED = bool(os.environ.get("FUZZYHASH_CHECKED"))  # for `run.py sanitize`
GNU_LIKE = sys.platform != "win32"
X86 = GNU_LIKE and platform.machine() == "x86_64" and "arm64" not in os.getenv("ARCHFLAGS", "")
WORKERS = os.cpu_count() or 1

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}


def extension(name: str, sources: list[str], level: str = "x86-64-v2") -> Extension:
    flags = ["-O3", "-g0", "-fno-math-errno"] if GNU_LIKE else []
    if CHECKED:
        flags += ["-O1", "-g1", "-fsanitize=address"]
    if X86:
        flags.append(f"-march={level}")
    return Extension(name, sources, extra_compile_args=flags)


def v3_twin(kernel: Extension) -> Extension:
    """The same C source under a second path, so that the two object files stay apart."""
    package, _, module = kernel.name.rpartition(".")
    source = Path(kernel.sources[0])
    copy = source.with_suffix(".v3.c")
    if not (copy.exists() and filecmp.cmp(source, copy)):  # another Python may be compiling it
        shutil.copy2(source, copy)
    return extension(f"{package}.x86_64_v3.{module}", [str(copy)], "x86-64-v3")


def extensions() -> list[Extension]:
    kernels, twinned = [extension(RUNTIME, [])], set()
    for path in sorted(Path("fuzzyhash").rglob("*.py")):
        lines = path.read_text(encoding="utf-8").splitlines()
        if "import cython" in lines:
            kernels.append(extension(".".join(path.with_suffix("").parts), [path.as_posix()]))
            if X86 and V3_MARK in lines:
                twinned.add(kernels[-1].name)
    compiled = cythonize(
        kernels,
        build_dir="build/cython",
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=RUNTIME,
        nthreads=WORKERS,
    )
    twins = [v3_twin(kernel) for kernel in compiled if kernel.name in twinned]
    for twin in twins:  # an in-place build does not make the folder
        Path(*twin.name.split(".")[:-1]).mkdir(exist_ok=True)
    return compiled + twins


if __name__ == "__main__":
    setup(ext_modules=extensions(), options={"build_ext": {"parallel": WORKERS}})
