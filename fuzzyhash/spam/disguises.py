"""Spell a text as its reader takes it: without invisible characters, and each word in one alphabet.

UTS #39 compares two strings by mapping every letter to a prototype, which would also rewrite honest
Russian and Greek. Here the same data is applied only to a text that has a word of mixed alphabets
or of imitation letters, so all other text keeps its shingles. This is part of the file format.
"""

import re
import unicodedata
from collections import Counter
from functools import cache, partial
from string import ascii_letters

from fuzzyhash.features.unicode14 import on_assigned, without_ignorables


def _letters(first: str, last: str) -> str:
    return "".join(map(chr, range(ord(first), ord(last) + 1)))


# Without the letters that are one of these and an accent.
ALPHABETS = {
    "Latin": ascii_letters + "ÆÐØÞßæðøþĐđŁłŒœ",
    "Cyrillic": _letters("А", "я") + "ЂЄЅІЈЉЊЋЏҐђєѕіјљњћџґ",
    "Greek": _letters("Α", "Ρ") + _letters("Σ", "Ω") + _letters("α", "ω"),
}

_CONTROLS = re.compile("[\0-\x08\x0e-\x1f\x7f]")
# These are compiled when first used: most mail is ASCII.
_BLANKS = "[\u3164\uffa0]"  # ignorable, but shown as a space
_BACKWARDS = "\u202e([^\u202c\n]*)"  # a right-to-left override
_STROKES = "(?<=[!-~])[\u0300-\u036f]+"  # marks that make no letter with the one before
_WORD = "(?:[^\\W\\d_]|[\U0001f150-\U0001f189])+"


def undisguised(text: str) -> str:
    text = _CONTROLS.sub("", text)
    if text.isascii():
        return text
    text = re.sub(_BACKWARDS, lambda found: found[1][::-1], re.sub(_BLANKS, " ", text))
    text = on_assigned(partial(unicodedata.normalize, "NFKC"), without_ignorables(text))
    return re.sub(_STROKES, "", _in_one_alphabet(text))


def _in_one_alphabet(text: str) -> str:
    words: Counter[str] = Counter()

    def count(run: str) -> str:
        words.update(re.findall(_WORD, run))
        return run

    on_assigned(count, text)
    if all(map(str.isascii, words)):
        return text
    spellings = {word: _spellings(word) for word in words}
    if not any(_is_disguised(word, spellings[word]) for word in words):
        return text
    # A word such as "cop" can be spelled in several alphabets. Those that cannot be settle it.
    votes: Counter[str] = Counter()
    for word, choices in spellings.items():
        if len(choices) == 1:
            votes.update(dict.fromkeys(choices, words[word]))

    def respelled(word: re.Match[str]) -> str:
        choices = spellings[word[0]]
        return choices[max(choices, key=votes.__getitem__)] if choices else word[0]

    return on_assigned(partial(re.sub, _WORD, respelled), text)


def _spellings(word: str) -> dict[str, str]:
    """The word in each alphabet that has a twin for all of its letters, accents aside."""
    letters = unicodedata.normalize("NFD", word)
    spelled = ((name, letters.translate(_twins(name))) for name in ALPHABETS)
    return {
        name: unicodedata.normalize("NFC", spelling)
        for name, spelling in spelled
        if not spelling.strip(_with_accents(name))
    }


def _is_disguised(word: str, spellings: dict[str, str]) -> bool:
    return bool(spellings) and word not in spellings.values()


@cache
def _with_accents(alphabet: str) -> str:
    return ALPHABETS[alphabet] + _letters("\u0300", "\u036f")


@cache
def _twins(alphabet: str) -> dict[int, str]:
    from fuzzyhash.spam.twins import TWINS

    return {ord(twin): group[0] for group in TWINS[alphabet].split() for twin in group[1:]}
