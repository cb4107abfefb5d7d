import csv
import random
import shutil
import subprocess

import pytest

import fuzzyhash as fh

needs_command = pytest.mark.skipif(not shutil.which("ssdeep"), reason="no ssdeep command")


def lines(last):
    return "".join(f"{n}\n" for n in range(1, last + 1)).encode()


def reference(*arguments, cwd):
    done = subprocess.run(["ssdeep", *arguments], cwd=cwd, capture_output=True, text=True)
    return [row for row in csv.reader(done.stdout.splitlines()) if row]


FULL = "6:aWhiOh/XUvHPuQrPc1cOZLv8Yn78SPT2nWZmSvdNhDWvVBpy+j2NMV91NRETWVM{}:dhDtXUvWQrU1ckLkTGTRZlvdTMTz31N{}"  # noqa: E501


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"", "3::"),
        (b"a", "3:E:E"),
        (bytes(1000), "3::"),
        ("The quick brown fox jumps over the lazy dog", "3:FJKKIUKact:FHIGi"),
        (lines(121), FULL.format("G", "V")),
        (lines(121) + bytes(7), FULL.format("E", "F")),
    ],
    ids=range(6),
)
def test_known_digests(data, expected):
    assert str(fh.ssdeep(data)) == expected


@pytest.mark.parametrize(
    ("a", "b", "score"),
    [
        ("3::", "3::", 100),
        ("3:aaaaaab:c", "3:aaab:c", 100),
        ("3:abcdef:x", "3:abcdef:y", 0),
        ("3:abcdefgh:x", "3:abcdefgh:y", 8),
        ("48:abcdefgh:x", "48:abcdefgh:y", 100),
        ("48:abcdefghij:x", "48:abcdefghiZ:y", 91),
        ("6:x:abcdefghij", "12:abcdefghiZ:y", 40),
        ("48:abcdefgh:x", "192:abcdefgh:x", 0),
    ],
)
def test_known_scores(a, b, score):
    a, b = fh.parse(a), fh.parse(b)
    assert a.score(b) == b.score(a) == score
    assert (a.distance(b), a.compare(b)) == (100 - score, score / 100)


def test_a_digest_without_seven_symbols_is_degenerate():
    texts = ["3::", "3:E:E", "3:aaaaaaaaaaaa:aaaa", "3:abcdefg:x"]
    assert [fh.parse(text).degenerate for text in texts] == [True, True, True, False]


@pytest.mark.parametrize("text", ["3:abc", "5:abc:d", "3:a*c:d", f"3:{'ab' * 33}:d", "3:a:b:c"])
def test_a_damaged_digest_is_refused(text):
    with pytest.raises(fh.InputError, match="damaged"):
        fh.parse(text)


def test_recorded_digests(outside):
    table = outside("specs/vectors/ssdeep/expected.tsv").read_text()
    expected = dict(line.split("\t") for line in table.splitlines())
    files = outside("specs/vectors/tlsh/data").iterdir()
    assert {path.name: str(fh.ssdeep(path.read_bytes())) for path in files} == expected


@needs_command
def test_digests_agree_with_the_command(tmp_path):
    chance = random.Random(1)
    inputs = []
    for number in range(400):
        edge = (192 << chance.randrange(11)) + chance.randrange(-1, 2)
        length = chance.choice([edge, chance.randrange(edge)])
        period = chance.choice([length, length, chance.randrange(1, 400)]) or 1
        data = (chance.randbytes(period) * (length // period + 1))[:length]
        inputs.append(data + bytes(chance.choice([0, 0, 7, 5000])))
        (tmp_path / str(number)).write_bytes(inputs[-1])
    listed = reference("-l", *map(str, range(400)), cwd=tmp_path)[1:]
    for data, (expected, _) in zip(inputs, listed, strict=True):
        stream, step = fh.hasher("ssdeep"), chance.randrange(100, 3000)
        for start in range(0, len(data), step):
            stream.update(data[start : start + step])
        assert str(fh.ssdeep(data)) == str(stream.digest()) == expected


@needs_command
def test_scores_agree_with_the_command(tmp_path):
    chance = random.Random(2)
    common = chance.choices("abcd+/", k=64)

    def edited(most):
        start = chance.choice([0, 0, chance.randrange(64)])
        return "".join(chance.choices([x, "", "aaaa"], [20, 1, 1])[0] for x in common)[start:][
            :most
        ]

    texts = [f"{3 << chance.randrange(6)}:{edited(64)}:{edited(32)}" for _ in range(150)]
    entries = "".join(f'{text},"{text}"\n' for text in texts)
    (tmp_path / "list").write_text("ssdeep,1.1--blocksize:hash:hash,filename\n" + entries)
    scored = reference("-a", "-c", "-x", "list", cwd=tmp_path)
    assert len({score for _, _, score in scored}) > 30
    for a, b, score in scored:
        assert fh.parse(a).score(fh.parse(b)) == int(score), (a, b)
