"""datatrove's four MinHash stages with their default settings, on two workers.

python -m benchmarks.datatrove_script SOURCE_FOLDER WORK_FOLDER
"""

import sys

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter


def main(source: str, work: str) -> None:
    signatures, pairs, removed = (f"{work}/{name}" for name in ("signatures", "pairs", "removed"))
    stages = [
        (2, [JsonlReader(source), minhash.MinhashDedupSignature(signatures)]),
        (minhash.MinhashConfig().num_buckets, [minhash.MinhashDedupBuckets(signatures, pairs)]),
        (1, [minhash.MinhashDedupCluster(pairs, removed)]),
        (
            2,
            [
                JsonlReader(source),
                minhash.MinhashDedupFilter(removed),
                JsonlWriter(f"{work}/kept", compression=None),
            ],
        ),
    ]
    for number, (tasks, steps) in enumerate(stages):
        LocalPipelineExecutor(steps, tasks, min(tasks, 2), f"{work}/logs/{number}").run()


if __name__ == "__main__":
    main(*sys.argv[1:])
