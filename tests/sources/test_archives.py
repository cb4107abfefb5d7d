"""An archive is compared by what it holds, and its digest is still that of its bytes."""

import gzip
import lzma
import random
import tarfile
import zipfile
from io import BytesIO

import pytest

import fuzzyhash as fh
from fuzzyhash.sources import archives, compression, files
from fuzzyhash.sources.failures import RefusedError
from fuzzyhash.sources.files import document_from, read_document


def prose(seed, words=400):
    chosen = random.Random(seed)
    return " ".join(f"w{chosen.randrange(5000)}" for _ in range(words)).encode()


NOTES = {"a.txt": prose(1), "sub/é.txt": prose(2), "sub/empty": b"", "z.txt": prose(3)}
PROGRAM = {f"{number}.class": random.Random(number).randbytes(2000) for number in range(20)}


def zipped(members, top="", method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := BytesIO(), "w", method) as archive:
        archive.mkdir(top + "sub")
        for name, data in members.items():
            archive.writestr(top + name, data)
    return file.getvalue()


def tarred(members, top="", codec="", format=tarfile.PAX_FORMAT):
    with tarfile.open(fileobj=(file := BytesIO()), mode=f"w:{codec}", format=format) as archive:
        for name, data in reversed(members.items()):
            info = tarfile.TarInfo(top + name)
            info.size, info.mtime = len(data), len(top)
            archive.addfile(info, BytesIO(data))
    return file.getvalue()


def matches(folder, named, **options):
    for name, data in named.items():
        (folder / name).write_bytes(data)
    return fh.dedupe_files(folder, pairs=True, **options).pairs


def names_in(data):
    return [name for _, _, name in document_from("a", data).enclosures.items]


@pytest.mark.parametrize("members", [NOTES, PROGRAM])
def test_packing_makes_no_difference(tmp_path, members):
    finder = {"__MACOSX/top/._a.txt": b"\0\5\26\7", "top/.DS_Store": b"\0\0\0\1Bud1"}
    named = {
        "a.zip": zipped(members),
        "b.jar": zipped(members, "top/", zipfile.ZIP_STORED),
        "bzip2.zip": zipped(members, "", zipfile.ZIP_BZIP2),
        "lzma.zip": zipped(members, "", zipfile.ZIP_LZMA),
        "mac.zip": zipped({f"top/{name}": data for name, data in members.items()} | finder),
        "c.zip.gz": gzip.compress(zipped(members)),
        "d.tar": tarred(members, "./"),
        "e.tgz": tarred(members, "long" * 40 + "/", "gz", tarfile.GNU_FORMAT),
        "f.tar.bz2": tarred(members, "v1/", "bz2"),
        "no-suffix": tarred(members, "/srv/v2/", "xz"),
    }
    found = matches(tmp_path, named)
    assert len(found) == 45
    assert {(pair.similarity, pair.verdict) for pair in found} == {(1, "similar")}
    assert len({str(document_from("a", data).enclosures) for data in named.values()}) == 1


