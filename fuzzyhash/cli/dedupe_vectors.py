"""`fuzzyhash dedupe vectors.npy`: the rows of an array, by cosine similarity."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from fuzzyhash.cli.dedupe_run import Request
from fuzzyhash.cli.terminal import progress_bar
from fuzzyhash.duplicates.embeddings import DEFAULT_THRESHOLD, group_embeddings, pair_embeddings
from fuzzyhash.duplicates.findings import Findings
from fuzzyhash.duplicates.results import in_group_order, in_pair_order
from fuzzyhash.duplicates.writers import write_findings
from fuzzyhash.errors import OptionError
from fuzzyhash.sources.vectors import read_vectors

_APPLICABLE = ("paths", "threshold", "pairs", "report", "threads", "matching")
_DEFAULTS = (("method", "minhash"), ("keep", "longest"), ("keep", "first"))


def find_among_vectors(request: Request) -> Findings:
    for name, value in (request._asdict() | request.matching).items():
        if value and name not in _APPLICABLE and (name, value) not in _DEFAULTS:
            option = "field" if name == "fields" else name.replace("_", "-")
            raise OptionError(f"--{option} cannot be used with vectors")
    threshold = request.matching["threshold"] or DEFAULT_THRESHOLD
    rows = read_vectors(request.paths[0]).rows
    if request.matching["pairs"]:
        edges = pair_embeddings(rows, threshold=threshold, threads=request.threads)
        edges = in_pair_order(edges, directed=False)
    else:
        with progress_bar() as progress:
            edges = group_embeddings(
                rows, threshold=threshold, threads=request.threads, progress=progress
            )
        edges = in_group_order(edges)

    def identify(positions: NDArray[Any]) -> NDArray[np.uint64]:
        hashes = b"".join(xxh3_128_digest(rows[row].tobytes()) for row in positions)
        return np.frombuffer(hashes, ">u8").astype(np.uint64).reshape(-1, 2)

    findings = Findings(
        kind="vectors",
        settings={"method": "cosine", "threshold": threshold, "keep": "first"},
        edges=edges,
        paired=request.matching["pairs"],
        documents=len(rows),
        references=0,
        sizes=np.full(len(rows), rows[:1].nbytes, np.int64),
        name=np.ndarray.tolist,
        identify=identify,
    )
    if request.report is not None:
        write_findings(findings, lambda position: b"", request.report)
    return findings
