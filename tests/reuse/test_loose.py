"""Rewritten text."""

import random

import pytest

import fuzzyhash as fh
from tests.reuse.test_passages import patchwork
from tests.truth import Writer

ORIGINAL = (
    "The harbour authority announced on Tuesday that dredging of the northern channel would begin "
    "in October, after engineers found that winter storms had deposited nearly two metres of silt "
    "along the approach to the container terminal. Shipping companies have complained for months "
    "that their largest vessels must wait for high tide before entering the port"
)
REWRITTEN = (
    "On Tuesday the harbour authority said that dredging the northern channel will start in "
    "October, since its engineers discovered winter storms deposited almost two metres of mud "
    "along the approaches to the container terminals. For months shipping companies complained "
    "that the largest vessels have to wait for high tides before they enter the port"
)


def quoted(texts, passage):
    return [texts[at.id][at.start : at.end] for at in passage.places]


def test_a_paraphrase_is_found_only_if_asked_for():
    writer = Writer()
    texts = [f"{writer.text(300)} {each} {writer.text(300)}" for each in (ORIGINAL, REWRITTEN)]
    assert fh.passages(texts) == []
    [passage] = fh.passages(texts, loose=True)
    found = quoted(texts, passage)
    assert (found[0].lower(), found[1]) == (ORIGINAL.lower(), REWRITTEN[len("On Tuesday ") :])
    assert len(fh.passages(texts[1:], loose=True, against=texts[:1])) == 1
    assert fh.passages(texts, 60, loose=True) == []


@pytest.mark.parametrize("letters", ["абвгдежзиклмнопрст", "αβγδεζηθικλμ"])
def test_endings_may_change_in_any_script(letters):
    chance = random.Random(0)
    stems = ["".join(chance.choices(letters, k=6)) for _ in range(50)]
    texts = [" ".join(stem + ending for stem in stems) for ending in letters[:2]]
    [passage] = fh.passages(texts, loose=True)
    assert quoted(texts, passage) == texts


def test_sentences_that_change_places_are_one_passage():
    writer = Writer()
    sentences = [writer.text(20) for _ in range(4)]
    texts = [" ".join(sentences), " ".join(sentences[at] for at in (1, 0, 3, 2))]
    [passage] = fh.passages(texts, loose=True)
    assert quoted(texts, passage) == texts


def test_a_vocabulary_in_common_is_no_passage():
    chance, vocabulary = random.Random(0), Writer().words(2000)
    weights = [1 / rank for rank in range(1, 2001)]
    texts = [" ".join(chance.choices(vocabulary, weights, k=2000)) for _ in range(30)]
    assert fh.passages(texts, loose=True) == []


@pytest.mark.parametrize("vocabulary", [1, 5, 1000])
def test_what_is_found_without_it_is_found_with_it(vocabulary):
    def characters(loose):
        places = (at for each in fh.passages(texts, loose=loose) for at in each.places)
        return {(at.id, offset) for at in places for offset in range(at.start, at.end)}

    texts = [*patchwork(2, vocabulary, 30), *[random.Random(0).randbytes(300)] * 2]
    assert set() != characters(False) <= characters(True)
