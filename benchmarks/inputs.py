"""Public inputs: Debian packages, fetched once, and the data sets under $FUZZYHASH_DATA."""

import gzip
import json
import lzma
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

CACHE = Path(os.environ.get("FUZZYHASH_CACHE", Path(__file__).parent / ".cache"))
DOC_PACKAGES = ("linux-doc-6.1", "linux-doc-6.12")


def debian_package(name: str) -> Path:
    """The unpacked files of a package. `name` may be NAME=VERSION."""
    folder = CACHE / name
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            subprocess.run(["apt-get", "-qq", "download", name], cwd=scratch, check=True)
            package = next(Path(scratch).glob("*.deb"))
            subprocess.run(["dpkg-deb", "-x", package, "files"], cwd=scratch, check=True)
            Path(scratch, "files").rename(folder)
    return folder


def data_file(relative: str) -> Path:
    path = Path(os.environ.get("FUZZYHASH_DATA", "."), relative)
    if not path.exists():
        sys.exit(f"this needs {relative} under $FUZZYHASH_DATA: see docs/benchmarks.md")
    return path


def records(name: str) -> list[dict[str, Any]]:
    with lzma.open(data_file(f"data/{name}.jsonl.xz")) as lines:
        return [json.loads(line) for line in lines]


def docs_folders() -> list[Path]:
    """The docs corpus: the plain-text sources of two releases of the Linux manual."""
    return [
        next(debian_package(name).glob("usr/share/doc/*/html/_sources")) for name in DOC_PACKAGES
    ]


@cache
def docs_texts() -> list[str]:
    paths = sorted(
        path for folder in docs_folders() for path in folder.rglob("*") if path.is_file()
    )
    return [path.read_text(encoding="utf-8") for path in paths]


def fortunes(language: str) -> list[str]:
    """Sayings and short poems: "ru" or "zh"."""
    files = sorted(debian_package(f"fortunes-{language}").glob("usr/share/games/fortunes/**/*"))
    plain = (path for path in files if path.is_file() and path.suffix not in (".dat", ".u8"))
    return [text for path in plain for text in path.read_text("utf-8", "replace").split("\n%\n")]


def manual_pages(language: str) -> list[str]:
    files = sorted(debian_package(f"manpages-{language}").glob("usr/share/man/**/*.gz"))
    return [gzip.decompress(path.read_bytes()).decode() for path in files if not path.is_symlink()]


def books() -> list[str]:
    """The Debian Administrator's Handbook in each of its languages, many only partly translated."""
    from fuzzyhash.sources.documents.html import main_text

    editions = debian_package("debian-handbook").glob("usr/share/doc/debian-handbook/html/*")
    return [
        "\n".join(main_text(page.read_bytes()) for page in sorted(edition.glob("*.html")))
        for edition in sorted(editions)
    ]


def megabytes(texts: list[str]) -> float:
    return sum(len(text.encode()) for text in texts) / 1e6
