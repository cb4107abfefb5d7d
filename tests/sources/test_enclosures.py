"""Files whose body is the same, but which come with different things."""

import json
import zipfile
from email.message import EmailMessage
from io import BytesIO

import pytest

import fuzzyhash as fh
from fuzzyhash.duplicates.api import scan_files
from fuzzyhash.sources.files import document_from
from tests.truth import Writer

pytestmark = pytest.mark.unsanitized

CAPTION = "The north wall of the old mill as we found it on the first morning of the survey"
LINES = [" ".join(f"w{line}x{word}" for word in range(10)) for line in range(30)]


@pytest.fixture
def matches(tmp_path):
    """Each match among files, by their numbers, with its differences. A suffix is for each file."""

    def run(suffixes, *files, **options):
        suffixes = suffixes.split() * len(files)
        paths = [tmp_path / f"{number}.{suffixes[number]}" for number in range(len(files))]
        for path, data in zip(paths, files, strict=True):
            path.write_bytes(data)
        with scan_files(paths, keep="first", **options) as findings:
            report = findings.report()
        assert not report["warnings"]
        found = [(pair["a"], pair["b"], pair) for pair in report.get("pairs", [])]
        for group in report.get("groups", []):
            found += [(group["keep"], each["id"], each) for each in group["duplicates"]]
        number = list(map(str, paths)).index
        return {(number(a), number(b)): each.get("differences", []) for a, b, each in found}

    return run


def text_of(name, data):
    return document_from(name, data).content


def mail(text, attachment, subject="Invoice", sender="a@example.org"):
    message = EmailMessage()
    message["From"], message["Subject"] = sender, subject
    message.set_content(text)
    if attachment:
        message.add_attachment(attachment * 2000, "application", "pdf", filename="bill.pdf")
    return bytes(message)


def zipped(data, parts):
    file = BytesIO(data)
    with zipfile.ZipFile(file, "a") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    "options",
    [{}, {"pairs": True}, {"containment": True}, {"memory": "1MB"}, {"method": "simhash"},
     {"method": "simhash", "pairs": True}],
)  # fmt: skip
@pytest.mark.parametrize("words", [30, 1000])
def test_mail_finds_its_twin_among_other_attachments(matches, words, options):
    note = Writer().text(words)
    files = [mail(note, each) for each in (b"Jan", b"Feb", None)]
    assert matches("eml", *files, mail(note, b"Feb", sender="b@a.org"), **options) == {(1, 3): []}


def test_a_mailbox_with_one_more_attachment_is_named(matches):
    def box(*messages):
        return b"".join(b"From a@example.org Mon Jan  1 10:00:00 2024\n" + m for m in messages)

    old = mail(" ".join(LINES), b"Jan"), mail("Thanks", None)
    assert matches("mbox", box(*old), box(*old, mail("Thanks", b"Feb"))) == {
        (0, 1): ["1.mbox has 1 attachment (bill.pdf) that 0.mbox lacks."]
    }


def test_a_subject_is_text_and_no_token_is():
    subject = "Grüße aus Köln " * 8 + "zum Schluss"
    assert text_of("a.eml", mail("Hello", b"Jan", subject)) == f"{subject}\nHello"


def test_a_digest_keeps_its_tokens_and_no_subject(tmp_path, cli):
    (path := tmp_path / "a.eml").write_bytes(mail("Here is the bill for January", b"Jan"))
    stored = fh.minhash("Here is the bill for January\n[attachments: d946 253a 43c3 ed4f]")
    assert fh.digest_file(path) == stored
    assert str(stored) in cli("hash", "--method", "minhash", path).stdout
    assert cli("compare", path, stored).returncode == 0


def test_compare_rules_out_and_says_why(tmp_path, cli):
    for name in ("Jan", "Feb"):
        (tmp_path / f"{name}.eml").write_bytes(mail(CAPTION, name.encode()))
    done = cli("compare", "Jan.eml", "Feb.eml", "--format", "json", cwd=tmp_path)
    result = json.loads(done.stdout)
    assert (done.returncode, result["methods"][0]["similarity"]) == (1, 1)
    assert result["differences"][0] == "Jan.eml has 1 attachment (bill.pdf) that Feb.eml lacks."


@pytest.mark.parametrize(
    "markup",
    ["<img src='{1}_files/{0}/large.jpg'>", "<iframe src={0}></iframe>", "<script>{0}</script>"],
)
def test_a_caption_matches_only_with_the_same_pictures_or_program(matches, markup):
    def page(text, name, folder):
        return f"<p title={folder}>{text}</p>{markup.format(name * 500, folder)}".encode()

    files = page(CAPTION, "snake", "a"), page(CAPTION, "chess", "a"), page(CAPTION, "snake", "b")
    assert matches("html", *files) == {(0, 2): []}
    article = Writer().text(100)
    assert (0, 1) in matches("html", page(article, "snake", "a"), page(article, "chess", "a"))


def test_a_word_more_than_a_caption_makes_no_leap(matches):
    words = " ".join(LINES).split()
    pages = [f"<img src=a.png>{' '.join(words[:count])}".encode() for count in (61, 62)]
    assert matches("html", *pages) == {(0, 1): []}


def test_a_captioned_chart_in_pdf(matches, make_pdf):
    def chart(tallest, trailer=b""):
        bars = b"".join(b"%d 0 5 %d re f\n" % (10 * bar, tallest - bar) for bar in range(10))
        return make_pdf([CAPTION[:80]], bars, trailer)

    assert matches("pdf", chart(50), chart(90), chart(50, b"/ID[(a)(a)]")) == {(0, 2): []}


