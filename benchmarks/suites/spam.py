"""The spam filter: what it catches, how often it is wrong, and how long one check takes."""

import random
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from email.parser import BytesHeaderParser
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple

import fuzzyhash as fh
from benchmarks.disguises import DISGUISES, as_mail
from benchmarks.inputs import CACHE, data_file, records
from benchmarks.timing import FUZZYHASH, ROOT, US, process, race
from fuzzyhash.spam.reading import read

BOGOFILTER_CUTOFF = 0.99  # its default
STYLED_PAGE = (
    "<style>.wide {{ width: 100% }} td {{ font: 14px Arial; color: #333 }}</style>"
    '<table class="wide" bgcolor="white"><td style="background: rgb(250, 250, 250)">{}</table>'
)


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


def learn(spam_filter: fh.SpamFilter, samples: list[Sample]) -> None:
    for label in ("spam", "ham"):
        kind = (each.message for each in samples if each.is_spam == (label == "spam"))
        spam_filter.learn_many(enumerate(kind), label)


def rates_of(checked: list[Sample], scores: list[float], threshold: float) -> Rates:
    spam = [score for each, score in zip(checked, scores, strict=True) if each.is_spam]
    ham = [score for each, score in zip(checked, scores, strict=True) if not each.is_spam]
    highest = max(ham)
    caught = sum(score >= threshold for score in spam) / len(spam)
    caught_at_best = sum(score > highest for score in spam) / len(spam)
    false_alarms = sum(score >= threshold for score in ham)
    return Rates(threshold, caught, false_alarms, len(ham), highest, caught_at_best)


def measure(split: Split) -> Rates:
    learned, checked = split
    with tempfile.TemporaryDirectory() as folder, fh.SpamFilter(Path(folder, "db")) as spam_filter:
        learn(spam_filter, learned)
        scores = [spam_filter.check(each.message).score for each in checked]
        return rates_of(checked, scores, spam_filter.threshold)


def measure_bogofilter(split: Split) -> Rates:
    """As its GETTING.STARTED advises: the default settings, and every message registered whole."""
    learned, checked = split
    with tempfile.TemporaryDirectory() as folder:

        def run(option: str, samples: list[Sample]) -> list[str]:
            paths = [Path(folder, f"{option}{number}") for number in range(len(samples))]
            for path, (_, message) in zip(paths, samples, strict=True):
                # An SMS becomes a body, or it would be taken for a header.
                path.write_bytes(
                    message if isinstance(message, bytes) else f"\n{message}\n".encode()
                )
            command = ["bogofilter", "-C", "-d", folder, "-b", option]
            names = "".join(f"{path}\n" for path in paths)
            done = subprocess.run(command, input=names, capture_output=True, text=True)
            if done.returncode > 2:
                raise RuntimeError(done.stderr)
            return done.stdout.splitlines()

        run("-s", [each for each in learned if each.is_spam])
        run("-n", [each for each in learned if not each.is_spam])
        scores = [float(line.split()[-1]) for line in run("-TT", checked)]
    return rates_of(checked, scores, BOGOFILTER_CUTOFF)


def report(splits: dict[str, Split]) -> None:
    filters = {US: measure}
    if shutil.which("bogofilter"):
        filters["bogofilter"] = measure_bogofilter
    print(f"{'learned':<38}threshold  caught  false alarms  highest ham  caught above it")
    for name, split in splits.items():
        for filter_name, measured in filters.items():
            rates = measured(split)
            alarms = f"{rates.false_alarms} of {rates.hams:,}"
            print(
                f"{name:<27}{filter_name:<11}{rates.threshold:>9.2f}{rates.caught:>8.1%}"
                f"{alarms:>14}{rates.highest_ham:>13.3f}{rates.caught_at_best:>17.1%}",
                flush=True,
            )


def catch() -> None:
    """The split of the targets: 65% at the default, and 80% at the best threshold."""
    report({"earlier half": cut(mail())})


