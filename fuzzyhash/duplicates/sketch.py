"""Reduce the contents of one part to what finds their candidates."""

from typing import Any, NamedTuple

import numpy as np

from fuzzyhash.buckets.bands import Banding
from fuzzyhash.buckets.keys import band_keys
from fuzzyhash.digests.batch import digest_many
from fuzzyhash.digests.digest import Scheme
from fuzzyhash.digests.methods import scheme_for
from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.settings import Settings
from fuzzyhash.features.sets import SetMaker
from fuzzyhash.features.shingle import Chunked, Content, Shingle, TokenHashes


class Sketch(NamedTuple):
    """`arrays` have a value for each document:

    band0, band1, …   for MinHash, its bucket in each band
    shingles          for containment, how many distinct ones it has
    digest, scheme    for other methods, its packed digest and an index into `digest_schemes`
    """

    arrays: Arrays
    blank: list[int]  # these match nothing
    undigested: dict[int, str]  # and these only their exact copies, for the reason given


def sketch_all(contents: list[Content], settings: Settings, ignored: bytes) -> Sketch:
    if settings.banding:
        return _band(contents, settings, settings.banding, ignored)
    if settings.containment:
        maker = SetMaker(ignored)
        counts = np.array(
            [maker.count_distinct(each, settings.shingle_for(each)) for each in contents], np.int64
        )
        return Sketch({"shingles": counts}, np.flatnonzero(counts == 0).tolist(), {})
    return _digest(contents, settings)


def sketch_size(settings: Settings) -> int:
    """The bytes that `sketch_all` keeps of each document."""
    if settings.banding:
        return 8 * settings.banding.bands
    return 8 if settings.containment else scheme_for(settings.method, str, {}).width + 1


def _band(contents: list[Content], settings: Settings, banding: Banding, ignored: bytes) -> Sketch:
    """Signatures live only as long as this call: the band keys are a third of their size."""
    keys = np.empty((banding.bands, len(contents)), np.uint64)
    blank = []
    for shingle, chosen in settings.by_shingle(contents).items():
        all_of_them = len(chosen) == len(contents)
        items: list[Any] = contents if all_of_them else [contents[row] for row in chosen]
        if ignored:
            maker = SetMaker(ignored)
            items = [TokenHashes(maker.packed(item, settings.shingle_for(item))) for item in items]
        pipeline = "tokens" if ignored else str(shingle)
        digests = digest_many(items, shingle=pipeline, size=banding.size, threads=1)
        found = band_keys(digests.packed, digests.width, *banding)
        keys[:, slice(None) if all_of_them else chosen] = (
            np.asarray(found).reshape(-1, banding.bands).T
        )
        blank += [chosen[row] for row in digests.reasons]
    return Sketch({f"band{band}": each for band, each in enumerate(keys)}, blank, {})


def digest_schemes(settings: Settings) -> list[Scheme | None]:
    """None for no digest, and then the scheme of each pipeline."""
    shingles = settings.shingles or [None]
    return [None, *(scheme_for(settings.method, str, _options(each)) for each in shingles)]


def _options(shingle: Shingle | None) -> dict[str, Any]:
    return {"shingle": str(shingle)} if shingle else {}


def _digest(contents: list[Content], settings: Settings) -> Sketch:
    known = digest_schemes(settings)
    packed = np.empty(len(contents), f"V{scheme_for(settings.method, str, {}).width}")
    schemes = np.zeros(len(contents), np.uint8)
    undigested = {}
    for shingle, chosen in settings.by_shingle(contents).items():
        items = [contents[row] for row in chosen]
        digests = digest_many(items, method=settings.method, threads=1, **_options(shingle))
        packed[chosen] = np.frombuffer(digests.packed, packed.dtype)
        for index, (row, digest) in enumerate(zip(chosen, digests, strict=True)):
            if digest is None or digest.degenerate:
                undigested[row] = digests.reasons.get(index, "too short or too uniform to tell")
            else:
                schemes[row] = known.index(digest.scheme)
    blank = [row for row, each in enumerate(contents) if _is_blank(each)]
    return Sketch({"digest": packed, "scheme": schemes}, blank, undigested)


def _is_blank(content: Content) -> bool:
    return not isinstance(content, Chunked) and (not content or content.isspace())
