"""Office files and e-books are read as all their words, and nothing of their template."""

import datetime
import struct
import zipfile
from io import BytesIO

import pytest

from fuzzyhash.sources.files import document_from

pytestmark = pytest.mark.unsanitized

TRANSITIONAL = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
STRICT = "http://purl.oclc.org/ooxml/officeDocument/relationships"


def words(name, data):
    document = document_from(name, data)
    assert isinstance(document.content, str), document.warning
    return " ".join(document.content.split())


def zipped(members):
    file = BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, markup in members.items():
            archive.writestr(name, markup)
    return file.getvalue()


def rezipped(data, change):
    archive = zipfile.ZipFile(BytesIO(data))
    return zipped(dict(change(name, archive.read(name)) for name in archive.namelist()))


def links(*pairs, space=TRANSITIONAL):
    listed = (
        f'<Relationship Id="r{number}" Type="{space}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(pairs)
    )
    return f"<Relationships>{''.join(listed)}</Relationships>"


def docx(body, *parts, space=TRANSITIONAL):
    """Each of `parts` is the kind of a link, its target and the target's content."""
    return zipped(
        {
            "_rels/.rels": links(("officeDocument", "/word/document.xml"), space=space),
            "word/document.xml": f'<document xmlns="urn:w" xmlns:r="{space}">{body}</document>',
            "word/_rels/document.xml.rels": links(*(part[:2] for part in parts), space=space),
            **{f"word/{target.upper()}": content for _, target, content in parts},
        }
    )


def xlsx(fill):
    file = BytesIO()
    with pytest.importorskip("xlsxwriter").Workbook(file, {"in_memory": True}) as book:
        fill(book, book.add_worksheet())
    return file.getvalue()


@pytest.mark.parametrize("space", [TRANSITIONAL, STRICT])
def test_the_parts_of_a_docx_file(space):
    data = docx(
        "<p><t>a</t><txbxContent><p><t>box</t></p></txbxContent><t>b</t><rt><t>no</t></rt></p>",
        ("header", "header1.xml", "<hdr><p><t>no</t></p></hdr>"),
        ("footnotes", "footnotes.xml", "<notes><p><t>note</t></p></notes>"),
        ("diagramData", "data1.xml", "<model><t><p><t>SmartArt</t></p></t></model>"),
        ("chart", "chart1.xml", "<c><p><t>Sales</t></p><f>No!A1</f><pt><v>12</v></pt></c>"),
        ("package", "inner.docx", docx("<p><t>embedded</t></p>")),
        ("package", "empty.docx", b"\0\1\2"),
        space=space,
    )
    assert words("a.docx", data) == "a box b note SmartArt Sales 12 embedded"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("chunk.html", "<header>two</header><p>three"),
        ("chunk.dat", "<html><p>two<p>three"),
        ("chunk.txt", "two\fthree".encode("utf-16")),
        ("chunk.rtf", r"{\rtf1 two\par three}"),
        ("chunk.mht", "MIME-Version: 1.0\nContent-Type: text/html\n\n<p>two<p>three"),
        ("chunk.docx", docx("<p><t>two three</t></p>")),
    ],
    ids=lambda value: value[:10] if isinstance(value, str) else "",
)
def test_a_file_that_stands_in_the_text_of_a_docx_file(name, content):
    body = '<p><t>one</t></p><altChunk r:id="r0"/><p><t>four</t></p>'
    assert words("a.docx", docx(body, ("aFChunk", name, content))) == "one two three four"


def test_slides_are_read_in_the_order_shown_and_without_their_animations():
    order = '<sldIdLst><sldId id="7" r:id="r1"/><sldId id="8" r:id="r0"/></sldIdLst>'
    members = {
        "_rels/.rels": links(("officeDocument", "ppt/show.xml")),
        "ppt/show.xml": f'<show xmlns:r="{STRICT}">{order}</show>',
        "ppt/_rels/show.xml.rels": links(
            ("slide", "slides/1.xml"), ("slide", "slides/2.xml"), ("slideMaster", "master.xml")
        ),
        "ppt/slides/1.xml": "<sld><p><t>May</t><br/><t>12</t></p><attrName>ppt_x</attrName></sld>",
        "ppt/slides/2.xml": "<sld><p><t>Ti</t><t>de</t></p><Fallback><t>no</t></Fallback></sld>",
        "ppt/slides/_rels/2.xml.rels": links(("notesSlide", "../notes.xml")),
        "ppt/notes.xml": "<notes><p><t>Smile</t></p></notes>",
        "ppt/master.xml": "<sld><p><t>Click to edit</t></p></sld>",
    }
    assert words("a.pptx", zipped(members)) == "Tide May 12 Smile"


@pytest.mark.parametrize("name", ["a.XLSX", "misnamed.xls"])
def test_cells_are_read_as_a_csv_file_has_them(name):
    def fill(book, sheet):
        sheet.write_row(2, 1, ["für", None, 3, 512.71, 0.1 + 0.7, True, 4111111111111111])
        sheet.write(3, 0, datetime.date(2024, 1, 31), book.add_format({"num_format": "d/m/yy"}))
        sheet.write(3, 1, datetime.time(9, 30), book.add_format({"num_format": "hh:mm"}))
        sheet.write_formula(3, 2, "=1/0", None, "#DIV/0!")
        sheet.write_formula(3, 3, "=1+1", None, 2)
        book.add_worksheet()

    expected = "für 3 512.71 0.8 TRUE 4111111111111111 2024-01-31 09:30:00 #DIV/0! 2"
    assert words(name, xlsx(fill)) == expected


