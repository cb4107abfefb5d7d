"""Edited copies of a picture match, and pictures that only look alike do not."""

import json
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import permutations
from pathlib import Path
from random import Random

import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

import fuzzyhash as fh
from tests.pictures import page, photo, saved


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_all(files):
        for name, each in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_bytes(each) if isinstance(each, bytes) else each.save(name)
        return list(files)

    return write_all


def grouped(paths, **options):
    groups = fh.dedupe_files(paths, **options).groups
    return {group.keep: sorted(match.id for match in group.duplicates) for group in groups}


def arrow(side, mode="RGB", colour="black", ground="white"):
    image = Image.new(mode, (480, 480), ground)
    draw = ImageDraw.Draw(image)
    draw.polygon([(80, 90), (320, 240), (80, 390)], colour)
    draw.rectangle((330, 90, 390, 390), colour)
    return image.resize((side, side))


def test_edited_copies_match_in_the_same_run_as_texts(write, corpora):
    original, exif = photo(1), Image.Exif()
    exif[274] = 6
    copies = {
        "half.png": original.resize((320, 240)),
        "squeezed.jpg": original.resize((128, 128)),
        "poor.jpg": saved(original, "JPEG", quality=25),
        "converted.webp": original,
        "palette.gif": original,
        "grey.pgm": original.convert("L", (0.21, 0.72, 0.07, 0)),
        "bright.jpg": ImageEnhance.Brightness(original).enhance(1.3),
        "upright by its tag.jpg": saved(original.rotate(90, expand=True), "JPEG", exif=exif),
        **{f"{turn.name}.jpg": original.transpose(turn) for turn in Image.Transpose},
    }
    text = (corpora / "docs/handbook/backups.md").read_bytes()
    others = {"other.png": photo(2), "a.txt": text + b" and more", "b.txt": text}
    paths = write({**copies, "the original.png": photo(1, (800, 600)), **others})
    assert grouped(paths) == {"the original.png": sorted(copies), "a.txt": ["b.txt"]}


def test_equal_pixels_are_only_similar(write):
    paths = write({"a.bmp": photo(1), "b.png": photo(1), "c.png": photo(1)})
    [group] = fh.dedupe_files(paths).groups
    assert [each[:2] for each in group.duplicates] == [("b.png", 1.0), ("c.png", 1.0)]
    assert {match.verdict for match in group.duplicates} == {"similar"}
    assert grouped(paths, exact=True) == grouped(paths, method="tlsh") == {"b.png": ["c.png"]}


def test_the_keeper_has_the_most_pixels_unless_the_user_chooses(write):
    paths = write({"small.bmp": photo(1, (400, 300)), "large.jpg": photo(1)})
    assert grouped(paths) == {"large.jpg": ["small.bmp"]}
    for choice in {"keep": "first"}, {"prefer": "*.bmp"}, {"against": "small.bmp"}:
        assert grouped(paths, **choice) == {"small.bmp": ["large.jpg"]}


@pytest.mark.parametrize("suffix", ["png", "jpg"])
@pytest.mark.parametrize("look", [{}, {"size": (1280, 720), "paper": "#222", "ink": "#aaa"}])
def test_pages_that_differ_in_a_digit_do_not_match(write, suffix, look):
    pages = {f"{n}.{suffix}": page(1, f"1,25{n}.00", **look) for n in range(10)}
    copy = saved(page(1, "1,257.00", **look), "JPEG", quality=50)
    paths = write({**pages, f"other.{suffix}": page(2, **look), "copy.jpg": copy})
    assert grouped(paths, keep="first") == {f"7.{suffix}": ["copy.jpg"]}


def test_a_copy_is_found_in_a_crowd_of_look_alikes(write):
    numbers = map("".join, permutations("1478"))  # which all take as much ink
    pages = {f"{number}.png": page(1, number, (900, 200)) for number in numbers}
    copies = {name.replace("png", "jpg"): pages[name] for name in list(pages)[::5]}
    expected = {name.replace("jpg", "png"): [name] for name in copies}
    assert grouped(write(pages | copies), keep="first") == expected
    assert grouped([*copies, *pages], keep="first") == {b: [a] for a, [b] in expected.items()}


