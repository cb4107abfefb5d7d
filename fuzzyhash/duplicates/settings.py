"""What decides the result of a run. One such object goes through all the stages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fuzzyhash.buckets.bands import Banding, choose_bands
from fuzzyhash.digests.methods import scheme_for
from fuzzyhash.digests.minhash import MAX_SIZE
from fuzzyhash.errors import OptionError, share, whole_number
from fuzzyhash.features.shingle import BYTES, TOKENS, WORDS, Chunked, Content, Shingle

KEEP_RULES = ("longest", "first", "newest", "oldest")


@dataclass(frozen=True)
class Settings:
    method: str
    threshold: float
    max_distance: int | None  # takes the place of `threshold`, which is then its equivalent
    shingles: tuple[Shingle, Shingle] | None  # for text and for binary data, if the method has any
    banding: Banding | None  # for MinHash, unless by containment
    keep: str
    pairs: bool
    containment: bool
    ignore_common: float | None

    @classmethod
    def checked(
        cls,
        *,
        method: str = "minhash",
        threshold: float | None = None,
        max_distance: int | None = None,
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
        scheme = scheme_for(method, str, {} if shingle is None else {"shingle": shingle})
        if keep not in KEEP_RULES:
            raise OptionError(f"keep must be one of {', '.join(KEEP_RULES)}, not {keep!r}")
        if method == "minhash":
            _refuse("minhash, which takes a threshold", max_distance=max_distance)
        else:
            _refuse(method, containment=containment or None, ignore_common=ignore_common)
            _refuse(method, bands=bands, rows=rows)
        if containment:
            _refuse("containment, which needs no bands", bands=bands, rows=rows)

        if max_distance is not None:
            _refuse("max_distance", threshold=threshold)
            max_distance = whole_number("max_distance", max_distance, 0, 10_000)
            threshold = scheme.similarity_of(max_distance)
        elif threshold is not None:
            threshold = share("threshold", threshold)
        else:
            threshold = scheme.threshold
        return cls(
            method,
            threshold,
            max_distance,
            _shingles(shingle, bytes_may_be_text) if "shingle" in scheme.settings else None,
            _banding(threshold, bands, rows) if method == "minhash" and not containment else None,
            keep,
            pairs,
            containment,
            None if ignore_common is None else share("ignore_common", ignore_common),
        )

    @property
    def reads_text(self) -> bool:
        return self.shingles is not None and self.shingles[0].reads_text

    def shingle_for(self, content: Content) -> Shingle:
        assert self.shingles is not None
        is_text = content.is_text if isinstance(content, Chunked) else isinstance(content, str)
        return self.shingles[not is_text]

    def by_shingle(self, contents: list[Content]) -> Mapping[Shingle | None, Sequence[int]]:
        """The indexes of the contents that each pipeline takes."""
        if self.shingles is None or set(map(type, contents)) == {str}:
            return {self.shingles and self.shingles[0]: range(len(contents))}
        chosen: dict[Shingle | None, list[int]] = {}
        for index, content in enumerate(contents):
            chosen.setdefault(self.shingle_for(content), []).append(index)
        return chosen

    def describe(self) -> dict[str, Any]:
        text, binary = map(str, self.shingles) if self.shingles else (None, None)
        return {
            "method": self.method,
            "threshold": self.threshold,
            "max_distance": self.max_distance,
            "shingle": text,
            "binary_shingle": binary,
            **(self.banding._asdict() if self.banding else {}),
            "keep": self.keep,
            "containment": self.containment,
            "ignore_common": self.ignore_common,
        }


def _refuse(other: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise OptionError(f"{name} cannot be used with {other}")


def _shingles(spelling: str | None, bytes_may_be_text: bool) -> tuple[Shingle, Shingle]:
    if spelling is None:
        return WORDS, BYTES
    shingle = Shingle.parse(spelling)
    if shingle == TOKENS:
        raise OptionError("dedupe reads text or bytes: shingle must be words:N, chars:N or bytes:N")
    return shingle, BYTES if shingle.reads_text and not bytes_may_be_text else shingle


def _banding(threshold: float, bands: int | None, rows: int | None) -> Banding:
    banding = choose_bands(threshold, bands=bands, rows=rows)
    if banding.size > MAX_SIZE:
        raise OptionError(
            f"bands × rows may be at most {MAX_SIZE}, not {banding.bands} × {banding.rows}"
        )
    return banding
