"""The shingles of a run: one pipeline for text, and one for binary data."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fuzzyhash.errors import OptionError
from fuzzyhash.features.shingle import BYTES, SPELLINGS, TEXT, TOKENS, Chunked, Content, Shingle


class Shingling(NamedTuple):
    text: Shingle = TEXT
    binary: Shingle = BYTES

    @classmethod
    def parse(cls, spelling: str | None, bytes_may_be_text: bool) -> "Shingling":
        """A text shingle applies to bytes too, unless they are known not to be text."""
        if spelling is None:
            return cls()
        shingle = Shingle.parse(spelling)
        if shingle == TOKENS:
            raise OptionError(f"dedupe reads text or bytes: shingle must be {SPELLINGS}")
        return cls(shingle, BYTES if shingle.reads_text and not bytes_may_be_text else shingle)

    def of(self, content: Content) -> Shingle:
        is_text = content.is_text if isinstance(content, Chunked) else isinstance(content, str)
        return self.text if is_text else self.binary

    def divide(self, contents: Sequence[Content]) -> Mapping[Shingle, Sequence[int]]:
        """The indexes of the contents that each pipeline takes."""
        if set(map(type, contents)) == {str}:
            return {self.text: range(len(contents))}
        chosen: dict[Shingle, list[int]] = {}
        for index, content in enumerate(contents):
            chosen.setdefault(self.of(content), []).append(index)
        return chosen

    def describe(self) -> dict[str, str]:
        return {"shingle": str(self.text), "binary_shingle": str(self.binary)}
