"""The stages that read documents for their keys."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.notes import Code, Note
from fuzzyhash.reuse import keys, stems
from fuzzyhash.reuse.keys import SHORTEST_REFERENCE, ReferenceKeys
from fuzzyhash.reuse.reading import read_again, read_records, steps, tokens_of
from fuzzyhash.reuse.settings import Settings
from fuzzyhash.reuse.shuffle import Rows, divided_by_key, documents_at, gathered, places_in
from fuzzyhash.reuse.tokens import Tokens
from fuzzyhash.sources.corpus import Batch
from fuzzyhash.sources.inputs import Inputs

MOST_TASKS = 256  # since every share of the next stage opens every result
SHARE = 96 << 20  # bytes of documents whose seeds are sorted together
_NONE = np.empty((0, 2), np.uint64)


@dataclass(frozen=True)
class Entries:
    """The first stage's results. Each has the shares of these entries:

    seeds       winnowed, or else those that a reference has
    wholes      with references: the short ones, and where they stand whole
    phrases     with `loose`
    """

    results: list[str]
    shares: int
    notes: list[Note]  # by position
    too_short: NDArray[np.int64]  # the positions of such references
    extracted: NDArray[np.int64]  # those of the files whose text is not as it is stored


def shares_for(size: int, settings: Settings) -> int:
    """Into how many the rows of so many bytes of documents are divided."""
    return 1 + size * (8 if settings.loose else 1) // SHARE


def read_entries(job: Job, inputs: Inputs, settings: Settings) -> Entries:
    corpus, references = inputs.corpus, inputs.references
    size = int(corpus.sizes.sum())
    if references:  # little of the rest has their keys
        size = min(size, int(corpus.sizes[:references].sum()) + size // 8)
    shares = shares_for(size, settings)
    reader = read_records if inputs.unit == "records" else Subset.read

    def read(stage: str, positions: range, *role: Any) -> list[str]:
        arguments: Any = (_read_part, reader, settings, shares, *role)
        name = f"keys-from-{positions.start}"
        return job.run_over(stage, name, corpus, positions, *arguments, most_tasks=MOST_TASKS)

    results, wanted = [], None
    if references:
        results = read("reading references", range(references), True, None)
        wanted = _reference_keys(job, results, shares, settings.loose)
    results += read("reading", range(references, len(corpus.sizes)), False, wanted)
    too_short, extracted = (
        job.collect(results, name) if results else np.empty(0, np.int64)
        for name in ("too_short", "extracted")
    )
    return Entries(results, shares, list(_notes(job, results)), too_short, extracted)


def _reference_keys(job: Job, results: list[str], shares: int, loose: bool) -> ReferenceKeys:
    def keys_of(*kinds: str) -> Rows:
        own = [gathered(job.checkpoints, results, kind, n) for kind in kinds for n in range(shares)]
        return np.concatenate(own)[:, 0]

    openings = job.collect(results, "openings")
    phrases = keys_of("phrases") if loose else _NONE[:, 0]
    return ReferenceKeys(keys_of("seeds", "wholes"), openings, phrases)


def _notes(job: Job, results: list[str]) -> Iterator[Note]:
    for result in results:
        for position, reason, code in json.loads(job.checkpoints.get(result, "notes").tobytes()):
            yield Note(position, reason, Code(code))


def _read_part(
    documents: Subset,
    read: Callable[[Subset, slice], Batch],
    settings: Settings,
    shares: int,
    are_references: bool,
    wanted: ReferenceKeys | None,
) -> Arrays:
    found: dict[str, list[Rows]] = defaultdict(list)
    openings, notes, too_short, extracted = [_NONE], [], [], []
    for rows in steps(documents.sizes()):
        batch, origin = read(documents, rows), documents.origin + rows.start
        notes += [(origin + row, *note[1:]) for row, note in sorted(batch.notes.items())]
        extracted += [origin + row for row, _ in batch.enclosures]
        tokens = tokens_of(batch.contents)
        own = {"phrases": stems.phrases(tokens)} if settings.loose else {}
        if wanted:
            own = {kind: wanted.among(phrases) for kind, phrases in own.items()}
            own["seeds"], own["wholes"] = wanted.found_in(tokens, *settings.windows)
        else:
            own["seeds"] = keys.seeds(tokens, *settings.windows)
        if are_references:
            own["wholes"] = keys.short_texts(tokens, settings.min_words)
            places = np.concatenate([own["seeds"], own["wholes"]])[:, 1]
            openings.append(keys.openings(tokens, places, *settings.windows))
            failed = {row for row, note in batch.notes.items() if note.failed}
            too_short += [origin + row for row in _too_short(tokens, settings) if row not in failed]
        for kind, entries in own.items():
            found[kind].append(entries + np.array([0, origin << 32], np.uint64))
    arrays: dict[str, Any] = {
        "notes": np.frombuffer(json.dumps(notes).encode(), np.uint8),
        "openings": np.concatenate(openings),
        "too_short": np.array(too_short, np.int64),
        "extracted": np.array(extracted, np.int64),
    }
    for kind in list(found):
        arrays |= divided_by_key(kind, np.concatenate(found.pop(kind)), shares)
    return arrays


def _too_short(tokens: Tokens, settings: Settings) -> NDArray[np.intp]:
    words = min(settings.min_words, SHORTEST_REFERENCE)
    return np.flatnonzero(tokens.lengths < np.where(tokens.binary, settings.min_bytes, words))


def read_windows(documents: Subset, seeds: Rows, settings: Settings, shares: int) -> Arrays:
    """The entries of the windows around the seeds at these ascending places."""
    positions, seeds = documents_at(seeds)
    found = []
    for rows in steps(documents.sizes()):
        own = seeds[places_in(seeds, rows)] - (rows.start << 32)
        entries = keys.windows_around(read_again(documents, rows), own, *settings.windows)
        places = entries[:, 1]
        places[:] = positions[rows].astype(np.uint64)[places >> 32] << 32 | places & 0xFFFFFFFF
        found.append(entries)
    return divided_by_key("windows", np.concatenate(found), shares)
