"""The one place that chooses a matcher, from the user's options and from what the documents are."""

from typing import Any, TypedDict

from fuzzyhash.digests.methods import scheme_for
from fuzzyhash.duplicates.matchers.base import KindMatcher, Matcher
from fuzzyhash.duplicates.matchers.shingling import Shingling
from fuzzyhash.errors import refuse_options
from fuzzyhash.sources.inputs import Unit

TYPOS = {"shingle": "letters:3", "threshold": 0.6}  # chosen by the benchmark records.choice


class Matching(TypedDict, total=False):
    """What counts as a match. docs/dedupe.md describes each option."""

    method: str | None
    threshold: float | None
    max_distance: int | None
    shingle: str | None
    typos: bool
    containment: bool
    ignore_common: float | None
    count_boilerplate: bool
    exact: bool
    bands: int | None
    rows: int | None


def choose_matcher(unit: Unit, matching: Matching, pairs: bool) -> Matcher:
    given: dict[str, Any] = {
        name: value for name, value in matching.items() if value is not None and value is not False
    }
    if given.get("method") == "minhash":
        del given["method"]
    count_boilerplate = given.pop("count_boilerplate", False) or unit != "files" or pairs
    if given.pop("exact", False):
        from fuzzyhash.duplicates.matchers.identity import IdentityMatcher

        return IdentityMatcher.checked(unit == "files", **given)
    if unit == "vectors":
        from fuzzyhash.duplicates.matchers.cosine.matcher import CosineMatcher

        return CosineMatcher.checked(**given)

    if given.pop("typos", False):
        refuse_options("typos", method=given.get("method"), shingle=given.get("shingle"))
        given = TYPOS | given
    method, shingle = given.pop("method", "minhash"), given.pop("shingle", None)
    scheme = scheme_for(method, str, {} if shingle is None else {"shingle": shingle})
    shingling = Shingling.parse(shingle, bytes_may_be_text=unit != "files")
    if method == "minhash":
        from fuzzyhash.duplicates.matchers.jaccard.matcher import JaccardMatcher

        return JaccardMatcher.checked(shingling, count_boilerplate=count_boilerplate, **given)

    from fuzzyhash.duplicates.matchers.digests.matcher import DigestMatcher

    return DigestMatcher.checked(
        method, shingling if "shingle" in scheme.settings else None, **given
    )


def choose_kinds(unit: Unit, matcher: Matcher) -> tuple[KindMatcher, ...]:
    """A run that compares files by their bytes on disk does so with pictures too."""
    if unit != "files" or not matcher.reads_text:
        return ()
    from fuzzyhash.duplicates.matchers.pictures.matcher import PictureMatcher

    return (PictureMatcher(matcher.describe()["threshold"]),)
