"""The score that a filter of version 1 was learned for, so that it catches all that it did.

Its hashes are of messages as they were written, disguises and all, and it holds no words.
"""

from fuzzyhash.sources.documents.mail import Body
from fuzzyhash.spam.file import Counts, SpamFile
from fuzzyhash.spam.judge import Judgement, nearest
from fuzzyhash.spam.score import resemblance, stock_share
from fuzzyhash.spam.shingles import shingles_of


def judge_as_written(file: SpamFile, body: Body) -> Judgement | None:
    shingles = shingles_of(body)
    if not shingles:
        return None
    copy = file.copies_of(shingles).get("spam")
    counts = file.counts(shingles)
    stock = stock_share([counts.get(key, Counts()) for key in shingles], file.totals())
    closest, match = 0.0, None
    for spam in nearest(file, shingles) if copy is None else [file.entry(copy)]:
        similarity = resemblance(shingles, spam.shingles, file.in_ham(spam.shingles))
        if similarity > closest or (stock and match is None):
            closest, match = similarity, spam.name
    return Judgement(body, match=match, resemblance=closest, wording=stock)
