"""What the page shows of a search for passages. The limits here bound its size."""

from functools import partial
from itertools import islice

import numpy as np

from fuzzyhash.reports.page import fill_page
from fuzzyhash.reports.page.data import listed_notes
from fuzzyhash.reports.page.details import Json, short_name
from fuzzyhash.reports.passages import PlaceEntry, whereabouts
from fuzzyhash.reuse.check import Stretches
from fuzzyhash.reuse.findings import Findings

MOST_PASSAGES, MOST_WHOLE, MOST_PLACES = 2000, 100, 10
# Characters of a long passage's two ends, and of the text around it. A byte takes eight.
HEAD, TAIL, AROUND = 1200, 320, 96


def write_page(findings: Findings, path: str) -> None:
    shown = findings.most_telling(MOST_WHOLE)[:MOST_PASSAGES]
    places = findings.first_places(shown, MOST_PLACES)
    describe = partial(_place, findings.inputs.unit)
    described = map(describe, findings.place_entries(places), _excerpts(findings, places))
    _, bounds, words, whole = findings.passages[:4]
    outline = findings.outline()
    passages = [
        {
            "words": int(words[number]),
            "unit": "words" if findings.passages.places["line"][bounds[number]] else "bytes",
            "count": (count := int(bounds[number + 1] - bounds[number])),
            "whole": bool(whole[number]),
            "places": list(islice(described, min(count, MOST_PLACES))),
        }
        for number in shown
    ]
    data = {
        **outline,
        "count": len(findings),
        "holders": findings.holders,
        "passages": passages,
        "skipped": listed_notes(outline["skipped"]),
        "warnings": listed_notes(outline["warnings"]),
    }
    fill_page("passages.html", ("text", "overview", "passages"), data, path)


def _place(kind: str, place: PlaceEntry, excerpt: Json) -> Json:
    name, where = short_name(place["id"]), whereabouts(place, kind)
    return {"name": name, "where": where, "reference": place["reference"], **excerpt}


def _excerpts(findings: Findings, places: Stretches) -> list[Json]:
    starts, ends = places["start"].astype(np.int64), places["end"].astype(np.int64)
    head, tail, around = np.array([[HEAD], [TAIL], [AROUND]]) // np.where(places["line"], 1, 8)
    is_long = ends - starts > 2 * tail + head
    gap = np.where(is_long, starts + head, ends), np.where(is_long, ends - tail, ends)
    froms = np.column_stack([np.maximum(starts - around, 0), starts, gap[1], ends])
    tos = np.column_stack([starts, gap[0], ends, ends + around])
    pieces = findings.excerpts(places["position"].repeat(4), froms.ravel(), tos.ravel())
    texts = (each if isinstance(each, str) else each.hex(" ") + " " for each in pieces)
    return [
        dict(zip(("before", "head", "tail", "after"), islice(texts, 4), strict=True), leftOut=size)
        for size in (gap[1] - gap[0]).tolist()
    ]
