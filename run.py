"""Work on a checkout with nothing but Python and a C compiler.

    python3 run.py dedupe corpora/docs    any fuzzyhash command
    python3 run.py test [pytest options]
    python3 run.py lint
    python3 run.py levels                 the values of FUZZYHASH_CPU that this processor can run
    python3 run.py sanitize [pytest options]
    python3 run.py bench [SUITE[.CASE] ...]

Each installs what it needs into .venv and rebuilds the kernels that have changed.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036 - this runs before anything has checked
    sys.exit("fuzzyhash needs Python 3.11 or later")

import tomllib

ROOT = Path(__file__).resolve().parent
# One environment for each Python, so that several can share a checkout.
VENV = ROOT / ".venv" / (sysconfig.get_python_version() + getattr(sys, "abiflags", ""))
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def requirements(extras: list[str]) -> set[str]:
    found = set()
    for extra in extras:
        for requirement in PROJECT["project"]["optional-dependencies"][extra]:
            name, _, nested = requirement.rstrip("]").partition("[")
            found |= requirements(nested.split(",")) if name == "fuzzyhash" else {requirement}
    return found


def python(*arguments: str, folder: Path | None = ROOT, quiet: bool = False) -> None:
    """Run the environment's Python, and exit as it does if it fails."""
    done = subprocess.run(
        [PYTHON, *arguments],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(folder or ROOT)},
        stdin=subprocess.DEVNULL if quiet else None,
        capture_output=quiet,
    )
    if done.returncode:
        if quiet:
            sys.stderr.buffer.write(done.stdout + done.stderr)
        sys.exit(done.returncode)


def set_up(*extras: str) -> None:
    record = VENV / "installed.txt"
    if not record.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        record.touch()
    installed = set(record.read_text().splitlines())
    wanted = {*PROJECT["build-system"]["requires"], *PROJECT["project"]["dependencies"]}
    wanted |= requirements(list(extras))
    if not wanted <= installed:
        print("Installing into .venv and compiling; this takes a minute or two.", file=sys.stderr)
        python("-m", "pip", "install", *sorted(wanted), quiet=True)
        record.write_text("\n".join(sorted(wanted | installed)))
    python("setup.py", "build_ext", "--inplace", quiet=True)


def check_stubs() -> None:
    """Hold each .pyi to its compiled kernel. A stub may leave out what only other kernels use."""
    stubs = sorted(path.relative_to(ROOT) for path in (ROOT / "fuzzyhash").rglob("*.pyi"))
    kernels = [".".join(stub.with_suffix("").parts) for stub in stubs]
    options = "--mypy-config-file=pyproject.toml --ignore-missing-stub --ignore-disjoint-bases"
    python("-m", "mypy.stubtest", *options.split(), *kernels)


def sanitize(*arguments: str) -> None:
    """Test a copy of the checkout whose kernels have bounds checks and AddressSanitizer."""
    copy = ROOT / "build/sanitized"
    built = shutil.ignore_patterns(".*", "build", "*.so", "__pycache__")
    shutil.copytree(ROOT, copy, ignore=built, dirs_exist_ok=True)
    os.environ["FUZZYHASH_CHECKED"] = "1"
    python("setup.py", "build_ext", "--inplace", folder=copy, quiet=True)
    # The sanitizer must load first, and needs the C++ library at hand for our dependencies.
    libraries = [
        subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    os.environ.update(
        LD_PRELOAD=" ".join(libraries),
        ASAN_OPTIONS="detect_leaks=0:allocator_may_return_null=1",
        PYTHONMALLOC="malloc",  # so that each object has its own bounds
        FUZZYHASH_FUZZ_ROUNDS="1500",
    )
    python("-m", "pytest", "--capture=sys", "-m", "not unsanitized", *arguments, folder=copy)


def main(task: str = "--help", *arguments: str) -> None:
    if task == "test":
        set_up("test", *(["oracles"] if os.environ.get("FUZZYHASH_ORACLES") else []))
        python("-m", "pytest", *arguments)
    elif task == "lint":
        set_up("test", "lint")
        python("-m", "ruff", "check")
        python("-m", "ruff", "format", "--check")
        python("-m", "mypy")
        check_stubs()
    elif task == "levels":
        set_up()
        python("-c", "from fuzzyhash.cpu import levels; print(*levels(), sep='\\n')")
    elif task == "sanitize":
        set_up("test")
        sanitize(*arguments)
    elif task == "bench":
        set_up("bench")
        python("-m", "benchmarks", *arguments)
    else:
        set_up()
        python("-m", "fuzzyhash", task, *arguments, folder=None)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
