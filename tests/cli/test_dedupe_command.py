import csv
import io
import json
import os
import signal
import subprocess
import sys
import unicodedata

import numpy as np
import pytest

from tests import truth
from tests.truth import Writer

TEXT = (
    "Le café était fermé, mais nous avons trouvé une crêperie près de la gare.\n"
    "Après le déjeuner, nous sommes allés à la bibliothèque où il faisait très chaud.\n"
)


@pytest.fixture
def dedupe(cli, tmp_path):
    """Write files into tmp_path, run the command there, and return its JSON report."""

    def run(files, *arguments, status=0):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        done = cli("dedupe", "--format", "json", *arguments, cwd=tmp_path)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    return run


def members(report):
    return [
        [group["keep"], *(each["id"] for each in group["duplicates"])] for group in report["groups"]
    ]


def test_sample_folder_has_true_scores(cli, corpora):
    report = json.loads(cli("dedupe", "docs", "--format", "json", cwd=corpora).stdout)

    def shingles(name):
        data = (corpora / name).read_bytes()
        is_utf8 = data.decode(errors="replace").encode() == data
        return set(truth.shingles(data.decode("utf-8" if is_utf8 else "cp1252")))

    assert len(report["groups"]) >= 4
    for group in report["groups"]:
        for each in group["duplicates"]:
            assert each["similarity"] == truth.jaccard(
                shingles(group["keep"]), shingles(each["id"])
            )
            assert each["size"] == (corpora / each["id"]).stat().st_size


def test_one_text_however_it_was_saved(dedupe):
    files = {
        "plain": TEXT,
        "bom": TEXT.encode("utf-8-sig"),
        "utf16": TEXT.encode("utf-16"),
        "utf32": TEXT.encode("utf-32"),
        "windows": TEXT.encode("cp1252"),
        "crlf": TEXT.replace("\n", "\r\n"),
        "nfd": unicodedata.normalize("NFD", TEXT),
        "capitals": TEXT.upper(),
    }
    [group] = dedupe(files, ".")["groups"]
    assert [(each["similarity"], each["exact"]) for each in group["duplicates"]] == [(1, False)] * 7


def test_text_and_binary_files_in_one_run(dedupe):
    data = np.random.default_rng(0).bytes(5000)
    files = {
        "d/a.bin": data,
        "d/b.bin": data[:4800],
        "d/a.txt": TEXT,
        "d/b.txt": TEXT,
        "d/empty": "",
    }
    for options in ([], ["--shingle", "chars:5"], ["--shingle", "bytes:4"]):
        report = dedupe(files, "d", *options)
        assert members(report) == [["d/a.bin", "d/b.bin"], ["d/a.txt", "d/b.txt"]]
        assert [group["duplicates"][0]["exact"] for group in report["groups"]] == [False, True]
        assert report["groups"][0]["duplicates"][0]["similarity"] == pytest.approx(0.96, abs=0.001)
        assert report["skipped"] == [{"id": "d/empty", "reason": "empty or blank", "code": "blank"}]


@pytest.mark.parametrize(
    ("rule", "keeper"), [("longest", "b"), ("first", "a"), ("newest", "c"), ("oldest", "d")]
)
def test_keep_rules(dedupe, tmp_path, rule, keeper):
    for name, extra, age in [
        ("a", "", 200),
        ("b", " et puis", 300),
        ("c", "", 400),
        ("d", " et", 100),
    ]:
        (tmp_path / name).write_text(TEXT + extra, "utf-8")
        os.utime(tmp_path / name, (age, age))
    [group] = members(dedupe({}, ".", "--keep", rule))
    assert (group[0], len(group)) == (f"./{keeper}", 4)


def test_which_files_are_read(dedupe):
    names = ["d/a.md", "d/b.TXT", "d/old/c.md", "d/sub/old.md", "d/.git/e.md", "d/.f.md"]

    def found(*options):
        return sorted(members(dedupe(dict.fromkeys(names, TEXT), "d", *options))[0])

    assert found() == names[:4]
    assert found("--hidden") == sorted(names)
    assert found("d/.git") == ["d/.git/e.md", *names[:4]]
    assert found("--include", "*.txt", "--include", "sub/*") == ["d/b.TXT", "d/sub/old.md"]
    assert found("--exclude", "old", "--exclude", "b.*") == ["d/a.md", "d/sub/old.md"]


