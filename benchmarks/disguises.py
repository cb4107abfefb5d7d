"""Ways to send a text again so that it reads the same and its words or their share differ."""

from collections.abc import Callable, Sequence
from html import escape
from random import Random
from string import ascii_lowercase

Disguise = Callable[[str, Sequence[str], Random], bytes]  # of a text, with these words as filler

CYRILLIC = str.maketrans("aceijopsxyABCEHKMOPTX", "асеіјорѕхуАВСЕНКМОРТХ")
GREEK = str.maketrans("aiopvABEHIKMNOPTXYZ", "αιορνΑΒΕΗΙΚΜΝΟΡΤΧΥΖ")
SMALL_CAPITALS = str.maketrans(ascii_lowercase, "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡxʏᴢ")
BOLD = {ord(letter): 0x1D41A + place for place, letter in enumerate(ascii_lowercase)}
HIDING = {
    "font-size:0": 'style="font-size:0"',
    "opacity:0": 'style="opacity:0"',
    "max-height:0": 'style="max-height:0;overflow:hidden"',
    "transparent": 'style="color:transparent"',
    "white on white": 'style="color:#fff;background:white"',
    "a class": 'class="note"',
}


def as_mail(text: str, subtype: str = "plain") -> bytes:
    header = f"From: a@example.com\nContent-Type: text/{subtype}; charset=utf-8\n\n"
    return (header + text).encode(errors="replace")


def as_page(markup: str) -> bytes:
    sheet = "<style>.note { display: none }</style>"
    return as_mail(sheet + markup.replace("\n", "<br>"), "html")


def in_each_word(text: str, insert: Callable[[], str], quote: Callable[[str], str] = str) -> str:
    def split(word: str) -> str:
        return quote(word[:1]) + insert() + quote(word[1:]) if word else ""

    return "\n".join(" ".join(map(split, line.split(" "))) for line in text.split("\n"))


def invisible(character: str) -> Disguise:
    return lambda text, *_: as_mail(in_each_word(text, lambda: character))


def twins(table: dict[int, int], share: float) -> Disguise:
    def disguise(text: str, _: Sequence[str], chance: Random) -> bytes:
        letters = (each.translate(table) if chance.random() < share else each for each in text)
        return as_mail("".join(letters))

    return disguise


def hidden_filler(attribute: str) -> Disguise:
    def disguise(text: str, filler: Sequence[str], chance: Random) -> bytes:
        words = " ".join(chance.choices(filler, k=600))
        return as_page(f"<div {attribute}>{words}</div>{escape(text)}")

    return disguise


def hidden_spans(attribute: str) -> Disguise:
    def disguise(text: str, filler: Sequence[str], chance: Random) -> bytes:
        def span() -> str:
            return f"<span {attribute}>{chance.choice(filler)}</span>"

        return as_page(in_each_word(text, span, escape))

    return disguise


def visible_filler(count: int, layout: str) -> Disguise:
    def disguise(text: str, filler: Sequence[str], chance: Random) -> bytes:
        start = chance.randrange(len(filler) - count)
        scattered, prose = chance.choices(filler, k=count), filler[start : start + count]
        return as_mail(layout.format(spam=text, words=" ".join(scattered), prose=" ".join(prose)))

    return disguise


def filler_inside(text: str, filler: Sequence[str], chance: Random) -> bytes:
    """Thirty words after every tenth."""
    words = text.split(" ")
    for place in range(9, len(words), 10):
        words[place] += " " + " ".join(chance.choices(filler, k=30))
    return as_mail(" ".join(words))


DISGUISES: dict[str, Disguise] = {
    **{f"U+{ord(each):04X} in each word": invisible(each) for each in "\u200b\xad\u2060"},
    "&zwnj; in each word": lambda text, *_: as_page(in_each_word(text, lambda: "&zwnj;", escape)),
    "Cyrillic twins": twins(CYRILLIC, 0.7),
    "Greek twins": twins(GREEK, 0.7),
    "small capitals": twins(SMALL_CAPITALS, 1),
    "mathematical bold": twins(BOLD, 1),
    **{f"filler under {name}": hidden_filler(each) for name, each in HIDING.items()},
    **{f"spans under {name}": hidden_spans(each) for name, each in HIDING.items()},
    "150 random words after": visible_filler(150, "{spam}\n\n{words}"),
    "150 random words before": visible_filler(150, "{words}\n\n{spam}"),
    "3,000 words of ham before": visible_filler(3000, "{prose}\n\n{spam}"),
    "600 words on each side": visible_filler(600, "{prose}\n\n{spam}\n\n{words}"),
    "filler inside": filler_inside,
}
