import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzyhash.sources.documents.extract import format_of
from fuzzyhash.sources.documents.rtf import rtf_text
from fuzzyhash.sources.documents.views import View


def escaped(text, encoding):
    """As Word writes it: the second byte of a character stays as it is if it is a letter."""
    data = text.encode(encoding)
    return "".join(chr(byte) if bytes([byte]).isalpha() else f"\\'{byte:02x}" for byte in data)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (r"{\fonttbl{\f0 Arial;}}{\info{\title no}}Tide\par {\b tab}les f\'fcr", "Tide tables für"),
        (r"a{\shp{\*\shpinst{\sp{\sn no}}{\shptxt box}}{\shprslt box}}b", "a box b"),
        (r"a{\*\do\dptxbx{\dptxbxtext box}}b", "a box b"),
        (r"a{\footnote one} b{\*\footnote two} c", "a b c one two"),
        (r"a {\deleted no}{\revised b} \deleted no\deleted0 c", "a b c"),
        (r"{\header no}{\*\unknown {\shptxt no}}a\cell b\row c", "a b c"),
        (r'{\field{\*\fldinst{HYPERLINK "no"}}{\fldrslt{\ul link}}}', "link"),
        (r"\u233?\u233\'e9{\uc0\u233 x}\uc2\u-10179??\u-8704??", "éééx😀"),
        (r"{\upr{?}{\*\ud{\u1078?}}}", "ж"),
        (r"a{\pict\bin3 }}}}b \{c\}\\", "ab {c}\\"),
        (r"{\mmath{\*\moMath{\mnaryPr{\mchr no}}{\mr x}}{\mmathPict no}}", "x"),
        (r"pasted für 世界", "pasted für 世界"),
        (r"\ansicpg1251 " + escaped("мир", "cp1251"), "мир"),
        (r"\ansicpg932 " + escaped("世界人権", "cp932"), "世界人権"),
        (
            r"{\fonttbl{\f0 A;}{\f1\fcharset128 B;}}{\f1 " + escaped("世界", "cp932") + r"}\'e9",
            "世界é",
        ),
        (r"\deff1{\fonttbl{\f1\fcharset134 B;}}" + escaped("世界", "gbk"), "世界"),
    ],
)
def test_the_words_are_read(markup, expected):
    assert rtf_text(("{\\rtf1\\ansi " + markup + "}").encode(), View()).split() == expected.split()


def test_raw_bytes_are_in_the_documents_code_page():
    assert rtf_text("{\\rtf1\\ansicpg1251 мир}".encode("cp1251"), View()) == "мир"


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf", b"\r\n"])
def test_it_is_known_by_its_start(start):
    data = start + rb"{\rtf1 text}"
    assert (format_of("a.doc", data), rtf_text(data, View())) == ("RTF", "text")


PIECES = ["{", "}", "\\", "\\u", "\\uc", "\\bin", "\\'", "\\*", "\\ansicpg", "-", "9", "55357", "é"]


@settings(derandomize=True)
@given(st.lists(st.sampled_from(PIECES)))
def test_broken_markup_loses_nothing_before_it(pieces):
    text = rtf_text(("{\\rtf1 start " + "".join(pieces)).encode(), View())
    assert text.encode().startswith(b"start")
