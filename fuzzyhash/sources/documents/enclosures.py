"""Let what a text comes with count in comparing it: attachments, pictures, a page's program.

Two invoices with one cover note are not duplicates, nor are two photos with one caption. So a line
of words drawn from a hash of the enclosures follows the text. At half as many words as the text,
it is enough to part documents that differ in nothing else, and too little to join unlike texts.
"""

from collections.abc import Callable

from xxhash import xxh3_64_intdigest, xxh3_128_digest

from fuzzyhash.features.sets import shingle_hashes
from fuzzyhash.features.shingle import Shingle

WORD = 6  # bytes of an attachment that count as much as one
MOST_WORDS = 60  # for attachments; and a text of this length is more than a caption


def with_attachments(text: str, attachments: list[bytes]) -> str:
    most = min(MOST_WORDS, 1 + sum(map(len, attachments)) // WORD)
    return _followed(text, "attachments", attachments, most)


def with_pictures(text: str, find_pictures: Callable[[], list[bytes]]) -> str:
    """Only a caption gets them: each format stores a picture differently, and plain text has none.

    Their weight fades as the caption grows, so that one more word never makes a leap.
    """
    most = MOST_WORDS - _words_in(text)
    return _followed(text, "pictures or scripts", find_pictures(), most) if most > 0 else text


def _words_in(text: str) -> int:
    """A passage that is repeated counts once. Past twice MOST_WORDS the number does not matter."""
    if len(text) > 30 * MOST_WORDS:
        return 2 * MOST_WORDS
    return len(shingle_hashes(text, Shingle("words", 3)))


def _followed(text: str, name: str, enclosures: list[bytes], most: int) -> str:
    if not enclosures or not text.strip():
        return text
    key = b"".join(sorted(set(map(xxh3_128_digest, enclosures))))
    count = min(most, 2 + _words_in(text) // 2)
    words = (f"{xxh3_64_intdigest(key, seed) & 0xFFFF:04x}" for seed in range(count))
    return f"{text}\n[{name}: {' '.join(words)}]"
