"""The phrases of a message that weigh most, for spam or against it.

A phrase is a link, a word, or a run of pairs of words that all lean one way. Its weight is the sum
of their log-odds. The file holds only hashes, so the text comes from the message.
"""

from collections.abc import Iterator
from itertools import groupby, pairwise
from math import log
from typing import NamedTuple

from fuzzyhash.spam import shingles
from fuzzyhash.spam.file import Counts, SpamFile
from fuzzyhash.spam.judge import Judgement
from fuzzyhash.spam.score import spamminess

MOST_PHRASES = 8
LONGEST_PHRASE = 9  # pairs of words


class Phrase(NamedTuple):
    text: str
    weight: float  # above zero for spam, and below it for ham


def heaviest_phrases(file: SpamFile, judgement: Judgement, is_spam: bool) -> list[Phrase]:
    """For spam, those that speak for it most. For other mail, the heaviest of either kind."""
    body = judgement.body
    text = shingles.with_and_without_footer(body.text)[1]
    words = [word for word in shingles.split_words(shingles.without_links(text)) if word.isalnum()]
    pairs = [(shingles.pairs_of(" ".join(pair)) or [0])[0] for pair in pairwise(words)]
    singles = shingles.links_of(text, body.links) | shingles.words_of(text)
    singles |= shingles.subject_words_of(judgement.subject)

    counts, totals = file.counts({*pairs, *singles}), file.totals()

    def weight(key: int) -> float:
        chance = spamminess(counts.get(key, Counts()), totals)
        return log(chance / (1 - chance))

    weights = dict(_runs(words, list(map(weight, pairs))))
    weights |= {token: weight(key) for key, token in singles.items()}
    phrases = [Phrase(text, round(each, 1)) for text, each in weights.items() if each]
    phrases.sort(key=lambda phrase: -phrase.weight if is_spam else -abs(phrase.weight))
    return phrases[:MOST_PHRASES]


def _runs(words: list[str], weights: list[float]) -> Iterator[tuple[str, float]]:
    """`weights` are those of the pairs of `words`."""

    def leaning(place: int) -> int:
        return (weights[place] > 0) - (weights[place] < 0)

    for _, run in groupby(range(len(weights)), leaning):
        places = list(run)
        for start in places[::LONGEST_PHRASE]:
            end = min(start + LONGEST_PHRASE, places[-1] + 1)
            yield " ".join(words[start : end + 1]), sum(weights[start:end])
