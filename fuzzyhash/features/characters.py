"""What each character counts as: the definition of folding and of a word.

The folding kernel asks `describe` once about each character that it meets and keeps the answer.
A character that Unicode 14.0 lacks folds to itself, joins nothing and is no part of a word.
"""

import unicodedata
from bisect import bisect
from functools import cache
from itertools import chain

from fuzzyhash.features.unicode14 import is_assigned, on_assigned

MOST_BYTES = 6  # of output for one character
GAP = b"\0"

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
# All that has composites with marks, which leaves out most of Han and Hangul.
_MAY_COMPOSE = (range(0x3400), range(0xF900, 0x1E000))


def fold(text: str) -> str:
    return on_assigned(_fold_assigned, text)


def _fold_assigned(text: str) -> str:
    # Case folding can undo a composition, so NFKC runs on both sides of it.
    composed = unicodedata.normalize("NFKC", text)
    folded = composed.casefold()
    return folded if folded == composed else unicodedata.normalize("NFKC", folded)


def stays_apart(before: str, character: str) -> bool:
    """Whether a character whose neighbours may matter is left as it is after this one."""
    return (
        is_assigned(before)
        and not unicodedata.combining(before)
        and _fold_assigned(before + character) == _fold_assigned(before) + character
    )


def describe(character: str) -> tuple[bytes, bytes, int, bool]:
    """Return what `character` folds to among characters and among words, its combining class, and
    whether its neighbours matter.

    The output is UTF-8, with a zero byte for whatever separates tokens.
    """
    if not is_assigned(character):
        return character.encode(), GAP, 0, False
    folded = _fold_assigned(character)
    plain, in_word = b"".join(map(_spell, folded)), b"".join(map(_spell_in_word, folded))
    needs_context = (
        max(len(plain), len(in_word)) > MOST_BYTES
        or _joins_previous(unicodedata.normalize("NFKD", character)[0])
        or (folded != character and any(map(unicodedata.combining, folded)))
    )
    if needs_context:  # the kernel folds the passage as a whole, then reads what is left as it is
        plain, in_word = _spell(character), _spell_in_word(character)
    return plain, in_word, unicodedata.combining(character), needs_context


def _spell(character: str) -> bytes:
    if character.isspace() or character == "\ufeff":
        return GAP
    return character.encode("utf-8", "surrogatepass")


def _spell_in_word(character: str) -> bytes:
    code = ord(character)
    # A variation selector is a mark, but it would turn every emoji into one and the same word.
    if unicodedata.category(character)[0] not in "LMN" or 0xFE00 <= code <= 0xFE0F:
        return GAP
    if bisect(_UNSPACED_EDGES, code) % 2:
        return GAP + character.encode() + GAP
    return character.encode()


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
