"""The library, against brute force."""

import random
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fuzzyhash as fh
from fuzzyhash.reuse import entries, reading, run
from tests import truth
from tests.truth import Writer


def words_of(text):
    return truth.words(truth.IGNORABLE.sub("", text))


def shared_windows(sequences, length, references=0):
    """Each (document, start) of `length` tokens that the other side has too."""
    places = defaultdict(list)
    for number, tokens in enumerate(sequences):
        for start in range(len(tokens) - length + 1):
            places[tuple(tokens[start : start + length])].append((number, start))
    side = (lambda number: number < references) if references else int
    return {at for own in places.values() if len({side(n) for n, _ in own}) > 1 for at in own}


def check_against_brute_force(texts, length, references=0):
    found = fh.passages(texts[references:], length, against=tuple(texts[:references]))
    sequences = list(map(words_of, texts))
    shared = shared_windows(sequences, length, references)
    covered = set()
    for passage in found:
        numbers = [at.id + (0 if at.reference else references) for at in passage.places]
        assert len(set(numbers)) > 1
        assert not references or numbers[0] < references <= numbers[-1]
        for number, at in zip(numbers, passage.places, strict=True):
            first = len(words_of(texts[number][: at.start]))
            stop = first + len(own := words_of(texts[number][at.start : at.end]))
            assert own == sequences[number][first:stop]
            assert len(own) >= passage.words
            windows = {(number, start) for start in range(first, stop - length + 1)}
            assert windows & shared
            covered |= windows
    assert shared <= covered
    return found


def patchwork(seed, vocabulary, documents):
    """Texts of few words, stitched from pieces of each other: runs overlap and nest every way."""
    chance, texts = random.Random(seed), []
    for _ in range(documents):
        words = []
        for _ in range(chance.randrange(6)):
            words += [f"w{chance.randrange(vocabulary)}" for _ in range(chance.randrange(40))]
            source = chance.choice([words, *texts[-3:], *texts[:2]])
            start = chance.randrange(len(source) + 1)
            words += source[start : start + chance.randrange(90)]
        texts.append(words)
    gaps = [" ", " ", ", ", "\r\n", " - ", " + ", ".\n\n"]
    spell = lambda word: chance.choice([word, word.upper()]) + chance.choice(gaps)  # noqa: E731
    return ["".join(map(spell, words)) for words in texts]


@given(
    st.integers(0, 1 << 30),
    st.sampled_from([1, 2, 5, 1000]),
    st.sampled_from([2, 3, 12, 30]),
    st.sampled_from([2, 7, 8, 20, 30]),
)
def test_every_shared_run_is_found_and_nothing_else(seed, vocabulary, documents, length):
    check_against_brute_force(patchwork(seed, vocabulary, documents), length)


@given(st.integers(0, 1 << 30), st.sampled_from([2, 5, 1000]), st.integers(1, 10))
def test_with_references_only_what_they_share_is_found(seed, vocabulary, references):
    texts = [text for text in patchwork(seed, vocabulary, 40) if len(words_of(text)) >= 20]
    check_against_brute_force(texts, 20, min(references, len(texts) - 1))


