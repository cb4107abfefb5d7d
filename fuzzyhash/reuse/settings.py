"""What decides which passages a run finds."""

from typing import NamedTuple, TypedDict

from fuzzyhash.errors import whole_number
from fuzzyhash.reuse.keys import MAX_WINDOW


class Finding(TypedDict, total=False):
    """The keywords for `Settings`. docs/passages.md describes each."""

    min_words: int
    min_bytes: int
    loose: bool


class Settings(NamedTuple):
    min_words: int
    min_bytes: int
    loose: bool

    @classmethod
    def checked(cls, min_words: int = 30, min_bytes: int = 256, loose: bool = False) -> "Settings":
        return cls(
            whole_number("min_words", min_words, 2, MAX_WINDOW),
            whole_number("min_bytes", min_bytes, 16, MAX_WINDOW),
            bool(loose),
        )

    @property
    def windows(self) -> tuple[int, int]:
        return self.min_words, self.min_bytes
