"""A spam filter that learns messages, and knows their near copies and their wording."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from email.message import Message
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from fuzzyhash.errors import InputTypeError, OptionError, StorageError, share
from fuzzyhash.sources.mailbox import read_message
from fuzzyhash.spam.file import LABELS, Label, SpamFile, Tokens, Version1File, open_file
from fuzzyhash.spam.judge import Judgement, judge
from fuzzyhash.spam.reading import Reading, read, without_banner
from fuzzyhash.spam.score import default_threshold
from fuzzyhash.spam.shingles import shingles_of, subject_words_of, words_of

if TYPE_CHECKING:
    from fuzzyhash.spam.phrases import Phrase

Id = str | int
Mail = bytes | str | Message
Tokenised = tuple[Id | None, Tokens]

BATCH = 1_000_000  # tokens to a transaction: each rewrites much of a large file
NEWSLETTER_LINKS = 5  # an HTML ham with this many is taken for one


class CheckResult(NamedTuple):
    verdict: Literal["spam", "clean", "unknown"]  # unknown: too little content to judge
    score: float
    match: Id | None  # the closest known spam, if any has something in common with the message

    def __bool__(self) -> bool:
        """True for spam, so that `if filter.check(message):` means what it says."""
        return self.verdict == "spam"


class Explanation(NamedTuple):
    result: CheckResult
    measures: dict[str, float]  # resemblance, containment and wording
    phrases: "list[Phrase]"  # heaviest first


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
        pairs = map(_checked_pair, messages.items() if isinstance(messages, Mapping) else messages)
        file = self._open(create=True)
        tokenised = (
            (id, tokens) for id, message in pairs for tokens in _to_learn(file, message, label)
        )
        new = usable = seen = 0
        # A batch is parsed before the file is locked, so other writers wait only for the writing.
        while batch := _next_batch(tokenised):
            with_content = [(id, tokens) for id, tokens in batch if tokens.shingles]
            new += file.add(with_content, label)
            usable += len(with_content)
            seen += len(batch)
        return Learned(new, known=usable - new, too_little=seen - usable)

    def check(self, message: Mail, *, threshold: float | None = None) -> CheckResult:
        """Judge a message: it is spam if its score reaches the threshold."""
        return self._judge(message, threshold)[0]

    def explain(self, message: Mail, *, threshold: float | None = None) -> Explanation:
        """Check a message, and say what the verdict rests on."""
        from fuzzyhash.spam.phrases import heaviest_phrases

        file = self._open()
        with file.database.reading():
            result, judgement = self._judge(message, threshold)
            if judgement is None:
                return Explanation(result, {}, [])
            names = ("resemblance", "containment", "wording")
            measures = {name: round(getattr(judgement, name), 4) for name in names}
            return Explanation(result, measures, heaviest_phrases(file, judgement, bool(result)))

    def forget(self, message: Mail | None = None, *, id: Id | None = None) -> int:
        """Undo the learning of a message, or of all with this `id`, and return how many went."""
        if (message is None) == (id is None):
            raise OptionError("forget takes either a message or an id")
        file = self._open()
        with file.database.writing():
            found = _learned_from(file, message) if id is None else file.named(_checked(id))
            for each in found:
                file.remove(each)
        return len(found)

    @property
    def counts(self) -> dict[Label, int]:
        """How many distinct messages are known as "spam" and as "ham"."""
        file = self._open()
        with file.database.reading():
            return dict(zip(LABELS, file.totals(), strict=True))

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

    def _judge(
        self, message: Mail, threshold: float | None
    ) -> tuple[CheckResult, Judgement | None]:
        if threshold is not None:
            threshold = share("threshold", threshold)
        file = self._open()
        readings = read(message).judged()
        with file.database.reading():
            judgements = [judge(file, reading) for reading in readings]
            if isinstance(file, Version1File):
                from fuzzyhash.spam.version1 import judge_as_written

                judgements.append(judge_as_written(file, read_message(message)))
            threshold = threshold or self.threshold
        worst = max(filter(None, judgements), key=lambda each: each.score, default=None)
        if worst is None:
            return CheckResult("unknown", 0.0, None), None
        is_spam = worst.score >= threshold
        return CheckResult("spam" if is_spam else "clean", worst.score, worst.match), worst

    def _open(self, *, create: bool = False) -> SpamFile:
        with self._opening:
            if self._closed:
                raise StorageError(f"{os.fspath(self._path)} has been closed")
            self._file = self._file or open_file(self._path, create=create)
            return self._file


def _to_learn(file: SpamFile, message: object, label: Label) -> list[Tokens]:
    """A note around attached messages is no spam, and what a ham forwards may be no ham."""
    if isinstance(file, Version1File):
        as_written = shingles_of(read_message(message))
        with file.database.reading():
            if label in file.copies_of(as_written):
                return [Tokens(as_written, [], False)]
    readings = read(message)
    chosen = (readings.attached or [readings.message]) if label == "spam" else readings.judged()
    tokens = list(map(_tokens, chosen))
    return [each for each in tokens if each.shingles] or tokens[:1]


def _learned_from(file: SpamFile, message: object) -> list[int]:
    found = {
        id
        for label in LABELS
        for tokens in _to_learn(file, message, label)
        if (id := file.copies_of(tokens.shingles).get(label)) is not None
    }
    return sorted(found)


def _tokens(reading: Reading) -> Tokens:
    body = without_banner(reading.body)
    words = [*words_of(body.text), *subject_words_of(reading.subject)]
    return Tokens(shingles_of(body), words, len(set(body.links)) >= NEWSLETTER_LINKS)


def _next_batch(pairs: Iterator[Tokenised]) -> list[Tokenised]:
    batch, room = [], BATCH
    for id, tokens in pairs:
        batch.append((id, tokens))
        room -= 1 + len(tokens.shingles) + len(tokens.words)
        if room <= 0:
            break
    return batch


def _checked_pair(pair: object) -> tuple[Id | None, object]:
    if not isinstance(pair, (tuple, list)) or len(pair) != 2:
        raise InputTypeError(
            f"expected (id, message) pairs, not {type(pair).__name__}; "
            "for messages without ids, pass enumerate(messages)"
        )
    id, message = pair
    return None if id is None else _checked(id), message


def _checked(id: object) -> Id:
    if not isinstance(id, (str, int)):
        raise InputTypeError(f"an id must be a str or an int, not {type(id).__name__}")
    return id
