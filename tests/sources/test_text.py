"""Text is read whatever its encoding, and binary data is left as it is."""

import gzip
import random
import subprocess
import sys

import pytest

from fuzzyhash.sources.files import document_from

ENGLISH = "The ferry leaves at noon, and the fare is £5 for each of us."
RUSSIAN = "Он сказал, что завтра будет дождь, и поэтому мы остались дома."


@pytest.mark.parametrize("padding", [0, 4096, 65536])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((ENGLISH, each) for each in ("utf-8", "cp1252", "utf-16", "utf-32")),
        *((RUSSIAN, each) for each in ("utf-8-sig", "cp1251", "koi8-r", "cp866")),
    ],
)
def test_text_with_and_without_padding(text, encoding, padding):
    assert document_from("a", text.encode(encoding).ljust(padding, b"\0")).content == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", [ENGLISH, ENGLISH.replace("£", "$"), RUSSIAN])
def test_wide_text_needs_no_mark(text, encoding):
    assert document_from("a", text.encode(encoding)).content == text


@pytest.mark.parametrize("text", [RUSSIAN, "Un café très serré.", "明天会下雨"])
def test_a_bad_byte_costs_only_itself(text):
    assert document_from("a", b"\xe9 " + text.encode()).content == "\ufffd " + text
    assert document_from("a", (text + "€").encode()[:-1]).content == text + "\ufffd"


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["held", "streamed"])
def test_a_legacy_encoding_may_show_late(pack):
    text = "a line of a log\n" * 80_000 + RUSSIAN * 5
    content = document_from("a", pack(text.encode("cp1251"))).content
    assert (content if type(content) is str else "".join(content.chunks())).endswith(RUSSIAN)


def test_binary_data_stays_binary():
    counting = b"".join(number.to_bytes(2, "little") for number in range(120))
    label = b"the label of a disk image".ljust(10_000, b"\0") + b"\1\2"
    for data in bytes(4096), b"AB" + bytes(98), counting, label, random.Random(1).randbytes(999):
        assert document_from("a", data).content == data


def test_a_run_that_is_all_utf8_loads_no_detector(corpora, environment):
    command = [sys.executable, "-X", "importtime", "-m", "fuzzyhash", "dedupe"]
    reviews = corpora / "formats/reviews/reviews.csv"
    for arguments in [corpora / "docs/zh"], [reviews, "--field", "text"]:
        done = subprocess.run([*command, *arguments], env=environment, capture_output=True)
        assert done.returncode == 0 and b"numpy" in done.stderr and b"chardet" not in done.stderr
