import bz2
import gzip
import lzma
import random
import subprocess
import sys
import unicodedata
import zipfile
from importlib import import_module

import pytest

import fuzzyhash as fh
from fuzzyhash.features.shingle import Chunked
from fuzzyhash.sources import compression, files
from fuzzyhash.sources.files import fingerprint_file, read_document

pytestmark = pytest.mark.unsanitized

zstd = import_module(compression.CODECS[-1].module)
PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}
NEEDS = {"pdf": "pypdfium2"}
IMAGE = b"500 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI"


def words_of(essay, suffix):
    subject = "Before you cross" if suffix == "eml" else ""
    return subject.split() + essay.split()


@pytest.fixture
def read(tmp_path):
    def save_and_read(name, data, **options):
        (tmp_path / name).write_bytes(data)
        return read_document(str(tmp_path / name), **options)

    return save_and_read


@pytest.fixture
def sample(corpora):
    def load(suffix):
        pytest.importorskip(NEEDS.get(suffix, "fuzzyhash"))
        return (corpora / f"formats/essay/tides.{suffix}").read_bytes()

    return load


def whole(content):
    return ("" if content.is_text else b"").join(content.chunks())


@pytest.mark.parametrize("packing", ["", *PACKERS])
@pytest.mark.parametrize("suffix", ["txt", "html", "pdf", "docx", "eml"])
def test_every_format_gives_the_same_words(read, sample, essay, tmp_path, suffix, packing):
    name = f"a.{suffix}.{packing}".rstrip(".").upper()
    document = read(name, PACKERS.get(packing, bytes)(sample(suffix)))
    assert document.content.split() == words_of(essay, suffix)
    assert document.warning is None
    assert document.fingerprint == fingerprint_file(str(tmp_path / name))


@pytest.mark.parametrize("suffix", ["html", "pdf", "docx", "eml", "txt.gz"])
def test_a_format_is_told_without_a_suffix_and_raw_ignores_it(read, sample, essay, suffix):
    assert read("download", sample(suffix)).content.split() == words_of(essay, suffix)
    assert read(f"a.{suffix}", sample(suffix), raw=True).content == sample(suffix)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("page.php", "<html><?php drop_all(); ?><p>Done</p></html>"),
        ("trip.yaml", "from: Oslo\nto: Bergen\ndate: Friday\n"),
        ("pointer.pdf", "version 1\noid sha256:4d7a\nsize 12345\n"),
        ("notes.gz", "never compressed"),
        ("notes.eml", "no headers here"),
        ("empty.html", ""),
        ("export.txt", "a fixed-width export leaves a NUL behind " * 3 + "\0."),
        ("paper.tex", "see~{\\em this} and~}that"),
    ],
)
def test_lookalikes_stay_plain_text(read, name, text):
    assert read(name, text.encode())[::2] == (text, None)


