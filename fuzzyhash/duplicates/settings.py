"""What decides the result of a run. One such object goes through all the stages."""

from dataclasses import dataclass
from typing import Any

from fuzzyhash.buckets.bands import Banding, choose_bands
from fuzzyhash.digests.minhash import MAX_SIZE
from fuzzyhash.errors import OptionError, share
from fuzzyhash.features.shingle import BYTES, TOKENS, WORDS, Chunked, Content, Shingle

DEFAULT_THRESHOLD = 0.8
KEEP_RULES = ("longest", "first", "newest", "oldest")


@dataclass(frozen=True)
class Settings:
    threshold: float
    text_shingle: Shingle
    binary_shingle: Shingle
    banding: Banding
    keep: str
    pairs: bool
    containment: bool
    ignore_common: float | None

    @classmethod
    def checked(
        cls,
        *,
        threshold: float | None = None,
        shingle: str | None = None,
        bands: int | None = None,
        rows: int | None = None,
        keep: str = "longest",
        pairs: bool = False,
        containment: bool = False,
        ignore_common: float | None = None,
        bytes_may_be_text: bool = True,
    ) -> "Settings":
        """Check the user's options and fill in the rest.

        A text `shingle` applies to bytes too, unless they are known not to be text.
        """
        threshold = share("threshold", DEFAULT_THRESHOLD if threshold is None else threshold)
        if keep not in KEEP_RULES:
            raise OptionError(f"keep must be one of {', '.join(KEEP_RULES)}, not {keep!r}")
        text, binary = (WORDS, BYTES) if shingle is None else [Shingle.parse(shingle)] * 2
        if text == TOKENS:
            raise OptionError("dedupe reads text or bytes: shingle must be words, chars or bytes")
        if binary.reads_text and not bytes_may_be_text:
            binary = BYTES
        banding = choose_bands(threshold, bands=bands, rows=rows)
        if banding.size > MAX_SIZE:
            raise OptionError(
                f"bands × rows may be at most {MAX_SIZE}, not {banding.bands} × {banding.rows}"
            )
        if ignore_common is not None:
            ignore_common = share("ignore_common", ignore_common)
        return cls(threshold, text, binary, banding, keep, pairs, containment, ignore_common)

    def shingle_for(self, content: Content) -> Shingle:
        is_text = content.is_text if isinstance(content, Chunked) else isinstance(content, str)
        return self.text_shingle if is_text else self.binary_shingle

    def by_shingle(self, contents: list[Content]) -> dict[Shingle, list[int]]:
        """The indexes of the contents that each pipeline takes."""
        if set(map(type, contents)) == {str}:
            return {self.text_shingle: list(range(len(contents)))}
        chosen: dict[Shingle, list[int]] = {}
        for index, content in enumerate(contents):
            chosen.setdefault(self.shingle_for(content), []).append(index)
        return chosen

    def describe(self) -> dict[str, Any]:
        return {
            "method": "minhash",
            "threshold": self.threshold,
            "shingle": str(self.text_shingle),
            "binary_shingle": str(self.binary_shingle),
            **self.banding._asdict(),
            "keep": self.keep,
            "containment": self.containment,
            "ignore_common": self.ignore_common,
        }