@pytest.mark.parametrize("side", [16, 48, 256])
@pytest.mark.parametrize("look", [("RGB", "black", "white"), ("RGBA", "black", 0)])
def test_icons_that_differ_do_not_match(write, side, look):
    icon, dotted = arrow(side, *look), arrow(side, *look)
    ImageDraw.Draw(dotted).ellipse((0, 0, side // 12, side // 12), "black")
    icons = {
        "forward.png": icon,
        "back.png": ImageOps.mirror(icon),
        "up.png": icon.rotate(90),
        "dotted.png": dotted,
        **{f"{each}.png": arrow(side, look[0], each, look[2]) for each in ("grey", "red", "green")},
    }
    assert grouped(write({**icons, "copy.tiff": icon}), keep="first") == {
        "forward.png": ["copy.tiff"]
    }


def test_a_photo_with_something_added_or_in_other_colours_does_not_match(write):
    stamped = photo(1)
    ImageDraw.Draw(stamped).text((500, 440), "PAID", "white", font_size=18, stroke_width=1)
    swapped = Image.merge("RGB", photo(1).split()[::-1])
    assert grouped(write({"a.jpg": photo(1), "b.jpg": stamped, "c.jpg": swapped})) == {}


def test_flat_pictures_match_only_their_exact_copies(write):
    flat = {f"{side}.bmp": Image.new("RGB", (side, side), "white") for side in (200, 201, 300)}
    assert grouped(write({**flat, "copy of it.bmp": flat["200.bmp"]})) == {
        "200.bmp": ["copy of it.bmp"]
    }


@pytest.mark.parametrize("format", ["GIF", "TIFF", "PNG", "WEBP"])
def test_a_first_frame_makes_no_match(write, format):
    first = photo(1, (320, 240)).quantize(255)

    def followed_by(word):
        ImageDraw.Draw(second := first.copy()).text((20, 20), word, 0)
        return saved(first, format, save_all=True, append_images=[second])

    several = {"a": followed_by("yes"), "b": followed_by("no"), "copy": followed_by("yes")}
    assert grouped(write({"still": saved(first, format), **several})) == {"a": ["copy"]}


def test_compare_does_not_judge_animations_by_their_bytes(write, cli):
    first, second = (photo(seed, (160, 120)) for seed in range(2))
    for n in 1, 2:
        write({f"{n}.gif": saved(first, "GIF", save_all=True, append_images=[second], loop=n)})
    done = cli("compare", "1.gif", "2.gif")
    assert done.returncode and "unknown (several frames" in done.stdout


def test_a_raw_file_is_not_judged_by_its_preview(write):
    preview = saved(photo(1, (160, 120)), "TIFF", tiffinfo={254: 1})
    sensor = (Random(seed).randbytes(200_000) for seed in range(2))
    result = fh.dedupe_files(write({f"{n}.dng": preview + data for n, data in enumerate(sensor)}))
    assert not result.groups and [note.id for note in result.warnings] == ["2 pictures"]


def test_a_damaged_picture_is_compared_as_bytes(write):
    whole = saved(photo(1), "JPEG")
    result = fh.dedupe_files(write({"a.jpg": whole[:-2000], "b.jpg": whole[:-2100]}))
    assert [group.keep for group in result.groups] == ["a.jpg"]
    assert ["bytes: this picture is damaged" in note.reason for note in result.warnings] == [1, 1]


def test_damaged_tags_and_odd_shapes_do_no_harm(write, cli):
    for number, tags in enumerate([b"nonsense", b"II*\0\x08\0\0\0\xff\xff" + bytes(20)]):
        write({f"in/{number}.jpg": saved(photo(1), "JPEG", exif=b"Exif\0\0" + tags, dpi=(72, 72))})
    write({f"in/thin.{suffix}": photo(2, (5, 9000)) for suffix in ("png", "bmp")})
    done = cli("dedupe", "in", "--report", "page.html")
    assert done.stderr.startswith("4 files, 2 duplicates in 2 groups")


def test_without_pillow_a_run_says_so_once(write, monkeypatch):
    paths = write({"a.png": photo(1), "b.jpg": photo(1), "c.jpg": photo(1)})
    monkeypatch.setitem(sys.modules, "PIL", None)
    result = fh.dedupe_files(paths)
    [note] = result.warnings
    assert note.id == "3 pictures" and "'pictures' extra" in note.reason
    assert [group.keep for group in result.groups] == ["b.jpg"]


def test_a_file_too_large_to_hold_is_a_picture_too(write, monkeypatch):
    for module in "files", "reader":
        monkeypatch.setattr(f"fuzzyhash.sources.{module}.LARGE", 100_000)
    assert grouped(write({"a.bmp": photo(1), "b.jpg": photo(1)})) == {"a.bmp": ["b.jpg"]}


@pytest.mark.unsanitized
def test_pairs_and_every_way_to_run_agree(write, tmp_path):
    names = [(seed, f"{seed}.{suffix}") for seed in range(4) for suffix in ("bmp", "jpg", "webp")]
    paths = write({name: photo(seed) for seed, name in names})
    expected = [(a, b) for i, a in names for j, b in names if i == j and a < b]
    first = fh.dedupe_files(paths, pairs=True, threads=1).pairs
    assert [pair[:2] for pair in first] == expected
    with ProcessPoolExecutor(1) as executor:
        for limits in {"threads": 3}, {"executor": executor, "work_dir": tmp_path / "work"}:
            assert fh.dedupe_files(paths, pairs=True, **limits).pairs == first


def test_apply_moves_no_picture_by_default(write, cli):
    write({"in/a.png": photo(1), "in/b.jpg": photo(1)})
    Path("report.json").write_text(report := cli("dedupe", "in", "--format", "json").stdout)
    assert len(json.loads(report)["groups"]) == 1
    cli("apply", "report.json", "--move-to", "bin")
    assert len(list(Path("in").iterdir())) == 2


def test_compare_judges_two_pictures_as_dedupe_does(write, cli):
    write({"a.png": photo(1), "b.jpg": ImageOps.mirror(photo(1))})
    write({"c.png": page(1), "d.png": page(1, "9,250.00")})
    for names, verdicts in [
        ("a.png b.jpg", "similar different"),
        ("c.png d.png", "different similar"),
    ]:
        done = cli("compare", *names.split(), "--format", "json")
        rows = [(row["method"], row["verdict"]) for row in json.loads(done.stdout)["methods"]]
        assert rows[:2] == list(zip(["pixels", "pdq"], verdicts.split(), strict=True))
        assert done.returncode == (rows[0][1] == "different")
