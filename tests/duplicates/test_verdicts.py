"""A score says how alike two files are. Only a verdict says that one of them is spare."""

import gzip
import lzma
import unicodedata
from pathlib import Path

import pytest

import fuzzyhash as fh
from fuzzyhash.sources import files
from tests.report_files import write_files
from tests.truth import Writer

TEXT = "Le café est très chaud, déjà prêt, et la crème brûlée à côté.\n" + "".join(
    f"La ligne numéro {number} parle de l'été et du marché.\n" for number in range(12)
)
SAME = {
    "mark.txt": TEXT.encode("utf-8-sig"),
    "wide.txt": TEXT.encode("utf-16"),
    "windows.txt": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "mac.txt": unicodedata.normalize("NFD", TEXT).replace("\n", "\r").encode(),
    "packed.txt.gz": gzip.compress(TEXT.encode()),
    "packed.txt.xz": lzma.compress(TEXT.encode("utf-16")),
}
SIMILAR = {
    "capitals.txt": TEXT.upper().encode(),
    "indented.txt": TEXT.replace("\nLa", "\n La", 1).encode(),
    "commas.txt": TEXT.replace(",", ";").encode(),
    "ligature.txt": TEXT.replace("c", "ｃ").encode(),
    "padded.txt": TEXT.encode() + bytes(4),
    "page.html": f"<html><!-- a remark --><p>{TEXT}".encode(),
}


def verdicts(result):
    return {Path(each.id).name: each.verdict for _, found in result.groups for each in found}


@pytest.mark.parametrize("large", [files.LARGE, 100])
def test_only_another_way_of_saving_is_the_same(tmp_path, monkeypatch, large):
    monkeypatch.setattr(files, "LARGE", large)
    monkeypatch.setattr("fuzzyhash.sources.reader.LARGE", large)
    write_files(tmp_path, {"a.txt": TEXT.encode(), "copy.txt": TEXT.encode(), **SAME, **SIMILAR})
    spare = {"copy.txt": "exact", **dict.fromkeys(SAME, "same")}
    result = fh.dedupe_files(tmp_path, keep="first")
    assert verdicts(result) == spare | dict.fromkeys(SIMILAR, "similar")
    assert verdicts(fh.dedupe_files(tmp_path, exact=True)) == spare
    for options in {}, {"exact": True}:
        pairs = fh.dedupe_files(tmp_path, pairs=True, **options).pairs
        assert sum(pair.verdict != "similar" for pair in pairs) == 8 * 7 / 2


def test_line_ends_count_inside_a_format_and_in_binary_data(tmp_path):
    archive = (TEXT * 20).encode() + b"\1\2\r\n\3"
    contents = {"a.sh": archive, "a.rtf": rb"{\rtf1 " + b"one two\r\nthree four}"}
    write_files(tmp_path, contents)
    write_files(tmp_path / "b", {name: each.replace(b"\r", b"") for name, each in contents.items()})
    assert set(verdicts(fh.dedupe_files(tmp_path)).values()) == {"similar"}
    assert fh.dedupe_files(tmp_path, exact=True).groups == []


def test_documents_in_memory_are_exact_or_similar():
    texts = [TEXT, TEXT, TEXT.replace("\n", "\r\n"), "", ""]
    [(_, found)] = fh.dedupe(texts).groups
    assert [(each.id, each.verdict) for each in found] == [(1, "exact"), (2, "similar")]
    assert fh.dedupe(texts, exact=True).kept == [0, 2, 3, 4]
    with pytest.raises(fh.OptionError, match="threshold cannot be used with exact"):
        fh.dedupe(texts, exact=True, threshold=0.9)


@pytest.fixture
def licensed(tmp_path):
    """Modules under one long licence: six of some length, and stubs that share nothing else."""
    writer = Writer()
    licence, shared = writer.text(400), writer.text(25)
    bodies = {f"module{n}": writer.text(600) for n in range(6)}
    bodies |= {f"stub{n}": writer.text(30 - n) for n in range(4)}
    bodies |= {"twin0": f"{shared} one", "twin1": shared, "copy": bodies["stub3"]}
    write_files(tmp_path, {name: f"{licence}\n{body}".encode() for name, body in bodies.items()})
    return tmp_path


@pytest.mark.parametrize("containment", [False, True])
def test_boilerplate_is_no_evidence(licensed, containment):
    result = fh.dedupe_files(licensed, containment=containment)
    groups = [{Path(id).name for id in (keep, *dict(found))} for keep, found in result.groups]
    assert sorted(map(sorted, groups)) == [["copy", "stub3"], ["twin0", "twin1"]]
    assert len(fh.dedupe_files(licensed, count_boilerplate=True).kept) == 7


def test_the_summary_counts_what_was_turned_down(licensed, cli):
    assert "turned down 4 matches" in cli("dedupe", licensed).stderr
    assert "turned down" not in cli("dedupe", licensed, "--pairs").stderr


def test_a_large_true_group_is_no_boilerplate(tmp_path):
    writer = Writer()
    texts = [writer.text(200) for _ in range(6)]
    texts += [f"{texts[0]} {writer.text(3)}" for _ in range(30)]
    write_files(tmp_path, {str(number): text.encode() for number, text in enumerate(texts)})
    assert len(fh.dedupe_files(tmp_path).kept) == 6
