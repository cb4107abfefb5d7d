"""Indexes: MinHash in memory and on disk, TLSH from a file, and all SimHash pairs."""

import random
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import fuzzyhash as fh
from benchmarks.timing import US, race

MILLION = 1_000_000


def _token_sets(count: int) -> list[list[str]]:
    """Sets of 50 tokens. Every tenth has a Jaccard similarity of 0.85 with the one before."""
    sets: list[list[str]] = []
    for row in range(count):
        shared = sets[-1][:46] if row % 10 == 9 else []
        sets.append(shared + [f"{row}.{i}" for i in range(50 - len(shared))])
    return sets


def minhash_memory(count: int = 100_000) -> None:
    """Digests are made beforehand. Only our queries also measure and rank their candidates."""
    import datasketch
    import rensa

    sets = _token_sets(count)
    batch = fh.digest_many(sets, threads=1)
    ours = list(batch)
    rensas = rensa.RMinHash.from_token_sets(sets, 128, 1)
    matrix = rensa.RMinHash.digest_matrix_from_token_sets(sets, 128, 1)
    sketches = datasketch.MinHash.bulk(([t.encode() for t in s] for s in sets), num_perm=128)
    del sets  # or every pass of the garbage collector would walk them
    # rensa's usual 16 bands and datasketch's own choice find fewer pairs than our 17, more cheaply.
    new_rensa = partial(rensa.RMinHashLSH, 0.8, 128, 16)
    banding = datasketch.MinHashLSH(0.8, 128)
    new_datasketch = partial(datasketch.MinHashLSH, 0.8, 128, params=(banding.b, banding.r))

    def filled(new: Callable[[], Any], fill: Callable[[Any], Any], digests: Any) -> Any:
        index = new()
        fill(index)
        index.query(digests[0])  # we put off our bucket keys until a search needs them
        return index

    def singly(new: Callable[[], Any], method: str, digests: Any) -> Callable[[], Any]:
        def fill(index: Any) -> None:
            add = getattr(index, method)
            for id, digest in enumerate(digests):
                add(id, digest)

        return partial(filled, new, fill, digests)

    def in_session(index: Any) -> None:
        with index.insertion_session() as session:
            for id, digest in enumerate(sketches):
                session.insert(id, digest, check_duplication=False)

    adds = {
        US: singly(fh.Index, "add", ours),
        "rensa": singly(new_rensa, "insert", rensas),
        "datasketch": singly(new_datasketch, "insert", sketches),
    }
    race("adds, one at a time", adds, amount=count, unit="adds")
    bulk_adds = {
        US: lambda: filled(fh.Index, lambda x: x.add_many(batch, ids=range(count)), ours),
        f"{US}, from pairs": lambda: filled(fh.Index, lambda x: x.add_many(enumerate(ours)), ours),
        "rensa, matrix": lambda: filled(new_rensa, lambda x: x.insert_matrix(matrix), rensas),
        "rensa, list": lambda: filled(new_rensa, lambda x: x.insert_many(rensas), rensas),
        "datasketch": lambda: filled(new_datasketch, in_session, sketches),
    }
    race("adds in bulk", bulk_adds, amount=count, unit="adds")

    def partners(name: str, answers: list[Any]) -> str:
        return f"{sum(len(each) > 1 for each in answers):,} found a partner"

    us, their_rensa, their_datasketch = (add() for add in adds.values())
    queries = {
        US: lambda: [us.query(digest) for digest in ours],
        "rensa": lambda: [their_rensa.query(digest) for digest in rensas],
        "datasketch": lambda: [their_datasketch.query(digest) for digest in sketches],
    }
    race("queries, one at a time", queries, amount=count, unit="queries", remark=partners)
    bulk_queries = {
        US: lambda: us.query_many(batch, threads=1),
        f"{US}, from a list": lambda: us.query_many(ours, threads=1),
        "rensa": lambda: their_rensa.query_all(rensas),
        "datasketch": queries["datasketch"],
    }
    race("queries in bulk", bulk_queries, amount=count, unit="queries", remark=partners)


