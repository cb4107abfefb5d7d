"""Tell which matching files say the same, and so may stand in for each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.stages.sketches import Sketches
from fuzzyhash.edges import Edges
from fuzzyhash.sources.canonical import canonical_fingerprint
from fuzzyhash.sources.corpus import Corpus, FileCorpus, as_words, ids_at
from fuzzyhash.sources.walk import File


def are_same(job: Job, corpus: Corpus, sketches: Sketches, edges: Edges) -> NDArray[np.bool_]:
    """The files are read again as they are stored, since an extractor may pass over anything."""
    positions, ends = np.unique([edges.document, edges.match], return_inverse=True)
    paths, sizes = ids_at(corpus.ids, positions.tolist()), corpus.sizes[positions]
    files = [File(str(path), size, 0) for path, size in zip(paths, sizes.tolist(), strict=True)]
    stored = FileCorpus(files, raw=True, memory=0)
    names = job.run_over("comparing as text", "canonical", stored, range(len(files)), _identify)
    canonical, found = (job.collect(names, array) for array in ("canonical", "stored"))
    is_text = canonical.any(axis=1) & (found == sketches.fingerprints(positions)).all(axis=1)
    a, b = ends.reshape(2, -1)
    return np.asarray(is_text[a] & is_text[b] & (canonical[a] == canonical[b]).all(axis=1))


def _identify(files: Subset) -> Arrays:
    batch = files.read()
    contents: list[Any] = batch.contents
    canonical = (content and canonical_fingerprint(content) for content in contents)
    return {
        "canonical": as_words(b"".join(each or bytes(16) for each in canonical)),
        "stored": as_words(batch.fingerprints),
    }
