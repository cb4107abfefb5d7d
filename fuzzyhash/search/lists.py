"""Bring the entries of a digest list or of a data set into an index without losing any."""

from collections.abc import Iterable
from typing import Any, Protocol

from xxhash import xxh3_64_hexdigest

from fuzzyhash.digests.digest import Digest
from fuzzyhash.search.folders import Added


class Holder(Protocol):
    """What is needed of an `Index`."""

    def __len__(self) -> int: ...
    def get(self, id: Any) -> Digest | None: ...
    def add_many(self, items: dict[Any, Digest]) -> object: ...


def add_listed(index: Holder, listed: Iterable[tuple[Any, Digest]], result: Added) -> None:
    """A feed gives one name to many digests, and each week's batch has a line 1. So a name that
    is taken gets a mark of the digest."""
    has_entries = bool(len(index))
    new: dict[Any, Digest] = {}
    for name, digest in listed:
        if isinstance(name, int) and name.bit_length() > 63:
            name = str(name)  # an index has no room for it as a number
        for id in (name, f"{name} #{xxh3_64_hexdigest(digest.packed)}"):
            known = index.get(id) if has_entries and id not in new else new.get(id)
            if known is None:
                new[id] = digest
                break
            if known == digest:
                result.unchanged += 1
                break
    index.add_many(new)
    result.added += len(new)
