"""The two ways in which an extractor's findings are put together: to compare, and to digest."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from xxhash import xxh3_64_intdigest, xxh3_128_digest

from fuzzyhash.features.sets import shingle_hashes
from fuzzyhash.features.shingle import Shingle
from fuzzyhash.sources.documents.enclosures import HALF, Enclosures, Kind

CAPTION = 60  # words; a text of this length is more than a caption
_WORD = 6  # bytes of an attachment that count as much as one
_CAPTIONED: tuple[Kind, ...] = ("picture", "drawing", "frame or script")


class Extra(NamedTuple):
    """Something besides the body. What a person has typed is a `str`, and is compared as text."""

    kind: Kind
    content: bytes | str
    name: str = ""


def pictures(found: Iterable[bytes]) -> list[Extra]:
    return [Extra("picture", each) for each in found]


class View:
    """What `dedupe` and `compare` see: all that was typed, and apart from it the enclosures."""

    def __init__(self) -> None:
        self._extras: dict[tuple[Kind, int], str] = {}
        self._typed: list[str] = []
        self._messages = 0

    def add(self, find: Callable[[], Iterable[Extra]]) -> None:
        for kind, content, name in find():
            if isinstance(content, str):
                if not content.strip():
                    continue
                self._typed.append(content.strip())
                content = "".join(content.split()).encode(errors="replace")
            self._extras.setdefault((kind, xxh3_64_intdigest(content)), name)

    def body(self, text: str, find_pictures: Callable[[], list[bytes]]) -> str:
        """Only `DigestView` has a use for these pictures. Here they come through `add`."""
        return text

    def message(
        self, text: str, subject: Callable[[], str], find_attachments: Callable[[], list[bytes]]
    ) -> str:
        self._messages += 1
        return "\n".join(filter(None, [subject(), text]))

    def whole(self, format: str, body: str) -> tuple[str, Enclosures]:
        text = "\n".join([body, *self._typed])
        if not self._extras:
            return text, Enclosures(format)
        # One more message with an attachment does not make another mailbox.
        attached = self._hash_of("attachment") if (format, self._messages) == ("mail", 1) else 0
        captioned = self._hash_of(*_CAPTIONED) if is_caption(body) else 0
        items = [(kind, hash, name) for (kind, hash), name in self._extras.items()]
        return text, Enclosures(format, attached << HALF | captioned, items)

    def _hash_of(self, *kinds: Kind) -> int:
        hashes = [hash for kind, hash in self._extras if kind in kinds]
        return sum(hashes) % ((1 << HALF) - 1) + 1 if hashes else 0


class DigestView(View):
    """What a file's digest is made of. It is part of the digests' format, and must not change.

    A digest has no separate part, so a line of tokens drawn from a hash of the enclosures follows
    the body. At half as many words as the body, it is enough to part documents that differ in
    nothing else, and too little to join unlike texts.
    """

    def add(self, find: Callable[[], Iterable[Extra]]) -> None:
        pass

    def body(self, text: str, find_pictures: Callable[[], list[bytes]]) -> str:
        """The weight of pictures fades as a caption grows, so that one more word makes no leap."""
        most = CAPTION - _words_in(text)
        return _followed(text, "pictures or scripts", find_pictures(), most) if most > 0 else text

    def message(
        self, text: str, subject: Callable[[], str], find_attachments: Callable[[], list[bytes]]
    ) -> str:
        attachments = find_attachments()
        most = min(CAPTION, 1 + sum(map(len, attachments)) // _WORD)
        return _followed(text, "attachments", attachments, most)


def is_caption(text: str) -> bool:
    return _words_in(text) < CAPTION


def _words_in(text: str) -> int:
    """A passage that is repeated counts once. Past twice CAPTION the number does not matter."""
    if len(text) > 30 * CAPTION:
        return 2 * CAPTION
    return len(shingle_hashes(text, Shingle("words", 3)))


def _followed(text: str, name: str, enclosures: list[bytes], most: int) -> str:
    if not enclosures or not text.strip():
        return text
    key = b"".join(sorted(set(map(xxh3_128_digest, enclosures))))
    count = min(most, 2 + _words_in(text) // 2)
    words = (f"{xxh3_64_intdigest(key, seed) & 0xFFFF:04x}" for seed in range(count))
    return f"{text}\n[{name}: {' '.join(words)}]"
