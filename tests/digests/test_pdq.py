"""PDQ agrees with Meta's, takes pictures in every form, and reads and writes Meta's lists."""

import io
import json
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image

import fuzzyhash as fh
from tests.pictures import page, photo, saved

BRIDGE = "d8f8f0cce0f4a84f0e370a22028f67f0b36e2ed596623e1d33e6b39c4e9c9b22"


def test_the_published_digest(outside):
    digest = fh.digest_file(outside("data/pdq-bridge/aaa-orig.jpg"), "pdq")
    assert digest.distance(fh.parse(BRIDGE, "pdq")) <= 10  # what Meta allows


@pytest.mark.parametrize("size", [(30, 50), (64, 64), (128, 129), (256, 512), (1001, 333)])
def test_it_agrees_with_pdqhash(size):
    pdqhash = pytest.importorskip("pdqhash")
    for image in photo(1, size), photo(2, size), page(1).resize(size):
        bits, quality = pdqhash.compute(np.asarray(image))
        theirs = fh.Pdq.from_bytes(np.packbits(bits.astype(bool)).tobytes())
        assert fh.pdq(image).distance(theirs) <= 4
        assert abs(fh.pdq(image).quality - quality) <= 2


def test_every_form_of_a_picture_has_one_digest(tmp_path):
    image = photo(1)
    (tmp_path / "no suffix").write_bytes(saved(image, "TIFF"))
    forms = [np.asarray(image), np.asfortranarray(image), image.convert("RGBA"), saved(image)]
    assert set(map(fh.pdq, forms)) == {fh.pdq(image), fh.digest_file(tmp_path / "no suffix", "pdq")}
    assert fh.digest_many([*forms, b"text"], method="pdq", threads=2) == [fh.pdq(image)] * 4 + [
        None
    ]
    deep = Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 257)
    for other in saved(deep), saved(image.convert("CMYK"), "JPEG"), saved(image, "GIF"):
        assert fh.pdq(other).distance(fh.pdq(image)) <= 10


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_the_orientation_is_followed(format):
    exif = Image.Exif()
    exif[274] = 6
    stored = saved(photo(1).rotate(90, expand=True), format, exif=exif)
    assert fh.pdq(stored).distance(fh.pdq(photo(1))) <= 6
    assert fh.pdq(Image.open(io.BytesIO(stored))) == fh.pdq(stored)


def huge_png():
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + (small := saved(photo(1)))[24:29]
    return small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a picture"),
        (saved(photo(1), "JPEG")[:3000], "damaged"),
        (saved(photo(1), "GIF", save_all=True, append_images=[photo(2)]), "frames"),
        (saved(photo(1), "TIFF", save_all=True, append_images=[photo(2)]), "pages"),
        (saved(photo(1, (4, 90))), "under 5"),
        (huge_png(), "250,000,000"),
    ],
    ids=range(6),
)
def test_why_there_is_no_digest(data, cause):
    with pytest.raises(fh.NoDigestError, match=cause):
        fh.pdq(data)
    assert cause in fh.digest_many([data], method="pdq").reasons[0]


def test_a_flat_picture_matches_nothing():
    flat = fh.pdq(Image.new("RGB", (300, 200), "teal"))
    assert flat.degenerate and flat.quality == 0


def test_slips_are_refused():
    for slip in "photo.jpg", np.zeros((9, 9)), np.zeros((9, 9, 5), np.uint8):
        with pytest.raises(fh.InputTypeError):
            fh.pdq(slip)
    with pytest.raises(fh.OptionError, match="stream"):
        fh.hasher("pdq")


def test_bare_hex_is_nilsimsa_unless_pdq_is_expected():
    assert (fh.parse(BRIDGE).method, str(fh.parse(BRIDGE, "pdq"))) == ("nilsimsa", f"pdq1:{BRIDGE}")


def test_bare_lists_through_the_commands(cli, tmp_path):
    photo(1).save(tmp_path / "a.png")
    photo(1).resize((400, 300)).save(tmp_path / "b.jpg")
    bare, other = (bytes(fh.pdq(photo(seed))).hex() for seed in (1, 2))
    listed = cli("hash", "a.png", "--method", "pdq", "--format", "legacy", cwd=tmp_path).stdout
    assert listed == f"{bare}\ta.png\n"
    (tmp_path / "ours").write_text(listed)
    (tmp_path / "theirs").write_text(f"{other},100,c.jpg\n")
    cli("index", "add", "db", "--list", "ours", "--method", "pdq", cwd=tmp_path)
    cli("index", "add", "db", "--list", "theirs", cwd=tmp_path)
    done = cli("index", "query", "db", "b.jpg", "--digest", other, "--format", "json", cwd=tmp_path)
    found = [[each["id"] for each in one["matches"]] for one in json.loads(done.stdout)["queries"]]
    assert found == [["c.jpg"], ["a.png"]]
    assert cli("compare", bare, "b.jpg", "--method", "pdq", cwd=tmp_path).returncode == 0


def test_digests_and_text_need_no_pillow(corpora, environment):
    command = [sys.executable, "-X", "importtime", "-m", "fuzzyhash"]
    text, digest = corpora / "docs/notes/garden.txt", f"pdq1:{BRIDGE}"
    for arguments in ["compare", digest, digest], ["compare", text, text], ["dedupe", text.parent]:
        done = subprocess.run([*command, *arguments], env=environment, capture_output=True)
        assert done.returncode == 0 and b"PIL" not in done.stderr
        assert b"numpy" not in done.stderr or arguments[0] == "dedupe"
