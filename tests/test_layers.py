"""Imports point one way, and only the command line prints or exits."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import fuzzyhash

PACKAGE = Path(fuzzyhash.__file__).parent
# A package may import itself and those of a lower rank. Top-level modules rank lowest.
RANKS = {
    "features": 1,
    "storage": 1,
    "buckets": 2,
    "digests": 3,
    "sources": 4,
    "search": 5,
    "spam": 5,
    "vectors": 5,
    "reports": 5,
    "duplicates": 6,
    "reuse": 7,
    "cli": 8,
}
SOURCES = sorted(
    path
    for pattern in ("*.py", "*.pxd")
    for path in PACKAGE.rglob(pattern)
    if path.parent != PACKAGE or not path.name.startswith("__")
)


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0]


def module_of(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


def names_imported(source):
    """Dotted names, wherever the import stands: in a function, or under TYPE_CHECKING."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            module = node.module.removeprefix("cython.cimports.")
            yield from (f"{module}.{alias.name}" for alias in node.names)


def modules_imported(source):
    """Our modules. A public name counts as the module that defines it."""
    for name in names_imported(source):
        if (public := name.removeprefix("fuzzyhash.")) in fuzzyhash.__all__:
            name = f"fuzzyhash.{fuzzyhash._MODULE_OF[public]}"
        yield from [each for each in (name, name.rpartition(".")[0]) if each in MODULES][:1]


MODULES = set(map(module_of, SOURCES))


@pytest.fixture(scope="module")
def imports():
    """What each module imports. A .pxd counts as part of its module."""
    graph = {module: set() for module in MODULES}
    for path in SOURCES:
        source = path.read_text("utf-8")
        if path.suffix == ".pxd":
            cimported = re.findall(r"^from (\S+) cimport", source, re.M)
            source = "\n".join(f"import {module}" for module in cimported)
        graph[module_of(path)].update(modules_imported(source))
    return graph


@pytest.mark.parametrize(
    ("source", "module"),
    [
        ("from fuzzyhash import Index", "search.index"),
        ("from fuzzyhash import cli", "cli"),
        ("from fuzzyhash.search import hits", "search.hits"),
        ("def f():\n    import fuzzyhash.search.hits", "search.hits"),
        ("from cython.cimports.fuzzyhash.search.hits import Hits", "search.hits"),
    ],
)
def test_every_spelling_of_an_import_is_seen(source, module):
    assert list(modules_imported(source)) == [f"fuzzyhash.{module}"]


def test_every_package_has_a_rank():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == RANKS.keys()


def test_imports_point_one_way(imports):
    upward = [
        (module, target)
        for module, targets in imports.items()
        for target in targets
        if (theirs := target.split(".")[1]) in RANKS.keys() - {ours := module.split(".")[1]}
        and RANKS[theirs] >= RANKS.get(ours, 0)
    ]
    assert upward == []


def test_imports_form_no_cycle(imports):
    assert len(list(TopologicalSorter(imports).static_order())) == len(MODULES) > 50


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
