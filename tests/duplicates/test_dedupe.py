"""`dedupe` and `pairs` against brute force."""

import itertools
import json
import lzma
import random
import unicodedata
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fuzzyhash as fh
from fuzzyhash.buckets.bands import choose_bands
from tests import truth
from tests.truth import Writer

SURE = {"bands": 128, "rows": 1}  # so that chance cannot hide a pair from an exact comparison


def scores(found):
    return {(a, b): similarity for a, b, similarity in found}


def members(result):
    return [(group.keep, [match.id for match in group.duplicates]) for group in result.groups]


def greedy(texts, order, similar, protected=()):
    """{duplicate: (keeper, score)}, by comparing each document with every keeper before it."""
    keepers, duplicates, originals = [], {}, {}
    for document in order:
        original = originals.setdefault(texts[document], document)
        if original in duplicates:  # exact copies stay together
            duplicates[document] = duplicates[original]
            continue
        options = [(keeper, similar(document, keeper)) for keeper in keepers]
        options = [option for option in options if option[1] and document not in protected]
        if options:
            duplicates[document] = max(options, key=lambda pair: (pair[0] in protected, pair[1]))
        else:
            keepers.append(document)
    return duplicates


def assignments(result):
    return {id: (keep, score) for keep, duplicates in result.groups for id, score in duplicates}


