"""What a matcher supplies: keys that bring candidates together, and a check that scores them.

Reading, exact copies, keep order, references, spilling and results are the same for every matcher.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.edges import Edges
from fuzzyhash.notes import Code, Note
from fuzzyhash.sources.corpus import Corpus


class Goal(IntEnum):
    """Which edges a check is to give."""

    GROUPS = 0  # from each duplicate to its keeper
    PAIRS = 1  # all
    CLUSTERS = 2  # enough to connect what all would connect


class Sketch(NamedTuple):
    """What a matcher keeps of some documents.

    Each array has a value per document. One named "precedence" overrules the keep rule: documents
    with more of it come first. A note's id is a row. A BLANK row matches nothing, and one with
    NO_DIGEST only its exact copies. Of two notes on a row, the later counts.
    """

    arrays: Arrays
    notes: list[Note]
    rows: Sequence[int] = ()  # those that a `KindMatcher` takes


class Part(NamedTuple):
    """Documents that can be checked apart from all others, in keep order within each component.

    All but `buckets` have a value per document.
    """

    positions: NDArray[np.uint32]
    sizes: NDArray[np.int64]
    protected: NDArray[np.bool_]
    enclosures: NDArray[np.uint64]  # their keys, which may rule a match out
    components: NDArray[np.uint32]
    oversized: NDArray[np.uint64]  # a bit for each oversized bucket that it is in; bits are shared
    offsets: NDArray[np.int64]  # document i is in buckets[offsets[i]:offsets[i + 1]]
    buckets: NDArray[np.uint32]
    sketch: Arrays  # the arrays that the matcher's check asks for

    def take(self, rows: slice | NDArray[Any]) -> "Part":
        """These documents, with `offsets` and `buckets` left for the caller to replace."""
        whole = ("offsets", "buckets", "sketch")
        columns = {name: getattr(self, name)[rows] for name in self._fields if name not in whole}
        sketch = {name: array[rows] for name, array in self.sketch.items()}
        return self._replace(**columns, sketch=sketch)


class Budget(NamedTuple):
    """What the check of one part may use."""

    memory: int
    threads: int
    advance: Callable[[int], None] | None  # is told how many documents are done


class Matcher(ABC):
    @property
    def reads_text(self) -> bool:
        """If not, a file is its bytes on disk."""
        return True

    @property
    def directed(self) -> bool:
        """Whether a's score against b may differ from b's against a."""
        return False

    @property
    def has_distance(self) -> bool:
        """Whether its edges have a distance, in a unit of its own."""
        return False

    @property
    def matches_equals(self) -> bool:
        """Whether nothing matches that is longer or shorter."""
        return False

    @property
    def key_arrays(self) -> Sequence[str]:
        """Those of a sketch that hold bucket keys. With none, all documents make one part."""
        return ()

    @property
    def checked_arrays(self) -> Sequence[str]:
        """Those of a sketch that `check` works on."""
        return ()

    @property
    def reads_again(self) -> bool:
        """Whether `check` needs the documents themselves."""
        return not self.checked_arrays

    @property
    def checks_in_threads(self) -> bool:
        """Whether `check` can keep all the threads of its budget busy."""
        return False

    @property
    @abstractmethod
    def sketch_size(self) -> int:
        """The bytes that `sketch` keeps of each document."""

    def held_size(self, pairs: bool) -> int:
        """The bytes that `check` holds of each document, whatever its budget."""
        return self.sketch_size if self.checked_arrays else 0

    def working_memory(self, size: int) -> int:
        """The bytes that it takes to read, sketch and check a document of this size."""
        return 4 * size

    def search_memory(self, sizes: NDArray[np.int64]) -> int:
        """The budget below which a check of these documents is sure to be slow."""
        return 0

    def review_memory(self, sizes: NDArray[np.int64]) -> int:
        """The most that `review` can take."""
        return 0

    @abstractmethod
    def describe(self) -> Mapping[str, Any]:
        """Every setting that affects the result, as a report lists them."""

    def fitted(self, job: Job, corpus: Corpus) -> Self:
        """For a matcher that must see the whole corpus before it can sketch any of it."""
        return self

    @abstractmethod
    def sketch(self, contents: Sequence[Any]) -> Sketch: ...

    def tuned(self, job: Job, corpus: Corpus, whole: Part) -> Self:
        """For a matcher that sets its effort by a trial on the sketches."""
        return self

    @property
    def recall(self) -> float | None:
        """The share of the matches that it found in that trial, if it made one."""
        return None

    @abstractmethod
    def check(self, part: Part, documents: Subset, goal: Goal, budget: Budget) -> Edges:
        """Edges between rows of `part`."""

    def review(
        self, job: Job, corpus: Corpus, whole: Part, edges: Edges, eligible: NDArray[np.bool_]
    ) -> Edges:
        """For a matcher that judges a group's edges again once all keepers are known."""
        return edges


class KindMatcher(Matcher):
    """It takes one kind of content off the run's own matcher, and those meet only each other.

    Its sketch names the `rows` that it takes, and has values for those alone. One of its arrays is
    "length", by which the longest is kept.
    """

    @abstractmethod
    def buckets(self, positions: NDArray[Any], sketch: Arrays) -> SortedStore:
        """In place of keys: the positions that are to be checked together."""


def blank_notes(contents: Sequence[Any]) -> list[Note]:
    return [
        Note(row, "empty or blank", Code.BLANK)
        for row, content in enumerate(contents)
        if isinstance(content, str | bytes) and (not content or content.isspace())
    ]
