"""The setting for short and noisy records."""

import json
import random

import pytest

import fuzzyhash as fh
from tests import truth

PEOPLE = [
    "José Álvarez-Núñez, 14 Kirkgate Road, Leeds LS2 7DJ",
    "JOSE ALVAREZ NUNEZ 14 Kirk Gate Road Leeds LS27DJ",
    "Jose Alvares Nunez, 14 Kirkgate Rd, Leeds LS2 7DJ",
    "Margaret Oyelaran, 52 Kirkgate Road, Leeds LS2 7DJ",
]


def test_typos_accents_and_spacing_are_forgiven():
    assert fh.pairs(PEOPLE) == []
    found = {(a, b): score for a, b, score in fh.pairs(PEOPLE, typos=True)}
    assert found == truth.all_pairs(PEOPLE, 0.6, "letters:3")
    assert (list(found), found[0, 1]) == ([(0, 1), (0, 2), (1, 2)], 1)
    assert fh.dedupe(PEOPLE, typos=True).kept == [0, 3]
    assert fh.clusters(PEOPLE, typos=True).tolist() == [0, 0, 0, 1]
    assert fh.dedupe(PEOPLE, typos=True, threshold=0.95).kept == [0, 2, 3]


def test_numbers_tell_a_series_apart():
    series = "Annual review of river levels. Okafor, N. and Lindqvist, B. Hydrology Letters"
    issues = [f"{series} 2019, 41(2), 185-206", f"{series} 2023, 45(7), 467-509"]
    assert fh.pairs(issues, shingle="chars:3", threshold=0.6)
    assert not fh.pairs(issues, typos=True)


@pytest.mark.parametrize("other", [{"shingle": "chars:3"}, {"method": "simhash"}, {"exact": True}])
def test_another_measure_is_refused(other):
    with pytest.raises(fh.OptionError, match="cannot be used with"):
        fh.dedupe(PEOPLE, typos=True, **other)


@pytest.mark.parametrize(
    ("options", "is_mentioned", "duplicates"),
    [(["name"], True, "no"), (["name", "--typos"], False, "2"), (["notes"], False, "no")],
)
def test_a_run_over_short_fields_mentions_it(cli, tmp_path, options, is_mentioned, duplicates):
    writer = truth.Writer()
    rows = [{"name": name, "notes": " ".join(writer.words(100))} for name in PEOPLE]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    said = cli("dedupe", tmp_path / "a.jsonl", "--field", *options).stderr
    assert ("try --typos" in said) == is_mentioned
    assert f"4 records, {duplicates} duplicates" in said


@pytest.mark.parametrize("alphabet", ["01", "acgt", "0123456789", "etaoinshrdlu"])
def test_long_texts_that_hold_every_shingle_match_only_their_noisy_copies(alphabet):
    chance = random.Random(1)
    page, other = ("".join(chance.choices(alphabet, k=20_000)) for _ in range(2))
    every = 40 if len(alphabet) >= 10 else 150  # a tiny alphabet needs wider shingles
    scanned = "".join(each for at, each in enumerate(page) if at % every)
    assert [pair[:2] for pair in fh.pairs([page, other, scanned], typos=True)] == [(0, 2)]


def test_a_record_of_signs_alone_is_kept_and_named():
    result = fh.dedupe([":)", ":(", "Al"], typos=True)
    assert result.kept == [0, 1, 2]
    assert [note.reason for note in result.skipped] == ["no letters or digits"] * 2