@pytest.mark.posix("symbolic links")
def test_a_file_is_never_its_own_duplicate(dedupe, tmp_path):
    dedupe({"d/f": TEXT}, "d")
    (tmp_path / "link").symlink_to("d")
    (tmp_path / "d/soft").symlink_to("f")
    os.link(tmp_path / "d/f", tmp_path / "d/hard")
    report = dedupe({}, "d", "d", "d/f", "link", "./d/../d/soft")
    assert (report["documents"], report["groups"]) == (1, [])
    assert {"id": "d/hard", "reason": "a hard link to d/f", "code": "hard-link"} in report[
        "skipped"
    ]


@pytest.mark.posix("named pipes")
def test_odd_files_are_skipped_without_hanging(dedupe, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "up").symlink_to(".")
    (tmp_path / "dangling").symlink_to("nowhere")
    os.mkfifo(tmp_path / "fifo")
    report = dedupe({"a": TEXT, "b": TEXT}, ".")
    assert [each["id"] for each in report["skipped"]] == ["./dangling", "./fifo", "./loop", "./up"]
    assert members(report) == [["./a", "./b"]]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file that even root cannot read")
def test_unreadable_file_is_an_error_after_the_rest_is_done(dedupe):
    report = dedupe({"a": TEXT, "b": TEXT}, ".", "/proc/self/mem", status=2)
    assert members(report) == [["./a", "./b"]]
    assert "cannot be read" in report["skipped"][0]["reason"]


@pytest.mark.posix("file names with any byte")
def test_names_stay_text(dedupe, cli, tmp_path):
    names = ["new\nline", 'quo"te', "ñ", "-dash", "\x1b[2Jescape", "\udcff", "=1+1", "\u202eab"]
    report = dedupe(dict.fromkeys(names, TEXT), "--keep", "first", "--", *names)
    assert members(report) == [names]
    table = cli("dedupe", "--", *names, cwd=tmp_path).stdout
    assert len(table.splitlines()) == len(names)
    assert table.replace("\n", "").isprintable()
    sheet = cli("dedupe", "--format", "csv", "--keep", "first", "--", *names, cwd=tmp_path).stdout
    cells = [row["id"] for row in csv.DictReader(io.StringIO(sheet))]
    assert cells == ['quo"te', "ñ", "'-dash", "\\x1b[2Jescape", "\\xff", "'=1+1", "\\u202eab"]


def test_table_pairs_and_exit_status(dedupe, cli, tmp_path):
    dedupe({"a": TEXT, "b": TEXT, "c": TEXT + "fin"}, ".", "--fail-on-duplicates", status=1)
    dedupe({}, "a", "c", "--fail-on-duplicates", "--threshold", "1")
    done = cli("dedupe", "a", "b", "c", "--keep", "first", cwd=tmp_path)
    assert len(TEXT.encode()) == 168 and len(truth.words(TEXT)) == 28
    assert done.stdout == (
        "keep              168 B  a\nexact             168 B  b\nsimilar  0.963    171 B  c\n"
    )
    (tmp_path / "d").write_bytes((tmp_path / "c").read_bytes())
    table = cli("dedupe", "a", "c", "d", "--keep", "first", cwd=tmp_path).stdout
    assert table.endswith("171 B  d  (exact copy of c)\n")
    assert done.stderr == "3 files, 2 duplicates (1 exact) in 1 group, 339 B\n"
    pairs = dedupe({}, "a", "b", "c", "--pairs")["pairs"]
    assert [(each["a"], each["b"], each["exact"]) for each in pairs] == [
        ("a", "b", True),
        ("a", "c", False),
        ("b", "c", False),
    ]