def test_the_page_names_the_members_that_differ(tmp_path):
    edited = NOTES | {"z.txt": NOTES["z.txt"] + b" postscript", "logo": bytes(range(99))}
    (folder := tmp_path / "in").mkdir()
    (folder / "new.zip").write_bytes(zipped(edited))
    (folder / "old.tgz").write_bytes(tarred(NOTES, "old/", "gz"))
    fh.dedupe_files(folder, report=tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "They differ in 1 member (z.txt)." in page
    assert "new.zip has 1 member (logo) that old.tgz lacks." in page
    assert "postscript" in page


def test_of_equal_texts_the_one_that_holds_more_is_kept(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped(NOTES))
    (tmp_path / "a (1).zip").write_bytes(zipped(NOTES | {"logo": bytes(range(99))}))
    assert fh.dedupe_files(tmp_path).kept == [str(tmp_path / "a (1).zip")]


@pytest.mark.unsanitized
def test_what_surrounds_the_content_makes_no_match(tmp_path, make_docx):
    def jar(seed):
        return zipped({"LICENSE": prose(0, 2000), "a.class": random.Random(seed).randbytes(3000)})

    def letter(seed):
        return zipped({"a.docx": make_docx(f"<w:p><w:r><w:t>{prose(seed, 30)}</w:t></w:r></w:p>")})

    def drawing(seed):
        return zipped({"mimetype": b"drawing", "styles.xml": prose(9), "content": prose(seed, 9)})

    named = {f"{make.__name__}{seed}": make(seed) for make in (jar, letter) for seed in (1, 2)}
    assert not matches(tmp_path, named)
    assert "kind of document" in document_from("a.odg", drawing(1)).warning


def test_archives_within_archives():
    data = zipped({"a.txt.gz": gzip.compress(prose(1)), "bad.zip": zipped(NOTES)[:-30]})
    for name in "3.zip", "2.tgz":
        data = (tarred if name == "3.zip" else zipped)({name: data, "x": b"x"})
    assert names_in(data) == ["2.tgz/3.zip/a.txt.gz", "2.tgz/3.zip/bad.zip", "2.tgz/x", "x"]
    assert prose(1) in document_from("a", data).content
    assert "1/2.tgz/3.zip" in names_in(zipped({"1": data, "x": b""}))


def _encrypted():
    data = bytearray(zipped(NOTES))
    data[data.rindex(b"PK\1\2") + 8] |= 1
    return bytes(data)


def _overwritten(data, at):
    return data[:at] + b"damage" + data[at + 6 :]


@pytest.mark.parametrize(
    "data",
    [
        _encrypted(),
        zipped(NOTES)[:-30],
        _overwritten(zipped(NOTES), 400),
        _overwritten(zipped(NOTES, "", zipfile.ZIP_BZIP2), 400),
        tarred(NOTES)[:4700],
        tarred(NOTES)[:3100],
        _overwritten(tarred(NOTES), 3072),
        tarred(NOTES) + b"more",
        tarred(NOTES, "", "gz")[:-9],
    ],
    ids=range(9),
)
def test_damaged_and_encrypted_ones_are_bytes(data):
    document = document_from("a", data)
    assert document.content == data and "damaged" in document.warning


def test_one_limit_holds_for_all_members(monkeypatch):
    monkeypatch.setattr(compression, "FREE_SIZE", 1 << 20)
    inner = lzma.compress(bytes(600_000))
    assert names_in(zipped({"a": inner})) == ["a"]
    with pytest.raises(RefusedError, match="unpacks past the limit"):
        document_from("a", zipped({"a": inner, "b": inner}))


@pytest.mark.parametrize("large", [prose(4, 70_000), random.Random(4).randbytes(400_000)], ids="tb")
def test_large_ones_are_streamed(tmp_path, monkeypatch, large):
    members = NOTES | {"large": large}
    named = {"a.zip": zipped(members), "b.tgz": tarred(members, "", "gz"), "c": tarred(members)}
    held = document_from("a", named["a.zip"])
    monkeypatch.setattr(files, "LARGE", 1000)
    monkeypatch.setattr(archives, "LARGE", 140_000)  # over the buffer that tarfile reads
    assert [pair.similarity > 0.99 for pair in matches(tmp_path, named)] == [True] * 3
    for name in named:
        streamed = read_document(str(tmp_path / name))
        assert sum(map(len, streamed.content.chunks())) == len(held.content)
        assert streamed.enclosures == held.enclosures


def test_digests_are_of_the_bytes(tmp_path):
    (old := tmp_path / "old").mkdir()
    plain = tarred(NOTES)
    for name, stored, digested in [
        ("a.zip", zipped(NOTES), None),
        ("a.tgz", gzip.compress(plain), plain),
    ]:
        (old / name).write_bytes(stored)
        assert fh.digest_file(old / name) == fh.minhash(digested or stored)


def test_an_indexed_file_is_looked_up_as_it_was_digested(tmp_path):
    mail = b"From: a@b.c\nSubject: The yearly report of the club\nMessage-ID: <1>\n\nSee you there."
    index = fh.Index()
    for name, data in {"a.zip": zipped(NOTES), "b.eml": mail}.items():
        (tmp_path / name).write_bytes(data)
        index.add(f"old/{name}", fh.digest_file(tmp_path / name))
    assert len(fh.dedupe_files(tmp_path, against=index).groups) == 2
