import random

import pytest

import fuzzyhash as fh
from fuzzyhash.duplicates.by_digest import all_pairs, group_around_keepers


@pytest.fixture
def batch(texts, method):
    inputs = ["", *texts[:70], "", texts[0].encode(), *texts[70:], texts[0].encode()]
    return fh.digest_many(inputs, method=method)


def rows_of(edges):
    return list(zip(edges.document, edges.match, edges.similarity, edges.distance, strict=True))


def links_to(digests, row, earlier_rows, threshold):
    ours = digests[row]
    return [
        (row, earlier, ours.compare(theirs), ours.distance(theirs))
        for earlier in earlier_rows
        if ours and (theirs := digests[earlier]) and not (ours.degenerate or theirs.degenerate)
        if ours.settings == theirs.settings and ours.compare(theirs) >= threshold
    ]


@pytest.mark.parametrize("protected", [0, 40])
@pytest.mark.parametrize("threshold", [0.5, 0.9])
def test_pairs_equal_brute_force(batch, threshold, protected):
    digests = list(batch)
    rows = range(protected, len(digests))
    expected = [link for row in rows for link in links_to(digests, row, range(row), threshold)]
    found = all_pairs(batch, threshold=threshold, protected=protected)
    assert expected and rows_of(found) == expected


@pytest.mark.parametrize("protected", [0, 40])
@pytest.mark.parametrize("threshold", [0.5, 0.9])
def test_each_row_goes_to_its_nearest_earlier_keeper(batch, threshold, protected):
    digests, keepers, expected = list(batch), list(range(protected)), []
    for row in range(protected, len(digests)):
        if links := links_to(digests, row, keepers, threshold):
            expected.append(min(links, key=lambda link: link[3]))
        else:
            keepers.append(row)
    found = group_around_keepers(batch, threshold=threshold, protected=protected)
    assert expected and rows_of(found) == expected


def test_fifty_thousand_near_copies_are_one_group(method):
    chance = random.Random(4)
    text = " ".join(f"{chance.getrandbits(24):x}" for _ in range(100))
    copies = fh.digest_many([f"{text} {i}" for i in range(50_000)], method=method, threads=1)
    links = group_around_keepers(copies, threshold=0.6)
    assert links.document.tolist() == list(range(1, 50_000)) and not links.match.any()


@pytest.mark.parametrize("inputs", [[], ["", " "]])
def test_no_digests_give_no_links(inputs):
    for find in (all_pairs, group_around_keepers):
        assert len(find(fh.digest_many(inputs, method="tlsh")).document) == 0
