"""The spam filter: what it catches, how often it is wrong, and how long one check takes."""

import random
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from email.parser import BytesHeaderParser
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import fuzzyhash as fh
from benchmarks.inputs import CACHE, data_file, records
from benchmarks.timing import FUZZYHASH, ROOT, US, process, race


class Sample(NamedTuple):
    folder: str
    message: bytes | str

    @property
    def is_spam(self) -> bool:
        return self.folder.startswith("spam")


class Rates(NamedTuple):
    threshold: float
    caught: float
    false_alarms: int
    hams: int
    highest_ham: float
    caught_at_best: float  # just above the highest ham


Split = tuple[list[Sample], list[Sample]]  # to learn, and to check


def read_spamassassin(archive: Path) -> list[Sample]:
    """Oldest first, by the Date header."""

    def date(sample: Sample) -> int:
        parsed = parsedate_tz(str(BytesHeaderParser().parsebytes(sample.message)["date"]))
        return mktime_tz(parsed) if parsed else 0

    with tarfile.open(archive) as tar:
        files = {Path(each.name): tar.extractfile(each).read() for each in tar if each.isfile()}
    return sorted((Sample(path.parent.name, files[path]) for path in sorted(files)), key=date)


@cache
def mail() -> list[Sample]:
    return read_spamassassin(data_file("data/spamassassin.tar.xz"))


def cut(samples: list[Sample], share: float = 0.5) -> Split:
    """Learn the first `share` of the spam and of the ham, and check the rest."""
    learned, checked = [], []
    for is_spam in (True, False):
        kind = [sample for sample in samples if sample.is_spam == is_spam]
        learned += kind[: int(share * len(kind))]
        checked += kind[int(share * len(kind)) :]
    return learned, checked


def by_folder(*folders: str) -> Split:
    learned = [sample for sample in mail() if sample.folder in folders]
    return learned, [sample for sample in mail() if sample.folder not in folders]


def with_ham(count: int, split: Split) -> Split:
    """Learn only the last `count` of the ham, and check the rest of it too."""
    learned, checked = split
    ham = [sample for sample in learned if not sample.is_spam]
    spam = [sample for sample in learned if sample.is_spam]
    return spam + ham[len(ham) - count :], checked + ham[: len(ham) - count]


def shuffled(samples: list[Sample], seed: int) -> list[Sample]:
    return random.Random(seed).sample(samples, len(samples))


def measure(split: Split) -> Rates:
    learned, checked = split
    with tempfile.TemporaryDirectory() as folder, fh.SpamFilter(Path(folder, "db")) as spam_filter:
        for label in ("spam", "ham"):
            kind = (each.message for each in learned if each.is_spam == (label == "spam"))
            spam_filter.learn_many(enumerate(kind), label)
        threshold = spam_filter.threshold
        spam = [spam_filter.check(each.message) for each in checked if each.is_spam]
        ham = [spam_filter.check(each.message) for each in checked if not each.is_spam]
    highest = max(result.score for result in ham)
    caught = sum(map(bool, spam)) / len(spam)
    caught_at_best = sum(result.score > highest for result in spam) / len(spam)
    return Rates(threshold, caught, sum(map(bool, ham)), len(ham), highest, caught_at_best)


def report(splits: dict[str, Split]) -> None:
    print(f"{'learned':<32}threshold  caught  false alarms  highest ham  caught above it")
    for name, split in splits.items():
        rates = measure(split)
        alarms = f"{rates.false_alarms} of {rates.hams:,}"
        print(
            f"{name:<32}{rates.threshold:>9.2f}{rates.caught:>8.1%}{alarms:>14}"
            f"{rates.highest_ham:>13.3f}{rates.caught_at_best:>17.1%}",
            flush=True,
        )


def catch() -> None:
    """The split of the targets: 40% at the default, and 51% at the best threshold."""
    report({"earlier half": cut(mail()), "earlier half, no ham": with_ham(0, cut(mail()))})


def tuning_splits() -> None:
    """Further splits on which the score and its threshold were chosen."""
    report(
        {
            "later half": cut(mail()[::-1]),
            "later half, no ham": with_ham(0, cut(mail()[::-1])),
            "earlier half, 100 ham": with_ham(100, cut(mail())),
            "earliest quarter": cut(mail(), 0.25),
            "spam and easy_ham": by_folder("spam", "easy_ham"),
            "spam_2 and easy_ham_2": by_folder("spam_2", "easy_ham_2"),
        }
    )


def fresh_splits() -> None:
    """Splits that played no part in that choice."""
    report(
        {
            "earliest three quarters": cut(mail(), 0.75),
            "latest quarter": cut(mail()[::-1], 0.25),
            "random half": cut(shuffled(mail(), 1)),
            "random tenth": cut(shuffled(mail(), 2), 0.1),
            "spam and easy_ham_2": by_folder("spam", "easy_ham_2"),
            "spam_2 and easy_ham": by_folder("spam_2", "easy_ham"),
        }
    )


def sms() -> None:
    texts = [Sample(row["label"], row["text"]) for row in records("sms-spam")]
    report(
        {
            "first half": cut(texts),
            "first half, no ham": with_ham(0, cut(texts)),
            "second half": cut(texts[::-1]),
            "random half": cut(shuffled(texts, 1)),
        }
    )


def invented_texts(count: int, seed: int) -> Iterator[str]:
    """120 words of Zipf's distribution, so that some pairs of words are in most of the texts."""
    words = [f"w{rank}" for rank in range(50_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    chance = random.Random(seed)
    for _ in range(count):
        yield " ".join(chance.choices(words, cum_weights=weights, k=120))


def one_check(learned: int = 100_000, rounds: int = 30) -> None:
    """A whole process against a large filter. The target is twice the bare imports."""
    # Every spam ends alike, so these shingles are in all of them and in no ham.
    ending = " ".join(f"ending{number}" for number in range(60))
    path = CACHE / f"spam-{learned}.db"
    CACHE.mkdir(parents=True, exist_ok=True)
    with fh.SpamFilter(path) as spam_filter:
        if not path.exists() or spam_filter.counts["spam"] < learned * 0.9:
            spam_filter.learn_many(enumerate(invented_texts(learned // 10, seed=1)), "ham")
            spam = (f"{text} {ending}" for text in invented_texts(learned * 9 // 10, seed=2))
            spam_filter.learn_many(enumerate(spam), "spam")

    edited = f"Dear Ann, {next(invented_texts(1, seed=2))} {ending}"
    headers = "From: a@example.com\nSubject: offer\nContent-Type: text/{}\n\n"
    messages = {
        "plain spam": (headers.format("plain") + edited).encode(),
        "HTML spam": f"{headers.format('html')}<p>{edited}</p>".encode(),
        "ham": (ROOT / "corpora/mail/incoming/lunch.eml").read_bytes(),
    }
    rivals = {"bare imports": process(sys.executable, "-c", "import click, sqlite3, email.parser")}
    for name, message in messages.items():
        rivals[f"{US}, {name}"] = process(*FUZZYHASH, "spam", "check", path, input=message)
    race(
        f"spam check against {learned:,} learned messages",
        rivals,
        rounds=rounds,
        remark=lambda _, output: output.decode().strip(),
    )


CASES = [catch, tuning_splits, fresh_splits, sms, one_check]
