"""One digest against a million, by each call that scans. It runs on any release."""

import random
from functools import partial
from timeit import repeat

import fuzzyhash as fh
from fuzzyhash.digests.batch import Digests

chance = random.Random(1)
for method in ("tlsh", "nilsimsa"):
    inputs = [chance.randbytes(chance.randrange(200, 600)) for _ in range(10_000)]
    digests = Digests.of(list(fh.digest_many(inputs, method=method)) * 100)
    index, sought = fh.Index(method=method), digests[0]
    index.add_many(digests, ids=range(len(digests)))
    for name, scan in {
        "distance_many": partial(fh.distance_many, sought, digests, threads=1),
        "Index.query within 40": partial(index.query, sought, max_distance=40),
        "Index.query within 80": partial(index.query, sought, max_distance=80),
    }.items():
        print(f"  {method:<10}{name:<24}{min(repeat(scan, number=1, repeat=50)) * 1000:6.2f} ms")
