import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fuzzyhash as fh


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "0" * 64),
        ("ab", "0" * 64),
        ("abc", "004" + "0" * 61),
        ("abcd", "0440000000000000000000000000000000100000000000000008000000000000"),
        ("abcde", "0440008000000000000000000000000000100020001200000008001200000050"),
        ("abcdefgh", "14c8118000000000030800000004042004189020001308014088003280000078"),
    ],
)
def test_known_digests(text, expected):
    assert str(fh.nilsimsa(text)) == expected
    assert bytes(fh.nilsimsa(text)) == bytes.fromhex(expected)


def test_scores():
    assert fh.nilsimsa("abcdefgh").score(fh.nilsimsa("abcdefghijk")) == 109
    zeros, ones = fh.parse("0" * 64), fh.parse("F" * 64)
    assert (zeros.score(ones), zeros.distance(ones), zeros.compare(ones)) == (-128, 256, 0.0)


def test_a_nearly_blank_digest_is_degenerate():
    assert [fh.nilsimsa(text).degenerate for text in ("", "abc", "abcdefgh")] == [True, True, False]


def test_published_digests(outside):
    folder = outside("specs/vectors/nilsimsa")
    expected = dict(line.split("\t") for line in (folder / "expected.tsv").read_text().splitlines())
    found = {path.name: str(fh.nilsimsa(path.read_bytes())) for path in (folder / "data").iterdir()}
    assert len(found) == 20
    assert found == expected


@given(st.integers(0, 40) | st.integers(500, 1500), st.integers(1, 256), st.integers())
def test_agrees_with_py_nilsimsa(length, variety, seed):
    oracle = pytest.importorskip("nilsimsa")
    data = bytes(random.Random(seed).choices(range(256 - variety, 256), k=length))
    whole, half = fh.nilsimsa(data), fh.nilsimsa(data[: length // 2])
    assert str(whole) == oracle.Nilsimsa(data).hexdigest()
    assert whole.score(half) == oracle.compare_digests(str(whole), str(half))
