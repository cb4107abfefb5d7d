"""Pictures: what is found, how fast a folder of photos goes, and pairs among a million digests."""

import sys
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import fuzzyhash as fh
from benchmarks import picture_inputs
from benchmarks.picture_scripts import distances, phash_bits
from benchmarks.timing import FUZZYHASH, US, process, race

REACH = 31


def _family(path: object) -> str:
    return Path(str(path)).name.split(".")[0]


def _edit(path: object) -> str:
    return Path(str(path)).name.split(".")[1]


def _accuracy(title: str, folders: list[Path]) -> None:
    """A copy is found if it is paired with its original. A pair of two families is false."""
    paths = sorted(path for folder in folders for path in folder.iterdir())
    copies = Counter(edit for path in paths if (edit := _edit(path)) != "original")

    def report(name: str, pairs: list[tuple[Any, Any]]) -> None:
        true = [{_edit(a), _edit(b)} for a, b in pairs if _family(a) == _family(b)]
        found = Counter(edit for edits in true if "original" in edits for edit in edits)
        del found["original"]
        each = ", ".join(f"{edit} {found[edit]}" for edit in copies)
        share, false = found.total() / copies.total(), len(pairs) - len(true)
        print(f"  {name:<22}{share:>7.1%} found {false:>8,} false pairs  ({each})", flush=True)

    print(f"{title}: {len(paths):,} pictures, of which {copies.total():,} are edited copies")
    groups = fh.dedupe_files(folders, prefer="*.original.*").groups
    report(US, [(group.keep, match.id) for group in groups for match in group.duplicates])
    apart = distances(list(map(phash_bits, paths)))
    for most in 0, 2, 4, 8, 12:
        near = np.argwhere(np.triu(apart <= most, 1)).tolist()
        report(f"pHash within {most} bits", [(paths[a], paths[b]) for a, b in near])


def accuracy() -> None:
    packages = "mate-backgrounds", "plasma-workspace-wallpapers"
    others = [picture_inputs.icons("48x48"), picture_inputs.pages()]
    _accuracy("wallpapers, icons and pages", [*map(picture_inputs.edited, packages), *others])


def more_wallpapers() -> None:
    packages = "ukui-wallpapers", "lomiri-wallpapers-16.04", "gnome-backgrounds"
    _accuracy("other wallpapers", list(map(picture_inputs.edited, packages)))


def camera() -> None:
    folder = picture_inputs.camera_folder()
    dedupe = partial(process, *FUZZYHASH, "dedupe", folder, "--format", "csv", "--threads")
    script = partial(process, sys.executable, "-m", "benchmarks.picture_scripts")
    rivals = {
        US: dedupe(1),
        f"{US}, 2 threads": dedupe(2),
        **{f"script on {peer}": script(peer, folder) for peer in ("imagehash", "pdqhash")},
    }

    def found(name: str, printed: bytes) -> str:
        return f"{printed.count(b'.shared.')} copies"

    count = len(list(folder.iterdir()))
    title = "a folder of 12-megapixel JPEGs, one thread"
    race(title, rivals, amount=count, unit="files", rounds=3, patience=15, remark=found)


def _planted(count: int, pairs: int) -> np.ndarray:
    """Random digests, of which row `pairs + i` is from 0 to 31 bits away from row i."""
    chance = np.random.default_rng(1)
    packed = chance.integers(0, 256, (count, 32), np.uint8)
    flips = np.arange(256) < np.arange(pairs)[:, None] % (REACH + 1)
    packed[pairs : 2 * pairs] = packed[:pairs] ^ np.packbits(chance.permuted(flips, axis=1), axis=1)
    return packed


def _faiss_pairs(packed: np.ndarray, tables: int, bits: int, flips: int) -> np.ndarray:
    import faiss

    index = faiss.IndexBinaryMultiHash(256, tables, bits)
    index.nflip = flips
    index.add(packed)
    ends, _, others = index.range_search(packed, REACH + 1)
    rows = np.repeat(np.arange(len(packed)), np.diff(ends.astype(np.int64)))
    return np.column_stack([rows, others])[rows < others]


def million() -> None:
    """No other setting tried of IndexBinaryMultiHash, IndexBinaryHash or IndexBinaryIVF reached
    a recall of 0.99 sooner."""
    count, planted = 1_000_000, 20_000
    packed = _planted(count, planted)
    digests = [fh.Pdq.from_bytes(row.tobytes()) for row in packed]

    def ours(threads: int) -> list[fh.Pair]:
        index = fh.Index(method="pdq")
        index.add_many(digests, ids=range(count))
        return index.pairs(max_distance=REACH, threads=threads)

    def recall(name: str, pairs: Any) -> str:
        return f"recall {sum(pair[1] - pair[0] == planted for pair in pairs) / planted:.4f}"

    rivals = {
        US: partial(ours, 1),
        f"{US}, 2 threads": partial(ours, 2),
        "faiss IndexBinaryMultiHash": partial(_faiss_pairs, packed, 10, 22, 1),
    }
    race(f"all pairs within {REACH} bits among {count:,} digests", rivals, remark=recall)


CASES = [accuracy, more_wallpapers, camera, million]
