import math
import random
from collections import Counter

import numpy as np
import pytest

import fuzzyhash as fh
from tests import truth


def by_vote(weighted_hashes, size):
    """SimHash in plain integers. The digest of a lone feature is that feature's hash."""
    return sum(
        (sum(weight if hashed >> bit & 1 else -weight for hashed, weight in weighted_hashes) > 0)
        << bit
        for bit in range(size)
    )


@pytest.mark.parametrize("size", [64, 128, 256])
@pytest.mark.parametrize(
    "text",
    [
        "tick " * 70_000 + "and then the clock ran down",
        " ".join(f"w{n * n % 701}" for n in range(5000)),
    ],
    ids=["one word", "many words"],
)
def test_text_equals_a_plain_vote(text, size):
    counts = Counter(truth.shingles(text))
    votes = [(int(fh.simhash(" ".join(words), size=size)), n) for words, n in counts.items()]
    assert int(fh.simhash(text, size=size)) == by_vote(votes, size)


@pytest.mark.parametrize("size", [64, 256])
def test_weighted_features_equal_a_plain_vote(size):
    chance = random.Random(1)
    weights = {f"feature {n}": chance.randrange(-20, 50) / 4 for n in range(200)}
    votes = [(int(fh.simhash([name], size=size)), weight) for name, weight in weights.items()]
    assert int(fh.simhash(weights, size=size)) == by_vote(votes, size)


def test_a_repeated_token_is_a_weight():
    tokens = ["oak", "oak", "oak", "elm", "ash", 7]
    assert fh.simhash(tokens) == fh.simhash(Counter(tokens)) != fh.simhash(set(tokens))


def test_padding_does_not_outvote_binary_content():
    a, b = (random.Random(seed).randbytes(5000) + bytes(50_000) for seed in (1, 2))
    assert fh.simhash(a).distance(fh.simhash(b)) > 20
    assert fh.simhash(a) == fh.simhash(a + bytes(50_000))


def mean_angle(a, b, **options):
    digests = (
        [fh.simhash(x, size=256, seed=seed, **options) for x in (a, b)] for seed in range(60)
    )
    return np.mean([ours.distance(theirs) for ours, theirs in digests]) / 256 * math.pi


@pytest.mark.parametrize("shared", [0, 101, 301, 451])
def test_distance_estimates_the_angle_between_sets(shared):
    a, b = range(501), range(501 - shared, 1002 - shared)
    assert mean_angle(a, b) == pytest.approx(math.acos(shared / 501), abs=0.04)


@pytest.mark.parametrize("dimensions", [2, 100])
@pytest.mark.parametrize("angle", [0.1, 0.6, 1.5, 2.8])
def test_distance_estimates_the_angle_between_vectors(dimensions, angle):
    a, across = np.eye(dimensions)[0], np.r_[0, np.ones(dimensions - 1)] / math.sqrt(dimensions - 1)
    b = math.cos(angle) * a + math.sin(angle) * across
    assert mean_angle(a, 5 * b, dimensions=dimensions) == pytest.approx(angle, abs=0.04)


def test_the_rows_of_a_matrix():
    matrix = np.random.default_rng(1).normal(size=(5, 8)).astype(np.float32)
    matrix[3] = 0
    digests = fh.digest_many(matrix, method="simhash", dimensions=8)
    assert digests[3] is None
    assert digests[1] == fh.simhash(matrix[1].tolist(), dimensions=8) == fh.parse(str(digests[1]))


@pytest.mark.parametrize(
    ("data", "options", "error", "message"),
    [
        ("   ", {}, fh.NoDigestError, "blank"),
        ([], {}, fh.NoDigestError, "empty"),
        ({"oak": 0}, {}, fh.NoDigestError, "empty"),
        ({"oak": "heavy"}, {}, fh.InputTypeError, "weight"),
        ({"oak": math.inf}, {}, fh.InputError, "weight 0"),
        ([0.5, 1.5], {}, fh.InputTypeError, "dimensions="),
        ([0.5, math.nan], {"dimensions": 2}, fh.InputError, "coordinate 1"),
        ([0.5], {"dimensions": 2}, fh.InputError, "not 2"),
        (np.ones((2, 2)), {"dimensions": 2}, fh.InputTypeError, "number"),
        ("ab", {"dimensions": 2}, fh.InputTypeError, "vector"),
        ("oak", {"size": 32}, fh.OptionError, "64, 128 or 256"),
    ],
)
def test_bad_input(data, options, error, message):
    with pytest.raises(error, match=message):
        fh.simhash(data, **options)
