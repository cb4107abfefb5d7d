"""Slides, workbooks, OpenDocument, EPUB and RTF are read as their words, not their template."""

import zipfile
from io import BytesIO

import pytest

from fuzzyhash.sources.files import document_from

pytestmark = pytest.mark.unsanitized

WORDS = ["Tide", "tables", "für", "May", "12.5"]


def zipped(members):
    file = BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, markup in members.items():
            archive.writestr(name, markup)
    return file.getvalue()


FILES = {
    "a.pptx": zipped(
        {
            "ppt/slides/slide10.xml": "<sld><p><t>May</t><br/><t>12.5</t></p></sld>",
            "ppt/slides/slide2.xml": "<sld><p><t>Ti</t><t>de</t></p><p><t>tables für</t></p></sld>",
            "ppt/slideMasters/slideMaster1.xml": "<sld><p><t>Click to edit</t></p></sld>",
        }
    ),
    "a.XLSX": zipped(
        {
            "xl/sharedStrings.xml": "<sst><si><t>für</t></si><si><t>Tide tables</t></si></sst>",
            "xl/worksheets/sheet1.xml": """<worksheet xmlns="urn:sheet"><sheetData>
                <row><c t="s"><v>1</v></c><c/><c t="s"><v>0</v></c></row>
                <row><c t="inlineStr"><is><t>May</t></is></c><c><f>A9</f><v>12.5</v></c></row>
                </sheetData></worksheet>""",
        }
    ),
    "a.odt": zipped(
        {"content.xml": "<body><h>Tide</h><p>tab<span>les</span><s/>für May<tab/>12.5</p></body>"}
    ),
    "a.epub": zipped(
        {
            "text/1.xhtml": """<html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head>
                <body><h1>Tide</h1>tables für May 12.5</body></html>""",
            "toc.xhtml": "<nav>Contents</nav>",
        }
    ),
    "a.doc": rb"{\rtf1\ansi{\fonttbl{\f0 Arial;}}Tide\par {\b tables} f\'fcr May 12.5}",
}


@pytest.mark.parametrize("name", FILES)
def test_only_the_words_are_read(name):
    assert document_from(name, FILES[name]).content.split() == WORDS


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.pptx", FILES["a.pptx"][:-30]),
        ("a.odt", zipped({"content.xml": b"\x93\x01 encrypted"})),
        ("a.ods", zipped({"other.xml": "<a/>"})),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + bytes(100)),
        ("a.rtf", rb"{\rtf1\uc text}"),
    ],
)
def test_a_damaged_one_is_bytes_with_the_cause(name, data):
    document = document_from(name, data)
    assert document.content == data
    assert "damaged" in document.warning or "encrypted" in document.warning