def test_what_else_a_sheet_holds():
    def fill(book, sheet):
        sheet.write_formula(0, 0, "=B1&C1", None, "")
        sheet.insert_textbox(2, 2, "boxed")
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Sheet1!$B$1:$B$2"})
        chart.set_title({"name": "Sales"})
        sheet.insert_chart(9, 9, chart)

    assert words("a.xlsx", xlsx(fill)) == "B1&C1 boxed Sales"


def test_a_workbook_with_other_letter_case_and_pronunciations():
    def change(name, content):
        spoken = '課</t><rPh sb="0" eb="1"><t>カ</t></rPh>'
        return name.replace("shared", "Shared"), content.replace("課</t>".encode(), spoken.encode())

    data = xlsx(lambda book, sheet: sheet.write(0, 0, "課"))
    assert words("a.xlsx", rezipped(data, change)) == "課"


def test_the_old_binary_workbook():
    xlwt, file = pytest.importorskip("xlwt"), BytesIO()
    book = xlwt.Workbook()
    sheet = book.add_sheet("tides")
    sheet.write(0, 0, "für")
    sheet.write(1, 1, datetime.date(2024, 1, 31), xlwt.easyxf(num_format_str="d/m/yy"))
    book.save(file)
    assert words("a.xls", file.getvalue()) == "für 2024-01-31"


def test_the_new_binary_workbook():
    def records(*pairs):
        return b"".join(
            bytes([kind | 128, 1] if kind >= 128 else [kind]) + bytes([len(body)]) + body
            for kind, body in pairs
        )

    def string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    sheet_list = [(156, bytes(8) + string("r0") + string("tides")), (144, b""), (157, bytes(26))]
    cells = [(145, b""), (0, bytes(17)), (6, bytes(8) + string("für")), (146, b""), (130, b"")]
    members = {
        "_rels/.rels": links(("officeDocument", "xl/workbook.bin")),
        "xl/workbook.bin": records((131, b""), *sheet_list, (132, b"")),
        "xl/_rels/workbook.bin.rels": links(("worksheet", "worksheets/sheet1.bin")),
        "xl/worksheets/sheet1.bin": records((129, b""), (148, bytes(16)), *cells),
    }
    assert words("a.xlsb", zipped(members)) == "für"


def test_open_document():
    content = """<content xmlns="urn:o" xmlns:t="urn:t" xmlns:dc="http://purl.org/dc/elements/1.1/">
        <automatic-styles><text>no</text></automatic-styles>
        <tracked-changes><deletion><p>no</p></deletion></tracked-changes>
        <h>Tide</h><p>tab<span>les</span><s/>für<tab/><date>May</date><note>
        <note-citation>1</note-citation><note-body><p>note</p></note-body></note></p>
        <annotation><dc:creator>no</dc:creator><dc:date>no</dc:date><p>remark</p></annotation>
        <table-row t:number-rows-repeated="2"><table-cell><p>x</p></table-cell>
        <table-cell t:number-columns-repeated="2"><p>y</p></table-cell></table-row>
        <table-row t:number-rows-repeated="1048000"><table-cell/></table-row></content>"""
    data = zipped({"content.xml": content, "Object 1/content.xml": "<chart><p>Sales</p></chart>"})
    assert words("a.odt", data) == "Tide tables für May note remark x y y x y y Sales"


def test_a_book_is_read_in_the_order_of_its_spine():
    pages = {
        "book/a.xhtml": """<html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head>
            <body>three<aside>four</aside></body></html>""",
        "book/z 1.xml": "<html><header>one</header>two</html>",
        "book/toc.xhtml": "<nav>Contents</nav>",
    }
    listing = {
        "META-INF/container.xml": '<container><rootfile full-path="book/c.opf"/></container>',
        "book/c.opf": """<package><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/>
            <item id="z" href="z%201.xml" media-type="application/xhtml+xml"/>
            <spine><itemref idref="z"/><itemref idref="a"/></spine></package>""",
    }
    assert words("a.epub", zipped(pages | listing)) == "one two three four"
    assert words("a.epub", zipped(pages)) == "three four"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.docx", docx("<t>cut short</t>")[:-30]),
        ("a.docx", docx("<t>unclosed")),
        ("a.docx", docx('<t>a chunk is missing</t><altChunk r:id="r0"/>')),
        ("a.xlsx", docx("<t>not a workbook</t>")),
        ("a.odt", zipped({"content.xml": b"\x93\x01 encrypted"})),
        ("a.ods", zipped({"other.xml": "<a/>"})),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + bytes(100)),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(100)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_one_is_bytes_with_the_cause(name, data):
    document = document_from(name, data)
    assert document.content == data
    assert "damaged" in document.warning or "encrypted" in document.warning
