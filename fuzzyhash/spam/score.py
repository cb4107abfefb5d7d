"""How much a message looks like the spam that was learned, from 0 to 1.

The score is the greatest of three measures. `resemblance` finds an edited copy of one known spam,
and `containment` a known spam amid filler. Wording finds a new spam in the words that several spams
use: by Robinson's `indicator`, and by `stock_share` too while few wanted newsletters are known.
docs/spam.md has the rates that they reach, and the messages on which the constants were chosen.
"""

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from itertools import takewhile
from math import ceil, exp, fsum, inf, log

from fuzzyhash.spam.file import Counts

CAUTIOUS_THRESHOLD, TRAINED_THRESHOLD = 0.3, 0.13
ENOUGH_HAM = 1000

CHANCE_SHINGLES = 2  # unrelated messages often share this many
LEAST_REST = 4  # shingles that a spam needs beside a passage, for that to be its boilerplate
CONTAINED_SMOOTHING = 6  # shingles added to each spam: a long text may hold a short one by chance

PRIOR_STRENGTH = 0.15  # Robinson's s: how many messages the guess of one half is worth
HAM_BIAS = 1.5  # a false alarm costs more than a miss
LEAST_DEVIATION = 0.3  # from one half; a token that is nearer counts as neutral
# Chances that are added to those of each message, so that a few words alone never make it spam.
PRESUMED = {0.5: 15, 0.05: 2}

CAUTIOUS_TRUST, FULL_TRUST = 0.55, 2.6
ENOUGH_NEWSLETTERS, ENOUGH_OF_EACH = 140, 100
USUAL = 0.005  # a word is usual in ham if more than this share of the hams have it
FAMILIAR = 0.3  # in a language that ham knows, at least this share of a message's words are usual

STOCK_WEIGHT, HAM_ONLY_WEIGHT = 2, 10
STOCK_SMOOTHING = 40  # neutral shingles added to each message: a short one needs a greater share
MISSED_IN_HAM = 4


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


def containment(pairs: Sequence[int], links: Set[int], spam: Set[int], in_ham: Set[int]) -> float:
    """The square of the share of a spam that a message holds, whatever else it holds."""
    telling = spam - in_ham
    shared = telling & {*pairs, *links}
    ends = {*takewhile(spam.__contains__, pairs), *takewhile(spam.__contains__, reversed(pairs))}
    if is_boilerplate(ends | links, shared, telling):
        return 0.0
    return (max(0, len(shared) - CHANCE_SHINGLES) / (len(telling) + CONTAINED_SMOOTHING)) ** 2


def is_boilerplate(passage: Set[int], message: Set[int], spam: Set[int]) -> bool:
    """Whether a spam has more to say than `passage`, and the message lacks nearly all of that."""
    rest = spam - passage
    return len(rest) >= LEAST_REST and len(rest & message) < len(rest) / 4


def spamminess(token: Counts, totals: Counts) -> float:
    """Robinson's f(w): the chance that a message with this token is spam, or 0.5 if unclear."""
    in_spam = token.spam / max(1, totals.spam)
    in_ham = HAM_BIAS * token.ham / max(1, totals.ham)
    seen = token.spam + token.ham
    observed = seen * in_spam / (in_spam + in_ham) if seen else 0
    chance = (PRIOR_STRENGTH / 2 + observed) / (PRIOR_STRENGTH + seen)
    return min(chance, 1 - 1e-9) if abs(chance - 0.5) >= LEAST_DEVIATION else 0.5


def indicator(tokens: Iterable[Counts], totals: Counts) -> float:
    """Robinson's indicator (P − Q) / (P + Q) ("Spam Detection", 2002), from −1 to 1.

    P and Q are one less the geometric means of 1 − f and of f. Fisher's method takes the tokens
    for independent, and so is certain that a long newsletter is spam; a mean is not.
    """
    chances = Counter(PRESUMED)
    for token, count in Counter(tokens).items():
        # What one spam alone has is for `resemblance` to weigh: it may be a sender's template.
        chances[0.5 if token == Counts(spam=1) else spamminess(token, totals)] += count
    size = chances.total()
    for_spam = 1 - exp(fsum(count * log(1 - each) for each, count in chances.items()) / size)
    for_ham = 1 - exp(fsum(count * log(each) for each, count in chances.items()) / size)
    return (for_spam - for_ham) / (for_spam + for_ham)


def trust(totals: Counts, newsletters: int, words: Sequence[Counts]) -> float:
    """What `indicator` is multiplied by. It means little where no ham is like the message.

    Until wanted newsletters are learned, all advertising reads as spam, and so does all mail in a
    language that only spam is written in. `words` are those of the message.
    """
    growth = (FULL_TRUST - CAUTIOUS_TRUST) * min(1, newsletters / ENOUGH_NEWSLETTERS) ** 2
    usual = sum(word.ham > USUAL * totals.ham for word in words) / max(1, len(words))
    familiarity = min(1, usual / FAMILIAR) ** 2
    return (CAUTIOUS_TRUST + growth) * min(1, min(totals) / ENOUGH_OF_EACH) * familiarity


def stock_share(shingles: Sequence[Counts], totals: Counts) -> float:
    """The weighted share of a message's shingles that are in several spams and in no ham.

    It catches less than a trusted `indicator`, but is not misled by an unknown kind of newsletter.
    """
    # Were it as common in ham as in spam, MISSED_IN_HAM of the learned hams would have had it.
    needed = max(2, ceil(MISSED_IN_HAM * totals.spam / totals.ham)) if totals.ham else inf
    in_ham = [each for each in shingles if each.ham]
    # In a language that no ham is written in, every common phrase would pass for stock.
    stock = min(sum(each.spam >= needed and not each.ham for each in shingles), 2 * len(in_ham))
    against = len(shingles) - stock + HAM_ONLY_WEIGHT * sum(not each.spam for each in in_ham)
    return STOCK_WEIGHT * stock / (STOCK_WEIGHT * stock + against + STOCK_SMOOTHING)
