import mailbox
from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzzyhash.errors import InputError
from fuzzyhash.sources.documents.extract import extract
from fuzzyhash.sources.documents.mail import Body, is_mail, is_mbox, read_body
from fuzzyhash.sources.mailbox import Mailboxes, read_message

TEXT = "Un café très fort, s’il vous plaît"
HEADERS = b"From: a@example.com\nSubject: hello\n"


def compose(text=TEXT, **options):
    message = EmailMessage()
    message["From"], message["Subject"] = "a@example.com", "hello"
    message.set_content(text, **options)
    return message


def texts(*paths, **options):
    found = Mailboxes(map(str, paths), **options)
    return {id: read_message(message).text for id, message in found}


@pytest.mark.parametrize("cte", ["8bit", "base64", "quoted-printable"])
@pytest.mark.parametrize("charset", ["utf-8", "cp1252", "gb18030"])
def test_encodings(cte, charset):
    message = compose(cte=cte, charset=charset)
    assert read_body(bytes(message)) == read_message(message) == Body(TEXT, [])


@pytest.mark.parametrize("charset", [b"us-ascii", b"no-such", b"rot13", b'"\x00"', b"\xff"])
def test_a_wrong_charset(charset):
    message = HEADERS + b"Content-Type: text/plain; charset=" + charset + b"\n\n" + TEXT.encode()
    assert read_body(message).text == TEXT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_mail_that_an_editor_saved_again(encoding, line_end):
    saved = ("\n" + bytes(compose(cte="8bit")).decode()).replace("\n", line_end).encode(encoding)
    assert read_message(saved).text == TEXT


@pytest.mark.parametrize("cte", ["base64", "quoted-printable"])
def test_padded_lines(cte):
    assert read_body(bytes(compose(TEXT * 9, cte=cte)).replace(b"\n", b"  \n")).text == TEXT * 9


def test_only_the_shown_alternative_counts_and_no_attachment():
    message = compose("decoy")
    message.add_alternative('<p>shown <a href="https://example.com/x">here</a>', subtype="html")
    message.add_attachment("attached text")
    message.add_attachment(b"\0\1", maintype="image", subtype="png", disposition="inline")
    body = read_body(bytes(message))
    assert (body.text, body.links) == ("shown here", ["https://example.com/x"])
    assert body.pictures_and_attachments() == ([b"\0\1"], [b"attached text\n"])


def test_an_empty_alternative_gives_way():
    message = compose()
    message.add_alternative("<p> </p>", subtype="html")
    assert read_body(bytes(message)).text == TEXT


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Type: multipart/mixed\n\nthe words",
        b"Content-Type: multipart/mixed; boundary=a\n\n--b\n\nthe words",
        b"Content-Type: multipart/mixed; boundary=a\n\n--a\n\nthe words",
        b"Content-Type: multipart/mixed; boundary*0=a; boundary*=b\n\nthe words",
        b"Content-Type: text/plain; charset*=a\x00b''x\n\nthe words",
        b"Content-Transfer-Encoding: base64\n\ndGhlIHdv!!cmRz",
        b"Content-Type: message/rfc822\n\n" * 3000 + b"\nthe words",
        b"".join(
            b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(3000)
        )
        + b"\nthe words",
    ],
    ids=range(8),
)
def test_broken_mime_keeps_its_words(rest):
    assert "the words" in read_body(HEADERS + rest).text


@given(st.data())
def test_mangled_mail_has_a_body(data):
    message = compose(cte="base64")
    message.add_alternative(f"<p>{TEXT}", subtype="html", cte="quoted-printable")
    message.set_boundary("part")
    raw = bytes(message)
    start = data.draw(st.integers(0, len(raw)))
    end = start + data.draw(st.integers(0, 30))
    assert isinstance(read_message(raw[:start] + data.draw(st.binary()) + raw[end:]).text, str)


def test_telling_mail_from_text():
    envelope = b"From a@example.com Tue Mar  3 10:00:00 2026\n"
    assert is_mail(HEADERS) and not is_mbox(HEADERS)
    assert is_mail(envelope + HEADERS) and is_mbox(envelope + HEADERS)
    for text in (b"", b"From here to there\nNote: far", b"Date: today\n\nnotes", b"a: 1\nb: 2\n"):
        assert not is_mail(text)
    assert read_message("Subject: only this\n\nbody").text == "body"
    assert read_message("URGENT: call\n\nnow").text == "URGENT: call\n\nnow"
    assert read_message(bytes(range(256))).text == ""


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_mbox(tmp_path, encoding, line_end):
    bodies = ["one\nFrom here on", "two", "three"]
    path = tmp_path / "box"
    box = mailbox.mbox(path)
    for body in bodies:
        box.add(compose(body))
    box.close()
    path.write_text(path.read_text(), encoding, newline=line_end)
    assert texts(path) == {f"{path}:{number}": body for number, body in enumerate(bodies, 1)}


def test_an_mbox_longer_than_one_read(tmp_path):
    box = mailbox.mbox(tmp_path / "box")
    bodies = [f"{number} " + "filler\n" * 9000 + "end" for number in range(20)]
    for body in bodies:
        box.add(compose(body))
    box.close()
    assert list(texts(tmp_path / "box").values()) == bodies


def test_maildir_without_its_other_files_and_folders(tmp_path):
    box = mailbox.Maildir(tmp_path / "box")
    box.add(compose("wanted"))
    box.add_folder("Junk").add(compose("junk"))
    (tmp_path / "box/tmp/unfinished").write_bytes(HEADERS + b"\nhalf")
    (tmp_path / "box/dovecot-uidlist").write_text("3 V1 N2")
    assert list(texts(tmp_path / "box").values()) == ["wanted"]
    assert list(texts(tmp_path / "box/.Junk").values()) == ["junk"]


def test_lines(tmp_path):
    path = tmp_path / "sms.txt"
    path.write_text(f"{TEXT}\n\nsecond\n", "utf-16", newline="\r\n")
    assert texts(path, lines=True) == {f"{path}:1": TEXT, f"{path}:3": "second"}


def test_missing_files(tmp_path):
    with pytest.raises(InputError):
        Mailboxes([str(tmp_path / "missing")])
    (tmp_path / "vanishing").write_text("text")
    found = Mailboxes([str(tmp_path)])
    (tmp_path / "vanishing").unlink()
    assert list(found) == []
    assert [each.failed for each in found.skipped] == [True]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "envelope", ["From ", "From -", "From a@example.com", "From - Mon Jan  1 00:00:00 2024"]
)
def test_mbox_dialects(tmp_path, envelope, line_end):
    bodies = ["one\nFrom Ann\nNote: no new message", "two", "three"]
    path = tmp_path / "box"
    path.write_text("".join(f"{envelope}\n{compose(body)}\n" for body in bodies), newline=line_end)
    assert list(texts(path).values()) == bodies
    assert extract("mail", "box", path.read_bytes(), digested=True)[0] == "\n".join(bodies)


@pytest.mark.parametrize("subtype", ["calendar", "x-amp-html", "watch-html"])
def test_an_alternative_that_few_readers_show_is_the_last_resort(subtype):
    for text, expected in [(TEXT, TEXT), ("", "other")]:
        message = compose(text)
        message.add_alternative("other", subtype=subtype)
        assert read_body(bytes(message)).text == expected
