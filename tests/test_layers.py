"""Imports point one way, and only the command line prints or exits."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import fuzzyhash

PACKAGE = Path(fuzzyhash.__file__).parent
# A package may import itself and those of a lower rank. Top-level modules rank lowest.
RANKS = {
    "features": 1,
    "storage": 1,
    "digests": 2.5,
    "buckets": 2,
    "sources": 3,
    "search": 4,
    "spam": 4,
    "vectors": 4,
    "reports": 4,
    "duplicates": 5,
    "cli": 6,
}
SOURCES = sorted(
    path
    for pattern in ("*.py", "*.pxd")
    for path in PACKAGE.rglob(pattern)
    if path.parent != PACKAGE or not path.name.startswith("__")
)


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0]


def test_imports_point_one_way():
    imported = re.compile(r"^\s*(?:from|import) (?:cython\.cimports\.)?fuzzyhash\.(\w+)", re.M)
    upward = [
        (path.name, target)
        for path in SOURCES
        for target in imported.findall(path.read_text("utf-8"))
        if target in RANKS.keys() - {layer_of(path)}
        and RANKS[target] >= RANKS.get(layer_of(path), 0)
    ]
    assert len(SOURCES) > 50
    assert upward == []


def test_only_the_command_line_prints_or_exits():
    calls = {
        (path.name, ast.unparse(node.func))
        for path in SOURCES
        if path.suffix == ".py" and layer_of(path) != "cli"
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call)
    }
    assert [call for call in calls if call[1] in ("print", "exit", "sys.exit", "click.echo")] == []


def test_every_public_name_exists():
    assert all(getattr(fuzzyhash, name).__doc__ for name in fuzzyhash.__all__)
    with pytest.raises(AttributeError, match="dedup"):
        fuzzyhash.dedup  # noqa: B018


def test_an_unbuilt_checkout_says_how_to_build(tmp_path):
    (tmp_path / "fuzzyhash").mkdir()
    (tmp_path / "fuzzyhash/__init__.py").write_bytes((PACKAGE / "__init__.py").read_bytes())
    command = [sys.executable, "-S", "-E", "-c", "import fuzzyhash"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "are not built: run `pip install" in done.stderr
