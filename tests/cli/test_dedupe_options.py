"""What `dedupe` does beyond plain files: other methods, references, records, vectors, the page."""

import itertools
import json
import shutil

import numpy as np
import pytest

import fuzzyhash as fh
from tests.truth import Writer


@pytest.fixture
def here(tmp_path, corpora):
    shutil.copytree(corpora, tmp_path, dirs_exist_ok=True)
    return tmp_path


@pytest.fixture
def report(cli, here):
    def run(*arguments, status=0):
        done = cli("dedupe", *arguments, "--format", "json", cwd=here)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.mark.parametrize(
    ("method", "limit"),
    [("simhash", 3), ("simhash", 14), ("tlsh", 100), ("nilsimsa", 30), ("ssdeep", 40)],
)
def test_digest_methods_equal_brute_force(report, here, method, limit):
    (here / "d").mkdir()
    texts = Writer().families(12, 5, length=300)
    names = [f"d/{number:02}" for number in range(len(texts))]
    for name, text in zip(names, texts, strict=True):
        (here / name).write_text(text)
    as_in_dedupe = {"shingle": "text:3"} if method == "simhash" else {}
    digests = [fh.digest_file(here / name, method=method, **as_in_dedupe) for name in names]
    distances = {
        (a, b): digests[a].distance(digests[b]) for a, b in itertools.combinations(range(60), 2)
    }
    expected = {pair: distance for pair, distance in distances.items() if distance <= limit}

    found = report("d", "--method", method, "--max-distance", limit, "--pairs")["pairs"]
    assert {
        (int(each["a"][2:]), int(each["b"][2:])): each["distance"] for each in found
    } == expected
    pairs = fh.pairs(texts, method=method, max_distance=limit)
    assert {pair[:2]: pair.distance for pair in pairs} == expected != {}

    result = fh.dedupe(texts, method=method, max_distance=limit)
    assert not any(pair in expected for pair in itertools.combinations(result.kept, 2))
    for keep, duplicates in result.groups:
        assert all(expected[min(keep, m.id), max(keep, m.id)] == m.distance for m in duplicates)


@pytest.mark.parametrize("method", ["tlsh", "ssdeep", "nilsimsa"])
def test_inputs_without_a_digest_match_only_their_copies(method):
    result = fh.dedupe([bytes(4096), b"a", bytes(4096), b"b", b"", b""], method=method)
    assert result.groups == [(0, [(2, 1.0)])]
    assert [each.id for each in result.skipped] == [1, 3, 4, 5]


def test_references_are_protected_even_inside_the_input(report):
    found = report("docs", "--against", "docs/inbox", "--against", "docs/archive")
    groups = {group["keep"]: group for group in found["groups"] if group["reference"]}
    assert [each["id"] for each in groups["docs/inbox/travel-copy.md"]["duplicates"]] == [
        "docs/handbook/travel.md"
    ]
    duplicates = [each["id"] for group in found["groups"] for each in group["duplicates"]]
    assert not any(name.startswith(("docs/inbox", "docs/archive")) for name in duplicates)
    assert (found["documents"], len(groups)) == (11, 3)


def test_pairs_against_references_leave_out_only_pairs_of_references(report):
    def pairs(*options):
        return {
            frozenset((each["a"], each["b"]))
            for each in report("docs", "--pairs", *options)["pairs"]
        }

    inside = ("docs/inbox", "docs/archive")
    expected = {pair for pair in pairs() if not all(name.startswith(inside) for name in pair)}
    assert pairs("--against", inside[0], "--against", inside[1]) == expected < pairs()


@pytest.mark.unsanitized
def test_one_document_in_every_format_is_one_group(report):
    pytest.importorskip("pypdfium2")
    [group] = report("formats/essay")["groups"]
    assert len(group["duplicates"]) == 5


def test_records_against_records(report, here):
    texts = [Writer(seed).text(30) for seed in range(4)]
    (here / "old.csv").write_text(f"id;text\nx;{texts[0]}\n")
    rows = [{"id": id, "text": text} for id, text in enumerate([texts[1], texts[0], texts[1]])]
    lines = [json.dumps(row) + "\n" for row in rows] + ["{broken\n"]
    (here / "new.jsonl").write_text("".join(lines))
    options = [
        "--field",
        "text",
        "--id-field",
        "id",
        "--against",
        "old.csv",
        "--output",
        "out.jsonl",
    ]
    found = report("new.jsonl", *options, "--report", "page.html", status=2)
    assert [(group["keep"], group["duplicates"][0]["id"]) for group in found["groups"]] == [
        ("x", 1),
        (0, 2),
    ]
    assert [each["id"] for each in found["skipped"]] == ["new.jsonl:4"]
    assert (here / "out.jsonl").read_text() == lines[0] + lines[3]


def test_a_page_replaces_only_a_page(cli, report, here):
    first = report("docs", "--report", "docs/page.html")
    assert "ninety" in (here / "docs/page.html").read_text("utf-8")
    assert report("docs", "--report", "docs/page.html") == first
    before = (here / "docs/notes/garden.txt").read_bytes()
    refused = cli("dedupe", "docs", "--report", "docs/notes/garden.txt", cwd=here)
    assert (refused.returncode, (here / "docs/notes/garden.txt").read_bytes()) == (2, before)


def test_vectors(report, here):
    rows = np.random.default_rng(0).normal(size=(50, 64))
    np.save(here / "rows.npy", np.vstack([rows, rows[3], 2 * rows[7] + 0.01]))
    found = report("rows.npy", "--report", "page.html")
    assert [
        (group["keep"], each["id"], each["exact"])
        for group in found["groups"]
        for each in group["duplicates"]
    ] == [(3, 50, True), (7, 51, False)]
    assert [(each["a"], each["b"]) for each in report("rows.npy", "--pairs")["pairs"]] == [
        (3, 50),
        (7, 51),
    ]


def test_compare_shows_the_words_that_differ(cli, here):
    done = cli(
        "compare", "docs/handbook/backups.md", "docs/archive/backups-2023.md", "--diff", cwd=here
    )
    assert "[-ninety-]" in done.stdout and "{+thirty+}" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("formats/reviews/reviews.csv", "Its fields are"),
        (
            "formats/reviews/reviews.csv --field text --output formats/reviews/reviews.csv",
            "overwrite",
        ),
        ("formats/reviews/reviews.csv --field text --keep newest", "no date"),
        ("docs --output out", "--field"),
        ("docs --method tlsh --containment", "containment"),
        ("docs --method tlsh --shingle words:2", "shingle"),
        ("docs --max-distance 3", "threshold"),
        ("docs --memory lots", "such as"),
        ("vectors/embeddings.npy --shingle words:2", "vectors"),
        ("vectors/embeddings.npy --threshold 0", "threshold"),
    ],
)
def test_refusals_name_the_cause(cli, here, arguments, cause):
    done = cli("dedupe", *arguments.split(), cwd=here)
    assert (done.returncode, done.stdout, cause in done.stderr) == (2, "", True), done.stderr


def test_a_share_that_no_pair_can_pass_is_named(cli, here):
    low, enough = (
        cli("dedupe", "docs", "--ignore-common", share, cwd=here) for share in (0.1, 0.3)
    )
    assert "only exact copies can match" in low.stderr
    assert "only exact copies can match" not in enough.stderr
    assert "green-tea-old.md" in enough.stdout
