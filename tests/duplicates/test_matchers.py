"""Every matcher groups and pairs as brute force does, through the one engine."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fuzzyhash as fh
from fuzzyhash.digests.methods import DATA_METHODS
from tests.truth import Writer

DIGESTS = [method for method in DATA_METHODS if method != "minhash"]


def brute_groups(scores, threshold, references):
    """(duplicate, keeper) by rows of `scores`, of which the first are references."""
    keepers, found = list(range(references)), []
    for row in range(references, len(scores)):
        if near := [keeper for keeper in keepers if scores[row][keeper] >= threshold]:
            found.append((row, max(near, key=lambda at: (at < references, scores[row][at], -at))))
        else:
            keepers.append(row)
    return found


def listed(result, row_of=lambda id, is_reference: id):
    return sorted(
        (row_of(match.id, False), row_of(group.keep, group in result.repeats))
        for group in result.groups
        for match in group.duplicates
    )


@pytest.fixture(scope="module")
def texts():
    texts = list(dict.fromkeys(Writer().families(25, 5, length=200)))
    random.Random(1).shuffle(texts)
    return texts


@pytest.mark.parametrize("method", DIGESTS)
@pytest.mark.parametrize("threshold", [0.7, 0.9])
def test_digests(texts, method, threshold):
    shingle = {"shingle": "text:3"} if method == "simhash" else {}
    digests = list(fh.digest_many(texts, method=method, **shingle))
    scores = [[a.compare(b) for b in digests] for a in digests]
    options = {"method": method, "threshold": threshold}
    expected = [
        (a, b, scores[a][b], digests[a].distance(digests[b]))
        for a in range(len(texts))
        for b in range(a + 1, len(texts))
        if scores[a][b] >= threshold
    ]
    assert expected and [(*p, p.distance) for p in fh.pairs(texts, **options)] == expected
    for references in 0, 40:
        rows = list(enumerate(texts))
        new, old = dict(rows[references:]), dict(rows[:references])
        result = fh.dedupe(new, against=old, keep="first", **options)
        assert listed(result) == brute_groups(scores, threshold, references)


@pytest.mark.parametrize("method", DIGESTS)
def test_text_meets_only_text_and_near_copies_make_one_group(method):
    chance = random.Random(4)
    text = " ".join(f"{chance.getrandbits(24):x}" for _ in range(100))
    copies = ["", *(f"{text} {i}" for i in range(20_000))]
    result = fh.dedupe(copies, method=method, threshold=0.6, keep="first")
    assert result.kept == [0, 1] and [each.code for each in result.skipped] == ["blank"]
    assert fh.pairs([], method=method) == fh.pairs(["", " "], method=method) == []
    assert bool(fh.pairs([text, text.encode()], method=method)) == (method != "simhash")


@pytest.fixture(scope="module")
def chain():
    rows = np.cumsum(np.random.default_rng(3).normal(size=(600, 12)), axis=0)
    rows -= rows.mean(axis=0)
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return rows, (units @ units.T).round(6)


@pytest.mark.parametrize("threshold", [0.5, 0.9])
@pytest.mark.parametrize("references", [0, 100])
def test_vectors(chain, threshold, references, tmp_path):
    rows, cosines = chain
    arguments = {"against": rows[:references], "threshold": threshold}
    result = fh.dedupe_vectors(rows[references:], **arguments)
    expected = brute_groups(cosines, threshold, references)
    assert listed(result, lambda id, old: id + references * (not old)) == expected
    assert np.flatnonzero(~result.mask).tolist() == [row - references for row, _ in expected]
    with ThreadPoolExecutor(2) as executor:
        elsewhere = {"executor": executor, "work_dir": tmp_path, "memory": "1MB"}
        assert fh.dedupe_vectors(rows[references:], **arguments, **elsewhere) == result


def test_pairs_of_vectors(chain):
    rows, cosines = chain
    a, b, scores = zip(*fh.dedupe_vectors(rows, 0.99, pairs=True).pairs, strict=True)
    assert np.array_equal([a, b], np.nonzero(np.triu(cosines >= 0.99, 1)))
    np.testing.assert_allclose(scores, cosines[a, b], atol=2e-6)


def test_many_scaled_copies_are_one_group_at_threshold_1():
    rows = np.random.default_rng(0).normal(size=16) * np.arange(1, 50_001)[:, None]
    [(keep, duplicates)] = fh.dedupe_vectors(rows, 1).groups
    assert (keep, len(duplicates), {each.similarity for each in duplicates}) == (0, 49_999, {1.0})


def test_vectors_without_a_direction_are_skipped():
    result = fh.dedupe_vectors([[0, 0], [1, 2], [np.nan, 1], [1, 2], [0, 0]])
    assert (result.kept, [each.id for each in result.skipped]) == ([0, 1, 2, 4], [0, 2, 4])
    assert fh.dedupe_vectors(np.empty((0, 4))).kept == []
    with pytest.raises(fh.InputError, match="numbers"):
        fh.dedupe_vectors([[1, 2]], against=[[1, 2, 3]])


def test_the_library_does_what_the_command_does(corpora, cli, tmp_path):
    printed = cli("dedupe", corpora / "docs", "--format", "csv").stdout.splitlines()[1:]
    result = fh.dedupe_files(corpora / "docs", report=tmp_path / "page.html")
    found = [f"{keep},{each.id}" for keep, duplicates in result.groups for each in duplicates]
    assert len(found) > 3 and found == [",".join(line.split(",")[:2]) for line in printed]
    assert (tmp_path / "page.html").stat().st_size

    reviews, output = corpora / "formats/reviews/reviews.jsonl", tmp_path / "clean.jsonl"
    result = fh.dedupe_files(reviews, field="text", id_field="id", output=output)
    lines = np.array(reviews.read_bytes().splitlines(keepends=True))
    assert output.read_bytes() == b"".join(lines[result.mask]) and len(result.kept) == 4
    with pytest.raises(TypeError, match=r"dedupe_files\(\) got an unexpected keyword argument 'f"):
        fh.dedupe_files(reviews, fields="text")


def components(count, pairs):
    labels = list(range(count))
    for a, b, _ in pairs:
        labels = [labels[a] if label == labels[b] else label for label in labels]
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    return [numbers[label] for label in labels]


@pytest.mark.parametrize(
    "options",
    [{}, {"threshold": 0.6}, {"containment": True}, {"exact": True}, {"method": "simhash"}],
)
def test_clusters_are_the_components_of_the_pairs(options):
    writer, chance = Writer(), random.Random(2)
    texts = ["", "", *writer.families(10, 4)]
    for _ in range(3):  # chains, in oversized buckets
        words = writer.text(80).split()
        for _ in range(150):
            words[chance.randrange(40)] = writer.text(1)
            texts += [" ".join(words)] * chance.choice([0, 0, 1, 1, 2])
    chance.shuffle(texts)
    expected = components(len(texts), fh.pairs(texts, **options))
    assert fh.clusters(texts, **options).tolist() == expected and 3 < max(expected) < len(texts) - 9


def test_near_copies_make_one_cluster_without_all_their_pairs():
    text = Writer().text(60)
    assert not fh.clusters([f"{text} {number // 2}" for number in range(100_000)]).any()
    assert fh.clusters([]).tolist() == []
