"""Count the duplicate embeddings by faiss's range search: FILE THRESHOLD CELLS PROBES"""

import sys

import faiss
import numpy as np

rows, threshold, (cells, probes) = np.load(sys.argv[1]), float(sys.argv[2]), map(int, sys.argv[3:])
faiss.normalize_L2(rows)
index = faiss.index_factory(rows.shape[1], f"IVF{cells},Flat", faiss.METRIC_INNER_PRODUCT)
index.cp.max_points_per_centroid = 64  # a quarter of its default, which trains sooner
index.train(rows)
index.add(rows)
index.nprobe = probes
bounds, _, near = index.range_search(rows, threshold)
seekers = np.repeat(np.arange(len(rows)), np.diff(bounds).astype(np.int64))
pairs = np.unique(np.sort([seekers, near], axis=0)[:, seekers != near], axis=1)
dropped = set()
for earlier, later in pairs.T.tolist():
    if earlier not in dropped:
        dropped.add(later)
print(f"{len(dropped):,} duplicates, from {pairs.shape[1]:,} pairs")