def tuning_splits() -> None:
    """The constants were chosen on these, and on the split of the targets."""
    pool, texts = cut(mail())[0], cut(sms_texts())[0]

    def without_newsletters(split: Split) -> Split:
        learned, checked = split
        hard = [each for each in learned if each.folder == "hard_ham"]
        return [each for each in learned if each.folder != "hard_ham"], checked + hard

    report(
        {
            "earlier half, 100 ham": with_ham(100, cut(mail())),
            "later half": cut(mail()[::-1]),
            "first quarter": cut(pool),
            "second quarter": cut(pool[::-1]),
            "random quarter": cut(shuffled(pool, 5)),
            "first, no hard_ham": without_newsletters(cut(pool)),
            "second, no hard_ham": without_newsletters(cut(pool[::-1])),
            "first, 100 ham": with_ham(100, cut(pool)),
            "first, no ham": with_ham(0, cut(pool)),
            "SMS, first quarter": cut(texts),
        }
    )


def other_splits() -> None:
    """The weight of wording without newsletters was lowered after false alarms on the last four."""
    report(
        {
            "earlier half, no ham": with_ham(0, cut(mail())),
            "later half, no ham": with_ham(0, cut(mail()[::-1])),
            "earliest quarter": cut(mail(), 0.25),
            "earliest three quarters": cut(mail(), 0.75),
            "latest quarter": cut(mail()[::-1], 0.25),
            "random half": cut(shuffled(mail(), 1)),
            "random tenth": cut(shuffled(mail(), 2), 0.1),
            "spam and easy_ham": by_folder("spam", "easy_ham"),
            "spam_2 and easy_ham_2": by_folder("spam_2", "easy_ham_2"),
            "spam and easy_ham_2": by_folder("spam", "easy_ham_2"),
            "spam_2 and easy_ham": by_folder("spam_2", "easy_ham"),
        }
    )


def fresh_splits() -> None:
    """First run after the score was settled, though of the same messages."""
    report(
        {
            "random third": cut(shuffled(mail(), 11), 1 / 3),
            "latest two thirds": cut(mail()[::-1], 2 / 3),
        }
    )


def sms_texts() -> list[Sample]:
    return [Sample(row["label"], row["text"]) for row in records("sms-spam")]


def sms() -> None:
    texts = sms_texts()
    report(
        {
            "first half": cut(texts),
            "first half, no ham": with_ham(0, cut(texts)),
            "second half": cut(texts[::-1]),
            "random half": cut(shuffled(texts, 1)),
        }
    )


def disguises(count: int = 100) -> None:
    """Learned spams of the later half, sent again in each disguise. The target is 95% of each."""
    earlier, later = cut(mail())
    bodies = (read(each.message).message.body.text for each in shuffled(later, 3) if each.is_spam)
    texts = list(islice((text for text in bodies if len(text.split()) >= 10), count))
    hams = shuffled([each for each in earlier if not each.is_spam], 4)
    unlearned = (read(each.message).message.own.text for each in hams[1000:1200])
    filler = [word for text in unlearned for word in text.split() if word.isalpha()]
    with tempfile.TemporaryDirectory() as folder:
        filters = {name: fh.SpamFilter(Path(folder, name)) for name in ("no ham", "1,000 ham")}
        for spam_filter in filters.values():
            spam_filter.learn_many(enumerate(map(as_mail, texts)), "spam")
        learn(filters["1,000 ham"], hams[:1000])
        print(f"{'caught':<32}", *(f"{name:>10}" for name in filters))
        for name, disguise in DISGUISES.items():
            chance = random.Random(name)
            sent = [disguise(text, filler, chance) for text in texts]
            caught = (
                sum(map(bool, map(each.check, sent))) / len(sent) for each in filters.values()
            )
            print(f"{name:<32}", *(f"{share:>10.0%}" for share in caught), flush=True)
        for spam_filter in filters.values():
            spam_filter.close()


def invented_texts(count: int, seed: int) -> Iterator[str]:
    """120 words of Zipf's distribution, so that some pairs of words are in most of the texts."""
    words = [f"w{rank}" for rank in range(50_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    chance = random.Random(seed)
    for _ in range(count):
        yield " ".join(chance.choices(words, cum_weights=weights, k=120))


def one_check(learned: int = 100_000, rounds: int = 30) -> None:
    """A whole process against a large filter. The target is 1.5 times the bare imports."""
    # Every spam ends alike, so these shingles are in all of them and in no ham.
    ending = " ".join(f"ending{number}" for number in range(60))
    path = CACHE / f"spam-2-{learned}.db"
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
        "styled spam": f"{headers.format('html')}{STYLED_PAGE.format(edited)}".encode(),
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


CASES = [catch, tuning_splits, other_splits, fresh_splits, sms, disguises, one_check]
