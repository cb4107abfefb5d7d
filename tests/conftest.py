import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

# A shell starts background jobs deaf to Ctrl-C, and our child processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if os.name != "posix" and (mark := item.get_closest_marker("posix")):
        pytest.skip(f"needs POSIX for {mark.args[0]}")


def as_on_posix(printed):
    """Line ends and the separators of paths, in JSON too, as the tests spell them."""
    if os.name == "posix":
        return printed
    return re.sub(r'\\\\|\\(?!"|u[0-9a-f]{4})', "/", printed.replace("\r\n", "\n"))


@pytest.fixture(scope="session")
def corpora():
    return ROOT / "corpora"


@pytest.fixture(scope="session")
def outside():
    """Find a file of public data under $FUZZYHASH_DATA, or skip the test."""

    def find(relative):
        folder = os.environ.get("FUZZYHASH_DATA")
        if not folder or not Path(folder, relative).exists():
            pytest.skip(f"{relative} is not under $FUZZYHASH_DATA")
        return Path(folder, relative).resolve()

    return find


@pytest.fixture(scope="session")
def environment():
    """For child processes that are to import this checkout from any folder."""
    return {**os.environ, "PYTHONPATH": str(ROOT)}


@pytest.fixture(scope="session")
def cli(environment):
    """Run the command in a process of its own. `input` is bytes; the output comes back as text."""

    def run(*arguments, input=b"", cwd=None):
        command = [sys.executable, "-m", "fuzzyhash", *map(str, arguments)]
        done = subprocess.run(
            command, input=input, cwd=cwd, env=environment, capture_output=True, timeout=120
        )
        done.stdout, done.stderr = (
            as_on_posix(stream.decode("utf-8", "surrogateescape"))
            for stream in (done.stdout, done.stderr)
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture
def eager_threads():
    """Switch threads as often as Python can, so that races show."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(usual)
