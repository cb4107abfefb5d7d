"""The shingles by which the spam filter knows a message: pairs of words, links and their hosts.

They are part of the file format: a change here needs a new version of it.
"""

import re
import struct

from fuzzyhash.buckets.keys import TABLE_SHIFT
from fuzzyhash.features.sets import shingle_hashes
from fuzzyhash.features.shingle import Shingle
from fuzzyhash.features.tokens import hash_tokens
from fuzzyhash.features.unicode14 import on_assigned
from fuzzyhash.sources.documents.mail import Body

WORD_PAIRS = Shingle("words", 2)
LEAST_PAIRS = 3  # without a link, fewer are too little to judge
LEAST_BESIDE_ATTACHMENT = 12  # "Please see the attached file" could come with anything
MOST_PAIRS, MOST_LINKS = 2000, 100  # the first ones count

_LINK = re.compile(
    r"(?:https?://|\bwww\.)[!#-;=?-~]+|(?<![\w.+-])[\w.+-]++@[\w-]++\.[\w.-]+",
    re.IGNORECASE | re.ASCII,
)
_SCHEME = re.compile(r"^(?:[a-z]+:/*)?(?:www\.)?")

_RULED_FOOTER, _BARE_FOOTER = 600, 300  # characters at most, with and without a line above
_RULE = re.compile(r"^(?:--|[-_=*~]{3}.{0,80})$", re.MULTILINE)
_LIST_WORDS = re.compile(r"unsubscribe|mailing list|listinfo", re.IGNORECASE)


def shingles_of(body: Body) -> list[int]:
    """Distinct bucket keys, those of the text first and in order; none if it says too little."""
    text = "\n".join(line.strip() for line in body.text.strip().splitlines())
    own_text = text[: _footer_start(text)]
    least = LEAST_BESIDE_ATTACHMENT if body.enclosed else LEAST_PAIRS
    hashes = _hashes(own_text, body.links, least)
    if not hashes and own_text and (with_footer := _hashes(text, body.links, least)):
        # Next to nothing above a footer. As one shingle, it matches its own copies and no more.
        hashes = _token_hashes([tuple(with_footer)])
    return list(dict.fromkeys(each >> (64 - TABLE_SHIFT) for each in hashes))


def _hashes(text: str, targets: list[str], least_pairs: int) -> list[int]:
    pairs = shingle_hashes(_LINK.sub(" ", text), WORD_PAIRS)[:MOST_PAIRS]
    # A link is one token: as words, any two links would share "https www" and the like.
    found = _LINK.findall(text) + targets
    written = (on_assigned(str.lower, link).rstrip("./,;:!?')]") for link in found)
    links = [_SCHEME.sub("", link) for link in list(dict.fromkeys(written))[:MOST_LINKS]]
    if len(pairs) < least_pairs and not links:
        return []
    hosts = [link.partition("/")[0].rpartition("@")[2] for link in links]
    return pairs + _token_hashes([*links, *hosts])


def _token_hashes(tokens: list[object]) -> list[int]:
    return list(struct.unpack(f"{len(tokens)}Q", hash_tokens(tokens)))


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
