"""PAN 2013's text alignment corpus and its measure, plagdet (Potthast and others, 2013)."""

import math
import tarfile
from collections.abc import Iterable
from pathlib import PurePosixPath
from statistics import fmean
from typing import NamedTuple
from xml.etree import ElementTree

from benchmarks.inputs import data_file

Reuse = tuple[range, range]  # characters of the suspicious document, and of the source


class Pair(NamedTuple):
    part: str
    is_held_out: bool  # the suspicious document has an odd number. No setting was tuned on those
    suspicious: str
    source: str
    cases: list[Reuse]


def pairs() -> list[Pair]:
    with tarfile.open(data_file("data/pan13-train.tar.xz")) as archive:
        opened = ((each.name, archive.extractfile(each)) for each in archive)
        files = {PurePosixPath(name): file.read() for name, file in opened if file}
    texts = {path.name: data.decode() for path, data in files.items() if path.suffix == ".txt"}
    return [
        Pair(
            path.parent.name,
            int(names[0][-5]) % 2 == 1,
            texts[names[0]],
            texts[names[1]],
            _cases(files[path.with_name("-".join(name[:-4] for name in names) + ".xml")]),
        )
        for path in sorted(files)
        if path.name == "pairs" and path.parent.name[0] == "0"
        for names in map(str.split, files[path].decode().splitlines())
    ]


def _cases(xml: bytes) -> list[Reuse]:
    def span(case: ElementTree.Element, side: str) -> range:
        start = int(case.attrib[f"{side}_offset"])
        return range(start, start + int(case.attrib[f"{side}_length"]))

    cases = ElementTree.fromstring(xml).findall("feature[@name='plagiarism']")
    return [(span(case, "this"), span(case, "source")) for case in cases]


def _meeting(one: Reuse, others: list[Reuse]) -> list[Reuse]:
    return [
        other
        for other in others
        if all(max(a.start, b.start) < min(a.stop, b.stop) for a, b in zip(one, other, strict=True))
    ]


def _covered(one: Reuse, others: list[Reuse]) -> float:
    covered = 0
    for side, own in enumerate(one):
        done = own.start
        for start, stop in sorted((each[side].start, each[side].stop) for each in others):
            covered += len(range(max(start, done), min(stop, own.stop)))
            done = max(done, stop)
    return covered / sum(map(len, one))


def plagdet(results: Iterable[tuple[list[Reuse], list[Reuse]]]) -> dict[str, float]:
    """From the cases and the detections of each pair."""
    recalls, precisions, pieces = [], [], []
    for cases, detections in results:
        precisions += [_covered(each, _meeting(each, cases)) for each in detections]
        for case in cases:
            recalls.append(_covered(case, meeting := _meeting(case, detections)))
            pieces += [len(meeting)] * bool(meeting)
    recall, precision, granularity = (fmean(each or [1]) for each in (recalls, precisions, pieces))
    score = 2 * recall * precision / (recall + precision) / math.log2(1 + granularity)
    return {"plagdet": score, "recall": recall, "precision": precision, "granularity": granularity}
