"""The text of an RTF file: its body, text boxes and notes, with tracked changes accepted.

RTF is groups in braces, control words and text. A group inherits the state of the one around it,
and its first word may make it a destination: a place other than the body for its text to go.
"""

import codecs
import re
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from fuzzyhash.sources.documents.views import View, pictures

# A destination marked with \* is skipped unless it is known to hold text. These need no mark.
_SKIPPED = frozenset({
    "aftncn", "aftnsep", "aftnsepc", "annotation", "atnauthor", "atnid", "colortbl", "filetbl",
    "fldinst", "footer", "footerf", "footerl", "footerr", "ftncn", "ftnsep", "ftnsepc", "header",
    "headerf", "headerl", "headerr", "info", "listtable", "listoverridetable", "mmathPict",
    "nonesttables", "objdata", "pict", "pn", "pntext", "pntxta", "pntxtb", "revtbl", "rxe",
    "shprslt", "sp", "stylesheet", "tc", "template", "txe", "xe",
})  # fmt: skip
_STARRED_WITH_TEXT = frozenset(
    {"do", "dptxbxtext", "footnote", "moMath", "moMathPara", "shpinst", "shptxt", "ud"}
)
_CHARACTERS = {
    **dict.fromkeys(["par", "line", "row", "sect", "page", "column", "\n", "\r"], "\n"),
    **dict.fromkeys(["tab", "cell", "nestcell"], "\t"),
    **dict.fromkeys(["emspace", "enspace", "qmspace"], " "),
    "emdash": "\u2014", "endash": "\u2013", "bullet": "\u2022", "~": "\xa0", "-": "\xad",
    "_": "\u2011", "lquote": "\u2018", "rquote": "\u2019", "ldblquote": "\u201c",
    "rdblquote": "\u201d", "zwj": "\u200d", "zwnj": "\u200c",
}  # fmt: skip
_ANSI = "cp1252"
_DOCUMENT_CHARSETS = {"mac": "mac_roman", "pc": "cp437", "pca": "cp850"}
_FONT_CHARSETS = {
    0: _ANSI, 77: "mac_roman", 83: "mac_greek", 84: "mac_cyrillic", 128: "cp932", 129: "cp949",
    130: "johab", 134: "gbk", 136: "cp950", 161: "cp1253", 162: "cp1254", 163: "cp1258",
    177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250",
    254: "cp437", 255: "cp850",
}  # fmt: skip
_SETTINGS = (
    "ansicpg", "bin", "deff", "deleted", "f", "fcharset", "fonttbl", "plain", "u", "uc", "upr",
    *_DOCUMENT_CHARSETS,
)  # fmt: skip
_KNOWN = "|".join(filter(str.isalpha, [*_SKIPPED, *_STARRED_WITH_TEXT, *_CHARACTERS, *_SETTINGS]))
# Most of a file is formatting, which a token passes over.
_TOKEN = re.compile(
    rf"""
    (?: \\(?!(?:{_KNOWN}|m[a-zA-Z]*Pr)(?![a-zA-Z])) [a-zA-Z]++ (?:-?[0-9]++)?+ \ ?+ | [\r\n] )*+
    (?: (?P<text>[^\\{{}}\r\n]+)
      | (?P<brace>[{{}}])
      | (?P<hex>(?:\\'[0-9a-fA-F]{{2}})++)
      | (?P<unicode>(?:\\u-?[0-9]{{1,5}}+\ ?+(?:\\'[0-9a-fA-F]{{2}}|\?))++)
      | (?P<star>\\\*\s*)? \\(?P<word>[a-zA-Z]+)(?P<number>-?[0-9]{{1,10}})?\ ?
      | \\(?P<symbol>.?)
      | \Z )""",
    re.VERBOSE | re.DOTALL,
)
_UNICODE = re.compile(r"\\u(-?[0-9]+)\ ?(\\'..|\?)")
_UTF16 = "utf-16-le"
# Its properties, perhaps in groups of their own, and then its hex digits.
_PICTURE = re.compile(rb"(?s)\\pict\b.{0,4000}?([0-9A-Fa-f\s]{100,}+)")

# Bytes and their encoding. They are decoded last, since a character may span two pieces.
_Pieces = list[tuple[str, bytes]]


class _Group(NamedTuple):
    destination: str = "body"  # or "box", "notes", "fonts" or "nowhere"
    font: int | None = None
    stand_ins: int = 1  # characters that follow each \u, for readers without Unicode
    deleted: bool = False


def rtf_text(data: bytes, view: View) -> str:
    view.add(lambda: pictures(b"".join(each.split()) for each in _PICTURE.findall(data)))
    return view.body(_Reader().read(data).strip(), lambda: _PICTURE.findall(data))


def _character(number: int) -> str:
    return chr(number if 0 <= number <= 0x10FFFF else number & 0xFFFF)  # it may be signed


