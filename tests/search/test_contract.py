"""What every index promises, for every method, in memory and reopened from a file."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest

import fuzzyhash as fh
from fuzzyhash.search.hits import Limit
from fuzzyhash.search.key_plans import choose_keys

DISTANCES = {
    "minhash": [0, 0.1, 0.5, 1],
    "simhash": [0, 1, 3, 4, 7, 12, 64],
    "tlsh": [0, 30, 50, 100],
    "nilsimsa": [0, 4, 20],
    "ssdeep": [0, 10, 99, 100],
    "pdq": [0, 8, 31, 60],
}


def limits_for(method):
    thresholds = [{"threshold": threshold} for threshold in (0.3, 0.8, 0.9, 1.0)]
    return thresholds + [{"max_distance": distance} for distance in DISTANCES.get(method, [0])]


def accepted(a, b, threshold=0, max_distance=float("inf")):
    return a.compare(b) >= threshold and a.distance(b) <= max_distance


def brute_force(entries, sought, **limit):
    found = [(id, each) for id, each in entries if accepted(sought, each, **limit)]
    found.sort(key=lambda entry: sought.distance(entry[1]))
    return [(id, sought.compare(each), sought.distance(each)) for id, each in found]


def spelled(results):
    return [(*result, result.distance) for result in results]


def test_queries_equal_brute_force_at_above_and_below_the_layout(make_index, method, digests_of):
    entries = list(enumerate(digests_of(method)))
    sought = digests_of(method)[::13]
    for layout in ({}, {"max_distance": DISTANCES.get(method, [0] * 3)[2]}):
        index = make_index(entries, method=method, **layout)
        for limit in limits_for(method):
            expected = [brute_force(entries, each, **limit) for each in sought]
            assert [spelled(index.query(each, **limit)) for each in sought] == expected
            assert list(map(spelled, index.query_many(sought, **limit))) == expected


def test_top_gives_the_nearest(make_index, method, digests_of):
    entries = list(enumerate(digests_of(method)))
    index = make_index(entries, method=method)
    for _, sought in entries[::31]:
        for top in (1, 20, 500):
            assert spelled(index.query(sought, top=top)) == brute_force(entries, sought)[:top]
            close = brute_force(entries, sought, threshold=0.9)[:top]
            assert spelled(index.query(sought, threshold=0.9, top=top)) == close


def test_pairs_equal_brute_force(make_index, method, digests_of):
    entries = list(enumerate(digests_of(method)))
    index = make_index(entries, method=method)
    assert index.remove_many([5, 77, 5000]) == [5, 77]
    del entries[77], entries[5]
    for limit in limits_for(method):
        expected = [
            (i, j, a.compare(b), a.distance(b))
            for (i, a), (j, b) in combinations(entries, 2)
            if accepted(a, b, **limit)
        ]
        found = spelled(index.pairs(**limit))
        assert expected and sorted(found) == expected
        assert found == sorted(found, key=lambda pair: pair[3])


def test_the_layout_is_the_default_limit(make_index, method, digests_of):
    entries = list(enumerate(digests_of(method)))
    index = make_index(entries, method=method, threshold=0.6)
    assert spelled(index.query(entries[0][1])) == brute_force(entries, entries[0][1], threshold=0.6)
    assert index.pairs() == index.pairs(threshold=0.6)


def test_any_run_of_changes_leaves_what_a_dict_would_hold(make_index, method, digests_of):
    chance, digests = random.Random(2), digests_of(method)[:40]
    index, model = make_index(method=method, threshold=0.9), {}
    for _ in range(300):
        id, digest, action = chance.randrange(25), chance.choice(digests), chance.random()
        if action < 0.4:
            index.add(id, digest)
            model[id] = digest
        elif action < 0.5:
            batch = [(chance.randrange(25), chance.choice(digests)) for _ in range(6)]
            index.add_many(batch)
            model.update(batch)
        elif action < 0.8:
            assert index.remove(id) == (model.pop(id, None) is not None)
        expected = brute_force(model.items(), digest, threshold=0.9)
        assert sorted(spelled(index.query(digest))) == sorted(expected)
    assert len(index) == len(model)
    assert {id: index.get(id) for id in index} == model


def test_every_way_to_add_gives_the_same_entries(make_index, method, inputs_of, digests_of):
    inputs, expected = inputs_of(method)[:6], dict(enumerate(digests_of(method)[:6]))
    mixed = [expected[0], *inputs[1:5], expected[5]]
    for items, ids in [
        (enumerate(inputs), None),
        (dict(enumerate(mixed)), None),
        (iter(inputs), range(6)),
        (fh.digest_many(inputs, method=method), np.arange(6)),
    ]:
        index = make_index(method=method)
        assert index.add_many(items, ids=ids) == {}
        assert {id: index.get(id) for id in index} == expected
        assert index.query_many(mixed) == [index.query(text) for text in inputs]


def test_empty_input_matches_nothing(make_index, method, inputs_of):
    index, texts = make_index(method=method), inputs_of(method)
    empty = texts[0][:0]
    assert index.query(texts[0]) == index.query(texts[0], top=3) == index.pairs() == []
    index.add_many({"a": empty, "b": empty, "c": texts[0]})
    assert index.query(empty, top=5) == index.pairs(max_distance=10_000) == []
    assert [match.id for match in index.query(texts[0], top=5)] == ["c"]
    assert index.query_many([empty, None, texts[0]]) == [[], [], [("c", 1.0)]]


def test_input_without_a_digest_is_reported(make_index, texts):
    index = make_index({"a": texts[0]}, method="tlsh")
    with pytest.raises(fh.NoDigestError):
        index.add("a", b"short")
    skipped = index.add_many({"b": bytes(4096), "c": texts[1], "d": fh.tlsh(texts[2]), "e": None})
    assert list(skipped) == ["b", "e"] and all(skipped.values())
    assert list(index) == ["a", "c", "d"] and index.get("a") == fh.tlsh(texts[0])


@pytest.mark.parametrize("method", ["minhash", "simhash"])
def test_text_bytes_and_tokens_never_match_each_other(make_index, method, texts):
    inputs = {"text": texts[0], "bytes": texts[0].encode(), "tokens": texts[0].split()}
    index = make_index(inputs, method=method)
    for id, data in inputs.items():
        assert index.query(data, top=3) == [(id, 1.0)]
        assert index.get(id) == getattr(fh, method)(data)
    assert index.pairs(max_distance=64) == []


@pytest.mark.parametrize("options", [{"seed": 2}, {"size": 256}, {"shingle": "chars:5"}])
def test_a_digest_with_other_settings_is_refused_by_name(make_index, options, texts):
    index, stranger = make_index(method="minhash"), fh.minhash(texts[0], **options)
    for attempt in (
        lambda: index.add(1, stranger),
        lambda: index.query(stranger),
        lambda: index.add_many([(1, stranger)]),
        lambda: index.query_many(fh.digest_many(texts[:2], **options)),
    ):
        with pytest.raises(fh.IncompatibleError, match=next(iter(options))):
            attempt()
    with pytest.raises(fh.IncompatibleError, match="method is tlsh in the digest and minhash"):
        index.add(1, fh.tlsh(texts[0]))
    assert make_index({1: texts[0]}, **options).query(stranger) == [(1, 1.0)]


def test_simhash_of_dense_vectors(make_index):
    vectors = np.random.default_rng(1).normal(size=(20, 16))
    index = make_index(enumerate(vectors), method="simhash", dimensions=16, size=128)
    assert index.query(3 * vectors[7]) == [(7, 1.0)]


@pytest.mark.parametrize(("size", "distance"), [(64, 3), (64, 6), (128, 2), (128, 10), (256, 20)])
def test_simhash_blocks_miss_nothing_at_their_edge(make_index, size, distance):
    chance, entries = random.Random(3), []
    for _ in range(60):
        bits = chance.getrandbits(size)
        flipped = bits ^ sum(1 << bit for bit in chance.sample(range(size), distance))
        entries += [
            fh.SimHash.from_bytes(n.to_bytes(size // 8), size=size) for n in (bits, flipped)
        ]
    index = make_index(enumerate(entries), method="simhash", size=size, max_distance=distance)
    assert [pair[:2] for pair in index.pairs()] == [(i, i + 1) for i in range(0, 120, 2)]
    assert {len(matches) for matches in index.query_many(entries)} == {2}


@pytest.mark.parametrize("distance", [24, 31])
def test_pdq_pairs_miss_nothing_at_their_edge(distance):
    chance, numbers = random.Random(4), []
    for _ in range(300):  # as few blocks as can be are within one bit
        blocks = chance.sample(range(16), 16)
        places = [16 * block + bit for block in blocks for bit in chance.sample(range(16), 2)]
        bits = chance.getrandbits(256)
        numbers += [bits ^ sum(1 << at for at in places[:count]) for count in (0, 24, 31, 32)]
    index = fh.Index(method="pdq")
    index.add_many(enumerate(fh.Pdq.from_bytes(each.to_bytes(32)) for each in numbers))
    apart = ((i, j, (a ^ b).bit_count()) for (i, a), (j, b) in combinations(enumerate(numbers), 2))
    expected = [each for each in apart if each[2] <= distance]
    for threads in 1, 3:
        found = index.pairs(max_distance=distance, threads=threads)
        assert sorted((pair.a, pair.b, pair.distance) for pair in found) == expected


@pytest.mark.parametrize(("threshold", "size"), [(0.3, 128), (0.8, 128), (0.95, 128), (0.7, 20)])
def test_minhash_finds_pairs_that_barely_meet_the_threshold(threshold, size):
    shared = round(200 * threshold / (1 + threshold))
    chance, options = random.Random(5), {"size": size, "shingle": "bytes:8"}
    streams = [chance.randbytes(207 - shared) for _ in range(6000)]  # 107 bytes are 100 shingles
    ours = list(fh.digest_many([stream[:107] for stream in streams], **options))
    theirs = list(fh.digest_many([stream[-107:] for stream in streams], **options))
    index = fh.Index(threshold=threshold, **options)
    index.add_many(enumerate(ours))
    found = {match.id for matches in index.query_many(theirs) for match in matches}
    expected = {i for i in range(len(ours)) if ours[i].compare(theirs[i]) >= threshold}
    assert len(expected) > 1000 and found <= expected and len(found) >= 0.995 * len(expected)


@pytest.mark.parametrize(
    ("method", "layout", "wider"),
    [("minhash", 0.2, 0.21), ("simhash", 3, 4), ("ssdeep", 99, 100)],
)
def test_keys_serve_their_limit_and_no_wider_one(method, layout, wider):
    """Without keys every answer would still be right, only slow."""
    scheme = getattr(fh, method)("some text").scheme
    keys = choose_keys(scheme, Limit(max_distance=layout))
    assert Limit(max_distance=layout).is_served_by(keys) and Limit(threshold=1.0).is_served_by(keys)
    assert not Limit(max_distance=wider).is_served_by(keys) and not Limit(top=1).is_served_by(keys)


def test_ids_come_back_as_they_were_given(make_index, texts):
    ids = [1, "1", -(2**63), "", "a\0b", "'; DROP TABLE entries; --", "\udcff.txt", "ñ", "\ud800"]
    index = make_index(dict.fromkeys(ids, texts[0]))
    assert [match.id for match in index.query(texts[0])] == list(index) == ids
    assert "\udcff.txt" in index and 2 not in index
    with pytest.raises(fh.InputTypeError, match="id"):
        index.add(["a list"], texts[0])


def test_many_entries_cross_blocks_batches_and_threads(make_index):
    digests = fh.digest_many([[i // 2] for i in range(9000)], size=16)
    index = make_index(size=16)
    index.add_many(digests, ids=range(9000))
    expected = [[(i & ~1, 1.0), (i | 1, 1.0)] for i in range(9000)]
    assert index.query_many(list(digests)[::9], threads=3) == expected[::9]
    assert index.query(digests[8999], top=2) == expected[8999]
    pairs = [(i, i + 1, 1.0) for i in range(0, 9000, 2)]
    assert index.pairs(threads=1) == index.pairs(threads=3) == pairs


def test_threads_share_an_index(make_index):
    index = make_index(threshold=0.9)

    def work(start):
        for id in range(start, start + 50):
            index.add(id, [id])
            assert index.query_many([[id]] * 3) == [[(id, 1.0)]] * 3

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(0, 200, 50)))
    assert len(index) == 200


@pytest.mark.parametrize(
    "limit",
    [
        {"threshold": 80},
        {"threshold": 0},
        {"threshold": "0.8"},
        {"max_distance": -1},
        {"max_distance": float("nan")},
        {"threshold": 0.8, "max_distance": 3},
        {"top": 0},
        {"top": 1.5},
    ],
)
def test_a_bad_limit_is_refused(limit):
    with pytest.raises(fh.OptionError):
        fh.Index().query("some text", **limit)


def test_likely_slips_get_their_remedy(texts):
    index = fh.Index(method="tlsh")
    with pytest.raises(fh.InputTypeError, match="enumerate"):
        index.add_many(texts)
    with pytest.raises(fh.InputTypeError, match="parse"):
        index.add("from a feed", str(fh.tlsh(texts[0])))
    with pytest.raises(fh.InputTypeError, match="list of inputs"):
        index.query_many(texts[0])
    with pytest.raises(fh.InputError, match="2 ids for 3 inputs"):
        index.add_many(texts[:3], ids=[1, 2])
    with pytest.raises(fh.OptionError, match="size"):
        fh.Index(method="tlsh", size=64)
    assert len(index) == 0


def test_results_are_plain_tuples_that_keep_their_distance(texts):
    index = fh.Index(method="tlsh")
    index.add_many(enumerate(texts[:2]))
    id, similarity = match = pickle.loads(pickle.dumps(index.query(texts[0], top=2)[1]))
    assert match == fh.Match(id, similarity) and repr(match).startswith("Match(id=1, similarity=")
    assert hash(index.query(texts[0], top=2)[1]) == hash((id, similarity))
    assert repr(match.distance) == repr(fh.tlsh(texts[0]).distance(fh.tlsh(texts[1])))


@pytest.mark.parametrize("method", ["minhash", "simhash", "tlsh"])
def test_the_text_of_a_digest_is_not_taken_for_data(method):
    digest = getattr(fh, method)(" ".join(map(str, range(100))))
    with pytest.raises(fh.InputTypeError, match="looks like a digest"):
        fh.Index(method=method).query(str(digest))


def test_a_file_answers_a_large_batch_slab_by_slab(tmp_path, monkeypatch, method, digests_of):
    for name in ("FEWEST_LOOKUPS", "FEWEST_SCANNED"):
        monkeypatch.setattr(f"fuzzyhash.search.file.{name}", 0)
    monkeypatch.setattr("fuzzyhash.search.file.BLOCK_ROWS", 16)
    monkeypatch.setattr("fuzzyhash.search.slabs.SLAB_BYTES", 1000)
    entries = list(enumerate(digests_of(method)))
    with fh.Index(tmp_path / "index.db", method=method) as index:
        index.add_many(entries)
        index.remove(entries.pop(20)[0])
        sought = [digest for _, digest in entries[::5]]
        for limit in limits_for(method):
            expected = [brute_force(entries, each, **limit) for each in sought]
            assert list(map(spelled, index.query_many(sought, threads=3, **limit))) == expected
        nearest = [brute_force(entries, each)[:20] for each in sought]
        assert list(map(spelled, index.query_many(sought, top=20))) == nearest
