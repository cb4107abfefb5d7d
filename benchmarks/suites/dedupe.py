"""MinHash signatures, `pairs`, `dedupe` and the command, beside the MinHash libraries."""

import random
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial
from pathlib import Path

import fuzzyhash as fh
from benchmarks.inputs import (
    books,
    docs_folders,
    docs_texts,
    fortunes,
    manual_pages,
    megabytes,
    records,
)
from benchmarks.minhash_peers import FAST_PEERS, PEERS, SIZE, WIDTH, gaoya_index, shingle
from benchmarks.timing import FUZZYHASH, US, calls, process, race
from fuzzyhash.parallel import thread_count
from tests import truth

SHINGLE = f"words:{WIDTH}"


@cache
def true_scores() -> dict[tuple[int, int], float]:
    """Every pair of the docs corpus at 0.4 or more, by an exact join in plain Python."""
    sets = [set(map(hash, truth.shingles(text, SHINGLE))) for text in docs_texts()]
    holders, scores = defaultdict(list), {}
    for b, shingles in enumerate(sets):
        for a, shared in Counter(a for each in shingles for a in holders[each]).items():
            if (score := shared / (len(sets[a]) + len(shingles) - shared)) >= 0.4:
                scores[a, b] = score
        for each in shingles:
            holders[each].append(b)
    return scores


def _fails_when_wide(pair: tuple[int, int], threshold: float) -> bool:
    """Whether the rule for repetitive documents turns the pair down."""
    texts = [docs_texts()[each] for each in pair]
    narrow = (truth.shingles(text, SHINGLE) for text in texts)
    if not any(2 * len(set(shingles)) < len(shingles) for shingles in narrow):
        return False
    return truth.jaccard(*(set(truth.shingles(text, SHINGLE, 8)) for text in texts)) < threshold


def quality(threshold: float, name: str, found: list) -> str:
    found, scores = {pair[:2] for pair in found}, true_scores()
    wanted = {pair for pair, score in scores.items() if score >= threshold}
    near = {pair for pair in wanted if scores[pair] < threshold + 0.05}
    return (
        f"recall {len(found & wanted) / len(wanted):.1%} of {len(wanted)}, "
        f"{len(found & near) / len(near):.1%} of {len(near)} near; {len(found - wanted)} false"
    )


def recall() -> None:
    for threshold in (0.5, 0.6, 0.7, 0.8, 0.9):
        found = fh.pairs(docs_texts(), threshold=threshold, shingle=SHINGLE)
        wanted = {pair for pair, score in true_scores().items() if score >= threshold}
        missed = wanted - {pair[:2] for pair in found}
        on_purpose = sum(_fails_when_wide(pair, threshold) for pair in missed)
        print(f"  at {threshold}: {quality(threshold, US, found)}")
        print(
            f"    {len(missed)} missed, {on_purpose} of them by the rule for repetitive documents"
        )


def signatures() -> None:
    from FastSketchLSH import FastSimilaritySketch
    from rensa import RMinHash

    texts = docs_texts()
    ready = [shingle(text) for text in texts]
    from_shingles = {
        "rensa, ready shingles": lambda: RMinHash.digest_matrix_from_token_sets(ready, SIZE, 1),
        "FastSketchLSH, ready shingles": lambda: FastSimilaritySketch(SIZE, 1).batch(ready),
    }
    rivals = {
        US: lambda: fh.digest_many(texts, shingle=SHINGLE, threads=1),
        "gaoya": lambda: gaoya_index(texts, 0.8),
    }
    rate = {"amount": megabytes(texts), "unit": "MB"}
    race("texts → signatures, one thread", rivals | from_shingles, **rate)
    ours = {US: lambda: fh.digest_many(ready, threads=1)}
    race("token lists → signatures, one thread", ours | from_shingles, **rate)


def _library(
    title: str, texts: list[str], threshold: float, width: int, peers: Iterable[str], **options
) -> None:
    settings = {"threshold": threshold, "shingle": f"words:{width}", "threads": 1}
    rivals = {
        "fh.pairs": partial(fh.pairs, texts, **settings),
        "fh.dedupe": lambda: fh.dedupe(texts, **settings) and None,
        **{name: partial(PEERS[name], texts, threshold, width) for name in peers},
    }
    race(
        f"{title} at {threshold}, one thread", rivals, amount=megabytes(texts), unit="MB", **options
    )


