"""Texts that crowd into a few buckets, against brute force, on any threads and in any memory."""

import functools
import itertools

import numpy as np
import pytest

import fuzzyhash as fh
from fuzzyhash.duplicates.execution.resources import Resources
from fuzzyhash.duplicates.matchers import blocks
from tests import truth
from tests.duplicates.test_dedupe import SURE, assignments, greedy, scores


@functools.cache
def form_letters():
    """Two templates under one footer, with words replaced by new ones and by a few common ones."""
    writer = truth.Writer()
    footer, common, choose = writer.words(15), writer.words(5), writer.random.choice
    templates, texts = [writer.words(45) + footer for _ in range(2)], []
    for _ in range(400):
        words = choose(templates)[choose([0, 0, 0, 4, 9]) :]
        for _ in range(choose([1, 2, 3, 3, 4])):
            words[writer.random.randrange(len(words))] = choose([*common, *writer.words(5)])
        texts.append(" ".join(words))
    return list(dict.fromkeys(texts))


@functools.cache
def true_pairs(threshold):
    return truth.all_pairs(form_letters(), threshold)


def components(count, pairs):
    labels = np.arange(count)
    for a, b in pairs:
        labels[labels == max(labels[a], labels[b])] = min(labels[a], labels[b])
    return np.unique(labels, return_inverse=True)[1].tolist()


@pytest.fixture(params=["as it is", "threads", "little memory", "threads and little memory"])
def limits(request, monkeypatch):
    """Blocks of a few documents. In little memory, few sets are held and there are many rounds."""
    if request.param != "as it is":
        monkeypatch.setattr(blocks, "SMALLEST_SHARE", 8000)
        monkeypatch.setattr(blocks, "GROWTH", 8)
    if "memory" in request.param:
        job = Resources.job

        def cramped(*arguments, **keywords):
            usual = job(*arguments, **keywords)
            return type(usual)(**vars(usual) | {"task_memory": 200_000, "threads": 1})

        monkeypatch.setattr(Resources, "job", cramped)
    return {"threads": 3 if "threads" in request.param else 1}


@pytest.mark.parametrize("threshold", [0.6, 0.8])
def test_form_letters_equal_brute_force(threshold, limits):
    texts, expected = form_letters(), true_pairs(threshold)
    options = {"threshold": threshold, **SURE, **limits}
    assert scores(fh.pairs(texts, **options)) == expected
    duplicates = greedy(texts, range(len(texts)), lambda a, b: expected.get((b, a)))
    assert assignments(fh.dedupe(texts, keep="first", **options)) == duplicates != {}
    assert fh.clusters(texts, **options).tolist() == components(len(texts), expected)


def test_containment_among_form_letters_equals_brute_force(limits):
    texts = form_letters()
    sets = [set(truth.shingles(text)) for text in texts]
    order = sorted(range(len(texts)), key=lambda i: -len(sets[i]))

    def share(part, whole):
        score = len(sets[part] & sets[whole]) / len(sets[part])
        return score if score >= 0.9 else None

    result = fh.dedupe(texts, threshold=0.9, containment=True, keep="first", **limits)
    assert assignments(result) == greedy(texts, order, share) != {}


def test_repetitive_tables_are_widened_in_any_limits(limits):
    tables = list(np.random.default_rng(0).integers(2, size=(60, 3000), dtype="u1"))
    tables += [np.append(table, np.uint8(1)) for table in tables[::20]]
    found = fh.pairs([table.tobytes() for table in tables], **limits)
    assert [pair[:2] for pair in found] == [(0, 60), (20, 61), (40, 62)]


@pytest.mark.parametrize(
    ("method", "distance"),
    [
        *(("simhash", distance) for distance in (3, 8, 11, 20)),
        *(("ssdeep", distance) for distance in (20, 55)),
        ("tlsh", 30),
        ("nilsimsa", 7),
    ],
)
def test_digests_of_form_letters_equal_brute_force(method, distance, limits):
    short = [text[-150:] for text in form_letters()[:100]]  # for which ssdeep caps its score
    texts = list(dict.fromkeys(form_letters()[:250] + short + [f"{text} " for text in short]))
    digests = list(map(getattr(fh, method), texts))
    expected = {
        (a, b): (digests[a].compare(digests[b]), -apart)
        for a, b in itertools.combinations(range(len(texts)), 2)
        if (apart := digests[a].distance(digests[b])) <= distance
    }
    options = {"method": method, "max_distance": distance, **limits}
    if method == "simhash":
        options["shingle"] = "words:3"
    assert list(scores(fh.pairs(texts, **options))) == list(expected) != []
    duplicates = greedy(texts, range(len(texts)), lambda a, b: expected.get((b, a)))
    found = assignments(fh.dedupe(texts, keep="first", **options))
    assert found == {id: (keeper, score) for id, (keeper, (score, _)) in duplicates.items()}
    assert fh.clusters(texts, **options).tolist() == components(len(texts), expected)


@pytest.mark.parametrize("threshold", [0.5, 0.8])
def test_crowded_signatures_pair_as_queries_find_them(threshold, monkeypatch):
    monkeypatch.setattr("fuzzyhash.search.pairing.CROWDED", 0)
    texts, index = form_letters(), fh.Index(threshold=threshold)
    index.add_many(enumerate(texts))
    expected = {
        (a, b): score for b, text in enumerate(texts) for a, score in index.query(text) if a < b
    }
    assert scores(index.pairs()) == expected != {}
