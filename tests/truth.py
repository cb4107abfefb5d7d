"""Plain-Python statements of what the kernels must compute, written from the documentation."""

import functools
import itertools
import random
import re
import unicodedata

UNSPACED = (
    "CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "HANGZHOU",
    "HENTAIGANA", "VERTICAL KANA", "VERTICAL IDEOGRAPHIC", "MASU", "COMBINING KATAKANA",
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


def shingles(content, spelling=None, widen=1):
    """Every shingle in order, with repeats."""
    unit, width = (spelling or ("words:3" if isinstance(content, str) else "bytes:8")).split(":")
    width = int(width) * widen
    whole = content if unit == "bytes" else characters(content)
    tokens = tuple(words(content)) if unit == "words" else whole
    if len(tokens) < width:
        return [("whole", whole)] if whole else []
    return [tokens[i : i + width] for i in range(len(tokens) - width + 1)]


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
