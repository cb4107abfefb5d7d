"""Whatever a data set's format, what --output keeps and what it drops are together the input."""

import bz2
import codecs
import csv
import gzip
import io
import json
import lzma
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzyhash.sources.compression import CODECS
from tests.datasets import dedupe_records, kept_output, opened, texts_of

zstd = pytest.importorskip(CODECS[-1].module)
PACKERS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}
PACKERS[".zst"] = zstd.compress
MARKS = {"utf-8": codecs.BOM_UTF8, "utf-16-le": codecs.BOM_UTF16_LE}
MARKS |= {"utf-16-be": codecs.BOM_UTF16_BE, "utf-32-le": codecs.BOM_UTF32_LE}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def row(cells, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerow(cells)
    return file.getvalue()


def as_json(text):
    return json.dumps({"n": 1, "t": text}, ensure_ascii=False)


# What opens a file, a record, what stands between two, and what closes the file.
LAYOUTS = {
    "jsonl": ("", lambda text: as_json(text) + "\n", "", ""),
    "json": ('{"data": [', as_json, ",\n", "]}"),
    "csv": ("n,t\r\n", lambda text: row([1, text]), "", ""),
    "tsv": ("n\tt\tm\r\n", lambda text: row([1, text, 2], delimiter="\t"), "", ""),
    "txt": ("", lambda text: " ".join(text.split()) + "\n", "", ""),
}


@settings(max_examples=200)
@given(st.data())
def test_kept_and_dropped_records_are_the_input(data):
    suffix, packing = (
        data.draw(st.sampled_from(list(LAYOUTS))),
        data.draw(st.sampled_from(list(PACKERS))),
    )
    encoding = data.draw(st.sampled_from(list(MARKS)))
    mark = MARKS[encoding] * data.draw(st.booleans())
    # The last two hold the bytes of a line end and of a quote in UTF-16.
    text = st.text('ab ,;"\\\n{[é①\U0001f600\u0a0a\u2222').map("The record says {}.".format)
    shards = data.draw(st.lists(st.lists(text, min_size=3, max_size=6), min_size=1, max_size=3))
    opening, spell, between, closing = LAYOUTS[suffix]

    def saved(texts):
        return mark + (opening + between.join(map(spell, texts)) + closing).encode(encoding)

    files = {}
    for number, whole in enumerate(map(saved, shards)):
        cut, pack = data.draw(st.integers(0, len(whole))), PACKERS[packing]
        padding = bytes(4 * data.draw(st.integers(0, 2)) if packing else 0)
        files[f"{number}.{suffix}{packing}"] = pack(whole[:cut]) + padding + pack(whole[cut:])
    corpus = opened(files, *["t"] * (suffix != "txt"), lines=suffix == "txt")
    texts = [text for shard in shards for text in shard]
    assert texts_of(corpus) == [" ".join(t.split()) if suffix == "txt" else t for t in texts]
    dropped = data.draw(st.sets(st.sampled_from(range(len(texts)))))
    kept = [text for at, text in enumerate(texts) if at not in dropped]
    assert kept_output(corpus, sorted(dropped)) == saved(kept)


@pytest.mark.parametrize("packing", list(PACKERS)[1:])
@given(data=st.data())
def test_damage_after_the_first_stream_is_an_error_or_harmless(packing, data):
    first, second = (PACKERS[packing](f"{word}\n".encode() * 30) for word in ("oak", "elm"))
    # zstd has no checksum by default, so only its frames can be checked.
    at = data.draw(st.integers(1, 3 if packing == ".zst" else len(second) - 1))
    flipped = second[:at] + bytes([second[at] ^ 4]) + second[at + 1 :]
    damaged = data.draw(st.sampled_from([flipped, second[:at], second + b"\0\0more"]))
    try:
        assert texts_of(opened({"a": first + damaged}, lines=True)) == ["oak"] * 30 + ["elm"] * 30
    except ValueError as error:
        assert "a: damaged" in str(error)


@pytest.mark.parametrize(
    ("encoding", "sentence", "odd"),
    [
        ("cp950", "人人生而自由，在尊嚴和權利上一律平等。他們賦有理性和良心", b"\xa1\xfe\xf9\xd6"),
        (
            "cp932",
            "すべての人間は、生まれながらにして自由であり、表示する権利",
            b"\x87\x40\x87\x90",
        ),
        ("cp949", "모든 인간은 태어날 때부터 자유로우며 그 존엄과 권리에 있어", b"\x8c\x63"),
    ],
)
def test_a_legacy_encoding_is_read_and_never_recoded(encoding, sentence, odd):
    rows = [b"%d,%s\r\n" % (n, sentence.encode(encoding) + odd * (n == 7)) for n in range(20)]
    corpus = opened({"a.csv": b"n,t\r\n" + b"".join(rows)}, "t")
    assert [text[: len(sentence)] for text in texts_of(corpus)] == [sentence] * 20
    assert kept_output(corpus, [0]) == b"n,t\r\n" + b"".join(rows[1:])


def test_json_with_a_bad_byte_has_one_malformed_row():
    good = '{"t": "£5 at the café"}\n'.encode()
    files = {"a.jsonl": good + b'{"t": "bad \xff"}\n' + good, "b.jsonl": b'{"t": "plain"}\n'}
    done = dedupe_records(files, "--field", "t")
    assert done.returncode == 2 and "a.jsonl:2: the record holds bytes that are not" in done.stderr
    assert Path("out").read_bytes() == good + b'{"t": "bad \xff"}\n{"t": "plain"}\n'


def test_a_tsv_whose_quotes_are_plain_characters():
    rows = ["id\tt\n", '1\t"Fine kettle, he said\n', "2\tsame\n", "3\tsame\n", '4\tIt is 27"\n']
    corpus = opened({"a.tsv": "".join(rows)}, "t")
    assert texts_of(corpus) == ['"Fine kettle, he said', "same", "same", 'It is 27"']
    assert kept_output(corpus, [2]).decode() == "".join(rows[:3] + rows[4:])
    quoted = 'id\tt\n1\t"two\nlines"\n2\t"def f():\n\treturn ""x"""\n'
    assert texts_of(opened({"a.tsv": quoted}, "t")) == ["two\nlines", 'def f():\n\treturn "x"']


FRENCH = "t\nLe café est très chaud, et déjà prêt.\n"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.csv": FRENCH, "b.csv": FRENCH.encode("cp1252")}, "differ in encoding"),
        ({"a.csv": "t\noak\n", "b.csv": "t\nelm\n".encode("utf-16")}, "differ in encoding"),
        ({"a.csv": "t\noak\nash\n", "b.csv": "t\relm\rfir\r"}, "differ in line ends"),
        ({"a.tsv": 'n\tt\n1\t"oak\n', "b.tsv": 'n\tt\n1\t"e\nlm"\n'}, "cells are quoted"),
        ({"a.json": '[{"t": "a"}]', "b.json": '{"by": 1, "data": [{"t": "b"}]}'}, "stands around"),
        ({"lang=en/a.jsonl": '{"t": "a"}', "lang=fr/a.jsonl": '{"t": "b"}'}, "would lose 'lang'"),
    ],
    ids=range(6),
)
def test_inputs_that_cannot_be_joined_by_copying_are_refused(files, cause):
    done = dedupe_records(files, "--field", "t")
    assert done.returncode == 2 and cause in done.stderr
    assert not os.path.exists("out")


def test_ascii_joins_a_legacy_encoding():
    corpus = opened({"a.csv": "t\noak\n", "b.csv": FRENCH.encode("cp1252")}, "t")
    assert kept_output(corpus, []) == b"t\noak\n" + FRENCH[2:].encode("cp1252")


def test_an_id_that_nests_without_end_is_an_error():
    line = '{"t": "oak", "id": %s}\n' % ("[" * 700 + "]" * 700)
    done = dedupe_records(
        {"a.jsonl": line * 2}, "--field", "t", "--id-field", "id", "--format", "csv"
    )
    assert done.returncode == 2 and "nested too deeply" in done.stderr


def test_a_good_run_removes_what_a_killed_one_left(environment):
    script = (
        "import os, signal; from fuzzyhash.storage.atomic import replacing\n"
        "with replacing('out'): os.kill(os.getpid(), %d)"
    )
    number = getattr(signal, "SIGKILL", signal.SIGTERM)
    subprocess.run([sys.executable, "-c", script % number], env=environment)
    assert len(os.listdir()) == 1
    assert dedupe_records({"a.txt": "oak\n"}, "--lines").returncode == 0
    assert sorted(os.listdir()) == ["a.txt", "out"]