def test_photos_in_docx(matches, corpora, make_pdf):
    docx = pytest.importorskip("docx")

    def document(text, picture, author="a"):
        made, file = docx.Document(), BytesIO()
        made.core_properties.author = author
        made.add_paragraph(text)
        made.add_picture(str(corpora / f"binary/{picture}.bmp"))
        made.save(file)
        return file.getvalue()

    photos = [("ripples",), ("ripples-retouched",), ("ripples", "b")]
    assert matches("docx", *(document(CAPTION * 2, *each) for each in photos)) == {(0, 2): []}
    reports = [document(" ".join(LINES), *each) for each in photos]
    said = ["1.docx has 1 picture that 0.docx lacks.", "0.docx has 1 picture that 1.docx lacks."]
    assert matches("docx", *reports) == {(0, 1): said, (0, 2): []}
    printed = make_pdf(LINES, b"BI /W 1 /H 1 /BPC 8 /CS /G ID x EI 0 0 m 5 9 9 5 20 20 c S")
    assert matches("docx pdf", reports[0], printed) == {(0, 1): []}


@pytest.mark.parametrize(
    ("drawing", "annotation", "what", "typed"),
    [
        (b"9 9 m 20 40 30 5 60 20 c S", b"", "1 drawing", ""),
        (b"BI /W 1 /H 1 /BPC 8 /CS /G ID x EI", b"", "1 picture", ""),
        (b"", b"/Subtype/Ink/InkList[[1 1 9 9]]", "1 mark", ""),
        (b"", b"/Subtype/Highlight", "1 mark", ""),
        (b"", b"/Subtype/Text/Contents(Check this)", "1 comment", "\nCheck this"),
        (b"", b"/Subtype/Widget/FT/Tx/T(city)/V(Oslo)", "1 form value", "\ncity: Oslo"),
        (b"", b"/Subtype/Widget/FT/Btn/T(wed)/V/Yes/AS/Yes/AP<</N<</Yes 4 0 R>>>>",
         "1 form value", "\nwed: Yes"),
        (b"", b"/Subtype/Widget/FT/Btn/T(wed)/V/Off/AS/Off/AP<</N<</Yes 4 0 R>>>>", "", ""),
        (b"9 9 m 90 9 l S 9 20 80 30 re S", b"/Subtype/Link", "", ""),
    ],
)  # fmt: skip
def test_work_on_a_pdf(matches, make_pdf, drawing, annotation, what, typed):
    annotations = b"/Annots[<</Rect[1 1 50 20]%s>>]" % annotation if annotation else b""
    plain = make_pdf(LINES)
    marked = make_pdf(LINES, drawing, catalog=b"/AcroForm<</Fields[]>>", page=annotations)
    said = [f"1.pdf has {what} that 0.pdf lacks."] if what else []
    assert matches("pdf", plain, marked) == {(0, 1): said}
    assert text_of("a.pdf", marked) == text_of("a.pdf", plain) + typed


@pytest.mark.parametrize(
    ("part", "markup"),
    [
        ("word/comments.xml", "<comment><p><r><t>Check</t></r><r><t> this</t></r></p></comment>"),
        ("ppt/comments/comment1.xml", "<cm><text>Check this</text></cm>"),
        ("ppt/comments/modernComment_1.xml", "<cm><txBody><p><t>Check this</t></p></txBody></cm>"),
        ("xl/comments1.xml", "<author>tc=1</author><comment authorId='0'><t>Notice</t></comment>"
         "<comment authorId='1'><text><t>Check this</t></text></comment>"),
        ("xl/threadedComments/threadedComment1.xml",
         "<threadedComment><text>Check this</text></threadedComment>"),
    ],
)  # fmt: skip
def test_comments_in_office_files(matches, make_docx, part, markup):
    plain = make_docx(f"<w:p><w:r><w:t>{' '.join(LINES)}</w:t></w:r></w:p>")
    marked = zipped(plain, {part: f"<all xmlns='urn:x'>{markup}</all>"})
    assert text_of("a.docx", marked) == text_of("a.docx", plain) + "\nCheck this"
    assert matches("docx", plain, marked) == {(0, 1): ["1.docx has 1 comment that 0.docx lacks."]}


@pytest.mark.parametrize(
    ("field", "typed"),
    [
        ("<w:checkBox><w:default w:val='0'/><w:checked/></w:checkBox>", "\nf: ☒"),
        ("<w:checkBox><w:default w:val='1'/><w:checked w:val='0'/></w:checkBox>", ""),
        ("<w:ddList><w:result w:val='1'/><w:listEntry w:val='a'/><w:listEntry w:val='b'/>"
         "</w:ddList>", "\nf: b"),
    ],
)  # fmt: skip
def test_form_fields_in_docx(make_docx, field, typed):
    data = f"<w:fldChar><w:ffData><w:name w:val='f'/>{field}</w:ffData></w:fldChar>"
    form = make_docx(f"<w:p><w:r><w:t>Form</w:t>{data}</w:r></w:p>")
    assert text_of("a.docx", form) == "Form" + typed


def test_forms_and_comments_in_open_document():
    controls = "<text f:name='city' f:current-value='Oslo'/><checkbox f:name='wed'/>"
    body = f"<forms><form>{controls}</form></forms><p>Form<annotation><p>Why</p></annotation></p>"
    document = document_from("a.odt", zipped(b"", {"content.xml": f"<a xmlns:f='f'>{body}</a>"}))
    assert document.content.split() == ["Form", "Why", "city:", "Oslo"]
    assert [kind for kind, _, _ in document.enclosures.items] == ["comment", "form value"]
