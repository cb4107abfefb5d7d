"""Plain-Python statements of what the kernels must compute, written from the documentation."""

import functools
import itertools
import random
import re
import unicodedata

UNSPACED = (
    "CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "HANGZHOU",
    "HENTAIGANA", "VERTICAL KANA", "VERTICAL IDEOGRAPHIC", "MASU", "COMBINING KATAKANA",
    "HANGUL SINGLE DOT", "HANGUL DOUBLE DOT",
)  # fmt: skip


def fold(text):
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


@functools.cache
def _in_words(character):
    name = unicodedata.name(character, "")
    if unicodedata.category(character)[0] not in "LMN" or "\ufe00" <= character <= "\ufe0f":
        return " "
    return f" {character} " if name.startswith(UNSPACED) else character


def words(text):
    return "".join(map(_in_words, fold(text))).split()


def characters(text):
    return " ".join(re.sub("[\0\ufeff]", " ", fold(text)).split())


IGNORABLE = re.compile(
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f"
    "\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff]"
)
DECORATION = re.compile("[←-⇿⎛-⎽─-◿➘-➯\ufffc\ufffd]")

# The rules for signs read a sketch of the text, with one character for each of its own: `a` in a
# word, `0` a digit, `S` a token by itself, `C` a currency sign, and ASCII punctuation as it is.
NUMBER = r"(?:\.?0|[$C])"
LEFT = r"""(?:(?<=[aéSC0)\]"'])|(?<=[aéSC0)\]"']\ ))"""
RIGHT = rf"""(?=\ ?(?:[aéS0(\["']|[-+]?{NUMBER}))"""
AFTER_NUMBER = r"(?:(?<=0)|(?<=0\ ))"
TOKEN = re.compile(
    rf"""
    [aé0]+ | S | C
    | (?<![-+])\+(?={NUMBER}) | (?<![-<])<(?={NUMBER})  # a number's sign
    | (?<![-aé0])-(?={NUMBER}) | (?<![->aé0])>(?={NUMBER})
    | (?<=0)-(?=[ \n,;"])
    | {AFTER_NUMBER}[$%] | (?<!\$)\$(?=\ ?[-+]?\.?0)
    | (?<=a)\#(?![aé0\#])  # C#
    | (?<![-+=\n])(?<!\n\ )(?:\+\+|\+)(?![-+=])  # a plus, unless a bullet or in a ruled line
    | {LEFT}[-+*/<>!=]?==?{RIGHT}
    | (?<=\ ){LEFT}[*/^%<>](?=\ ){RIGHT}
    | (?<=0\ )-(?=\ {NUMBER})
    | (?<=[aé0])[*^](?=[aé0])
    """,
    re.VERBOSE,
)


@functools.cache
def _sketch(character):
    category = unicodedata.category(character)
    if character.isascii():
        return "a" if character.isalpha() else "0" if character.isdigit() else character
    if category == "Sc":
        return "C"
    if "\U0001f000" <= character <= "\U0001faff":
        return "S"
    if category in ("Sm", "So") and not DECORATION.match(character):
        return "S"
    return {" ": "_", character: "é"}.get(_in_words(character), "S")


def words_and_signs(text):
    text = f"\n{fold(IGNORABLE.sub('', text))}\n"
    for others, plain in [
        ("[\u2010\u2012\u2013\u2212]", "-"),
        ("[\u2018\u2019\u201c\u201d]", '"'),
        (r"\d", lambda digit: str(int(digit[0]))),
        ("[\v\f\r\x85\u2028\u2029]", "\n"),
        ("[ \t\u1680]+", " "),
    ]:
        text = re.sub(others, plain, text)
    return [text[slice(*token.span())] for token in TOKEN.finditer("".join(map(_sketch, text)))]


def letters(text):
    def bare(character):
        if character.isdecimal():
            return str(int(character))
        name = unicodedata.name(character, "")
        if latin := re.fullmatch(r"LATIN SMALL LETTER (?:(.) WITH .*|DOTLESS (.))", name):
            return (latin[1] or latin[2]).lower()
        parts = unicodedata.normalize("NFD", character)
        return unicodedata.normalize(
            "NFC", "".join(part for part in parts if not unicodedata.combining(part))
        )

    return "".join(map(bare, "".join(words(IGNORABLE.sub("", text)))))


def shingles(content, spelling=None, widen=1):
    """Every shingle in order, with repeats."""
    unit, width = (spelling or ("words:3" if isinstance(content, str) else "bytes:8")).split(":")
    width = int(width) * widen
    if unit == "text":
        whole, tokens = characters(IGNORABLE.sub("", content)), tuple(words_and_signs(content))
    elif unit == "words":
        whole, tokens = characters(content), tuple(words(content))
    else:
        whole = tokens = {"bytes": bytes, "chars": characters, "letters": letters}[unit](content)
    if len(tokens) < width:
        return [("whole", whole)] if whole else []
    found = [tokens[i : i + width] for i in range(len(tokens) - width + 1)]
    if unit == "letters":
        return [(each, copy) for each in found for copy in range(4 if each[-1].isdecimal() else 1)]
    return found


def jaccard(a, b):
    return len(a & b) / len(a | b) if a and b else 0.0


def all_pairs(contents, threshold, spelling=None):
    """{(a, b): similarity} by brute force, for contents that are not repetitive."""
    sets = [set(shingles(content, spelling)) for content in contents]
    scores = (
        ((a, b), jaccard(sets[a], sets[b])) for a, b in itertools.combinations(range(len(sets)), 2)
    )
    return {pair: score for pair, score in scores if score >= threshold}


class Writer:
    """Seeded texts of made-up words, which are all but certain to share no shingle."""

    def __init__(self, seed=0):
        self.random = random.Random(seed)

    def words(self, count):
        return [f"w{self.random.getrandbits(36):x}" for _ in range(count)]

    def text(self, count):
        return " ".join(self.words(count))

    def edited(self, text, edits):
        changed = text.split()
        for _ in range(edits):
            changed[self.random.randrange(len(changed))] = self.text(1)
        return " ".join(changed)

    def families(self, families, members, length=80, edits=4):
        """Shuffled texts: each family is a base with edits of edits, some of them none at all."""
        texts = []
        for _ in range(families):
            family = [self.text(self.random.randint(length // 2, length))]
            for _ in range(members - 1):
                parent = self.random.choice(family)
                text = self.edited(parent, self.random.randint(0, edits))
                family.append(" ".join([text, *self.words(self.random.choice([0, 0, 3]))]))
            texts += family
        self.random.shuffle(texts)
        return texts
