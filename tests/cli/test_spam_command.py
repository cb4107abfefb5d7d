import json
import os
import re
import shutil
import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def mail(corpora):
    return corpora / "mail"


@pytest.fixture(scope="module")
def learned(cli, mail, tmp_path_factory):
    path = tmp_path_factory.mktemp("spam") / "spam.db"
    done = cli("spam", "learn", path, "--spam", "spam", "--ham", "ham.mbox", cwd=mail)
    assert done.returncode == 0 and "holds 3 spam and 3 ham" in done.stderr
    return path


@pytest.mark.parametrize(
    ("name", "status", "verdict"),
    [("prize-again", 0, "spam"), ("list-reply", 1, "clean"), ("photo", 3, "unknown")],
)
def test_one_message_on_standard_input(cli, learned, mail, name, status, verdict):
    done = cli("spam", "check", learned, input=(mail / f"incoming/{name}.eml").read_bytes())
    assert (done.returncode, done.stdout.split()[0], done.stderr) == (status, verdict, "")


def test_a_delivered_message_that_quotes_another_is_one(cli, learned, mail):
    envelope = b"From a@example.org Mon Jan  4 10:00:00 2027\n"
    own = "From: a@example.org\nSubject: minutes\n\n" + " ".join(f"item{n}" for n in range(900))
    quoted = envelope + (mail / "spam/prize.eml").read_bytes()
    message = envelope + own.encode() + b"\n\n" + quoted
    done = cli("spam", "check", learned, input=message)
    assert (done.returncode, len(done.stdout.splitlines())) == (1, 1)
    assert "2 messages: 1 spam" in cli("spam", "check", learned, "-", input=message).stderr


def test_learning_a_message_as_both_says_what_follows(cli, mail, tmp_path):
    message = mail / "spam/prize.eml"
    assert "as both" not in cli("spam", "learn", tmp_path / "db", "--ham", message).stderr
    assert (
        "1 message learned as both"
        in cli("spam", "learn", tmp_path / "db", "--spam", message).stderr
    )


def test_json(cli, learned, mail):
    done = cli("spam", "check", learned, "incoming", "ham.mbox", "--format", "json", cwd=mail)
    rows = {row.pop("id"): row for row in map(json.loads, done.stdout.splitlines())}
    assert done.returncode == 0 and len(rows) == 7
    assert rows["ham.mbox:2"] == {"verdict": "clean", "score": 0, "match": None}
    assert rows["incoming/prize-again.eml"]["match"] == "spam/prize.eml"


def test_explain(cli, learned, mail):
    arguments = ["spam", "check", learned, "incoming/prize-again.eml", "--explain"]
    row = json.loads(cli(*arguments, "--format", "json", cwd=mail).stdout)
    assert row["match"] == "spam/prize.eml" and row["score"] == max(row["measures"].values())
    weights = [phrase["weight"] for phrase in row["phrases"]]
    assert weights == sorted(weights, reverse=True) and weights[-1] > 0
    assert any("handling fee" in phrase["text"] for phrase in row["phrases"])
    table = cli(*arguments, cwd=mail).stdout
    assert "closest: spam/prize.eml" in table and row["phrases"][0]["text"] in table


def test_piped_lines_are_learned_and_forgotten(cli, tmp_path):
    path, first = tmp_path / "sms.db", b"You have won a cruise, reply YES to claim it"
    texts = first + b"\r\nYour loan is approved, call us today\r\n"
    assert cli("spam", "learn", path, "--lines", "--spam", "-", input=texts).returncode == 0
    match = json.loads(cli("spam", "check", path, "--format", "json", input=first).stdout)["match"]
    assert "holds 1 spam" in cli("spam", "forget", path, "--id", match).stderr
    assert cli("spam", "forget", path, "-", input=first).returncode == 1
    assert "holds 0 spam" in cli("spam", "forget", path, "--lines", "-", input=texts).stderr


