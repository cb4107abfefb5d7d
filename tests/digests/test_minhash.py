import math
import statistics
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fuzzyhash as fh
from tests import truth

SIZE = 128


def overlapping(union, shared):
    """Two texts whose sets of words have this union and this intersection."""
    words = [f"w{number}" for number in range(union)]
    middle = (union + shared + 1) // 2
    return " ".join(words[:middle]), " ".join(words[middle - shared :])


@pytest.mark.parametrize(
    ("union", "shared"),
    [(2, 1), (3, 1), (10, 8), (40, 10), (150, 120), (1000, 500), (10_000, 8000), (130_000, 70_000)],
)
def test_estimate_is_unbiased_and_no_noisier_than_classic(union, shared):
    texts, jaccard = overlapping(union, shared), shared / union
    trials = 400 if union > 10_000 else 1500
    estimates = []
    for seed in range(trials):
        a, b = (fh.minhash(text, shingle="words:1", seed=seed) for text in texts)
        estimates.append(a.compare(b))
    classic_variance = jaccard * (1 - jaccard) / SIZE
    assert abs(statistics.fmean(estimates) - jaccard) < 3.5 * math.sqrt(classic_variance / trials)
    # A sample variance is itself uncertain, by √(2/trials).
    assert statistics.variance(estimates) < classic_variance * (1 + 3 * math.sqrt(2 / trials))


def test_overlapping_byte_shingles_of_small_numbers_are_unbiased_too():
    a = bytes(number * number % 251 % 7 for number in range(600))
    b = a[:200] + bytes(range(60))
    jaccard = truth.jaccard(set(truth.shingles(a)), set(truth.shingles(b)))
    estimates = [fh.minhash(a, seed=seed).compare(fh.minhash(b, seed=seed)) for seed in range(1000)]
    assert statistics.fmean(estimates) == pytest.approx(jaccard, abs=0.005)


def test_sets_of_one():
    assert fh.minhash("oak").compare(fh.minhash("OAK")) == 1.0
    assert fh.minhash("C++").compare(fh.minhash("C#")) == 0.0


tokens = st.lists(st.text(max_size=40) | st.binary(max_size=40) | st.integers(), min_size=1)


@given(tokens, tokens, st.sampled_from([1, 7, 128, 300]))
def test_merge_is_the_digest_of_the_union(a, b, size):
    merged = fh.minhash(a, size=size).merge(fh.minhash(b, size=size))
    assert merged == fh.minhash(a + b, size=size) == fh.minhash(iter((b + a) * 40), size=size)


def test_tokens_are_told_apart_at_every_length():
    distinct = [b"a" * n for n in range(50)] + [b"a" * n + b"b" + b"a" * 20 for n in range(50)]
    distinct += ["a", "a\0", "\u0161", "a\x01", 97, -97, 2**80, ("a", "b"), ("b", "a"), ("ab",)]
    assert len({fh.minhash([token]) for token in distinct}) == len(distinct)
    texts = ["", "e", "é", "河", "🙂" * 9]
    assert fh.minhash(texts) == fh.minhash(np.array(texts))  # whose items are of a subclass of str


@pytest.mark.parametrize("count", [1, 5, 100, 3000, 100_000])
def test_cardinality(count):
    estimates = [fh.minhash(range(count), seed=seed).cardinality() for seed in range(30)]
    assert statistics.fmean(estimates) == pytest.approx(count, rel=0.08)


def test_containment():
    part, whole = fh.minhash(range(700, 1100), size=2048), fh.minhash(range(1000), size=2048)
    assert part.containment(whole) == pytest.approx(0.75, abs=0.05)
    assert whole.containment(part) == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize("empty", ["", " \n\t\u3000", b"", []])
def test_nothing_has_no_digest(empty):
    with pytest.raises(fh.NoDigestError, match="empty"):
        fh.minhash(empty)
    assert list(fh.digest_many([empty, "oak"])) == [None, fh.minhash("oak")]


def test_lone_surrogate_has_a_digest():
    assert fh.minhash("\ud800") != fh.minhash("\ud801")


def test_likely_slips_name_the_remedy():
    with pytest.raises(fh.InputTypeError, match="digest_file"):
        fh.minhash(Path(__file__))
    with open(__file__) as file, pytest.raises(fh.InputTypeError, match="digest_file"):
        fh.minhash(file)
    with pytest.raises(fh.InputTypeError, match="not float"):
        fh.minhash([0.5])
    with pytest.raises(fh.OptionError, match="size"):
        fh.minhash("oak", size=0)
