"""Which files a run reads, and which of them it keeps."""

import os
import random
import shutil
import subprocess
import unicodedata

import pytest

import fuzzyhash as fh
from fuzzyhash.sources import files
from fuzzyhash.sources.inputs import Sources
from tests.truth import Writer

TEXT = Writer().text(200)


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(*names, data=TEXT):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)

    return write


def kept(paths=".", **options):
    return [os.path.relpath(path) for path in fh.dedupe_files(paths, **options).kept]


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("copy", ["notes (1).txt", "Copy of notes.txt", "backup/old/n.txt"])
def test_the_original_is_kept(write, copy, exact):
    write("notes.txt", copy)
    assert kept(exact=exact) == ["notes.txt"]
    assert kept([copy, "notes.txt"], keep="first") == [os.path.normpath(copy)]


@pytest.mark.parametrize("streamed", [False, True])
def test_how_a_text_is_saved_does_not_make_it_longer(write, monkeypatch, streamed):
    if streamed:
        monkeypatch.setattr(files, "LARGE", 100)
    text = "Le café où l'élève a été reçu à Noël.\n" * 3 + TEXT
    ways = [text.encode(each) for each in ("utf-8", "utf-16", "utf-8-sig", "cp1252")]
    ways += [text.replace("\n", "\r\n"), unicodedata.normalize("NFD", text)]
    for original in ways:
        write("z.txt", data=original)
        for number, way in enumerate(ways):
            write(f"copy {number}.txt", data=way)
        assert kept() == ["z.txt"]
    write("much longer name.txt", data=text + " more")
    assert kept() == ["much longer name.txt"]


def test_prefer(write, tmp_path):
    write("a.txt", data=TEXT + " and more")
    write("work/final/b.md", "work/c.rst")
    for glob in [
        "final",
        "final/",
        "work/final",
        "*.MD",
        "./work/final/*",
        tmp_path / "work/final",
    ]:
        assert kept(prefer=glob) == [os.path.join("work", "final", "b.md")]
    assert kept(prefer=["*.rst", "final"]) == [os.path.join("work", "c.rst")]
    assert kept("work", prefer="final", against="a.txt") == []
    assert "--prefer fnial" in fh.dedupe_files(".", prefer="fnial").warnings[0].id


def test_min_size(write):
    write("a", "b", data="x " * 500)
    write("c", "d", data="y " * 499)
    assert kept(min_size="1kB") == ["a"]
    assert kept(min_size=0) == ["a", "c"]
    for wrong in [{"min_size": "large"}, {"min_size": 1, "lines": True}]:
        with pytest.raises(fh.OptionError, match="size"):
            kept(**wrong)


def test_what_is_named_inside_a_reference_folder_is_new(write):
    write("docs/old.md", "docs/inbox/new.md")
    for named in ["docs/inbox/new.md", "docs/inbox/"]:
        [(keep, [match])] = fh.dedupe_files(named, against="docs").repeats
        assert (os.path.basename(keep), os.path.basename(match.id)) == ("old.md", "new.md")
        assert not fh.dedupe_files(named, against=["docs", named]).groups
    os.symlink("docs/old.md", "soft")
    os.link("docs/old.md", "hard")
    assert not fh.dedupe_files([".", "soft", "hard"], against="docs").groups


def test_options_that_leave_nothing_to_do_are_named(write):
    write("shards/0.jsonl", "shards/1.jsonl", "shards/README.md", data='{"body": "a b c"}\n')
    with pytest.raises(fh.OptionError, match=r"--include \.md matches no file"):
        kept(include=".md")
    with pytest.raises(fh.OptionError, match=r"--field.*body"):
        kept("shards")
    result = fh.dedupe_files(["shards/0.jsonl", "shards/1.jsonl"])
    assert len(result.groups) == 1 and "--field" in result.warnings[0].reason
    # As a hook is called, with a file that is of no interest.
    assert len(kept("shards/0.jsonl", against=".", include="*.rst")) == 1


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 12))))
def test_gitignore_agrees_with_git(write, seed):
    chance = random.Random(seed)
    folders = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/"]
    names = [folder + name for folder in folders for name in ("x.log", "y.txt", "c", "d e")]
    patterns = "a a/ /a b/ /b/ a/b a/* a/** **/b a/**/c * */ *.log /*.txt c c/ ?.txt [xy].* #c"
    patterns = [*patterns.split(), "d e  ", "b/*/", "**/a/*.log", "[", "X.LOG", "**/", "/*"]
    git = ["git", "-c", f"core.excludesFile={os.devnull}", "-c", "core.ignoreCase=false"]
    subprocess.run([*git, "init", "-q"], check=True)
    write(*names)
    for file in [".git/info/exclude", *(f"{each}.gitignore" for each in folders[:5])]:
        lines = [chance.choice(["", "!"]) + each for each in chance.sample(patterns, 3)]
        write(file, data=chance.choice(["\n", "\r\n"]).join(lines))
    asked = [*git, "check-ignore", "a", *names]
    ignored = subprocess.run(asked, capture_output=True, text=True).stdout.splitlines()
    for top in ["", "a/"][: 1 if "a" in ignored else 2]:  # a folder that is named is read
        found = {os.path.relpath(file.path) for file in Sources(top or ".", gitignore=True).files}
        expected = {name for name in names if name.startswith(top) and name not in ignored}
        assert found == set(map(os.path.normpath, expected))
