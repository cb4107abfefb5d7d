import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fuzzyhash as fh

COUNTING = "T1DBD09524A6514D7D1F175ADC504E44DF554FCDE301C5002517F146D1C510194440ED1D"
hex_digests = st.binary(min_size=35, max_size=35).map(lambda data: "T1" + data.hex().upper())


def rows(path):
    return [line.split("\t") for line in path.read_text().splitlines()]


def test_known_digests():
    assert str(fh.tlsh(bytes(range(256)))) == COUNTING
    assert str(fh.tlsh(bytes(range(50)))).startswith("T1509004D4C7D44CCF5D1735CCD155045F5543")
    a, b = (fh.tlsh("".join(f"{n}\n" for n in range(1, last + 1))) for last in (1000, 1200))
    assert (a.distance(b), a.distance(b, length=False), a.compare(b)) == (124, 100, 0.38)


def test_ratios_are_divided_exactly_in_a_large_input():
    assert str(fh.tlsh(bytes(range(32)) * 671_089)).startswith("T1512704D4C7544CC74D1115CC40")


def test_published_digests_and_distances(outside):
    folder = outside("specs/vectors/tlsh")
    expected = dict(rows(folder / "expected.tsv"))
    digests = {name: fh.tlsh((folder / "data" / name).read_bytes()) for name in expected}
    assert {name: str(digest) for name, digest in digests.items()} == expected
    distances = rows(folder / "distances.tsv")
    assert (len(digests), len(distances)) == (80, 3160)
    for a, b, distance, without_length in distances:
        assert digests[a].distance(digests[b]) == int(distance)
        assert digests[a].distance(digests[b], length=False) == int(without_length)


def test_published_digests_of_growing_length(outside):
    line = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ1234567890!@#$%^&*()\n"
    block = line * 10_000
    for length, expected in rows(outside("specs/vectors/tlsh/repeated.tsv")):
        stream = fh.hasher("tlsh")
        for start in range(0, int(length), len(block)):
            stream.update(block[: int(length) - start])
        assert str(stream.digest()) == expected


@given(st.integers(0, 3000), st.integers(1, 256), st.integers())
def test_digests_agree_with_py_tlsh(length, variety, seed):
    oracle = pytest.importorskip("tlsh")
    data = bytes(random.Random(seed).choices(range(256 - variety, 256), k=length))
    assert str(fh.digest_many([data], method="tlsh")[0] or "TNULL") == oracle.hash(data)


@given(hex_digests, hex_digests)
def test_distances_agree_with_py_tlsh(a, b):
    oracle = pytest.importorskip("tlsh")
    assert str(fh.parse(a)) == a
    assert fh.parse(a).distance(fh.parse(b)) == oracle.diff(a, b)
    assert fh.parse(a).distance(fh.parse(b), length=False) == oracle.diffxlen(a, b)


@pytest.mark.parametrize(
    ("data", "reason"),
    [(b"", "50 bytes"), (bytes(range(49)), "50 bytes"), (bytes(4096), "variety")],
)
def test_no_digest_comes_with_its_reason(data, reason):
    with pytest.raises(fh.NoDigestError, match=reason):
        fh.tlsh(data)


@pytest.mark.parametrize("text", [COUNTING[2:], COUNTING.lower(), COUNTING[2:].lower() + "\r\n"])
def test_other_spellings_are_equal(text):
    assert fh.parse(text) == fh.parse(COUNTING)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("TNULL", "no TLSH"), (COUNTING[:64], "62 hex digits"), (COUNTING[2:-1], "69 hex digits")],
)
def test_what_is_not_a_digest_is_refused(text, cause):
    with pytest.raises(fh.InputError, match=cause):
        fh.parse(text)
