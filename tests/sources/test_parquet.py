"""Parquet keeps every value and type through --output, or is refused."""

import io
import os
import uuid
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzyhash.errors import InputError, OptionError
from fuzzyhash.sources.records.corpus import RecordCorpus
from fuzzyhash.sources.records.fields import Selection
from tests.datasets import dedupe_records, kept_output, opened, texts_of

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

NUMBERS = [
    "int8",
    "uint8",
    "int16",
    "uint16",
    "int32",
    "uint32",
    "int64",
    "float16",
    "float32",
    "float64",
]
SCALARS = [
    *((getattr(pa, name)(), [0, 127]) for name in NUMBERS),
    (pa.uint64(), [2**64 - 1]),
    (pa.null(), [None]),
    (pa.bool_(), [True, False]),
    *(
        (kind(), ["", "é\0", "longer than twelve"])
        for kind in (pa.string, pa.large_string, pa.string_view)
    ),
    *((kind(), [b"", b"\xff" * 20]) for kind in (pa.binary, pa.large_binary, pa.binary_view)),
    (pa.binary(2), [b"\0\xff"]),
    (pa.date32(), [date.min, date.max]),
    (pa.date64(), [date.min, date.max]),
    *((kind, [time(23, 59, 59)]) for kind in (pa.time32("s"), pa.time32("ms"), pa.time64("us"))),
    (pa.time64("ns"), [1]),
    *((pa.timestamp(unit), [datetime.min, datetime(9999, 12, 31)]) for unit in ("s", "ms", "us")),
    *((pa.timestamp("ns", zone), [1, -1]) for zone in (None, "UTC", "+05:30")),
    (pa.duration("s"), [timedelta(-3)]),
    (pa.duration("ns"), [1]),
    *((kind(9, 2), [Decimal("-1.10")]) for kind in (pa.decimal32, pa.decimal64, pa.decimal128)),
    (pa.decimal256(60, 2), [Decimal("9" * 50)]),
    (pa.dictionary(pa.int8(), pa.string()), ["oak", "elm"]),
    (pa.uuid(), [uuid.UUID(int=5).bytes]),
    (pa.json_(), ['{"a": 1}']),
]


def nested(values):
    """`values` as they are, and inside each kind of container."""
    count = len(values)
    offsets, ones = pa.array(range(count + 1), pa.int32()), pa.array([1] * count, pa.int32())
    return {
        "plain": values,
        "struct": pa.StructArray.from_arrays([values], ["x"]),
        "list": pa.ListArray.from_arrays(offsets, values),
        "large": pa.LargeListArray.from_arrays(offsets, values),
        "fixed": pa.FixedSizeListArray.from_arrays(values, 1),
        "view": pa.ListViewArray.from_arrays(offsets[:-1], ones, values),
        "map": pa.MapArray.from_arrays(offsets, pa.array(["k"] * count), values),
    }


def saved(table, **options):
    file = io.BytesIO()
    pq.write_table(pa.table(table), file, **options)
    return file.getvalue()


def loaded(data, **options):
    return pq.read_table(io.BytesIO(data), **options)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def every_type():
    columns = {"t": [f"row {n}" for n in range(8)]}
    for number, (kind, values) in enumerate(SCALARS):
        array = pa.array(([*values, None] * 4)[:8], kind)
        columns |= {f"{name}{number}": each for name, each in nested(array).items()}
    return pa.table(columns)


@settings(max_examples=12)
@given(
    codec=st.sampled_from(["none", "snappy", "gzip", "brotli", "lz4", "zstd"]),
    groups=st.integers(1, 2),
    dropped=st.sets(st.integers(0, 7), max_size=7),
)
def test_kept_and_dropped_rows_of_every_type_are_the_input(every_type, codec, groups, dropped):
    file = io.BytesIO()
    with pq.ParquetWriter(file, every_type.schema, compression=codec) as writer:
        for _ in range(groups):
            writer.write_table(every_type)
    original = loaded(file.getvalue())
    output = loaded(kept_output(opened({"a.parquet": file.getvalue()}, "t"), sorted(dropped)))
    changed = [field.type for field in original.schema if field not in list(output.schema)]
    assert changed == [pa.struct({"x": kind}) for kind in (pa.string_view(), pa.binary_view())]
    kept = pa.concat_tables(original[at : at + 1] for at in range(8 * groups) if at not in dropped)
    assert [name for name in kept.column_names if not equal(kept[name], output[name])] == []


def equal(these, those):
    """Two dictionaries may list the same values in another order."""
    return these.equals(those) or these.to_pylist() == those.to_pylist()


def test_a_column_of_any_type_can_be_compared_or_name_records(every_type):
    for name in every_type.column_names[1:]:
        data = saved(every_type.select(["t", name]))
        corpus = opened({"a.parquet": data}, name, "t", id_field=name)
        assert [text.rpartition("\n")[2] for text in texts_of(corpus)] == every_type[
            "t"
        ].to_pylist()
        assert len(list(corpus.ids)) == 8


