"""Choose the bucket keys of a search. They only save time: a method without any is scanned."""

from fuzzyhash.buckets.keys import KeyMaker
from fuzzyhash.digests.digest import Scheme
from fuzzyhash.search.hits import Limit

# Keys are worth having if unrelated digests share one at most this often. A candidate that is
# fetched from anywhere costs hundreds of times as much as a row in a scan.
FETCHED_SHARE = 0.002


def choose_keys(scheme: Scheme, limit: Limit, share: float = FETCHED_SHARE) -> KeyMaker:
    """Keys that serve `limit`, unless unrelated digests would meet more often than `share`."""
    plan = scheme.key_type.choose(scheme, limit.accepts, share) if scheme.key_type else None
    return planned_keys(scheme, plan)


def planned_keys(scheme: Scheme, plan: dict[str, int] | None) -> KeyMaker:
    maker: KeyMaker = scheme.key_type(scheme, **plan) if plan else KeyMaker(scheme.width)
    return maker
