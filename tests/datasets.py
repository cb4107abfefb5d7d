"""Write data sets into the current folder, and read or clean them."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from fuzzyhash.sources.inputs import Sources
from fuzzyhash.sources.writers.output import Edit, check_output, write_edited


def save(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data.encode() if isinstance(data, str) else data)


def opened(files, *fields, **options):
    save(files)
    return Sources(files, field=fields, **options).open().new


def texts_of(corpus):
    return corpus.read(range(len(corpus.sizes))).contents


def kept_output(corpus, dropped, name="out"):
    check_output(corpus, name)
    write_edited(corpus.datasets, Edit(np.array(dropped, np.int64)), name)
    return Path(name).read_bytes()


def dedupe_records(files, *options, paths=()):
    """Run the command, with `out` as its output."""
    save(files)
    command = [sys.executable, "-m", "fuzzyhash", "dedupe", *(paths or files), "--output", "out"]
    variables = {**os.environ, "PYTHONPATH": str(Path(__file__).parent.parent)}
    done = subprocess.run(
        [*command, *options], env=variables, capture_output=True, encoding="utf-8"
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done