def test_empty_folder(dedupe):
    report = dedupe({}, ".")
    assert (report["documents"], report["groups"], report["skipped"]) == (0, [], [])


def test_files_too_large_to_hold_are_estimated(dedupe, tmp_path):
    data = np.random.default_rng(0).bytes(34 << 20)
    [group] = dedupe({"a": data, "b": data, "c": data[: 30 << 20]}, ".")["groups"]
    copy, shorter = group["duplicates"]
    assert (copy["exact"], copy["estimated"], shorter["estimated"]) == (True, False, True)
    assert shorter["similarity"] == pytest.approx(30 / 34, abs=0.002)


@pytest.mark.parametrize(
    "arguments",
    [["missing"], [".", "--threshold", "2"], [".", "--threshold", "x"], [".", "--shingle", "w"],
     [".", "--keep", "best"], [".", "--nonsense"], [".", "--threads", "0"], [".", "--rows", "200"]],
)  # fmt: skip
def test_bad_usage_gets_one_line(cli, tmp_path, arguments):
    done = cli("dedupe", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def start(environment, *arguments, **streams):
    command = [sys.executable, "-m", "fuzzyhash", "dedupe", *map(str, arguments)]
    return subprocess.Popen(command, env=environment, **{"stderr": subprocess.PIPE, **streams})


@pytest.mark.posix("signals")
def test_closed_pipe_ends_quietly(environment, corpora):
    process = start(environment, corpora / "docs", stdout=subprocess.PIPE)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", -signal.SIGPIPE)


@pytest.mark.posix("signals")
def test_interrupt_ends_quietly(environment):
    process = start(environment, "-", stdin=subprocess.PIPE)
    process.stdin.write(b"a" * 1_000_000)  # more than a pipe holds, so the command is now reading
    process.stdin.flush()
    process.send_signal(signal.SIGINT)
    process.stdin.close()
    assert (process.stderr.read().strip(), process.wait()) == (b"", -signal.SIGINT)


@pytest.mark.posix("pseudo-terminals")
def test_colour_on_a_terminal(environment, tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(Writer().text(10))
    ours, theirs = os.openpty()
    assert start(environment, tmp_path, stdout=theirs, stderr=theirs).wait() == 0
    assert b"\x1b[32m" in os.read(ours, 4096)


def test_a_guessed_encoding_is_named_unless_the_file_has_matched(dedupe, cli, tmp_path):
    alone = "Он сказал, что завтра будет дождь, и поэтому мы остались дома.".encode("cp1251")
    report = dedupe({"a": TEXT, "b": TEXT.encode("cp1252"), "c": alone}, ".")
    assert [sorted(group) for group in members(report)] == [["./a", "./b"]]
    [warning] = report["warnings"]
    assert warning["id"] == "./c" and "encoding is a guess (cp1251)" in warning["reason"]
    assert len(dedupe({"copy of c": alone}, ".")["warnings"]) == 2
    assert "c: its encoding is a guess" in cli("dedupe", "c", "--lines", cwd=tmp_path).stderr


def test_a_windows_copy_is_no_longer_than_its_original(dedupe):
    original = TEXT + "\nSee the list →\n"
    copy = original.replace("\n", "\r\n").encode("cp1252", "replace")
    report = dedupe({"copy": copy, "original": original}, ".")
    assert [group["keep"] for group in report["groups"]] == ["./original"]


def test_json_by_column_is_refused_with_the_remedy(cli, tmp_path):
    (tmp_path / "frame.json").write_text('{"text": {"0": "the same text", "1": "the same text"}}')
    done = cli("dedupe", tmp_path / "frame.json", "--field", "text")
    assert (done.returncode, "orient='records'" in done.stderr) == (2, True)


def test_a_field_of_embeddings_is_not_compared_as_text(cli, tmp_path):
    (tmp_path / "rows.jsonl").write_text(f'{{"embedding": {[0.5] * 16}}}\n' * 2)
    done = cli("dedupe", tmp_path / "rows.jsonl", "--field", "embedding", "--method", "simhash")
    assert (done.returncode, "holds vectors" in done.stderr) == (2, True)
