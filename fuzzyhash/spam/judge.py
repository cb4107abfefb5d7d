"""Judge one message against a filter's file: find the spams nearest to it, and take the measures.

This reads a bounded number of rows for each token of the message, however many were learned.
"""

from collections import Counter
from collections.abc import Sequence, Set
from itertools import chain
from typing import NamedTuple

from fuzzyhash.sources.documents.mail import Body
from fuzzyhash.spam import score
from fuzzyhash.spam.file import BUCKET_DEPTH, Counts, Entry, SpamFile, Version1File
from fuzzyhash.spam.reading import Reading, without_banner
from fuzzyhash.spam.shingles import links_of, pairs_of, shingles_of, subject_words_of, words_of

SHORTLIST, FINALISTS = 64, 4  # spams ranked by their size too, and spams compared in full
SHORTEST_OPENING, LONGEST_OPENING = 8, 60  # pairs of words
MOST_OPENING_LINES = 12
OPENING_SHARE = 0.88  # of a spam at most; beyond it, the opening is the spam and the rest filler
HIGHEST_WORDING = 0.99  # only a copy scores 1


class Judgement(NamedTuple):
    body: Body  # the part of the message that was judged
    subject: str = ""
    match: str | int | None = None
    resemblance: float = 0.0
    containment: float = 0.0
    wording: float = 0.0

    @property
    def score(self) -> float:
        return round(max(self.resemblance, self.containment, self.wording), 4)


def judge(file: SpamFile, reading: Reading) -> Judgement | None:
    """None if the message says too little to be judged."""
    shingles = shingles_of(without_banner(reading.body))
    if not shingles:
        return None
    copies = file.copies_of(shingles)
    if "ham" in copies:
        return Judgement(reading.body, reading.subject)
    if copies:
        return _judge(file, reading.body, reading.subject, list(map(file.entry, copies.values())))
    if reading.own == reading.body:
        return _judge(file, reading.body, reading.subject)
    # A quotation counts only in a spam that poses as a reply: there, the rest is known too.
    own = set(shingles_of(without_banner(reading.own)))
    telling = own - file.in_ham(own)
    spams = nearest(file, list(telling)) if len(telling) > score.CHANCE_SHINGLES else []
    if any(len(own & spam.shingles) > len(own) / 2 for spam in spams):
        return _judge(file, reading.body, reading.subject, spams)
    reply = _judge(file, reading.own, reading.subject)
    # But it may speak for the reply, whose own text is often too short to go by.
    whole = reply.wording and _wording(file, shingles, reading.body.text, reading.subject)
    return reply._replace(wording=min(reply.wording, whole))


def _judge(file: SpamFile, whole: Body, subject: str, spams: Sequence[Entry] = ()) -> Judgement:
    # Filler can make any part of a spam look like a banner or a footer, or push it past the
    # shingles that count. So containment looks at all of the text.
    pairs, links = pairs_of(whole.text), links_of(whole.text, whole.links).keys()
    body = without_banner(whole)
    shingles = shingles_of(body)
    spams = spams or nearest(file, list({*shingles, *pairs, *links}))
    in_ham = file.in_ham({each for spam in spams for each in spam.shingles})

    openings = (_opening(body.text, set(shingles), spam.shingles, in_ham) for spam in spams[:1])
    if opening := next(openings, 0):
        body = body._replace(text=body.text[opening:])
        shingles = shingles_of(body)

    closest = Judgement(body, subject)
    for spam in spams:
        candidate = closest._replace(
            match=spam.name,
            resemblance=score.resemblance(shingles, spam.shingles, in_ham),
            containment=score.containment(pairs, links, spam.shingles, in_ham),
        )
        closest = max(closest, candidate, key=lambda each: each.score)
    if not shingles or isinstance(file, Version1File):
        return closest
    wording = _wording(file, shingles, body.text, subject)
    if wording and spams and closest.match is None:
        closest = closest._replace(match=spams[0].name)
    return closest._replace(wording=wording)


def nearest(file: SpamFile, shingles: Sequence[int]) -> list[Entry]:
    """The spams most likely to be the closest, best first, and the one most likely to be inside."""
    in_ham = file.in_ham(shingles)
    buckets = file.spam.newest([each for each in shingles if each not in in_ham], BUCKET_DEPTH)
    votes = Counter(chain.from_iterable(ids for ids in buckets if len(ids) < BUCKET_DEPTH))
    # A bucket that was cut off names only its newest spams, so it must not outvote the others.
    weak_votes = Counter(chain.from_iterable(ids for ids in buckets if len(ids) == BUCKET_DEPTH))
    sizes = file.sizes(id for each in (votes, weak_votes) for id, _ in each.most_common(SHORTLIST))

    def closeness(id: int) -> float:
        return (votes[id] + weak_votes[id] / 8) / (len(shingles) + sizes[id])

    def share_inside(id: int) -> float:
        return (votes[id] + weak_votes[id]) / (sizes[id] + score.CONTAINED_SMOOTHING)

    closest = sorted(sizes, key=closeness, reverse=True)[:FINALISTS]
    inside = sorted(sizes, key=share_inside, reverse=True)[:1]
    return list(map(file.entry, dict.fromkeys(closest + inside)))


def _opening(text: str, message: Set[int], spam: Set[int], in_ham: Set[int]) -> int:
    """The length of the first few lines, if they are all that the message shares with the spam."""
    opening: set[int] = set()
    length = 0
    for line in text.splitlines(keepends=True)[:MOST_OPENING_LINES]:
        longer = set(pairs_of(text[: length + len(line)]))
        if not longer <= spam:
            break
        opening, length = longer, length + len(line)
    is_set_aside = (
        SHORTEST_OPENING <= len(opening) <= min(LONGEST_OPENING, OPENING_SHARE * len(spam))
        and text[length:].strip()
        and score.is_boilerplate(opening, message, spam - in_ham)
    )
    return length if is_set_aside else 0


def _wording(file: SpamFile, shingles: list[int], text: str, subject: str) -> float:
    totals = file.totals()
    if not all(totals):
        return 0.0
    words = words_of(text)
    keys = {*shingles, *words, *subject_words_of(subject)}
    counts, unseen = file.counts(keys), Counts()
    spelled = [counts.get(key, unseen) for key, word in words.items() if word.isalpha()]
    newsletters = file.count_newsletters()
    indicator = score.indicator((counts.get(key, unseen) for key in keys), totals)
    trusted = min(HIGHEST_WORDING, score.trust(totals, newsletters, spelled) * indicator)
    if newsletters >= score.ENOUGH_NEWSLETTERS:
        return max(0.0, trusted)
    return max(score.stock_share([counts.get(key, unseen) for key in shingles], totals), trusted)
