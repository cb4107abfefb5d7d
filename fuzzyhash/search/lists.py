"""Bring the entries of a digest list into an index without losing any."""

from collections.abc import Iterable

from xxhash import xxh3_64_hexdigest

from fuzzyhash.digests.digest import Digest
from fuzzyhash.search.folders import Added
from fuzzyhash.search.index import Index


def add_listed(index: Index, listed: Iterable[tuple[str, Digest]], result: Added) -> None:
    """A feed gives one name to many digests, so a name that is taken gets a mark of the digest."""
    held = set(index)
    new: dict[str, Digest] = {}
    for name, digest in listed:
        for id in (name, f"{name} #{xxh3_64_hexdigest(digest.packed)}"):
            known = index.get(id) if id in held else new.get(id)
            if known is None:
                new[id] = digest
                break
            if known == digest:
                result.unchanged += 1
                break
    index.add_many(new)
    result.added += len(new)