@given(st.text("aZ9 .\n\r\xadßéİ\u0301\u0323ﬁ㍿ﷺ中文ก각\u1100\u1161\u11a8\u200b😀", max_size=60))
def test_offsets_are_into_the_callers_own_text(middle):
    shared = f"Ünï {middle} end"
    before = (middle + " x ") * (1000 // (len(middle) + 3))  # so that a block ends nearby
    texts = [f"{before}one. {shared}! two", f"three\t{shared.replace('end', 'END')}"]
    [passage] = fh.passages(texts, len(words_of(shared)))
    quoted = [texts[at.id][at.start : at.end] for at in passage.places]
    assert quoted == [shared, shared.replace("end", "END")]


def test_long_documents_lose_nothing_between_steps():
    writer = Writer()
    long = writer.words(9000)
    pieces = [" ".join(long[start : start + 30]) for start in range(2000, 2060)]
    assert len(check_against_brute_force([" ".join(long), *pieces], 30)) > 1
    check_against_brute_force([*pieces, " ".join(long)], 30, len(pieces))


def test_one_word_too_few_is_no_passage():
    writer = Writer()
    shared = writer.text(29)
    texts = [f"{writer.text(50)} {shared} {writer.text(50)}" for _ in range(20)]
    assert fh.passages(texts) == fh.passages([]) == fh.passages(["", "..."]) == []
    assert [len(each.places) for each in fh.passages(texts, 29)] == [20]


def test_a_footer_is_one_passage_whatever_chance_adds_to_it():
    writer, chance = Writer(), random.Random(0)
    footer = writer.text(40)
    usual = lambda: " ".join(chance.choices(["the", "of", "and", "it"], k=2))  # noqa: E731
    texts = [f"{writer.text(20)} {usual()} {footer} {usual()}" for _ in range(3000)]
    [passage] = fh.passages(texts)
    assert [at.id for at in passage.places] == list(range(3000))
    assert all(footer in texts[at.id][at.start : at.end] for at in passage.places)


def test_small_edits_do_not_split_a_passage():
    writer = Writer()
    words = writer.words(200)
    edited = [*words[:8], "changed", *words[9:70], *words[73:120], "put", "in", *words[120:]]
    texts = {"a": " ".join(words), "b": f"{writer.text(99)} {' '.join(edited)}"}
    [passage] = fh.passages(texts)
    assert [texts[at.id][at.start : at.end].split() for at in passage.places] == [words, edited]
    assert (passage.words, passage.whole) == (199, False)


def test_what_repeats_most_comes_first_and_copies_are_one_passage():
    writer = Writer()
    short, long, twice = writer.text(40), writer.text(100), writer.text(35)
    copy = f"{twice} {writer.text(20)} {twice} {writer.text(10)}"
    texts = [f"{each} {writer.text(200)}" for each in [long] * 2 + [short] * 5] + [copy] * 4
    found = [(each.words, len(each.places), each.whole) for each in fh.passages(texts)]
    assert found == [(100, 4, True), (40, 5, False), (100, 2, False)]


def test_text_that_repeats_itself_takes_linear_time():
    found = fh.passages(["0 " * 200_000, "0, " * 50, "0\n" * 300_000])
    assert [(each.words, len(each.places)) for each in found] == [(200_000, 2), (50, 3)]


def test_a_short_reference_counts_when_it_stands_whole():
    writer = Writer()
    tests = {size: writer.text(size) for size in (7, 8, 15, 29)}
    tests["longer"] = f"{tests[15]} and more"
    texts = [f"{writer.text(9)} {text.upper()}?" for text in list(tests.values())[:4]]
    texts.append(tests[29].rsplit(" ", 1)[0])
    found = [
        [(at.id, at.reference) for at in each.places] for each in fh.passages(texts, against=tests)
    ]
    assert found == [[(29, True), (3, False)], [(15, True), (2, False)], [(8, True), (1, False)]]


def test_binary_data_shares_stretches_and_not_padding():
    noise = random.Random(0).randbytes
    shared, almost = noise(256), noise(255)
    blobs = [
        bytes(5000) + b"a" + shared + b"a" + almost + b"a" + b"\xde\xad\xbe\xef" * 900,
        noise(777) + bytes(4000) + b"b" + almost + b"b" + b"\xde\xad\xbe\xef" * 500 + b"b" + shared,
    ]
    [passage] = fh.passages(blobs)
    assert [blobs[at.id][at.start : at.end] for at in passage.places] == [shared] * 2
    assert fh.passages(blobs[1:], against=blobs[:1])[0].words == passage.words == 256
    assert len(fh.passages(blobs, min_bytes=255)) == 2


@given(st.integers(0, 1 << 30))
def test_every_shared_stretch_of_bytes_is_found(seed):
    blobs = [text.encode() for text in patchwork(seed, 3, 10)]
    covered = {
        (at.id, start)
        for passage in fh.passages(blobs, min_bytes=16)
        for at in passage.places
        for start in range(at.start, at.end - 15)
    }
    assert shared_windows(blobs, 16) <= covered


def test_removal_leaves_a_passage_in_its_first_place():
    footer = Writer().text(30)
    texts = {"a": f"Á {footer}. Or {footer}", "b": f"B: {footer.upper()}!", "c": "c"}
    assert fh.remove_passages(texts) == {"a": f"Á {footer}. Or ", "b": "B: !", "c": "c"}
    assert fh.remove_passages(texts.values(), against=[footer]) == ["Á . Or ", "B: !", "c"]
    assert fh.remove_passages(iter([footer, None, "", footer])) == [footer, None, "", ""]
    with pytest.raises(fh.OptionError, match="nothing to look for"):
        fh.remove_passages(texts, against=[])


@given(st.integers(0, 1 << 30))
def test_removal_loses_no_word_and_leaves_no_shared_run(seed):
    writer, chance = Writer(seed), random.Random(seed)
    pool = writer.words(150)
    runs = [(start := chance.randrange(100), start + chance.randrange(70)) for _ in range(25)]
    texts = [" ".join(pool[start:stop] + writer.words(3)) for start, stop in runs]
    left = [text.split() for text in fh.remove_passages(texts)]
    assert {word for words in left for word in words} == set(" ".join(texts).split())
    assert not shared_windows(left, 30)


@pytest.mark.parametrize("loose", [False, True])
@pytest.mark.parametrize("references", [0, 30])
def test_the_result_is_the_same_however_the_work_is_divided(
    tmp_path, monkeypatch, references, loose
):
    texts = patchwork(1, 1000, 300)
    job = {"documents": texts[references:], "against": (*texts[:references],), "loose": loose}
    expected = fh.passages(**job)
    monkeypatch.setattr(entries, "SHARE", 200_000 if loose else 30_000)
    monkeypatch.setattr(run, "COMMON_SEEDS", 500)
    monkeypatch.setattr(reading, "STEP", 5000)
    monkeypatch.setattr("fuzzyhash.duplicates.execution.resources.SMALLEST_PART", 20_000)
    assert fh.passages(**job, threads=3) == expected != []
    with ThreadPoolExecutor(2) as executor:
        assert fh.passages(**job, executor=executor, work_dir=tmp_path) == expected


@pytest.mark.parametrize("options", [{"min_words": 1}, {"min_bytes": 5000}, {"min_words": 2.5}])
def test_bad_settings_are_refused(options):
    with pytest.raises(fh.OptionError, match=next(iter(options))):
        fh.passages(["a"], **options)
