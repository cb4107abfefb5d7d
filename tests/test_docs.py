"""The examples of the README and the docs run, and print what they show."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These install, measure, or need a cluster or a mail folder; other tests cover the last two.
NOT_RUN = re.compile(r"run\.py|pip |-m benchmarks|^dask |--scheduler|sort-mail|_COMPLETE", re.M)


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [(kind, code) for kind, code in found if kind in languages and not NOT_RUN.search(code)]


@pytest.fixture
def run(page, tmp_path, corpora, environment, outside):
    shutil.copytree(corpora, tmp_path / "corpora")
    examples = "".join(code for _, code in blocks(page, "python", "sh", "console"))
    (tmp_path / "data").mkdir()
    for public in set(re.findall(r"\bdata/[\w.-]+\.xz", examples)):
        shutil.copy(outside(public), tmp_path / public)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/fuzzyhash").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m fuzzyhash "$@"')
    (tmp_path / "bin/fuzzyhash").chmod(0o755)
    path = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"

    def run_in_copy(*command):
        variables = {**environment, "PATH": path, "HOME": str(tmp_path)}
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        done = subprocess.run(command, cwd=tmp_path, env=variables, timeout=120, **streams)
        assert done.returncode == 0, done.stdout
        return done.stdout

    return run_in_copy


def pages_with(*languages):
    pages = [page for page in PAGES if blocks(page, *languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("python")
def test_python_examples(page, run):
    script = "\n".join(code for _, code in blocks(page, "python"))
    assert "Warning" not in run(sys.executable, "-c", script)


@pages_with("sh", "console")
@pytest.mark.posix("a shell")
def test_shell_examples(page, run):
    for kind, code in blocks(page, "sh", "console"):
        if re.search("^ssdeep ", code, re.M) and not shutil.which("ssdeep"):
            continue
        lines = code.splitlines()
        commands = [line[2:] for line in lines if line[:2] == "$ "] if kind == "console" else lines
        printed = run("sh", "-e", "-c", "\n".join(commands))
        if kind == "console":
            assert "\n".join(line for line in lines if line[:2] != "$ ") in printed


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_each_command_has_an_example_in_its_help():
    import click

    from fuzzyhash.cli.main import fuzzyhash

    def leaves(command):
        if not isinstance(command, click.Group):
            return [command]
        context = click.Context(command)
        names = command.list_commands(context)
        return [leaf for name in names for leaf in leaves(command.get_command(context, name))]

    assert len(leaves(fuzzyhash)) > 12
    assert [each.name for each in leaves(fuzzyhash) if "Example" not in each.help] == []


def test_shell_completion(environment):
    asking = {"_FUZZYHASH_COMPLETE": "bash_complete", "COMP_CWORD": "2"}
    variables = {**environment, **asking, "COMP_WORDS": "fuzzyhash dedupe --thre"}
    done = subprocess.run([sys.executable, "-m", "fuzzyhash"], env=variables, capture_output=True)
    assert done.stdout.split() == [b"plain,--threshold", b"plain,--threads"]