class _Reader:
    def __init__(self) -> None:
        self.group = _Group()
        self.outer: list[_Group] = []
        self.pieces: dict[str, _Pieces] = {"body": [], "notes": []}
        self.encoding = _ANSI
        self.font_encodings: dict[int | None, str] = {}
        self.default_font: int | None = None
        self.stand_ins_left = 0

    def read(self, data: bytes) -> str:
        try:  # against the standard, text in UTF-8 is often pasted into a template as it is
            source, is_utf8 = data.decode("utf-8-sig"), b"\\bin" not in data
        except UnicodeDecodeError:
            is_utf8 = False
        source = source if is_utf8 else data.decode("latin-1")
        position = source.find("{")
        while (token := _TOKEN.match(source, position)) and (token_type := token.lastgroup):
            position = token.end()
            if token_type == "brace":
                if not self.enter_or_leave(token[token_type]):
                    break
            elif token["word"] == "bin":
                position += max(0, int(token["number"] or 0))
            elif self.group.destination == "nowhere":
                pass
            elif word := token["word"]:
                self.control(word, token["number"], starred=bool(token["star"]))
            elif token_type == "hex":
                self.write_bytes(bytes.fromhex(token[token_type].replace("\\'", "")))
            elif token_type == "unicode":
                self.write_unicode(token[token_type])
            elif token_type == "text" and is_utf8 and not token[token_type].isascii():
                self.write(token[token_type][self.stand_ins_left :])
            elif token_type == "text" or token[token_type] in ("\\", "{", "}"):
                self.write_bytes(token[token_type].encode("latin-1"))
            elif token[token_type] in _CHARACTERS:
                self.write(_CHARACTERS[token[token_type]])
        runs = groupby(self.pieces["body"] + self.pieces["notes"], itemgetter(0))
        return "".join(
            b"".join(map(itemgetter(1), run)).decode(encoding, "replace") for encoding, run in runs
        )

    def enter_or_leave(self, brace: str) -> bool:
        """Whether the document goes on."""
        self.stand_ins_left = 0
        if brace == "{":
            self.outer.append(self.group)
        else:
            left, self.group = self.group, self.outer.pop()
            if left.destination == "box" != self.group.destination:
                self.write("\n")
        return bool(self.outer)

    def control(self, word: str, digits: str | None, starred: bool) -> None:
        self.stand_ins_left = 0
        is_formula_style = word.endswith("Pr")
        if word in _SKIPPED or is_formula_style or (starred and word not in _STARRED_WITH_TEXT):
            self.group = self.group._replace(destination="nowhere")
        elif word in _CHARACTERS:
            self.write(_CHARACTERS[word])
        else:
            self.change_state(word, int(digits or 0), is_on=digits != "0")

    def change_state(self, word: str, number: int, is_on: bool) -> None:
        group = self.group
        match word:
            case "u":
                self.write(_character(number))
                self.stand_ins_left = group.stand_ins
            case "uc":
                self.group = group._replace(stand_ins=max(0, number))
            case "f":
                self.group = group._replace(font=number)
            case "plain":
                self.group = group._replace(font=None, deleted=False)
            case "deleted" | "upr" | "ud":  # \upr holds a text twice: as ANSI, and then in \ud
                self.group = group._replace(deleted=is_on and word != "ud")
            case "fonttbl":
                self.group = group._replace(destination="fonts")
            case "footnote" | "shptxt" | "dptxbxtext":
                self.group = group._replace(destination="notes" if word == "footnote" else "box")
                self.write("\n")
            case "deff":
                self.default_font = number
            case "fcharset" if number in _FONT_CHARSETS:
                self.font_encodings[group.font] = _FONT_CHARSETS[number]
            case "ansicpg":
                with suppress(LookupError):
                    self.encoding = codecs.lookup(f"cp{number}").name
            case "mac" | "pc" | "pca":
                self.encoding = _DOCUMENT_CHARSETS[word]

    def write(self, text: str) -> None:
        self.stand_ins_left = 0
        self.add(_UTF16, text.encode(_UTF16, "surrogatepass"))  # \u gives each half of a pair alone

    def write_unicode(self, run: str) -> None:
        """A run of \\u words, each with one more character. As a rule that is its stand-in."""
        pairs = _UNICODE.findall(run)
        if self.group.stand_ins:
            self.write("".join([_character(int(number)) for number, _ in pairs]))
            self.stand_ins_left = self.group.stand_ins - 1
            return
        for number, after in pairs:
            self.write(_character(int(number)))
            self.write_bytes(b"?" if after == "?" else bytes.fromhex(after[2:]))

    def write_bytes(self, data: bytes) -> None:
        skipped = min(self.stand_ins_left, len(data))
        self.stand_ins_left -= skipped
        font = self.group.font
        encoding = self.font_encodings.get(self.default_font if font is None else font)
        if encoding is None or (font is None and encoding == _ANSI):
            encoding = self.encoding
        self.add(encoding, data[skipped:])

    def add(self, encoding: str, data: bytes) -> None:
        destination = "body" if self.group.destination == "box" else self.group.destination
        if data and destination in self.pieces and not self.group.deleted:
            self.pieces[destination].append((encoding, data))