def library() -> None:
    def remark(name: str, found: list | None) -> str:
        return quality(0.8, name, found) if found else ""

    _library("the docs corpus", docs_texts(), 0.8, WIDTH, PEERS, remark=remark)


def other_texts() -> None:
    """The peers take a Chinese clause for one word, and so have a tenth of our shingles there."""
    named = {"sms-spam": "SMS", "reuters21578": "news", "udhr": "532 languages"}
    inputs = {title: [row["text"] for row in records(name)] for name, title in named.items()}
    for code, language in {"ru": "Russian", "zh": "Chinese"}.items():
        inputs[f"{language} sayings"] = fortunes(code)
        inputs[f"{language} manual pages"] = manual_pages(code)
    for title, texts in (inputs | {"books": books()}).items():
        for threshold in (0.3, 0.8, 1.0):
            _library(title, texts, threshold, 3, FAST_PEERS, patience=1.5)


def remaining() -> None:
    """`text:3` and the rule for boilerplate should keep 98% of the matches of plain `words:3`."""
    releases = docs_folders()
    corpora = {
        "two releases": partial(fh.dedupe_files, releases),
        "pages and their sources": partial(
            fh.dedupe_files, releases[0].parent, include=["*.html", "*.rst.txt"]
        ),
    }
    for title, scan in corpora.items():
        keeper = {each.id: group.keep for group in scan().groups for each in group.duplicates}
        remain = [
            keeper.get(each.id, each.id) == keeper.get(group.keep, group.keep)
            for group in scan(shingle="words:3", count_boilerplate=True).groups
            for each in group.duplicates
        ]
        print(f"{title}: {sum(remain):,} of {len(remain):,} matches remain")


def columns() -> None:
    """A user who holds a column would have to make the list first, which is timed apart."""
    import polars
    import pyarrow

    named = {"sms-spam": "SMS", "reuters21578": "news", "udhr": "532 languages"}
    for name, title in named.items():
        texts = [row["text"] for row in records(name)]
        column = pyarrow.chunked_array(texts[at : at + 1000] for at in range(0, len(texts), 1000))
        rivals = {
            "an Arrow column": partial(fh.dedupe, column, threads=1),
            "a Polars column": partial(fh.dedupe, polars.Series(texts), threads=1),
            "a list of str": partial(fh.dedupe, texts, threads=1),
            "to_pylist, and that list": lambda: fh.dedupe(column.to_pylist(), threads=1),  # noqa: B023
        }
        race(f"{title}, one thread", rivals, amount=megabytes(texts), unit="MB", rounds=15)


def single_calls() -> None:
    from FastSketchLSH import FastSimilaritySketch
    from rensa import RMinHash

    def rensa(tokens: list[str]) -> RMinHash:
        digest = RMinHash(SIZE, 1)
        digest.update(tokens)
        return digest

    sketch = FastSimilaritySketch(SIZE, 1)
    named = {"sms-spam": "SMS", "reuters21578": "news"}
    for name, title in named.items():
        texts = [row["text"] for row in records(name) if row["text"].strip()][:5000]
        ready = [shingle(text, 3) for text in texts]
        rivals = {
            f"{US}, from the text": calls(fh.minhash, texts),
            f"{US}, ready shingles": calls(fh.minhash, ready),
            "rensa, from the text": calls(lambda text: rensa(shingle(text, 3)), texts),
            "rensa, ready shingles": calls(rensa, ready),
            "FastSketchLSH, ready shingles": calls(sketch, ready),
        }
        race(f"one signature a call, {title}", rivals, amount=len(texts), unit="calls", rounds=30)
    ours, theirs = list(map(fh.minhash, ready)), list(map(rensa, ready))
    rivals = {US: calls(ours[0].compare, ours), "rensa": calls(theirs[0].jaccard, theirs)}
    race("one comparison a call", rivals, amount=len(ours), unit="calls", rounds=100)


