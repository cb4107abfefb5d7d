"""One run's estimates, against real runs at the higher thresholds."""

import json
import lzma

import pytest

import fuzzyhash as fh


def text(seed, shared=100):
    """By single words, it scores shared / 100 against the whole."""
    return " ".join(f"w{seed}x{at}" for at in range(shared))


def dropped(texts, **options):
    return int((~fh.dedupe(texts, **options).mask).sum())


def test_counts_and_examples():
    texts = [text(0), text(0, 62), text(0, 62), text(1), text(1, 80), text(2), text(2), text(3)]
    texts += [text(3, 84), text(4), text(4, 81)]
    found = fh.dedupe(texts, shingle="words:1", threshold=0.62).thresholds(examples=2)
    assert [each.threshold for each in found] == [0.62, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1]
    real = [dropped(texts, shingle="words:1", threshold=each.threshold) for each in found]
    assert [each.duplicates for each in found] == real
    assert {each.threshold: each.examples for each in found if each.examples} == {
        0.62: [(0, 1, 0.62)],
        0.8: [(3, 4, 0.8), (9, 10, 0.81)],
        1: [(5, 6, 1)],
    }
    assert found[-1].examples[0].verdict == "exact"


def test_thresholds_of_ones_own():
    result = fh.dedupe([text(0), text(0, 90)], shingle="words:1")
    assert [each[:2] for each in result.thresholds([0.91, 0.9])] == [(0.9, 1), (0.91, 0)]
    assert fh.dedupe([]).thresholds([1]) == [(1, 0, [])]
    with pytest.raises(fh.OptionError, match=r"run again with threshold=0\.5"):
        result.thresholds([0.5])
    with pytest.raises(fh.OptionError, match=r"a list, such as \[0\.9\]"):
        result.thresholds(0.9)
    with pytest.raises(fh.OptionError, match="no keepers"):
        fh.dedupe_vectors([[1, 2]], pairs=True).thresholds()


@pytest.mark.parametrize("name", ["reuters21578", "sms-spam"])
def test_the_estimates_hold_on_real_data(outside, name):
    with lzma.open(outside(f"data/{name}.jsonl.xz")) as file:
        texts = [json.loads(line)["text"] for line in file]
    for each in fh.dedupe(texts, threshold=0.5).thresholds([0.6, 0.8, 0.95]):
        assert each.duplicates == pytest.approx(dropped(texts, threshold=each.threshold), rel=0.03)
