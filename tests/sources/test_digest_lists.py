import shutil
import subprocess

import pytest

import fuzzyhash as fh
from fuzzyhash.digests.methods import DATA_METHODS
from fuzzyhash.sources.digest_lists import SSDEEP_HEADER, list_header, list_line, read_list

NAMES = [
    "plain.bin",
    'say "hi", twice.txt',
    "C:\\répertoire\\données été; déjà.exe",
    '"quoted"',
    "ends in \\",
]
TLSH = fh.tlsh(bytes(range(256)))


@pytest.mark.parametrize("method", DATA_METHODS)
@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n\r\n"), ("utf-8", "\r")],
)
def test_a_list_reads_back_however_it_is_saved(method, encoding, line_end, tmp_path):
    entries = [(name, getattr(fh, method)(bytes(range(n, 256)))) for n, name in enumerate(NAMES)]
    lines = [list_header(method) or "", *(list_line(*entry) for entry in entries)]
    (tmp_path / "list").write_bytes(line_end.join(lines).encode(encoding))
    assert read_list(tmp_path / "list") == (entries, [])


@pytest.mark.parametrize(
    "form",
    [
        "{}  a b",
        "{},a b",
        '"{}";"a b"',
        '"{}"\ta b\t',
        " {} , a b,,",
        "{}\ta b\tremark",
        '"{}"\t"a b"',
        '{},"a b",remark',
    ],
)
def test_other_separators(form, tmp_path):
    (tmp_path / "list").write_text(
        "sep=,\nSSDEEP, 1.1--\n# known files\n,,\n" + form.format(str(TLSH).lower())
    )
    assert read_list(tmp_path / "list") == ([("a b", TLSH)], [])


def test_bad_lines_are_listed_and_the_rest_is_read(tmp_path):
    (tmp_path / "list").write_text(f"{TLSH}\nTNULL\tsmall\n{str(TLSH)[:40]}\tcut\n")
    entries, skipped = read_list(tmp_path / "list")
    assert entries == [(str(TLSH), TLSH)]
    assert [(each.id[-6:], each.failed) for each in skipped] == [
        ("line 2", False),
        ("line 3", True),
    ]


def test_a_file_that_is_no_list_is_refused(corpora, tmp_path):
    for path in (corpora / "docs/notes/garden.txt", corpora / "binary/chime.wav"):
        with pytest.raises(fh.InputError, match="should start with a digest"):
            read_list(path)
    (tmp_path / "list").write_text(SSDEEP_HEADER)
    assert read_list(tmp_path / "list") == ([], [])


def test_a_name_cannot_add_a_line():
    with pytest.raises(fh.InputError):
        list_line("a\nb", TLSH)


@pytest.mark.parametrize("tool", ["tlsh", "ssdeep"])
def test_the_reference_tools_lists(tool, corpora, tmp_path):
    if not shutil.which(tool):
        pytest.skip(f"no {tool} command")
    (tmp_path / "list").write_bytes(subprocess.check_output([tool, "-r", corpora / "binary"]))
    entries, _ = read_list(tmp_path / "list")
    files = (corpora / "binary").resolve().iterdir()
    assert dict(entries) == {str(path): fh.digest_file(path, tool) for path in files}


@pytest.mark.parametrize(
    "line",
    ["{},100,a.jpg", "{}\t100\ta.jpg", '"{}","100","a.jpg"', "{}, 100, a.jpg", "{};80.0;a.jpg"],
)
def test_the_quality_of_a_picture_is_not_its_name(tmp_path, line):
    (path := tmp_path / "list").write_text(line.format("5a" * 32))
    assert [name for name, _ in read_list(path, "pdq").entries] == ["a.jpg"]
