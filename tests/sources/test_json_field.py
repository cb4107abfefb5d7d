"""The kernel agrees with the standard decoder, or leaves a record to it."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzyhash.sources.records.json_field import field_values

TEXTS = st.text(st.sampled_from('aé€😀"\\/\b\f\n\r\t\0 '), max_size=30)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**70), 2**70) | st.floats(-1e30, 1e30) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)
RECORDS = st.builds(
    lambda record, ascii, indent: json.dumps(record, ensure_ascii=ascii, indent=indent).encode(),
    st.dictionaries(st.sampled_from(["té", "t", "té2", ""]), VALUES | TEXTS),
    st.booleans(),
    st.sampled_from([None, 1]),
)


def expected(record):
    try:
        value = json.loads(record.decode(errors="replace"), strict=False).get("té")
    except (ValueError, AttributeError):
        return None
    return value if type(value) in (str, int) else None


@given(st.lists(RECORDS))
def test_valid_records(records):
    assert field_values(records, "té".encode()) == list(map(expected, records))


@settings(max_examples=300)
@given(RECORDS, st.sampled_from(b'{}[]",:\\u0-e. \0\xff'))
def test_damaged_records(record, byte):
    damaged = []
    for at in range(len(record)):
        head, tail = record[:at], record[at + 1 :]
        damaged += head, head + tail, head + bytes([byte]) + tail
    for each, found in zip(damaged, field_values(damaged, "té".encode()), strict=True):
        assert found in (None, expected(each))


def test_what_is_left_to_the_standard_decoder():
    records = [
        rb'{"t": "\ud800"}',
        b'{"t": "a", "n": NaN}',
        b'{"t": "a", "n": %s}' % (b"[" * 10**6),
    ]
    assert field_values([*records, rb'{"t": "a", "t": "\/"}'], b"t") == [None, None, None, "/"]
