"""What each character counts as: the definition of folding and of a word.

The folding kernel asks `describe` once about each character that it meets and keeps the answer.
A character that Unicode 14.0 lacks folds to itself, joins nothing and is no part of a word.
"""

import unicodedata
from bisect import bisect
from functools import cache
from itertools import chain, filterfalse

from fuzzyhash.features.unicode14 import is_assigned, on_assigned, without_ignorables

MOST_BYTES = 6  # of output for one character
GAP = b"\0"
# In `text:N`, bytes that UTF-8 lacks stand around a character that is a token by itself.
EDGE = b"\xff"
CURRENCY_EDGE = b"\xfe"

_UNSPACED_SCRIPTS = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x3007),  # Han iteration marks and zero
    (0x3021, 0x30FF),  # Han numerals, hiragana, katakana
    (0x31F0, 0x31FF),  # small katakana
    (0x3400, 0x9FFF),  # Han
    (0xA9E0, 0xA9FF),  # Myanmar
    (0xAA60, 0xAA7F),  # Myanmar
    (0xF900, 0xFAFF),  # Han
    (0x1AFF0, 0x1B16F),  # kana
    (0x20000, 0x3FFFF),  # Han
)
_UNSPACED_EDGES = [edge for first, last in _UNSPACED_SCRIPTS for edge in (first, last + 1)]
_EMOJI = range(0x1F000, 0x1FB00)  # with the room that Unicode keeps for new ones
_DECORATIONS = (
    range(0x2190, 0x2200),  # arrows
    range(0x239B, 0x23BE),  # pieces of brackets and lines
    range(0x2500, 0x2600),  # box drawing, blocks and the shapes that serve as bullets
    range(0x2798, 0x27B0),  # arrows
    range(0xFFFC, 0xFFFE),  # stand-ins for what could not be read
)
# What the rules for signs take for a minus, a quote or the end of a line.
_AS_ASCII = {
    **dict.fromkeys("\u2010\u2012\u2013\u2212", b"-"),
    **dict.fromkeys("\u2018\u2019\u201c\u201d", b'"'),
    **dict.fromkeys("\x85\u2028\u2029", b"\n"),
}
# All that has composites with marks, which leaves out most of Han and Hangul.
_MAY_COMPOSE = (range(0x3400), range(0xF900, 0x1E000))


def fold(text: str) -> str:
    return on_assigned(_fold_assigned, text)


def _fold_assigned(text: str) -> str:
    # Case folding can undo a composition, so NFKC runs on both sides of it.
    composed = unicodedata.normalize("NFKC", text)
    folded = composed.casefold()
    return folded if folded == composed else unicodedata.normalize("NFKC", folded)


def is_unspaced(character: str) -> bool:
    """Whether it is of a script that puts no spaces between its words."""
    return bisect(_UNSPACED_EDGES, ord(character)) % 2 == 1


def stays_apart(before: str, character: str) -> bool:
    """Whether a character whose neighbours may matter is left as it is after this one."""
    return (
        is_assigned(before)
        and bool(without_ignorables(before))  # or it may join the character before that
        and not unicodedata.combining(before)
        and _fold_assigned(before + character) == _fold_assigned(before) + character
    )


def describe(character: str) -> tuple[list[bytes], int, bool]:
    """Return what `character` folds to in each `folding.Form`, its combining class, and whether its
    neighbours matter.

    The output is UTF-8, with a zero byte for whatever separates tokens.
    """
    if not is_assigned(character):
        plain = character.encode()
        in_text = EDGE + plain + EDGE if ord(character) in _EMOJI else GAP
        outputs, order, needs_context = [plain, GAP, plain, in_text, GAP, GAP], 0, False
    else:
        folded = _fold_assigned(character)
        outputs = [b"".join(map(spell, folded)) for spell in _SPELLERS]
        order = unicodedata.combining(character)
        needs_context = (
            max(map(len, outputs)) > MOST_BYTES
            or _joins_previous(unicodedata.normalize("NFKD", character)[0])
            or (folded != character and any(map(unicodedata.combining, folded)))
        )
    if needs_context:  # the kernel folds the passage as a whole, then reads what is left as it is
        outputs = [spell(character) for spell in _SPELLERS]
    if not without_ignorables(character):
        outputs[2:] = b"", b"", b"", b""
    return outputs, order, needs_context


def continues_word(character: str) -> bool:
    (_, in_word, *_), _, _ = describe(character)
    return GAP not in in_word


def _spell(character: str) -> bytes:
    if character.isspace() or character == "\ufeff":
        return GAP
    return character.encode("utf-8", "surrogatepass")


def _spell_in_word(character: str) -> bytes:
    code = ord(character)
    # A variation selector is a mark, but it would turn every emoji into one and the same word.
    if unicodedata.category(character)[0] not in "LMN" or 0xFE00 <= code <= 0xFE0F:
        return GAP
    if is_unspaced(character):
        return GAP + character.encode() + GAP
    return character.encode()


def _spell_in_text(character: str) -> bytes:
    """Words and symbols, among the ASCII punctuation that `signs` goes on to judge."""
    if character.isascii():
        return character.encode()
    if character in _AS_ASCII:
        return _AS_ASCII[character]
    category, code = unicodedata.category(character), ord(character)
    if category == "Nd":
        return b"%d" % unicodedata.decimal(character)
    if category == "Sc":
        return CURRENCY_EDGE + character.encode() + CURRENCY_EDGE
    if code in _EMOJI or (
        category in ("Sm", "So") and not any(code in block for block in _DECORATIONS)
    ):
        return EDGE + character.encode() + EDGE
    if category[0] in "LMN":
        return _spell_in_word(character).replace(GAP, EDGE)
    return b" " if character.isspace() else GAP


def _spell_bare(character: str) -> bytes:
    """A letter or digit without its accents."""
    if unicodedata.category(character)[0] not in "LMN":
        return GAP
    if character.isdecimal():
        return b"%d" % unicodedata.decimal(character)
    # A stroke or a hook, as in ø and ł, has no decomposition.
    match unicodedata.name(character, "").split():
        case ["LATIN", "SMALL", "LETTER", letter, "WITH", *_] if len(letter) == 1:
            return letter.lower().encode()
        case ["LATIN", "SMALL", "LETTER", "DOTLESS", letter]:
            return letter.lower().encode()
    parts = filterfalse(unicodedata.combining, unicodedata.normalize("NFD", character))
    return unicodedata.normalize("NFC", "".join(parts)).encode() or GAP


_SPELLERS = (_spell, _spell_in_word, _spell, _spell_in_text, _spell_in_word, _spell_bare)


def _joins_previous(character: str) -> bool:
    if "\u1161" <= character <= "\u11c2":  # Hangul vowels and final consonants
        return True
    return unicodedata.category(character)[0] == "M" and character in _composing_marks()


@cache
def _composing_marks() -> frozenset[str]:
    decomposable = filter(unicodedata.decomposition, map(chr, chain(*_MAY_COMPOSE)))
    decompositions = map(unicodedata.decomposition, filter(is_assigned, decomposable))
    composites = (parts.split() for parts in decompositions if parts[0] != "<")
    return frozenset(chr(int(parts[1], 16)) for parts in composites if len(parts) == 2)
