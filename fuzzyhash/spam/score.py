"""How much a message looks like the spam that was learned, from 0 to 1.

The score is the greater of two measures. `resemblance` finds an edited copy of one known spam, and
`stock_share` a new one that is put together from phrases that many spams use. To both, a shingle
that any ham contains is no evidence of spam. docs/spam.md has the rates that they reach.
"""

from collections.abc import Sequence, Set
from math import ceil, inf

CHANCE_SHINGLES = 2  # unrelated messages often share this many

STOCK_WEIGHT, HAM_ONLY_WEIGHT = 2, 10
SMOOTHING = 40  # neutral shingles added to each message, so that a short one needs a greater share
MISSED_IN_HAM = 4

CAUTIOUS_THRESHOLD, TRAINED_THRESHOLD = 0.3, 0.13
ENOUGH_HAM = 1000


def default_threshold(ham_count: int) -> float:
    """Falls as ham is learned: until then, everyday phrases pass for evidence of spam."""
    untrained = max(0, 1 - ham_count / ENOUGH_HAM)
    return round(TRAINED_THRESHOLD + untrained * (CAUTIOUS_THRESHOLD - TRAINED_THRESHOLD), 4)


def resemblance(message: Sequence[int], spam: Set[int], in_ham: Set[int]) -> float:
    """The Jaccard similarity of a message, whose shingles are in order, and a spam.

    Ham's shingles drop out of the spam, and out of the message where the spam has them too.
    """
    telling = spam - in_ham
    places = [place for place, shingle in enumerate(message) if shingle in telling]
    union = len(telling) + sum(shingle not in spam for shingle in message)
    if places and len(places) == union:
        return 1.0
    # Weights fall from 2 at the top to 0 at the end, where a shared passage is likely boilerplate.
    weighted = sum(2 - (2 * place + 1) / len(message) for place in places)
    beyond_chance = min(len(places), weighted) - CHANCE_SHINGLES
    return beyond_chance / (union - CHANCE_SHINGLES) if beyond_chance > 0 else 0.0


def spams_for_stock(spam_count: int, ham_count: int) -> float:
    """In how many spams a shingle must be for its absence from ham to mean something.

    Were it as common in ham as in spam, MISSED_IN_HAM of the learned hams would have had it.
    """
    return max(2, ceil(MISSED_IN_HAM * spam_count / ham_count)) if ham_count else inf


def stock_share(*, total: int, stock: int, in_ham: int, ham_only: int) -> float:
    """The weighted share of a message's `total` shingles that are spam's stock phrases.

    `in_ham` of them are in some ham, and `ham_only` of those are in no spam.
    """
    # In a language that no ham is written in, every common phrase would pass for stock.
    stock = min(stock, 2 * in_ham)
    evidence = STOCK_WEIGHT * stock
    return evidence / (evidence + total - stock + HAM_ONLY_WEIGHT * ham_only + SMOOTHING)
