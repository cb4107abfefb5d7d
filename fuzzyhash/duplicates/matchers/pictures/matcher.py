"""PDQ digests of a picture's eight turns and mirror images find candidates, and pixels decide."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import SortedStore, join_components
from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.base import Budget, Goal, KindMatcher, Part, Sketch
from fuzzyhash.duplicates.matchers.pictures.candidates import PictureGrouping
from fuzzyhash.edges import Edges
from fuzzyhash.errors import MissingExtraError
from fuzzyhash.features.pictures import Fault, PictureError, is_picture, read_picture
from fuzzyhash.features.shingle import Chunked
from fuzzyhash.notes import Code, Note

_SKETCHED_SIDE = 128
_DIGESTS = np.dtype("V256")  # all zeros for a picture that matches only its exact copies
_COMMON_FAULTS = {
    Fault.RAW: "Pillow does not decode a camera's raw files",
    Fault.HEIF: "Pillow does not decode the format HEIF",
}


@dataclass(frozen=True)
class PictureMatcher(KindMatcher):
    """Pillow is loaded only once a picture turns up."""

    threshold: float

    @property
    def checked_arrays(self) -> tuple[str]:
        return ("turns",)

    @property
    def reads_again(self) -> bool:
        return True

    @property
    def sketch_size(self) -> int:
        return _DIGESTS.itemsize

    def describe(self) -> dict[str, Any]:
        return {"method": "pixels", "threshold": self.threshold}

    def sketch(self, contents: Sequence[Any]) -> Sketch:
        rows, turns, lengths, notes = [], [], [], []
        for row, content in enumerate(contents):
            if type(content) is str or not is_picture(content):
                continue
            try:
                digests, length, lack = _sketched(content)
            except (PictureError, MissingExtraError) as error:
                notes += _as_bytes(row, error)
                continue
            if lack:
                notes.append(Note(row, f"{lack}, so only exact copies match", Code.NO_DIGEST))
            rows.append(row)
            turns.append(digests)
            lengths.append(length)
        arrays = {"turns": np.array(turns, _DIGESTS), "length": np.array(lengths, np.int64)}
        return Sketch(arrays, notes, rows)

    def buckets(self, positions: NDArray[Any], sketch: Arrays) -> SortedStore:
        """A bucket for each connected set of candidates."""
        count = len(positions)
        edges = PictureGrouping(np.zeros(count, bool), Goal.CLUSTERS, sketch["turns"]).run()
        components = np.arange(count, dtype=np.uint32)
        ends = np.column_stack([edges.document, edges.match]).ravel()
        join_components(components, np.arange(0, len(ends) + 1, 2, dtype=np.int64), ends)
        return SortedStore.build(components, positions, least=2)

    def check(self, part: Part, documents: Subset, goal: Goal, budget: Budget) -> Edges:
        from fuzzyhash.duplicates.matchers.pictures.check import Judge

        judge = Judge(part, documents, self.threshold, budget.memory // 2)
        grouping = PictureGrouping(part.protected, goal, part.sketch["turns"], judge)
        return grouping.run(budget.advance)


def _sketched(content: bytes | Chunked) -> tuple[bytes, int, str | None]:
    """The digests, a length by which to choose the keeper, and why there are none, if so."""
    try:
        picture = read_picture(content, _SKETCHED_SIDE, grey=True)
    except PictureError as error:
        if error.fault != Fault.FRAMES:
            raise
        # Its bytes are no guide either: those of a recording are mostly its first frame's.
        return b"", 0, "several frames or pages"
    from fuzzyhash.duplicates.matchers.pictures.pixels import digests_of_turns, is_flat

    if is_flat(picture.pixels):
        return b"", 0, "a flat picture"
    # The most pixels, then the most colours, then the least compressed.
    stored = 1 << 30 if isinstance(content, Chunked) else len(content)
    length = picture.size[0] * picture.size[1] << 34 | picture.depth << 32 | stored
    return digests_of_turns(picture.pixels), length, None


def _as_bytes(row: int, error: PictureError | MissingExtraError) -> list[Note]:
    if isinstance(error, MissingExtraError):
        return [Note(row, f"compared as bytes: {error}", Code.NOT_DECODED)]
    if error.fault in _COMMON_FAULTS:
        return [Note(row, f"compared as bytes: {_COMMON_FAULTS[error.fault]}", Code.NOT_DECODED)]
    if error.fault == Fault.SMALL:
        return []
    return [Note(row, f"compared as bytes: {error}", Code.COMPARED_AS_BYTES)]
