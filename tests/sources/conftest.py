import zlib
from io import BytesIO

import pytest


@pytest.fixture(scope="session")
def essay(corpora):
    return (corpora / "formats/essay/tides.txt").read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def make_pdf():
    """A PDF of one page. `drawing` is added to its content, and the others to what they name."""

    def make(lines, drawing=b"", trailer=b"", catalog=b"", page=b""):
        shown = b"".join(b"(%s) '\n" % line.encode("cp1252") for line in lines)
        content = zlib.compress(b"BT /F1 11 Tf 14 TL 50 790 Td\n%sET\n%s" % (shown, drawing))
        objects = [
            b"<</Type/Catalog/Pages 2 0 R%s>>" % catalog,
            b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R"
            b"/Resources<</Font<</F1 5 0 R>>>>%s>>" % page,
            b"<</Length %d/Filter/FlateDecode>>\nstream\n%s\nendstream" % (len(content), content),
            b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
        ]
        body, table = b"%PDF-1.4\n", b"xref\n0 6\n0000000000 65535 f \n"
        for number, each in enumerate(objects, 1):
            table += b"%010d 00000 n \n" % len(body)
            body += b"%d 0 obj\n%s\nendobj\n" % (number, each)
        end = b"trailer\n<</Size 6/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF\n" % (trailer, len(body))
        return body + table + end

    return make


@pytest.fixture(scope="session")
def make_docx():
    """A DOCX file whose body is the given WordprocessingML."""
    docx = pytest.importorskip("docx")

    def make(markup):
        document, file = docx.Document(), BytesIO()
        spaces = docx.oxml.ns.nsdecls("w")
        spaces += ' xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
        document.element.body[:] = docx.oxml.parse_xml(f"<w:body {spaces}>{markup}</w:body>")[:]
        document.save(file)
        return file.getvalue()

    return make
