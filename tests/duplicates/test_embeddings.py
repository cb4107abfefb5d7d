"""Near-duplicate embeddings: the search against brute force, and the files that hold them."""

import json
import tracemalloc

import numpy as np
import pytest

import fuzzyhash as fh
from fuzzyhash.duplicates.matchers.cosine import matcher, search


def embeddings(count, dimension=96, seed=0):
    """Rows around some topics. The last tenth lie on both sides of 0.95 from the first tenth."""
    random = np.random.default_rng(seed)
    rows = random.normal(size=(50, dimension))[random.integers(50, size=count)]
    rows += random.normal(size=rows.shape)
    twins = count // 10
    rows[-twins:] = rows[:twins] + random.normal(0, 0.45, (twins, dimension))
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


@pytest.fixture
def cells(monkeypatch):
    monkeypatch.setattr(matcher, "EXACT_ROWS", 1000)


@pytest.mark.parametrize("threshold", [0.95, 0.7])
def test_recall_is_what_is_reported(cells, threshold):
    rows = embeddings(6000)
    cosines = np.triu(rows @ rows.T, 1)
    result = fh.dedupe_vectors(rows, threshold, pairs=True, threads=1)
    a, b, scores = zip(*result.pairs, strict=True)
    np.testing.assert_allclose(scores, cosines[a, b], atol=2e-6)
    assert min(scores) >= threshold
    recall = len(scores) / np.count_nonzero(cosines >= threshold)
    assert recall >= 0.995
    assert recall == pytest.approx(result.recall, abs=0.004)
    assert fh.dedupe_vectors(rows, threshold, pairs=True, threads=3, memory="1MB") == result


def test_few_rows_are_compared_in_all_pairs():
    rows = embeddings(1500, 300)
    result = fh.dedupe_vectors(rows, pairs=True)
    expected = np.argwhere(np.triu(rows @ rows.T >= 0.95, 1)).tolist()
    assert ([[a, b] for a, b, _ in result.pairs], result.recall) == (expected, None)


def test_near_copies_are_checked_about_once_each(cells, monkeypatch):
    rows = embeddings(12_000)
    rows[2000:] = rows[1000] + np.random.default_rng(1).normal(0, 1e-3, (10_000, 96))
    checked, cosines = [], search.cosines
    monkeypatch.setattr(
        search, "cosines", lambda *all: checked.append(len(all[1])) or cosines(*all)
    )
    [(keep, duplicates)] = fh.dedupe_vectors(rows).groups
    assert (keep, len(duplicates)) == (1000, 10_000)
    assert sum(checked) < 40_000


def test_a_file_is_never_held_whole(tmp_path):
    rows = np.tile(embeddings(2000, 1024), (10, 1))
    np.save(tmp_path / "rows.npy", rows)
    tracemalloc.start()
    result = fh.dedupe_files(tmp_path / "rows.npy", threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(result.exact) >= 16_000, peak < rows.nbytes * 0.7) == (True, True)


def test_shards_are_one_data_set(tmp_path):
    rows = embeddings(300)
    for number, shard in enumerate([rows[:100], rows[100:].astype(">f8")]):
        np.save(tmp_path / f"{number}.npy", shard)
    result = fh.dedupe_files(tmp_path)
    assert result.mask.tolist() == fh.dedupe_vectors(rows).mask.tolist()
    assert result.kept[100] == f"{tmp_path / '1.npy'}[0]"
    assert len(fh.dedupe_files(tmp_path, method="minhash").kept) == 2
    np.save(tmp_path / "2.npy", rows[:, :50])
    assert len(fh.dedupe_files(tmp_path).kept) == 3  # such arrays are just files
    with pytest.raises(fh.InputError, match=r"0.npy holds vectors of 96 numbers, but .*2.npy"):
        fh.dedupe_files(tmp_path / "0.npy", against=tmp_path / "2.npy")


def records(rows):
    listed = [{"id": f"r{n}", "n": n, "vector": row} for n, row in enumerate(rows.tolist())]
    listed[40]["vector"], listed[41]["vector"] = None, listed[41]["vector"][:9]
    return listed


@pytest.mark.parametrize("number", ["float16", "float32", "float64"])
def test_a_parquet_column(cli, tmp_path, number):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    rows = embeddings(300).astype(number)
    table = pyarrow.Table.from_pylist(records(rows))
    lists = pyarrow.list_(pyarrow.from_numpy_dtype(rows.dtype))
    table = table.set_column(2, "vector", table["vector"].cast(lists))
    (tmp_path / "in").mkdir()
    parquet.write_table(table[:120], tmp_path / "in/a.parquet", row_group_size=50)
    parquet.write_table(table[120:], tmp_path / "in/b.parquet")
    options = ["--field", "vector", "--id-field", "id", "--format", "json"]
    done = cli("dedupe", tmp_path / "in", *options, "--output", f"{tmp_path}/out/")
    report = json.loads(done.stdout)
    assert (report["kind"], report["settings"]["threshold"]) == ("vectors", 0.95)
    assert [each["id"] for each in report["skipped"]] == ["r40", "r41"]
    mask = fh.dedupe_vectors(rows).mask
    assert not mask.all()
    assert parquet.read_table(tmp_path / "out").equals(table.filter(mask))


def test_a_json_field(tmp_path):
    rows = embeddings(300)
    lines = [json.dumps(record) + "\n" for record in records(rows)]
    (source := tmp_path / "in.jsonl").write_text("".join(lines))
    result = fh.dedupe_files(source, field="vector", keep="max:n", output=tmp_path / "out.jsonl")
    assert result.mask.tolist() == fh.dedupe_vectors(rows, keep=range(300)).mask.tolist()
    assert (tmp_path / "out.jsonl").read_text() == "".join(np.array(lines)[result.mask])
    assert "has 9 numbers, but the first has 96" in result.skipped[1].reason
    fh.dedupe_files(source, field="vector", annotate=True, output=tmp_path / "all.jsonl")
    labelled = map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines())
    assert len({record["cluster"] for record in labelled}) == len(result.kept)
    with pytest.raises(fh.InputError, match="holds vectors"):
        fh.dedupe_files(source, field=["id", "vector"])


@pytest.mark.parametrize("most", [200, 1 << 20])
def test_crowds_among_other_rows_lose_no_match(monkeypatch, most):
    monkeypatch.setattr(search, "MOST_CANDIDATES", most)
    monkeypatch.setattr(search, "_CANDIDATES_PER_ROW", 0)
    rows = embeddings(2500)
    rows[::5] = rows[7] + np.random.default_rng(1).normal(0, 0.023, (500, 96))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    cosines = np.triu(rows.astype(float) @ rows.T, 1)
    found = {pair[:2] for pair in fh.dedupe_vectors(rows, pairs=True).pairs}
    sure, possible = (set(map(tuple, np.argwhere(cosines >= 0.95 + e))) for e in (1e-5, -1e-5))
    assert len(sure) > 10_000 and sure <= found <= possible
