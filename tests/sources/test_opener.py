import gzip
import io
import os
import sys

import numpy as np
import pytest

from fuzzyhash.sources import opener
from fuzzyhash.sources.vectors import read_vectors

DATA = bytes(range(256)) * 4


@pytest.fixture(params=[10, 1 << 20], ids=["spooled", "held"])
def pipe_in(request, monkeypatch):
    """Makes standard input a real pipe that holds some bytes."""
    monkeypatch.setattr(opener, "LARGE", request.param)
    monkeypatch.setattr(opener, "_copies", {})
    reading, writing = os.pipe()

    def fill(data):
        with open(writing, "wb") as file:
            file.write(data)

    with open(reading) as piped:
        monkeypatch.setattr(sys, "stdin", piped)
        yield fill


def test_each_opening_of_standard_input_has_its_own_position(pipe_in):
    pipe_in(DATA)
    with opener.open_file("-") as first, opener.open_file("-") as second:
        assert (first.read(3), second.read(), first.read(2)) == (DATA[:3], DATA, DATA[3:5])
        assert opener.size_and_state("-", first)[0] == len(DATA)
    with opener.open_stream("-") as stream:
        assert stream.read() == DATA


def test_a_copy_is_given_up_after_its_last_use(pipe_in):
    pipe_in(DATA)
    with opener.copied("-"):
        with opener.copied("-"):
            pass
        assert opener.open_file("-").read() == DATA
    with opener.open_stream("-") as stream:
        assert stream.read() == b""


def test_a_compressed_pipe_is_unpacked_without_a_copy(pipe_in):
    pipe_in(gzip.compress(DATA))
    with opener.open_stream("-") as stream, opener.unpacked(stream, "-") as plain:
        assert (stream.seekable(), plain.read()) == (False, DATA)


@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
def test_arrays_are_read_from_a_pipe(pipe_in, save):
    save(saved := io.BytesIO(), np.eye(3))
    pipe_in(saved.getvalue())
    assert read_vectors("-").rows.tolist() == np.eye(3).tolist()
