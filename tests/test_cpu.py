import os
import subprocess
import sys

import pytest

from fuzzyhash.cpu import levels

WHERE = "from fuzzyhash.digests import minhash, tlsh; print(minhash.__file__, tlsh.__file__)"


def imported_at(level):
    environment = {**os.environ, "FUZZYHASH_CPU": level}
    command = [sys.executable, "-c", WHERE]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("level", levels())
def test_a_kernel_comes_from_the_fastest_level_that_has_it(level):
    paths = imported_at(level).stdout
    assert ("x86_64_v3" in paths, "avx512" in paths) == (level != "baseline", level == "avx512")


def test_a_level_that_the_processor_lacks_is_refused():
    assert "FUZZYHASH_CPU must be one of baseline" in imported_at("z80").stderr
