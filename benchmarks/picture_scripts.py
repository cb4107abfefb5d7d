"""What a user of imagehash or pdqhash writes to find the copies in a folder."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image


def phash_bits(path: Path) -> np.ndarray:
    import imagehash

    return imagehash.phash(Image.open(path)).hash.ravel()


def pdq_bits(path: Path) -> np.ndarray:
    import pdqhash

    return pdqhash.compute(np.asarray(Image.open(path).convert("RGB")))[0]


def distances(bits: list[np.ndarray]) -> np.ndarray:
    signs = np.array(bits, np.float32) * 2 - 1
    return (signs.shape[1] - signs @ signs.T) / 2


if __name__ == "__main__":
    digest, most = {"imagehash": (phash_bits, 8), "pdqhash": (pdq_bits, 31)}[sys.argv[1]]
    paths = sorted(Path(sys.argv[2]).iterdir())
    for a, b in np.argwhere(np.triu(distances(list(map(digest, paths))) <= most, 1)):
        print(paths[a], paths[b])