def test_a_nested_field_beside_nanoseconds():
    kind = pa.struct({"body": pa.string(), "at": pa.timestamp("ns")})
    data = saved({"s": pa.array([{"body": "oak", "at": 1}, None], kind)})
    assert texts_of(opened({"a.parquet": data}, "S.Body")) == ["oak", ""]
    assert texts_of(opened({"a.parquet": data}, "s"))[0] == "oak\n1970-01-01 00:00:00.000000001"
    with pytest.raises(InputError, match="no field 'x': its fields are 'body', 'at'"):
        opened({"a.parquet": data}, "s.x")


@pytest.mark.parametrize("container", ["plain", "struct", "list", "map"])
def test_int96_timestamps_keep_their_values(container):
    far = pa.array([datetime(9999, 12, 31, 1, 2, 3, 4), datetime(1, 1, 1), None])
    fine = pa.array([1, 2 * 10**18 + 1, None], pa.timestamp("ns"))
    files = {}
    for unit, values in ("us", far), ("ns", fine):
        table = {"t": ["a", "b", "c"], "at": nested(values)[container]}
        data = saved(table, use_deprecated_int96_timestamps=True, store_schema=False)
        output = kept_output(opened({"a.parquet": data}, "t"), [2])
        assert loaded(output, coerce_int96_timestamp_unit=unit).equals(pa.table(table)[:2])
        assert "int96" in str(pq.read_metadata("out").schema)
        files[f"{unit}.parquet"] = data
    with pytest.raises(OptionError, match="cannot keep both"):
        kept_output(opened(files, "t"), [])


def test_shards_that_arrow_holds_differently_are_joined():
    shards = [
        {"t": pa.array(["a"]), "tags": pa.array([["x"]]), "n": pa.nulls(1)},
        {"n": [7], "t": pa.array(["b"], pa.large_string()), "tags": [["y"]]},
        {"t": pa.array(["c"]).dictionary_encode(), "tags": [None], "n": [8]},
        {"t": pa.array(["d"], pa.string_view()), "tags": [["z"]], "n": [9]},
    ]
    corpus = opened({f"{at}.parquet": saved(each) for at, each in enumerate(shards)}, "t")
    rows = [pa.table(each).to_pylist()[0] for each in shards]
    assert loaded(kept_output(corpus, [])).to_pylist() == rows
    for other, cause in ({"t": ["b"]}, "column 'n'"), ({"t": ["b"], "n": [0.5]}, "int64 vs double"):
        corpus = opened(
            {"a.parquet": saved({"t": ["a"], "n": [1]}), "b.parquet": saved(other)}, "t"
        )
        with pytest.raises(OptionError, match=cause):
            kept_output(corpus, [])


def test_partition_folders_become_columns():
    files = {
        "run=1/set/lang=en%2Fgb/year=2024/code=007/a.parquet": saved({"t": ["oak", "oak"]}),
        "run=1/set/lang=__HIVE_DEFAULT_PARTITION__/year=7/code=1/a.parquet": saved({"t": ["elm"]}),
        "run=1/set/_SUCCESS": b"",
    }
    assert dedupe_records(files, "--field", "t", paths=["run=1/set"]).returncode == 0
    assert pq.read_table("out").to_pylist() == [
        {"t": "elm", "lang": None, "year": 7, "code": "1"},
        {"t": "oak", "lang": "en/gb", "year": 2024, "code": "007"},
    ]


def test_what_duckdb_writes_reads_back_the_same_or_is_refused():
    duckdb = pytest.importorskip("duckdb")

    def round_trip(value):
        duckdb.sql(f"copy (select 'a' as t, {value} as v) to 'd.parquet'")
        with open("d.parquet", "rb") as file:
            kept_output(opened({"a.parquet": file.read()}, "t"), [], "b.parquet")
        return [
            duckdb.sql(f"select v::text, typeof(v) from '{n}.parquet'").fetchall() for n in "ab"
        ]

    values = ["uuid()", "'{}'::json", "timetz '10:00:00+02'", "now()", "1.5", "map{'a': [1]}"]
    for value in [*values, "'infinity'::timestamp", "5::utinyint", "time '10:00'"]:
        before, after = round_trip(value)
        assert before == after
    os.unlink("b.parquet")
    for value in "interval 3 day", "1::variant":
        with pytest.raises(OptionError, match="would change the type of the column"):
            round_trip(value)
    assert not os.path.exists("b.parquet")


def test_other_fields_come_in_the_order_asked_whatever_they_hold(tmp_path):
    count = 3000
    columns = [
        [f"text {row}" for row in range(count)],
        list(range(count)),
        ["x" * 2000 + str(row) for row in range(count)],
        pa.array(range(count), pa.timestamp("ns")),
        pa.array([b"\xff"] * count).view(pa.string()),
    ]
    table = pa.table(columns, names=["text", "n", "n", "when", "damaged"])
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=1100)
    rows = [2999, 5, 1099, 5, 1024]
    found = RecordCorpus([str(tmp_path / "t.parquet")], Selection(("text",))).other_fields(rows)
    numbers, long, when, damaged = zip(*(record.values() for record in found), strict=True)
    assert list(numbers) == list(map(str, rows))
    assert len(set(long)) == 4 and max(map(len, long)) < 1100
    assert when[0] == "1970-01-01 00:00:00.000002999"
    assert "cannot be shown" in damaged[0]