@pytest.mark.parametrize("threshold", [0.3, 0.5, 0.8, 1.0])
@pytest.mark.parametrize(
    "members", [5, 90]
)  # 90 overfills buckets, and brings in the prefix filter
@pytest.mark.parametrize("keep", ["first", "longest"])
def test_pairs_and_groups_equal_brute_force(threshold, members, keep):
    texts = Writer(members).families(270 // members, members)
    expected = truth.all_pairs(texts, threshold)
    assert scores(fh.pairs(texts, threshold=threshold, **SURE)) == expected

    order = sorted(range(len(texts)), key=lambda i: -len(texts[i]) if keep == "longest" else i)
    duplicates = greedy(texts, order, lambda a, b: expected.get((min(a, b), max(a, b))))
    result = fh.dedupe(texts, threshold=threshold, keep=keep, **SURE)
    assert assignments(result) == duplicates
    assert result.kept == [i for i in range(len(texts)) if i not in duplicates]
    assert result.exact == {i for i, (keeper, _) in duplicates.items() if texts[i] == texts[keeper]}


@given(st.lists(st.text("ab ", max_size=6), max_size=12), st.sampled_from([0.3, 0.6, 1.0]))
def test_tiny_texts_equal_brute_force(texts, threshold):
    found = fh.pairs(texts, threshold=threshold, shingle="chars:4", **SURE)
    assert scores(found) == truth.all_pairs(texts, threshold, "chars:4")
    assert found == sorted(found)


@pytest.mark.parametrize("threshold", [0.5, 0.6, 0.7, 0.8, 0.9])
@pytest.mark.parametrize("union", [20, 200])
def test_recall_at_the_threshold_and_nothing_below_it(threshold, union):
    writer, texts = Writer(), []
    for shared in [round(threshold * union)] * 1000 + [round(threshold * union) - 1] * 1000:
        words, middle = writer.words(union), (union + shared) // 2
        texts += [" ".join(words[:middle]), " ".join(words[middle - shared :])]
    found = fh.pairs(texts, threshold=threshold, shingle="words:1")
    assert len(found) >= 995
    assert all(b == a + 1 < 2000 and score == threshold for a, b, score in found)


@pytest.mark.parametrize("threshold", [0.01, 0.3, 0.5, 0.75, 0.8, 0.99, 1.0])
def test_bands_reach_the_promised_recall(threshold):
    for given_options in ({}, {"rows": 1}, {"bands": 700}):
        bands, rows = choose_bands(threshold, **given_options)
        assert (1 - threshold**rows) ** bands <= 0.001


def test_news_articles_equal_an_exact_join(outside):
    with lzma.open(outside("data/reuters21578.jsonl.xz")) as lines:
        texts = [json.loads(line)["text"] for line in itertools.islice(lines, 1500)]
    sets, holders = [set(truth.shingles(text, "text:3")) for text in texts], defaultdict(list)
    expected = {}
    for b, shingles in enumerate(sets):
        for a, shared in Counter(a for each in shingles for a in holders[each]).items():
            if (score := shared / (len(sets[a]) + len(shingles) - shared)) >= 0.5:
                expected[a, b] = score
        for each in shingles:
            holders[each].append(b)
    assert len(expected) > 30
    assert scores(fh.pairs(texts, threshold=0.5)) == expected


def test_short_and_blank_texts():
    texts = ["oak", "elm", "oak", "河流", "C++", "C#", "?!", "🙂🙂", "", "   ", "   ", b"", b"oak"]
    result = fh.dedupe(texts)
    assert members(result) == [(0, [2])]
    assert [skipped.id for skipped in result.skipped] == [8, 9, 10, 11]
    assert result.kept == [0, 1, *range(3, 13)]


@pytest.mark.parametrize(
    ("texts", "groups"), [([], 0), (["a b c"], 0), (["a", "b", "c"], 0), (["a b c"] * 3, 1)]
)
def test_smallest_inputs(texts, groups):
    for options in ({}, {"containment": True}, {"ignore_common": 1}):
        assert len(fh.dedupe(texts, **options).groups) == groups


def test_one_changed_character_in_many_scripts():
    chance, texts = random.Random(0), []
    for first, last, gap in [
        (0x628, 0x63A, " "),
        (0x4E00, 0x5200, ""),
        (0xE01, 0xE2E, ""),
        (0x915, 0x928, " "),
    ]:
        letters = [chr(code) for code in range(first, last)]
        paragraphs = [
            gap.join("".join(chance.choices(letters, k=4)) for _ in range(40)) for _ in range(5)
        ]
        texts += [*paragraphs, paragraphs[0][:51] + chr(last) + paragraphs[0][52:]]
    assert [pair[:2] for pair in fh.pairs(texts)] == [(0, 5), (6, 11), (12, 17), (18, 23)]


def test_spelling_of_the_same_text_does_not_matter():
    text = "Die Straße zum Café führt am Fluß entlang,\nund niemand weiß, wohin."
    forms = [text, text.upper(), unicodedata.normalize("NFD", text), text.replace("\n", "\r\n")]
    result = fh.dedupe(forms, keep="first")
    assert result.groups == [(0, [(1, 1.0), (2, 1.0), (3, 1.0)])]
    assert not result.exact


def test_character_shingles_suit_short_messages():
    message = "Your parcel {} is waiting at the north depot until Friday"
    found = fh.pairs({"x": message.format(4471), "y": message.format(4472)}, shingle="chars:5")
    assert found == [("x", "y", 50 / 60)]


def test_groups_do_not_chain():
    words = Writer().words(300)
    texts = [" ".join(words[8 * i : 8 * i + 100]) for i in range(14)]
    expected = truth.all_pairs(texts, 0.8)
    result = fh.dedupe(texts, keep="first")
    assert members(result) == [(i, [i + 1]) for i in range(0, 14, 2)]
    assert not any(pair in expected for pair in itertools.combinations(result.kept, 2))


def table(cells):
    return "\n".join(",".join(map(str, row)) for row in cells)


@pytest.mark.parametrize("values", [2, 10])
@pytest.mark.parametrize(
    "write",
    [table, *(lambda cells, to=to: cells.astype(to).tobytes() for to in ("u1", "i4", "i8"))],
)
@pytest.mark.parametrize("count", [4, 40])
def test_unrelated_tables_do_not_match_but_an_edited_one_does(values, write, count):
    tables = list(np.random.default_rng(0).integers(values, size=(count, 500, 20)))
    tables.append(tables[0].copy())
    tables[-1][[3, 250, 400], 5] ^= 1
    assert [pair[:2] for pair in fh.pairs(list(map(write, tables)))] == [(0, count)]


def test_unlike_drawings_in_two_colours_do_not_match():
    y, x = np.ogrid[-300:300, -400:400]
    box, disc = (abs(x) < 200) & (abs(y) < 100), x * x + 4 * y * y < 200**2
    shapes = box, disc, np.roll(disc, 5, axis=0)
    bitmaps = [np.where(shape, 0, 255).astype("u1").repeat(3).tobytes() for shape in shapes]
    assert [pair[:2] for pair in fh.pairs(bitmaps)] == [(1, 2)]


def test_many_copies_and_many_variants_make_one_group_each():
    writer = Writer()
    base = writer.text(200)
    texts = [writer.text(30)] * 20_000 + [writer.edited(base, 1) for _ in range(20_000)]
    assert [len(group.duplicates) for group in fh.dedupe(texts).groups] == [19_999, 19_999]


def test_a_shared_footer_makes_no_group_and_hides_no_pair():
    writer = Writer()
    footer = writer.text(170)
    texts = [f"{writer.text(31)} {footer}" for _ in range(20_000)]
    texts.append(" ".join(writer.words(20) + texts[7].split()[20:]))
    assert [pair[:2] for pair in fh.pairs(texts)] == [(7, 20_000)]


def test_result_does_not_depend_on_threads():
    texts = Writer().families(300, 12, length=200) + Writer(1).families(3, 200)
    assert fh.dedupe(texts, threads=1) == fh.dedupe(texts, threads=3)


def test_huge_sets_are_estimated_and_marked():
    data = np.random.default_rng(0).bytes(10_000_000)
    result = fh.dedupe([data, data[:9_000_000], data[:1000]])
    assert result.groups == [(0, [(1, pytest.approx(0.9, abs=0.001))])]
    assert result.estimated == {1}


def test_references_are_never_duplicates_and_are_named_first():
    texts = Writer().families(20, 10)
    expected = truth.all_pairs(texts, 0.7)
    references = dict(enumerate(texts[:60]))
    new = dict(enumerate(texts[60:], 60))
    result = fh.dedupe(new, against=references, threshold=0.7, keep="first", **SURE)
    duplicates = greedy(texts, range(200), lambda a, b: expected.get((b, a)), references)
    assert assignments(result) == duplicates
    assert result.kept == [id for id in new if id not in duplicates]
    assert result.repeats == [group for group in result.groups if group.keep in references] != []


@pytest.mark.parametrize("threshold", [0.5, 0.8, 1.0])
def test_containment_equals_brute_force(threshold):
    writer = Writer()
    texts = writer.families(10, 8)
    texts += [" ".join(text.split()[5:25]) for text in texts[::3]]
    texts += [f"{writer.text(10_000)} {texts[0]} {writer.text(10_000)}"]
    sets = [set(truth.shingles(text)) for text in texts]
    order = sorted(range(len(texts)), key=lambda i: -len(sets[i]))
    shares = {
        (a, b): len(sets[a] & sets[b]) / len(sets[a]) for b, a in itertools.combinations(order, 2)
    }
    expected = {pair: share for pair, share in shares.items() if share >= threshold}
    found = scores(fh.pairs(texts, threshold=threshold, containment=True))
    assert {frozenset(pair): share for pair, share in found.items()} == {
        frozenset(pair): share for pair, share in expected.items()
    }
    assert found[0, len(texts) - 1] == 1.0
    result = fh.dedupe(texts, threshold=threshold, containment=True, keep="first")
    assert assignments(result) == greedy(texts, order, lambda a, b: expected.get((a, b)))


def test_common_shingles_are_left_out_of_the_scores():
    writer = Writer()
    menu = writer.text(300)
    texts = [f"{menu} {text}" for text in writer.families(30, 3)] + [menu]
    sets = [set(truth.shingles(text)) for text in texts]
    counts = Counter(itertools.chain(*sets))
    sets = [{each for each in shingles if counts[each] <= 0.2 * len(texts)} for shingles in sets]
    expected = {
        (a, b): truth.jaccard(sets[a], sets[b]) for a, b in itertools.combinations(range(91), 2)
    }
    found = fh.pairs(texts, threshold=0.6, ignore_common=0.2, **SURE)
    assert scores(found) == {pair: score for pair, score in expected.items() if score >= 0.6}
    assert 0 < len(found) <= 90 < len(fh.pairs(texts, threshold=0.6))


@pytest.mark.parametrize(
    ("documents", "options", "message"),
    [
        ("one text", {}, "not one str"),
        (type("Frame", (list,), {"columns": ["text"]})(["text"]), {}, "pass one column"),
        (["a", None, 1.5], {}, "document 2, not float"),
        ({"x": ["a", "b"]}, {}, "document 'x', not list"),
        (["a"], {"threshold": 80}, "at most 1"),
        (["a"], {"threshold": float("nan")}, "at most 1"),
        (["a"], {"threshold": 0.0001}, "raise the threshold"),
        (["a"], {"keep": "newest"}, "longest or first"),
        (["a"], {"threads": 0}, "threads"),
        (["a"], {"bands": 1000, "rows": 100}, "at most 4096"),
    ],
)
def test_slips_are_refused_with_the_cause(documents, options, message):
    with pytest.raises(fh.FuzzyHashError, match=message):
        fh.dedupe(documents, **options)
