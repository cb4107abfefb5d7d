"""Compile the kernels: every module of the package that imports cython."""

import filecmp
import os
import platform
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from Cython.Build import cythonize
from setuptools import Extension, setup

RUNTIME = "fuzzyhash._runtime"  # Cython's support code, compiled once for all kernels
MARK = "# build: also "  # and then the names of levels; see fuzzyhash/cpu.py
CHECKED = bool(os.environ.get("FUZZYHASH_CHECKED"))  # for `run.py sanitize`
GNU_LIKE = sys.platform != "win32"
X86 = GNU_LIKE and platform.machine() == "x86_64" and "arm64" not in os.getenv("ARCHFLAGS", "")
WORKERS = os.cpu_count() or 1


class Level(NamedTuple):
    """A kind of processor that some kernels are compiled for, beside the baseline."""

    name: str
    buildable: bool
    flags: str
    test: str  # a C expression that is true on such a processor


def x86_has(features: str) -> str:
    return "&&".join(f'__builtin_cpu_supports("{name}")' for name in features.split())


LEVELS = [  # slowest first
    Level("x86-64-v3", X86, "-march=x86-64-v3", x86_has("avx2 fma bmi2")),
    Level(
        "avx512",
        X86,
        "-march=x86-64-v4 -mavx512vnni -mavx512vpopcntdq -mprefer-vector-width=512",
        x86_has("avx512bw avx512cd avx512dq avx512vl avx512vnni avx512vpopcntdq"),
    ),
]
BUILT = [level for level in LEVELS if level.buildable]
BASELINE_FLAGS = "-march=x86-64-v2" if X86 else ""

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "freethreading_compatible": True,  # docs/architecture.md says what this asks of a kernel
}


def extension(name: str, sources: list[str], level_flags: str = BASELINE_FLAGS) -> Extension:
    flags = ["-O3", "-g0", "-fno-math-errno"] if GNU_LIKE else []
    if CHECKED:
        flags += ["-O1", "-g1", "-fsanitize=address"]
    if name == "fuzzyhash.cpu" and BUILT:
        flags.append("-DFH_LEVELS=" + "".join(f'{each.test}?"{each.name}":"",' for each in BUILT))
    return Extension(name, sources, extra_compile_args=flags + level_flags.split())


def twin(kernel: Extension, level: Level) -> Extension:
    """The same C source under another path, so that the object files stay apart."""
    package, _, module = kernel.name.rpartition(".")
    folder = level.name.replace("-", "_")
    source = Path(kernel.sources[0])
    copy = source.with_suffix(f".{folder}.c")
    if not (copy.exists() and filecmp.cmp(source, copy)):  # another Python may be compiling it
        shutil.copy2(source, copy)
    Path(*package.split("."), folder).mkdir(exist_ok=True)  # an in-place build does not make it
    return extension(f"{package}.{folder}.{module}", [str(copy)], level.flags)


def extensions() -> list[Extension]:
    kernels, marked = [extension(RUNTIME, [])], {}
    for path in sorted(Path("fuzzyhash").rglob("*.py")):
        lines = path.read_text(encoding="utf-8").splitlines()
        if "import cython" in lines:
            kernels.append(extension(".".join(path.with_suffix("").parts), [path.as_posix()]))
            mark = next((line for line in lines if line.startswith(MARK)), "")
            marked[kernels[-1].name] = mark.removeprefix(MARK).split(", ")
    compiled = cythonize(
        kernels,
        build_dir="build/cython",
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=RUNTIME,
        nthreads=WORKERS,
    )
    return compiled + [
        twin(kernel, level)
        for kernel in compiled
        for level in BUILT
        if level.name in marked.get(kernel.name, ())
    ]


if __name__ == "__main__":
    setup(ext_modules=extensions(), options={"build_ext": {"parallel": WORKERS}})
