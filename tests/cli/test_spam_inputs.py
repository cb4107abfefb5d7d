import gzip
import lzma

import pytest


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("codec", [gzip, lzma])
def test_a_compressed_mailbox_is_learned(cli, corpora, tmp_path, codec, piped):
    mailbox, database = corpora / "mail/ham.mbox", tmp_path / "db"
    packed = codec.compress(mailbox.read_bytes())
    (tmp_path / "packed").write_bytes(packed)
    source = "-" if piped else tmp_path / "packed"
    assert cli("spam", "learn", database, "--ham", source, input=packed).returncode == 0
    assert "ham: 0 learned" in cli("spam", "learn", database, "--ham", mailbox).stderr


def test_a_cut_compressed_mailbox_is_an_error(cli, corpora, tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress((corpora / "mail/ham.mbox").read_bytes())[:200])
    done = cli("spam", "learn", tmp_path / "db", "--ham", tmp_path / "cut.gz")
    assert done.returncode == 2
    assert "damaged gzip" in done.stderr


@pytest.mark.unsanitized
@pytest.mark.parametrize("suffix", ["html", "pdf", "docx", "txt.gz"])
def test_a_document_is_read_by_its_text(cli, corpora, tmp_path, suffix):
    essay, database = corpora / "formats/essay", tmp_path / "db"
    cli("spam", "learn", database, "--spam", essay / f"tides.{suffix}")
    assert cli("spam", "check", database, essay / "tides.txt").returncode == 0
