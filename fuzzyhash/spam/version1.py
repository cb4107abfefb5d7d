"""The score that a filter of version 1 was learned for, so that it catches all that it did.

Its hashes are of messages as they were written, disguises and all, and it holds no words.
"""

from math import ceil, inf

from fuzzyhash.sources.documents.mail import Body
from fuzzyhash.spam.file import BUCKET_DEPTH, SpamFile
from fuzzyhash.spam.judge import Judgement, nearest
from fuzzyhash.spam.score import resemblance
from fuzzyhash.spam.shingles import shingles_of

STOCK_WEIGHT, HAM_ONLY_WEIGHT = 2, 10
SMOOTHING = 40  # neutral shingles added to each message, so that a short one needs a greater share
MISSED_IN_HAM = 4


def judge_as_written(file: SpamFile, body: Body) -> Judgement | None:
    shingles = shingles_of(body)
    if not shingles:
        return None
    copy = file.copies_of(shingles).get("spam")
    stock = _stock_share(file, shingles)
    closest, match = 0.0, None
    for spam in nearest(file, shingles) if copy is None else [file.entry(copy)]:
        similarity = resemblance(shingles, spam.shingles, file.in_ham(spam.shingles))
        if similarity > closest or (stock and match is None):
            closest, match = similarity, spam.name
    return Judgement(body, match=match, resemblance=closest, wording=stock)


def _stock_share(file: SpamFile, shingles: list[int]) -> float:
    """The weighted share of the shingles that are in several spams and in no ham."""
    spams, hams = file.totals()
    # Were it as common in ham as in spam, MISSED_IN_HAM of the learned hams would have had it.
    needed = max(2, ceil(MISSED_IN_HAM * spams / hams)) if hams else inf
    in_ham = file.in_ham(shingles)
    ham_only = len(in_ham) - len(file.spam.present(list(in_ham)))
    buckets = file.spam.newest([each for each in shingles if each not in in_ham], BUCKET_DEPTH)
    # In a language that no ham is written in, every common phrase would pass for stock.
    stock = min(sum(len(bucket) >= needed for bucket in buckets), 2 * len(in_ham))
    evidence = STOCK_WEIGHT * stock
    return evidence / (evidence + len(shingles) - stock + HAM_ONLY_WEIGHT * ham_only + SMOOTHING)
