"""A column gives what the list of its values gives."""

import multiprocessing
import random
import tracemalloc
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fuzzyhash as fh
from fuzzyhash.sources.inputs import documents_in_memory


def sentences(count, length=30):
    chance, words = random.Random(1), [f"{stem}{n}" for stem in "wéж語😀" for n in range(200)]
    texts = [" ".join(chance.choices(words, k=length)) for _ in range(count)]
    texts += [text + " ok" for text in texts[::5]] + texts[::7]
    texts += [None, "", " ", None, "hi", "hi", "twelve bytes", "thirteen byte"] * 2
    chance.shuffle(texts)
    return texts


TEXTS = sentences(60)


def chunked(values, kind):
    whole = pa.array([None, *values], kind)
    return pa.chunked_array([whole[1:4], whole[4:4], whole[4:]], kind)


def dataset_column(values):
    """Filtered and out of order, so that its rows are not those of its table."""
    datasets = pytest.importorskip("datasets")
    stored = datasets.Dataset(pa.table({"value": [*values[::-1], values[0]]}), fingerprint="all")
    return stored.select(list(range(len(values)))[::-1], new_fingerprint="some")["value"]


COLUMNS = {
    "string": pa.array,
    "chunks": lambda values: chunked(values, pa.string()),
    "large": lambda values: chunked(values, pa.large_string()),
    "views": lambda values: chunked(values, pa.string_view()),
    "dictionary": lambda values: chunked(values, pa.string()).dictionary_encode(),
    "pandas": lambda values: pd.Series(values, range(len(values))[::-1], "string[pyarrow]"),
    "pandas array": lambda values: pd.array(values, "string[pyarrow]"),
    "pandas objects": lambda values: pd.Series(values, dtype=object),
    "pandas NA": lambda values: pd.Series(values, dtype="string[python]"),
    "pandas categories": lambda values: pd.Series(values, dtype="category"),
    "polars": pl.Series,
    "polars categories": lambda values: pl.Series(values, dtype=pl.Categorical),
    "datasets": dataset_column,
    "NaN": lambda values: [np.nan if each is None else each for each in values],
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column_gives_the_result_of_its_list(kind):
    column, expected = COLUMNS[kind](TEXTS), fh.dedupe([text or "" for text in TEXTS])
    result = fh.dedupe(column)
    assert result == expected
    assert result.mask.tolist() == expected.mask.tolist()
    assert result.exact and len(result.groups) > 12
    assert fh.pairs(column, containment=True) == fh.pairs(TEXTS, containment=True)
    assert fh.dedupe(TEXTS[:40], against=column) == fh.dedupe(TEXTS[:40], against=TEXTS)


def test_missing_values_are_skipped_and_kept():
    result = fh.dedupe([None, "a", float("nan"), np.float32("nan"), pd.NA, None, "a"])
    assert [note.id for note in result.skipped] == [0, 2, 3, 4, 5]
    assert result.mask.tolist() == [True] * 6 + [False]
    assert fh.dedupe(pa.nulls(2)).kept == [0, 1]
    assert fh.dedupe(pa.chunked_array([], pa.string())).kept == []


@given(
    st.lists(st.none() | st.text(max_size=20), min_size=4),
    st.sampled_from(
        [pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.binary_view()]
    ),
)
def test_every_layout_reads_as_arrow_reads_it(values, kind):
    column = chunked(values, kind)
    listed, rows = documents_in_memory(column.to_pylist()).corpus, range(len(values))[::-1]
    found, expected = documents_in_memory(column).corpus.read(rows), listed.read(rows)
    assert [each or "" for each in expected.contents] == found.contents
    for row, content in enumerate(found.contents):
        if content:
            assert found.fingerprints[16 * row :][:16] == expected.fingerprints[16 * row :][:16]


@pytest.mark.parametrize("kind", ["chunks", "pandas", "polars", "datasets"])
def test_the_text_is_not_copied(kind, tmp_path):
    texts = [f"{number} " + f"word{number} " * 500 for number in range(8000)]
    column = COLUMNS[kind](texts)
    fh.dedupe(COLUMNS[kind](TEXTS))  # for the imports
    before = pa.total_allocated_bytes()
    corpus = documents_in_memory(column).corpus
    assert pa.total_allocated_bytes() - before < corpus.sizes.sum() / 100
    tracemalloc.start()
    try:
        assert fh.dedupe(column, threads=1, work_dir=tmp_path).mask.all()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < corpus.sizes.sum() / 3


@pytest.mark.unsanitized
def test_on_an_executor(tmp_path):
    texts = sentences(3000, 80)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        result = fh.dedupe(pl.Series(texts), executor=executor, work_dir=tmp_path)
    assert result == fh.dedupe(texts)


def test_the_mask_filters_a_sorted_frame():
    frame = pd.DataFrame({"text": ["b", "a", "b", "c"]}).sort_values("text", ascending=False)
    assert frame[fh.dedupe(frame["text"]).mask]["text"].tolist() == ["c", "b", "a"]


def raw_strings(offsets, data):
    buffers = [None, pa.py_buffer(np.array(offsets, np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (lambda: pa.table({"text": TEXTS}), "one column"),
        (lambda: pl.DataFrame({"text": TEXTS}), "one column"),
        (lambda: pl.Series([1, 2]), "document 0, not int"),
        (lambda: raw_strings([0, 2], b"\xff\xfe"), "not UTF-8"),
        (lambda: raw_strings([0, 900, 2], b"ab"), "damaged"),
    ],
)
def test_what_is_no_column_of_text_is_refused(column, message):
    with pytest.raises(fh.FuzzyHashError, match=message):
        fh.dedupe(column())


VECTOR_COLUMNS = {
    "list": list,
    "lists": lambda rows: chunked(rows, pa.list_(pa.float32())),
    "fixed": lambda rows: chunked(rows, pa.list_(pa.float64(), 8)),
    "pandas": lambda rows: pd.Series([np.nan if row is None else np.array(row) for row in rows]),
    "pandas Arrow": lambda rows: pd.Series(rows, dtype=pd.ArrowDtype(pa.list_(pa.float32()))),
    "polars": pl.Series,
    "polars arrays": lambda rows: pl.Series(rows, dtype=pl.Array(pl.Float32, 8)),
    "datasets": dataset_column,
}


@pytest.mark.parametrize("kind", VECTOR_COLUMNS)
@pytest.mark.parametrize("missing", [[], [2, 9]])
def test_a_column_of_embeddings_gives_the_result_of_its_array(kind, missing):
    array = np.random.default_rng(0).integers(-50, 50, (30, 8)).astype(np.float32)
    array[20:] = array[:10] + 1
    array[missing] = np.nan
    rows = [None if at in missing else row for at, row in enumerate(array.tolist())]
    result = fh.dedupe_vectors(VECTOR_COLUMNS[kind](rows))
    assert result == fh.dedupe_vectors(array)
    assert [note.id for note in result.skipped] == missing
    assert len(result.groups) == 10 - len(missing)


@pytest.mark.parametrize("kind", ["list", "lists", "pandas", "polars", "datasets"])
def test_embeddings_of_two_lengths_are_refused(kind):
    with pytest.raises(fh.InputError, match="row 3 has 1 numbers, but row 0 has 2"):
        fh.dedupe_vectors(VECTOR_COLUMNS[kind]([[1.0, 2.0], None, [3.0, 4.0], [5.0], [6.0, 7.0]]))
