"""Files whose text is the same, but which come with different things."""

from email.message import EmailMessage
from io import BytesIO

import pytest

import fuzzyhash as fh
from fuzzyhash.sources.files import document_from
from tests.truth import Writer

CAPTION = "The north wall of the old mill as we found it on the first morning of the survey"


def matches(name, *files):
    return [pair[:2] for pair in fh.pairs(document_from(name, data).content for data in files)]


def mail(text, attachment, subject="Invoice"):
    message = EmailMessage()
    message["From"], message["Subject"] = "a@example.org", subject
    message.set_content(text)
    message.add_attachment(attachment * 2000, maintype="application", subtype="pdf")
    return bytes(message)


@pytest.mark.parametrize("words", [2, 30, 300])
def test_mail_matches_only_with_the_same_text_and_attachments(words):
    writer = Writer()
    note, other = writer.text(words), writer.text(words)
    files = mail(note, b"Jan"), mail(note, b"Feb"), mail(other, b"Jan"), mail(note, b"Jan", "Again")
    assert matches("a.eml", *files) == [(0, 3)]


@pytest.mark.parametrize(
    "markup",
    ["<img src='{1}_files/{0}/large.jpg'>", "<iframe src={0}></iframe>", "<script>{0}</script>"],
)
def test_a_caption_matches_only_with_the_same_pictures_or_program(markup):
    def page(text, name, folder):
        return f"<p>{text}</p>{markup.format(name * 500, folder)}".encode()

    files = page(CAPTION, "snake", "a"), page(CAPTION, "chess", "a"), page(CAPTION, "snake", "b")
    assert matches("a.html", *files) == [(0, 2)]
    article = Writer().text(100)
    assert matches("a.html", page(article, "snake", "a"), page(article, "chess", "a")) == [(0, 1)]


@pytest.mark.unsanitized
def test_a_captioned_chart_in_pdf(make_pdf):
    def chart(tallest, trailer=b""):
        bars = b"".join(b"%d 0 5 %d re f\n" % (10 * bar, tallest - bar) for bar in range(10))
        return make_pdf([CAPTION[:80]], bars, trailer)

    assert matches("a.pdf", chart(50), chart(90), chart(50, b"/ID[(a)(a)]")) == [(0, 2)]


@pytest.mark.unsanitized
def test_a_captioned_photo_in_docx(corpora):
    docx = pytest.importorskip("docx")

    def document(picture, author):
        made, file = docx.Document(), BytesIO()
        made.core_properties.author = author
        made.add_paragraph(CAPTION)
        made.add_picture(str(corpora / f"binary/{picture}.bmp"))
        made.save(file)
        return file.getvalue()

    files = document("ripples", "a"), document("ripples-retouched", "a"), document("ripples", "b")
    assert matches("a.docx", *files) == [(0, 2)]
