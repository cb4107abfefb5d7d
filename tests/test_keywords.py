"""A mistyped keyword's error names the function that was called, and the keyword."""

import inspect

import numpy as np
import pytest

import fuzzyhash as fh
from fuzzyhash import vectors

ROWS = np.eye(4)
# Those for which some bytes will not do.
ARGUMENTS = {
    "digest_file": [__file__],
    "digest_many": [["text"]],
    "build": [ROWS],
    "hasher": [],
    "Index": [],
}
PUBLIC = [getattr(package, name) for package in (fh, vectors) for name in package.__all__]
FUNCTIONS = [each for each in PUBLIC if callable(each) and not inspect.isclass(each)]


@pytest.mark.parametrize(
    "function",
    [*FUNCTIONS, fh.Index, fh.SpamFilter, fh.MinHash.from_bytes],
    ids=lambda function: function.__name__,
)
def test_each_public_function_names_itself(function):
    with pytest.raises((TypeError, fh.OptionError), match=rf"\b{function.__name__}\b.*treshold"):
        function(*ARGUMENTS.get(function.__name__, [b"text"]), treshold=1)


def test_a_classifier_names_itself_and_not_what_it_calls():
    with pytest.raises(fh.OptionError, match=r"^KNNClassifier\(\): kind 'ivf' .*cels"):
        vectors.KNNClassifier(kind="ivf", cels=2).fit(ROWS, [1, 2, 1, 2])


def test_a_command_names_no_function(cli, tmp_path):
    done = cli("index", "add", tmp_path / "a.db", __file__, "--method", "tlsh", "--size", "64")
    assert "size" in done.stderr
    assert "Index()" not in done.stderr
