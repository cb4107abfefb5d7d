"""A spam filter that learns messages, and knows their near copies and their stock phrases.

A check reads a bounded number of rows for each shingle of the message, however many were learned.
"""

import os
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from email.message import Message
from itertools import chain
from typing import Literal, NamedTuple, Self

from fuzzyhash.errors import InputTypeError, OptionError, StorageError, share
from fuzzyhash.sources.mailbox import read_message
from fuzzyhash.spam.file import LABELS, Label, SpamFile
from fuzzyhash.spam.score import default_threshold, resemblance, spams_for_stock, stock_share
from fuzzyhash.spam.shingles import shingles_of

Id = str | int
Mail = bytes | str | Message
Shingled = tuple[Id | None, list[int]]

BATCH = 1_000_000  # shingles to a transaction: each rewrites much of a large file
BUCKET_DEPTH = 32  # spams looked at for each shingle
SHORTLIST, FINALISTS = 64, 4  # spams ranked by their size too, and spams compared in full


class CheckResult(NamedTuple):
    verdict: Literal["spam", "clean", "unknown"]  # unknown: too little content to judge
    score: float
    match: Id | None  # the closest known spam, if any has something in common with the message

    def __bool__(self) -> bool:
        """True for spam, so that `if filter.check(message):` means what it says."""
        return self.verdict == "spam"


class Learned(NamedTuple):
    new: int
    known: int  # had been learned already, perhaps under another id
    too_little: int  # had too little content to learn


class SpamFilter:
    """A filter in one file, which any number of processes and threads may use at once.

    A message is mail as bytes, str or `email.message.Message`, or plain text such as an SMS. The
    file is made by the first `learn`; until then, everything else raises StorageError.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, (str, os.PathLike)):
            raise InputTypeError(f"expected the path of a file, not {type(path).__name__}")
        self._path = path
        self._file: SpamFile | None = None
        self._closed = False
        self._opening = threading.Lock()
        if os.path.exists(path) and os.path.getsize(path):
            self._open()

    def learn(self, message: Mail, label: Label, *, id: Id | None = None) -> Learned:
        """Learn a message as "spam" or "ham". Its `id` is a hash of it unless one is given."""
        return self.learn_many([(id, message)], label)

    def learn_many(
        self, messages: Mapping[Id, Mail] | Iterable[tuple[Id | None, Mail]], label: Label
    ) -> Learned:
        """Learn (id, message) pairs. If it is cut short, calling it again completes it."""
        if label not in LABELS:
            raise OptionError(f"label must be 'spam' or 'ham', not {label!r:.40}")
        pairs = map(_shingled, messages.items() if isinstance(messages, Mapping) else messages)
        file = self._open(create=True)
        new = usable = seen = 0
        # A batch is parsed before the file is locked, so other writers wait only for the writing.
        while batch := _next_batch(pairs):
            with_content = [(id, shingles) for id, shingles in batch if shingles]
            new += file.add(with_content, label)
            usable += len(with_content)
            seen += len(batch)
        return Learned(new, known=usable - new, too_little=seen - usable)

    def check(self, message: Mail, *, threshold: float | None = None) -> CheckResult:
        """Judge a message: it is spam if its score reaches the threshold."""
        if threshold is not None:
            threshold = share("threshold", threshold)
        file = self._open()
        shingles = _shingles(message)
        if not shingles:
            return CheckResult("unknown", 0.0, None)
        with file.database.reading():
            score, match = _score(file, shingles)
            is_spam = score >= (threshold or self.threshold)
        return CheckResult("spam" if is_spam else "clean", score, match)

    def forget(self, message: Mail | None = None, *, id: Id | None = None) -> int:
        """Undo the learning of a message, or of all with this `id`, and return how many went."""
        if (message is None) == (id is None):
            raise OptionError("forget takes either a message or an id")
        file = self._open()
        shingles = [] if message is None else _shingles(message)
        with file.database.writing():
            found = file.copies_of(shingles).values() if id is None else file.named(_checked(id))
            for each in found:
                file.remove(each)
        return len(found)

    @property
    def counts(self) -> dict[Label, int]:
        """How many distinct messages are known as "spam" and as "ham"."""
        file = self._open()
        with file.database.reading():
            return file.totals()

    @property
    def contested(self) -> int:
        """How many messages are known as both spam and ham. They count as ham."""
        file = self._open()
        with file.database.reading():
            return file.count_contested()

    @property
    def threshold(self) -> float:
        """The default threshold, which falls as ham is learned."""
        return default_threshold(self.counts["ham"])

    def close(self) -> None:
        with self._opening:
            self._closed = True
        if self._file:
            self._file.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self, *, create: bool = False) -> SpamFile:
        with self._opening:
            if self._closed:
                raise StorageError(f"{os.fspath(self._path)} has been closed")
            self._file = self._file or SpamFile(self._path, create=create)
            return self._file


def _score(file: SpamFile, shingles: list[int]) -> tuple[float, Id | None]:
    in_ham = set(file.buckets["ham"].present(shingles))
    telling = [each for each in shingles if each not in in_ham]
    buckets = file.buckets["spam"].newest(telling, BUCKET_DEPTH)

    totals = file.totals()
    needed = spams_for_stock(totals["spam"], totals["ham"])
    stock = stock_share(
        total=len(shingles),
        stock=sum(len(bucket) >= needed for bucket in buckets),
        in_ham=len(in_ham),
        ham_only=len(in_ham) - len(file.buckets["spam"].present(list(in_ham))),
    )

    closest, match = 0.0, None
    for spam in map(file.entry, _finalists(file, shingles, buckets)):
        spam_in_ham = set(file.buckets["ham"].present(list(spam.shingles)))
        similarity = resemblance(shingles, spam.shingles, spam_in_ham)
        if similarity > closest or (stock and match is None):
            closest, match = similarity, spam.name
    return round(max(closest, stock), 4), match


def _finalists(file: SpamFile, shingles: Sequence[int], buckets: list[list[int]]) -> list[int]:
    """The spams most likely to be the closest, best first."""
    if (copy := file.copies_of(shingles).get("spam")) is not None:
        return [copy]
    votes = Counter(chain.from_iterable(ids for ids in buckets if len(ids) < BUCKET_DEPTH))
    # A bucket that was cut off names only its newest spams, so it must not outvote the others.
    weak_votes = Counter(chain.from_iterable(ids for ids in buckets if len(ids) == BUCKET_DEPTH))
    sizes = file.sizes(id for each in (votes, weak_votes) for id, _ in each.most_common(SHORTLIST))

    def promise(id: int) -> float:
        return (votes[id] + weak_votes[id] / 8) / (len(shingles) + sizes[id])

    return sorted(sizes, key=promise, reverse=True)[:FINALISTS]


def _next_batch(pairs: Iterator[Shingled]) -> list[Shingled]:
    batch, room = [], BATCH
    for id, shingles in pairs:
        batch.append((id, shingles))
        room -= 1 + len(shingles)
        if room <= 0:
            break
    return batch


def _shingled(pair: object) -> Shingled:
    if not isinstance(pair, (tuple, list)) or len(pair) != 2:
        raise InputTypeError(
            f"expected (id, message) pairs, not {type(pair).__name__}; "
            "for messages without ids, pass enumerate(messages)"
        )
    id, message = pair
    return None if id is None else _checked(id), _shingles(message)


def _checked(id: object) -> Id:
    if not isinstance(id, (str, int)):
        raise InputTypeError(f"an id must be a str or an int, not {type(id).__name__}")
    return id


def _shingles(message: object) -> list[int]:
    return shingles_of(read_message(message))
