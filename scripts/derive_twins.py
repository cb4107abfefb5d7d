"""Write fuzzyhash/spam/twins.py: python scripts/derive_twins.py confusables.txt

The input is the data of UTS #39, https://www.unicode.org/Public/security/13.0.0/confusables.txt,
under the licence in LICENSE-UNICODE. The table is part of the spam filter's format: one from
another version of that file needs a new format version.
"""

import re
import sys
import textwrap
import unicodedata
from collections import defaultdict
from pathlib import Path

from fuzzyhash.features.unicode14 import is_assigned
from fuzzyhash.spam.disguises import ALPHABETS

TARGET = Path(__file__).parent.parent / "fuzzyhash/spam/twins.py"
# Letters in another type style, which neither NFKC nor the confusables lead back to the plain ones.
STYLED = re.compile(r"(?:LATIN LETTER SMALL CAPITAL|NEGATIVE \w+ LATIN CAPITAL LETTER) ([A-Z])")
OPENING = '''"""Letters that look like those of an alphabet. Written by scripts/derive_twins.py.

Derived from confusables.txt {version} (UTS #39) and the names of Unicode's characters.
© Unicode, Inc., under the licence in LICENSE-UNICODE.
"""

# For each alphabet, groups of one of its letters and then the twins of that letter.
TWINS = {{
'''


def prototypes(confusables: str) -> dict[str, str]:
    """Two characters look alike if they have one prototype. Most are their own."""
    rows = re.findall(r"^(\w+) ;\t([\w ]+) ;", confusables, re.MULTILINE)
    return {
        chr(int(source, 16)): "".join(chr(int(code, 16)) for code in target.split())
        for source, target in rows
    }


def styled_letters() -> dict[str, str]:
    names = ((each, unicodedata.name(each, "")) for each in map(chr, range(0x20000)))
    return {
        each: found[1].lower()
        for each, name in names
        if is_assigned(each) and (found := STYLED.fullmatch(name))
    }


def twins_in(alphabet: str, prototype: dict[str, str], styled: dict[str, str]) -> dict[str, str]:
    """The letter of `alphabet` that each other letter looks like, in the same case if it can be."""
    letters = defaultdict(list)
    for letter in alphabet:
        letters[prototype.get(letter, letter)].append(letter)
    for each, plain in styled.items():
        if plain in alphabet:
            letters[prototype.get(each, each)].insert(0, plain)

    def after_nfkc(each: str) -> str:
        return unicodedata.normalize("NFKC", each)

    known = {*prototype, *styled, *(each for each in prototype.values() if len(each) == 1)}
    twins: dict[str, str] = {}
    # A text is normalised first. What a letter turns into inherits its twin, if it has none.
    for each in sorted(
        filter(is_assigned, known), key=lambda each: (after_nfkc(each) != each, each)
    ):
        alike, met = letters.get(prototype.get(each, each)), after_nfkc(each)
        is_letter = met.isalpha() or met in styled
        if alike and is_letter and len(met) == 1 and met not in alphabet:
            same_case = [letter for letter in alike if letter.isupper() == each.isupper()]
            twins.setdefault(met, (same_case or alike)[0])
    return twins


def main(path: str) -> None:
    confusables = Path(path).read_text("utf-8-sig")
    prototype, styled = prototypes(confusables), styled_letters()
    module = OPENING.format(version=re.findall(r"Version: (\S+)", confusables)[0])
    for name, alphabet in ALPHABETS.items():
        groups: dict[str, str] = defaultdict(str)
        for twin, letter in sorted(twins_in(alphabet, prototype, styled).items()):
            groups[letter] += twin
        # As escapes: spelled out, a reader could not tell them apart.
        escaped = (ascii(letter + groups[letter])[1:-1] for letter in sorted(groups))
        pieces = re.findall(r"\\x..|\\u.{4}|\\U.{8}|.", " ".join(escaped))
        lines = [""]
        for piece in pieces:
            if len(lines[-1] + piece) > 88:
                lines.append("")
            lines[-1] += piece
        quoted = textwrap.indent("\n".join(f'"{line}"' for line in lines), " " * 8)
        module += f'    "{name}": (\n{quoted}\n    ),\n'
    TARGET.write_text(module + "}\n", "utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