def test_slips_make_no_file(cli, mail, tmp_path):
    for arguments in (
        ["check", "typo.db", mail],
        ["forget", "typo.db", mail],
        ["learn", "new.db"],
        ["learn", "new.db", "--spam", mail, "--ham", mail],
        ["learn", "new.db", "--spam", mail, "--ham", "missing"],
    ):
        done = cli("spam", *arguments, cwd=tmp_path)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.posix("file names with any byte")
def test_odd_names_and_unreadable_files(cli, learned, mail, tmp_path):
    shutil.copy(mail / "spam/prize.eml", tmp_path / "\x1b[2J\n.eml")
    (tmp_path / "dangling").symlink_to("nowhere")
    done = cli("spam", "check", learned, "dangling", "\x1b[2J\n.eml", cwd=tmp_path)
    assert done.returncode == 2 and "dangling" in done.stderr
    assert done.stdout == "spam     1.00  \\x1b[2J\\n.eml  closest: spam/prize.eml\n"


@pytest.mark.parametrize(("name", "expected"), [("lunch", set()), ("prize-again", {"selectolax"})])
def test_check_imports_only_what_the_message_needs(learned, mail, environment, name, expected):
    arguments = ["spam", "check", learned, mail / f"incoming/{name}.eml"]
    command = [sys.executable, "-X", "importtime", "-m", "fuzzyhash", *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    imported = {line.split()[-1].split(".")[0] for line in done.stderr.splitlines()}
    assert "sqlite3" in imported
    assert imported & {"numpy", "selectolax", "chardet", "xxhash", "tqdm"} == expected


@pytest.fixture
def recipe(corpora, learned, environment, tmp_path):
    """Save a block of docs/spam.md as a file, and return the environment in which it works."""

    def save(first_line):
        manual = (corpora.parent / "docs/spam.md").read_text(encoding="utf-8")
        (tmp_path / "recipe").write_text(re.search(f"({first_line}.*?)```", manual, re.DOTALL)[1])
        shutil.copy(learned, tmp_path / "spam.db")
        program = tmp_path / ".local/bin/fuzzyhash"
        program.parent.mkdir(parents=True)
        program.write_text(
            f'#!/bin/sh\nPYTHONPATH="{corpora.parent}" exec "{sys.executable}" -m fuzzyhash "$@"\n'
        )
        program.chmod(0o755)
        search_path = f"{program.parent}{os.pathsep}{environment['PATH']}"
        return {**environment, "HOME": str(tmp_path), "PATH": search_path}

    return save


@pytest.mark.posix("a shell")
def test_the_shell_recipe(recipe, mail, tmp_path):
    shutil.copytree(mail / "incoming", tmp_path / "incoming")
    subprocess.run(["sh", "recipe"], env=recipe("# sort-mail.sh"), cwd=tmp_path, check=True)
    assert os.listdir(tmp_path / "junk") == ["prize-again.eml"]
    assert len(os.listdir(tmp_path / "incoming")) == 3


@pytest.mark.skipif(not shutil.which("procmail"), reason="procmail is not installed")
@pytest.mark.unsanitized
def test_the_procmail_recipe(recipe, mail, tmp_path):
    variables = recipe("# ~/.procmailrc")
    (tmp_path / "Maildir").mkdir()

    def deliver(name):
        message = (mail / f"incoming/{name}.eml").read_bytes()
        command = ["procmail", "-m", f"HOME={tmp_path}", tmp_path / "recipe"]
        subprocess.run(command, input=message, env=variables, cwd=tmp_path, check=True)
        return [len(list(tmp_path.glob(f"Maildir/{box}/*"))) for box in ("new", ".Junk/new")]

    assert deliver("prize-again") == [0, 1]
    assert deliver("lunch") == [1, 1]
    assert deliver("photo") == [2, 1]
    (tmp_path / "spam.db").unlink()
    assert deliver("prize-again") == [3, 1]  # a broken filter loses no mail
