"""Hashes stand for shingles: two inputs share a hash exactly where they share a shingle."""

import hashlib
import random
import unicodedata

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import fuzzyhash as fh
from fuzzyhash.features.characters import _SPELLERS, describe
from fuzzyhash.features.sets import shingle_hashes
from fuzzyhash.features.shingle import Chunked, Shingle
from fuzzyhash.features.unicode14 import is_assigned
from tests import truth

AWKWARD = (
    "aAzZ09 _-\n\t\0\x1c\x85\xa0éÉßİıǰſΣςᾳﬁ½㍿ﷺ河流かｶﾞ한ㄱㅏ\u1100\u1161\u11a8กำุ่नि़्ொ\u0bc6\u0bbe"
    "\u0301\u0323\u0316\u0345\u0338=\ufeff\ufe0f\u200d🙂𝐀𠀀\ud800"
)
texts = st.text(st.sampled_from(AWKWARD), max_size=40)
spellings = st.sampled_from(
    ["words:1", "words:2", "words:3", "chars:1", "chars:5", "text:1", "text:3", "letters:2"]
)
SIGNS = [*'ab17 \n\t-+*/=<>!^%#$.,("é€✓河−٥\xad', " ", " ", "1", "==", "++", " " * 20, " \r\n "]
signed_texts = st.lists(st.sampled_from(SIGNS), max_size=40).map("".join)


def hashes(content, spelling):
    return shingle_hashes(content, Shingle.parse(spelling))


def assert_hashes_stand_for_shingles(contents, spelling):
    names = {}
    for content in contents:
        distinct = list(dict.fromkeys(truth.shingles(content, spelling)))
        for shingle, hashed in zip(distinct, hashes(content, spelling), strict=True):
            assert names.setdefault(shingle, hashed) == hashed
    assert len(set(names.values())) == len(names)


@settings(max_examples=400)
@given(texts, spellings)
@example("ΐ a\u0316\u0301 e\u0301\u0316", "words:1")
def test_text_follows_the_definition(text, spelling):
    forms = [text, truth.fold(text), unicodedata.normalize("NFD", text), text.upper(), text[1:]]
    assert_hashes_stand_for_shingles([*forms, text], spelling)  # again, once the table knows it


@pytest.mark.parametrize("spelling", ["words:1", "words:3", "chars:4", "text:3", "letters:3"])
@pytest.mark.parametrize(
    "alphabet", ["ab c", "abcdefghijklmnopqrstuvwxyz" * 4 + " ", "ß日 é", AWKWARD, SIGNS]
)
def test_long_text_is_the_same_wherever_blocks_fall(alphabet, spelling):
    text = "".join(random.Random(1).choices(alphabet, k=5000))
    assert_hashes_stand_for_shingles([" " * shift + text for shift in (0, 1, 7, 500)], spelling)


@given(signed_texts)
def test_signs_follow_the_definition(text):
    assert_hashes_stand_for_shingles([text, text[1:], text[:-1], f"x y {text}"], "text:2")


@pytest.mark.parametrize("size", [1, 2, 7, 100])
def test_signs_do_not_depend_on_where_a_stream_is_cut(size):
    text = "".join(random.Random(size).choices(SIGNS, k=30_000))
    chunks = Chunked(True, lambda: (text[i : i + size] for i in range(0, len(text), size)))
    assert hashes(chunks, "text:8") == hashes(text, "text:8")
    assert_hashes_stand_for_shingles([text], "text:8")


@pytest.mark.parametrize("dense", ["a+", "$1", "⅟+", "∬", "㎯", "1%", "\xad"])
def test_blocks_that_are_full_of_signs(dense):
    assert_hashes_stand_for_shingles([dense * 5000, f"a{' ' * 5000}={dense * 5000}b"], "text:3")


@pytest.mark.parametrize("dense", ["0123456789", "⅒⑳", "٣a"])
def test_blocks_that_are_full_of_digits(dense):
    text = "".join(random.Random(1).choices(dense, k=5000))
    assert_hashes_stand_for_shingles([text, text[1:]], "letters:12")