def _command_race(title: str, *folders: Path, threads: int, peers: Sequence[str]) -> None:
    limits = dict.fromkeys(["RAYON_NUM_THREADS", "OMP_NUM_THREADS"], str(threads))
    script = [sys.executable, "-m", "benchmarks.minhash_peers"]
    rivals = {
        US: process(*FUZZYHASH, "dedupe", *folders, "--shingle", SHINGLE, "--threads", threads),
        **{f"script on {peer}": process(*script, peer, *folders, **limits) for peer in peers},
    }
    race(f"the whole command on {title}, {threads} threads", rivals)


def other_folders() -> None:
    texts, cores = docs_texts(), thread_count(None)
    shapes = {
        "100,000 tiny files": short_texts(100_000),
        "two files of 50 MB": ["".join(texts), "".join(texts[100:])],
        "Python's own source code": [
            path.read_text("utf-8", "replace")
            for path in Path(random.__file__).parent.glob("[a-r]*/**/*.py")
        ],
    }
    for title, contents in shapes.items():
        with tempfile.TemporaryDirectory() as folder:
            for number, text in enumerate(contents):
                Path(folder, f"{number}.txt").write_text(text, "utf-8")
            _command_race(title, Path(folder), threads=cores, peers=["gaoya", "rensa"])


def command() -> None:
    folders = docs_folders()
    for threads in sorted({1, thread_count(None)}):
        _command_race("the docs corpus", *folders, threads=threads, peers=FAST_PEERS)
    with tempfile.TemporaryDirectory() as folder:
        for number, path in enumerate(sorted(folders[0].rglob("*.txt"))[:20]):
            shutil.copy(path, Path(folder, f"{number}.txt"))
        rivals = {
            US: process(*FUZZYHASH, "dedupe", folder),
            "import datasketch": process(sys.executable, "-c", "import datasketch"),
        }
        race("the whole command on 20 files", rivals, rounds=10)


def short_texts(count: int, copies: float = 0.1, length: int = 20) -> list[str]:
    """Made-up messages, of which a share are an earlier one with its last word changed."""
    chance = random.Random(0)
    vocabulary = [f"{chance.getrandbits(24):x}" for _ in range(50_000)]
    texts: list[str] = []
    for _ in range(count):
        if texts and chance.random() < copies:
            texts.append(f"{chance.choice(texts).rpartition(' ')[0]} {chance.choice(vocabulary)}")
        else:
            texts.append(" ".join(chance.choices(vocabulary, k=length)))
    return texts


def print_memory(rival: str, count: int = 1_000_000) -> None:
    def kilobytes(field: str) -> int:
        return int(Path("/proc/self/status").read_text().split(field + ":")[1].split()[0])

    run = fh.dedupe if rival == US else partial(PEERS[rival], threshold=0.8, width=3)
    run(short_texts(100))
    texts = short_texts(count)
    before = kilobytes("VmRSS")
    run(texts)
    print(f"  {rival:<12}{(kilobytes('VmHWM') - before) * 1024 / count:>7.0f} bytes a document")


def memory() -> None:
    print("peak memory beyond the texts, a million short texts at 0.8")
    for rival in (US, "rensa"):
        script = f"from benchmarks.suites.dedupe import print_memory; print_memory({rival!r})"
        print(process(sys.executable, "-c", script)().decode(), end="")


def scaling() -> None:
    writer = truth.Writer()
    base, footer = writer.text(200), writer.text(170)
    cases = {
        "short texts": short_texts(1_000_000),
        "copies of one text": [base] * 200_000,
        "one-word variants of one text": [writer.edited(base, 1) for _ in range(50_000)],
        "texts that share a footer": [f"{writer.text(31)} {footer}" for _ in range(50_000)],
    }
    for title, texts in cases.items():
        rivals = {
            f"{count:,}": partial(fh.dedupe, texts[:count], threads=1)
            for count in (len(texts) // 10, len(texts))
        }
        race(title, rivals, patience=10)


CASES = [
    recall,
    remaining,
    signatures,
    single_calls,
    library,
    other_texts,
    columns,
    command,
    other_folders,
    memory,
    scaling,
]
