"""Each peer's fastest way from texts to near-duplicate pairs, as its own documentation shows it.

Run as a script, this is what a user of a peer would write in place of `fuzzyhash dedupe`:

    python -m benchmarks.minhash_peers PEER FOLDER...
"""

import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

WIDTH = 5
SIZE, BANDS = 128, 16  # the usual 16 bands of 8 rows
Pairs = set[tuple[int, int]]

_words = re.compile(r"[^\W_]+").findall


def shingle(text: str, width: int = WIDTH) -> list[str]:
    words = _words(text.lower())
    return list(map(" ".join, zip(*(words[i:] for i in range(width)), strict=False))) or [text]


def _ordered(candidates: Iterable[Iterable[int]]) -> Iterable[tuple[int, int]]:
    return ((a, b) for b, found in enumerate(candidates) for a in found if a < b)


def gaoya_index(texts: list[str], threshold: float, width: int = WIDTH):
    from gaoya.minhash import MinHashStringIndex

    index = MinHashStringIndex(
        32, threshold, BANDS, SIZE // BANDS, None, "word", True, (width, width), "smallvec"
    )
    index.par_bulk_insert_docs(list(range(len(texts))), texts)
    return index


def gaoya(texts: list[str], threshold: float, width: int = WIDTH) -> Pairs:
    return set(_ordered(gaoya_index(texts, threshold, width).par_bulk_query(texts)))


def rensa(texts: list[str], threshold: float, width: int = WIDTH) -> Pairs:
    from rensa import RMinHash, RMinHashLSH

    digests = RMinHash.from_token_sets((shingle(text, width) for text in texts), SIZE, 1)
    index = RMinHashLSH(threshold, SIZE, BANDS)
    index.insert_many(digests)
    candidates = _ordered(index.query_all(digests))
    return {(a, b) for a, b in candidates if digests[a].jaccard(digests[b]) >= threshold}


def fastsketch(texts: list[str], threshold: float, width: int = WIDTH) -> Pairs:
    from FastSketchLSH import LSH, FastSimilaritySketch

    digests = FastSimilaritySketch(SIZE, 1).batch([shingle(text, width) for text in texts])
    index = LSH(SIZE, BANDS)
    index.insert(digests)
    candidates = _ordered(index.query(digests))
    return {(a, b) for a, b in candidates if (digests[a] == digests[b]).mean() >= threshold}


def datasketch(texts: list[str], threshold: float, width: int = WIDTH) -> Pairs:
    from datasketch import MinHash, MinHashLSH

    shingles = (list(map(str.encode, shingle(text, width))) for text in texts)
    digests = MinHash.bulk(shingles, num_perm=SIZE)
    index = MinHashLSH(threshold, SIZE)
    for number, digest in enumerate(digests):
        index.insert(number, digest, check_duplication=False)
    candidates = _ordered(map(index.query, digests))
    return {(a, b) for a, b in candidates if digests[a].jaccard(digests[b]) >= threshold}


PEERS: dict[str, Callable[..., Pairs]] = {
    "gaoya": gaoya,
    "rensa": rensa,
    "FastSketchLSH": fastsketch,
    "datasketch": datasketch,
}
FAST_PEERS = ("gaoya", "rensa", "FastSketchLSH")

if __name__ == "__main__":
    paths = [path for top in sys.argv[2:] for path in Path(top).rglob("*") if path.is_file()]
    found = PEERS[sys.argv[1]]([path.read_text("utf-8", "replace") for path in paths], 0.8)
    print("\n".join(f"{paths[a]}\t{paths[b]}" for a, b in found))