@pytest.mark.parametrize("spelling", ["text:2", "letters:3"])
def test_every_character_counts_as_the_definition_says(spelling):
    assigned = filter(is_assigned, map(chr, [*range(0x3500), *range(0xFB00, 0x10000)]))
    emoji = map(chr, range(0x1F300, 0x1F700))
    assert_hashes_stand_for_shingles([" ".join(f"a{c}b" for c in [*assigned, *emoji])], spelling)


def test_the_shortcut_for_han_fills_every_form_as_the_rules_do():
    assert describe("\u4e00") == ([spell("\u4e00") for spell in _SPELLERS], 0, False)


def test_every_character_folds_as_unicodedata_says():
    assigned = filter(is_assigned, map(chr, range(0x20000)))
    text = " ".join(f"a{character}" for character in assigned if truth.fold(character) != character)
    for _ in range(2):
        assert_hashes_stand_for_shingles([text, truth.fold(text)], "words:1")


@pytest.mark.skipif(unicodedata.unidata_version != "14.0.0", reason="needs Python 3.11's Unicode")
def test_the_assigned_characters_are_those_of_unicode_14():
    for character in map(chr, range(0x110000)):
        assert is_assigned(character) == (unicodedata.category(character) != "Cn")


@pytest.mark.parametrize(
    ("spelling", "setting", "checksum"),
    [
        ("words:1", "a{0} ", "4f5382d4c5b836b2"),
        ("chars:3", "{0}", "198f603a30a6bdbb"),
        (
            "chars:3",
            "a{0}{0}\u0323\u0307{0}\u0307",
            "429023b9024b24df",
        ),  # to be reordered and composed
    ],
)
def test_every_python_hashes_every_character_alike(spelling, setting, checksum):
    """The checksums are those of release 0.1.0 on Python 3.11."""
    planes_in_use = [*range(0x40000), *range(0xE0000, 0xE1000)]
    text = "".join(setting.format(chr(code)) for code in planes_in_use)
    assert hashlib.sha256(repr(hashes(text, spelling)).encode()).hexdigest()[:16] == checksum


def test_a_mark_joins_only_the_letters_that_it_should():
    composites = (unicodedata.normalize("NFD", chr(code)) for code in range(0xAC40))
    pairs = [each for each in composites if len(each) == 2][::7]
    letters, marks = zip(*pairs, strict=True)
    strangers = map("".join, zip(letters, marks[40:] + marks[:40], strict=True))
    for pair in [*pairs, *strangers]:
        assert_hashes_stand_for_shingles([pair, pair, truth.fold(pair)], "chars:1")


@given(st.binary(max_size=30), st.sampled_from(["bytes:1", "bytes:3", "bytes:8"]))
def test_bytes_follow_the_definition(data, spelling):
    assert_hashes_stand_for_shingles([data, b"\0" + data, data * 300, data[1:]], spelling)


@given(texts, spellings, st.integers(1, 5))
def test_chunks_give_the_same_set(text, spelling, size):
    data = text.replace("\ud800", "").encode() * 3
    chunks = Chunked(True, lambda: (data[i : i + size] for i in range(0, len(data), size)))
    assert hashes(chunks, spelling) == hashes(data.decode(), spelling)


def test_one_endless_word_and_endless_marks():
    word = "x" * 100_000
    assert len({*hashes(f"{word} {word}y {word[1:]} {word}", "words:1")}) == 3
    assert len(hashes("a" + "\u0301\u0323" * 100_000, "words:1")) == 1


def test_text_and_bytes_share_no_hash():
    assert not set(hashes("abcdefgh", "chars:3")) & set(hashes(b"abcdefgh", "bytes:3"))


def test_emoji_do_not_all_become_one_word():
    assert hashes("❤️ ☺️ ✌️", "words:3") != hashes("☠️ ☹️ ⚠️", "words:3")


@pytest.mark.parametrize("spelling", ["words", "words:0", "words:33", "lines:3", "words:²", 3, ""])
def test_bad_spellings_are_refused(spelling):
    with pytest.raises(fh.OptionError, match="words:N"):
        fh.minhash("text", shingle=spelling)
