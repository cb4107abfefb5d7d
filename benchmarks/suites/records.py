"""Short and noisy records: the pair F1 of `typos=True` on eight labelled sets."""

from collections import Counter
from functools import cache
from statistics import mean
from typing import Any

import fuzzyhash as fh
from benchmarks.inputs import records

# Sets of citations, the one kind of which there are several. The choice never sees these three.
HELD_OUT = ("dblp-acm", "respiratory", "stroke")
CHOSEN_ON = ("cddb", "cytology_screening", "febrl3", "haematology", "ocr")
THRESHOLDS = (0.5, 0.55, 0.6, 0.65, 0.7)


@cache
def _labelled(name: str) -> tuple[list[str], list[Any]]:
    rows = [row for row in records("labelled-records") if row["set"] == name]
    return [row["text"] for row in rows], [row["group"] for row in rows]


def _f1(name: str, found: list[fh.Pair]) -> float:
    _, groups = _labelled(name)
    wanted = sum(size * (size - 1) // 2 for size in Counter(groups).values())
    return 2 * sum(groups[a] == groups[b] for a, b, _ in found) / (wanted + len(found))


def _pairs(name: str, **options: Any) -> list[fh.Pair]:
    return fh.pairs(_labelled(name)[0], **options)


def choice() -> None:
    """The mean F1 of each setting on the five sets that `typos` was chosen on."""
    print(f"{'':<12}", *(f"{threshold:>6}" for threshold in THRESHOLDS))
    for shingle in ("chars:3", "letters:3", "letters:4", "letters:5"):
        found = {name: _pairs(name, shingle=shingle, threshold=THRESHOLDS[0]) for name in CHOSEN_ON}
        scores = (
            mean(
                _f1(name, [pair for pair in pairs if pair.similarity >= threshold])
                for name, pairs in found.items()
            )
            for threshold in THRESHOLDS
        )
        print(f"{shingle:<12}", *(f"{score:>6.3f}" for score in scores))


def typos() -> None:
    settings: dict[str, dict[str, Any]] = {
        "typos": {"typos": True},
        "defaults": {},
        "chars:5": {"shingle": "chars:5"},
        "chars:3, 0.6": {"shingle": "chars:3", "threshold": 0.6},
    }
    scores = {
        name: [_f1(name, _pairs(name, **options)) for options in settings.values()]
        for name in CHOSEN_ON + HELD_OUT
    }
    means = {"the five": CHOSEN_ON, "the held-out three": HELD_OUT, "all": CHOSEN_ON + HELD_OUT}
    for label, names in means.items():
        columns = zip(*(scores[name] for name in names), strict=True)
        scores[f"mean of {label}"] = list(map(mean, columns))
    print(f"{'':<28}", *(f"{label:>13}" for label in settings))
    for name, row in scores.items():
        print(f"{name:<28}", *(f"{score:>13.3f}" for score in row))


CASES = [choice, typos]