def _query_anew(path: Path, sought: fh.Digest, **limit: Any) -> list[fh.Match]:
    with fh.Index(path) as index:
        return index.query(sought, **limit)


def tlsh_file(count: int = MILLION) -> None:
    import tlsh

    chance = random.Random(1)
    inputs = [chance.randbytes(chance.randrange(200, 600)) for _ in range(count)]
    digests = fh.digest_many(inputs, method="tlsh")
    sought = fh.tlsh(inputs[0] + b"!")
    del inputs
    spelled, ours = [str(digest) for digest in digests], str(sought)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tlsh.db")
        with fh.Index(path, method="tlsh") as index:
            index.add_many(digests, ids=range(count))
        with fh.Index(path) as index:
            rivals = {
                f"{US}, opening the file": partial(_query_anew, path, sought, max_distance=50),
                f"{US}, kept open": partial(index.query, sought, max_distance=50),
                "tlsh.diff, in memory": lambda: [d for d in spelled if tlsh.diff(ours, d) <= 50],
            }
            title = f"TLSH within 50 among {count:,}"
            race(title, rivals, remark=lambda name, found: f"{len(found)} found")


def minhash_disk(count: int = MILLION) -> None:
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "minhash.db")
        with fh.Index(path, threshold=0.8) as index:
            index.add_many((f"document-{id:07}", chance.randbytes(200)) for id in range(count))
            sought = index.get("document-0000000")
        print(f"{count:,} MinHash entries take {path.stat().st_size / count:,.0f} bytes each")
        race("open the file and query it", {US: partial(_query_anew, path, sought)})


def simhash_pairs(count: int = MILLION) -> None:
    """Each rival builds its index and then finds every pair within 3 bits."""
    import faiss
    from gaoya.simhash import SimHashStringIndex

    def ours(digests: Any) -> int:
        index = fh.Index(method="simhash", max_distance=3)
        index.add_many(digests, ids=range(count), threads=1)
        return len(index.pairs(threads=1))

    def multi_hash(tables: int, bits: int, flips: int) -> int:
        index = faiss.IndexBinaryMultiHash(64, tables, bits)
        index.nflip = flips
        index.add(codes)
        return (len(index.range_search(codes, 4)[2]) - count) // 2  # its radius is exclusive

    def gaoya(blocks: int) -> int:
        index = SimHashStringIndex(hash_size=64, num_blocks=blocks, hamming_distance=3)
        index.index.par_bulk_insert_docs(list(range(count)), words)
        return (sum(map(len, index.par_bulk_query(words))) - count) // 2

    def pairs_found(name: str, pairs: int) -> str:
        return f"{pairs:,} pairs"

    # gaoya takes no digests, so it gets the inputs that are cheapest to hash: a single word each.
    words = [f"w{row - (row % 100 == 1)}" for row in range(count)]
    rivals = {
        US: lambda: ours(fh.digest_many(words, method="simhash", threads=1)),
        **{f"gaoya, {blocks} blocks": partial(gaoya, blocks) for blocks in (4, 5, 6)},
    }
    race(f"{count:,} words, hashing included", rivals, remark=pairs_found)

    digests = fh.digest_many(words, method="simhash")
    codes = np.frombuffer(digests.packed, np.uint8).reshape(count, 8)
    codes[1::100, :3] ^= 1  # the copies now differ in three bits
    rivals = {
        US: partial(ours, digests),
        "faiss, 4 tables of 16 bits": partial(multi_hash, 4, 16, 0),
        "faiss, 2 tables of 32 bits": partial(multi_hash, 2, 32, 1),
    }
    race(f"{count:,} digests", rivals, remark=pairs_found)


CASES = [minhash_memory, minhash_disk, tlsh_file, simhash_pairs]
