"""`text:3` as users meet it: which differences count, and which do not."""

import pytest

import fuzzyhash as fh


def score(a, b, **options):
    found = fh.pairs([f"we saw {a} there", f"we saw {b} there"], threshold=0.01, **options)
    return found[0].similarity if found else 0


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("+2.50", "-2.50"),
        ("rent,554.26", "rent,-554.26"),
        ("554.26", "554.26-"),
        ("$5", "-$5"),
        ("€5", "-€5"),
        (".5", "-.5"),
        ("٥", "-٥"),
        ("12 + 7", "12 - 7"),
        ("12*7", "12+7"),
        ("a < b", "a > b"),
        ("a == b", "a != b"),
        ("x=-1", "x=1"),
        ("<5 mg", ">5 mg"),
        ("C++", "C#"),
        ("C#", "C"),
        ("A+", "A-"),
        ("Ann,+,-", "Ann,-,-"),
        ("[✓] milk", "[✗] milk"),
        ("☐ milk", "☑ milk"),
        ("5 €", "5 £"),
        ("5%", "5$"),
        ("👍", "👎"),
    ],
)
def test_signs_count(a, b):
    assert score(a, b) < 0.8
    assert score(a, b, shingle="words:3") == 1


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("title\n=======\n\n* one\n- two\n+ six\n> ten\n# all", "title one two six ten all"),
        ("**bold** and *slanted* `code`", "bold and slanted code"),
        ("\n+---+===+\n| a | b |\n┌──┐ • c → d", "a b c d"),
        ("<b>bold</b> <td>5</td>", "b bold b td 5 td"),
        ("well-known and/or - so -- on", "well known and or so on"),
        ("2026-03-01", "2026/03/01"),
        ("a=b+1", "a  =  b + 1"),
        ("\u22125", "-5"),
        ("Donau\xaddampf\xadschiff", "Donaudampfschiff"),
        ("ශ්\u200dරී র\u200d্যাব", "ශ්රී র্যাব"),
        ("u\u200b\u0308ber", "über"),
        ("❤\ufe0f", "❤"),
    ],
)  # fmt: skip
def test_markup_and_invisible_characters_do_not(a, b):
    assert score(a, b) == 1


def test_a_text_too_short_for_a_shingle_drops_invisible_characters_too():
    assert fh.pairs(["Dampf\xadschiff", "Dampfschiff"]) == [(0, 1, 1.0)]


@pytest.mark.parametrize("method", ["minhash", "simhash"])
def test_digests_and_indexes_keep_words_unless_asked(method, tmp_path):
    make, text = getattr(fh, method), "the balance on Monday was -20 and on Friday +35"
    assert make(text) == make(text, shingle="words:3")
    digest = make(text, shingle="text:3")
    assert fh.parse(str(digest)) == digest
    with fh.Index(tmp_path / "known.db", method=method, shingle="text:3") as index:
        index.add("balance", text)
    with fh.Index(tmp_path / "known.db") as index:
        assert index.query(digest) == [("balance", 1.0)]
        assert not index.query(text.replace("-", "").replace("+", "-"))
