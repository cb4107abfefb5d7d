"""The tokens by which the spam filter knows a message: its shingles and its words.

Shingles are pairs of words, links and their hosts. Words keep their capitals, and signs count as
words. Both are part of the file format: a change here needs a new version of it.
"""

import re
import struct
from collections.abc import Iterable

from fuzzyhash.buckets.keys import TABLE_SHIFT
from fuzzyhash.features.characters import is_unspaced
from fuzzyhash.features.sets import shingle_hashes
from fuzzyhash.features.shingle import Shingle
from fuzzyhash.features.tokens import hash_tokens
from fuzzyhash.features.unicode14 import on_assigned
from fuzzyhash.sources.documents.mail import Body

WORD_PAIRS = Shingle("words", 2)
LEAST_PAIRS = 3  # without a link, fewer are too little to judge
LEAST_BESIDE_ATTACHMENT = 12  # "Please see the attached file" could come with anything
MOST_PAIRS, MOST_WORDS, MOST_LINKS = 2000, 2500, 100  # the first ones count
_DROPPED = 64 - TABLE_SHIFT  # bits of a hash that a key lacks

_LINK = re.compile(
    r"(?:https?://|\bwww\.)[!#-;=?-~]+|(?<![\w.+-])[\w.+-]++@[\w-]++\.[\w.-]+",
    re.IGNORECASE | re.ASCII,
)
_SCHEME = re.compile(r"^(?:[a-z]+:/*)?(?:www\.)?")
_WORD = re.compile(r"\w+|[^\w\s]{1,3}")
_ZEROS = str.maketrans("123456789", "0" * 9)  # the shape of a number says more than its value

_RULED_FOOTER, _BARE_FOOTER = 600, 300  # characters at most, with and without a line above
_RULE = re.compile(r"^(?:--|[-_=*~]{3}.{0,80})$", re.MULTILINE)
_LIST_WORDS = re.compile(r"unsubscribe|mailing list|listinfo", re.IGNORECASE)


def shingles_of(body: Body) -> list[int]:
    """Distinct bucket keys, those of the text first and in order; none if it says too little."""
    text, above_footer = with_and_without_footer(body.text)
    least = LEAST_BESIDE_ATTACHMENT if body.enclosed else LEAST_PAIRS
    hashes = _hashes(above_footer, body.links, least)
    if not hashes and above_footer and (with_footer := _hashes(text, body.links, least)):
        # Next to nothing above a footer. As one shingle, it matches its own copies and no more.
        hashes = _token_hashes([tuple(with_footer)])
    return _keys(hashes)


def pairs_of(text: str) -> list[int]:
    """The keys of all the distinct pairs of words, in order."""
    return _keys(shingle_hashes(without_links(text), WORD_PAIRS))


def links_of(text: str, targets: list[str]) -> dict[int, str]:
    """Links and their hosts, by their keys."""
    return _by_key(_links_and_hosts(text, targets))


def words_of(text: str) -> dict[int, str]:
    """The words above the footer, by their keys."""
    return _by_key(_distinct_words(without_links(with_and_without_footer(text)[1])))


def subject_words_of(subject: str) -> dict[int, str]:
    return _by_key(f"Subject: {word}" for word in _distinct_words(subject))


def split_words(text: str) -> list[str]:
    """Words and runs of signs. In a script without spaces, each character is a word."""
    if not text.isascii():
        text = text.translate({ord(each): f" {each} " for each in set(text) if is_unspaced(each)})
    return _WORD.findall(text)


def without_links(text: str) -> str:
    return _LINK.sub(" ", text)


def with_and_without_footer(text: str) -> tuple[str, str]:
    text = "\n".join(line.strip() for line in text.strip().splitlines())
    return text, text[: _footer_start(text)]


def _distinct_words(text: str) -> list[str]:
    return list(dict.fromkeys(split_words(text.translate(_ZEROS))[:MOST_WORDS]))


def _hashes(text: str, targets: list[str], least_pairs: int) -> list[int]:
    pairs = shingle_hashes(without_links(text), WORD_PAIRS)[:MOST_PAIRS]
    links = _links_and_hosts(text, targets)
    return pairs + _token_hashes(links) if len(pairs) >= least_pairs or links else []


def _links_and_hosts(text: str, targets: list[str]) -> list[str]:
    # A link is one token: as words, any two links would share "https www" and the like.
    found = _LINK.findall(text) + targets
    written = (on_assigned(str.lower, link).rstrip("./,;:!?')]") for link in found)
    links = [_SCHEME.sub("", link) for link in list(dict.fromkeys(written))[:MOST_LINKS]]
    return links + [link.partition("/")[0].rpartition("@")[2] for link in links]


def _by_key(tokens: Iterable[str]) -> dict[int, str]:
    tokens = list(tokens)
    return {
        each >> _DROPPED: token for each, token in zip(_token_hashes(tokens), tokens, strict=True)
    }


def _keys(hashes: list[int]) -> list[int]:
    return list(dict.fromkeys(each >> _DROPPED for each in hashes))


def _token_hashes(tokens: Iterable[object]) -> list[int]:
    return [each for (each,) in struct.iter_unpack("Q", hash_tokens(tokens))]


def _footer_start(text: str) -> int:
    """Where a signature or a mailing list's footer begins, which spam and ham on a list share."""
    for rule in _RULE.finditer(text, max(0, len(text) - _RULED_FOOTER)):
        if rule[0] == "--" or _LIST_WORDS.search(text, rule.start()):
            return rule.start()
    for gap in ("\n\n", "\n"):  # the last paragraph, or else the last line
        start = text.rfind(gap, -_BARE_FOOTER)
        if start > 0 and _LIST_WORDS.search(text, start):
            return start
    return len(text)