def test_one_text_saved_in_many_ways_is_one_group(read, essay):
    saved = [essay.encode(each) for each in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")]
    changed = [essay.replace("\n", "\r\n"), unicodedata.normalize("NFD", essay), essay.upper()]
    texts = [read("a.txt", data).content for data in saved + [each.encode() for each in changed]]
    [group] = fh.dedupe(texts).groups
    assert [match.similarity for match in group.duplicates] == [1.0] * 7


def test_a_white_bitmap_is_not_text(read):
    for data in (b"BM" + bytes(52) + b"\xf0" * 9000, b"P6 60 50 255\n" + b"\xff" * 9000):
        assert read("picture", data).content == data


def test_all_messages_of_a_mailbox_count(read, sample):
    envelope = b"From warden@example.org Mon Jan  5 10:00:00 2026\n"
    second = b"From: a@example.org\nTo: b@example.org\n\nThe ferry is late.\n"
    text = read("inbox", envelope + sample("eml") + b"\n" + envelope + second).content
    assert "causeway" in text and text.endswith("The ferry is late.")


@pytest.mark.parametrize("packing", PACKERS)
def test_joined_streams_are_all_read_and_cut_ones_are_bytes(read, essay, packing):
    packed = PACKERS[packing](essay.encode())
    assert read("a", packed * 2).content == essay * 2
    cut = read("a", packed[:-20])
    assert cut.content == packed[:-20]
    assert "compared as bytes: damaged" in cut.warning


def test_a_pdf_without_text_to_be_had_is_bytes(read, sample, make_pdf):
    keys = b"/O <%s> /U <%s>" % (b"ab" * 32, b"cd" * 32)
    locked = b"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4%s>>" % keys
    for cause, data in {
        "damaged": sample("pdf")[:200],
        "encrypted": make_pdf(["secret"], trailer=locked),
        "images": make_pdf(["Scanned on the third floor"], drawing=IMAGE),
        "no text": make_pdf([]),
    }.items():
        document = read("a.pdf", data)
        assert document.content == data
        assert cause in document.warning


def test_a_word_split_over_two_lines_of_a_pdf_is_whole(read, sample, make_pdf):
    sample("pdf")
    assert "causeway" in read("a.pdf", make_pdf(["cross the cause-", "way at noon"])).content


@pytest.mark.parametrize(
    "catalog",
    [
        b"/NeedsRendering true/AcroForm<</Fields[]/XFA[(template) 4 0 R]>>",
        b"/Collection<<>>/Names<</EmbeddedFiles<</Names[(a)<</F(a)/EF<</F 4 0 R>>>>]>>>>",
    ],
)
def test_a_stock_cover_page_is_not_the_text_of_a_pdf(read, make_pdf, catalog):
    pytest.importorskip("pypdfium2")
    data = make_pdf(["Please open this file in another viewer."], catalog=catalog)
    document = read("a.pdf", data)
    assert document.content == data and "portfolio or an XFA form" in document.warning


def test_docx_gives_what_a_reader_sees(read, make_docx):
    box = "<w:txbxContent><w:p><w:r><w:t>boxed</w:t></w:r></w:p></w:txbxContent>"
    body = f"""
        <w:p><w:r><w:t>sp</w:t></w:r><w:r><w:t>lit</w:t><w:tab/><w:t>tabbed</w:t></w:r></w:p>
        <w:p><w:del><w:r><w:delText>old</w:delText></w:r></w:del>
             <w:ins><w:r><w:t>new</w:t></w:r></w:ins></w:p>
        <w:tbl><w:tr><w:tc><w:p><w:r><w:t>cell</w:t></w:r></w:p></w:tc></w:tr></w:tbl>
        <w:p><w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice>
             <mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r></w:p>"""
    words = read("a.docx", make_docx(body)).content.split()
    assert words == ["split", "tabbed", "new", "cell", "boxed"]


def test_other_files_without_text_to_be_had_are_bytes(read, sample, make_docx):
    attached = b"Message-ID: <1>\nTo: a@example.org\nContent-Type: application/pdf\n\nSee this"
    for name, data, cause in [
        ("a.docx", sample("docx")[:300], "damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + bytes(100), "encrypted"),
        ("a.docx", make_docx("<w:p><w:r><w:t>Fig. 1</w:t><w:drawing/></w:r></w:p>"), "images"),
        ("a.html", b"<img src=a.png>", "no text"),
        ("a.eml", attached, "no text"),
    ]:
        document = read(name, data)
        assert document.content == data
        assert cause in document.warning


@pytest.mark.parametrize("suffix", NEEDS)
def test_a_missing_extra_is_named(corpora, environment, tmp_path, suffix):
    (tmp_path / f"{NEEDS[suffix]}.py").write_text("raise ImportError")
    path = str(corpora / f"formats/essay/tides.{suffix}")
    script = f"from fuzzyhash.sources.files import *; print(read_document({path!r}).warning)"
    command = [sys.executable, "-c", script]
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert "compared as bytes" in printed and "'documents' extra" in printed


def test_plain_text_loads_no_extractor(corpora, environment):
    path = str(corpora / "formats/essay/tides.txt")
    script = f"from fuzzyhash.sources.files import *; read_document({path!r})"
    script += "; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert not {"numpy", "selectolax", "email", "lxml", "subprocess"} & set(loaded.split())


def test_a_bomb_is_refused_at_the_limit(read):
    ten_gigabytes = zstd.compress(bytes(10 << 20)) * 1024
    with pytest.raises(OSError, match="unpacks past the limit of 256 MiB") as caught:
        read("a.txt.zst", ten_gigabytes)
    assert isinstance(caught.value, fh.FuzzyHashError)


def test_the_limit_spares_large_files_of_a_usual_ratio(read, monkeypatch, tmp_path):
    monkeypatch.setattr(compression, "FREE_SIZE", 1000)
    text = random.Random(1).randbytes(200_000).hex()
    assert read("a.gz", gzip.compress(text.encode())).content == text
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(1 << 20))
    with pytest.raises(OSError, match="unpacks past"):
        read_document(str(tmp_path / "a.docx"))


def test_a_tiny_file_that_swells_is_streamed(read):
    content = read("a.gz", gzip.compress(b"tick " * 500_000)).content
    assert isinstance(content, Chunked)
    assert whole(content) == "tick " * 500_000


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_large_file_is_streamed(read, essay, monkeypatch, tmp_path, pack, encoding):
    monkeypatch.setattr(files, "LARGE", 1000)
    text = "a" * (compression.CHUNK - essay.index("é") - 1) + essay  # é lies across two chunks
    document = read("a", pack(text.encode(encoding)))
    assert whole(document.content)[-2000:] == text[-2000:]
    assert document.fingerprint == fingerprint_file(str(tmp_path / "a"))


def test_a_large_page_is_still_extracted(read, sample, essay, monkeypatch):
    monkeypatch.setattr(files, "LARGE", 100)
    assert read("a.html", sample("html")).content.split() == essay.split()
    monkeypatch.setattr(files, "MAX_EXTRACTED", 200)
    document = read("a.html", sample("html"))
    assert whole(document.content) == sample("html")
    assert "past the limit" in document.warning


def test_a_streamed_file_that_changes_is_refused(read, monkeypatch, tmp_path):
    monkeypatch.setattr(files, "LARGE", 10)
    content = read("a", b"the first of two versions").content
    (tmp_path / "a").write_bytes(b"the second")
    with pytest.raises(fh.InputError, match="changed"):
        whole(content)
