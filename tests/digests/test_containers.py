"""What iterates over its keys or column names is never hashed by those alone."""

from collections import Counter
from email import message_from_string

import pytest

import fuzzyhash as fh

RECORD = {"title": "Ferns", "text": "They like shade."}
TAKE_ONE = [
    fh.minhash,
    fh.simhash,
    lambda item: fh.hasher().update(item),
    lambda item: fh.digest_many([item]),
    lambda item: fh.Index().add(1, item),
    lambda item: fh.Index().add_many([(1, item)]),
    lambda item: fh.Index(method="simhash").add_many([item], ids=[1]),
    lambda item: fh.Index().query(item),
    lambda item: fh.Index().query_many([item]),
]
TAKE_MANY = [
    fh.digest_many,
    fh.compare_many,
    lambda items: fh.simhash(items, dimensions=2),
    lambda items: fh.Index().add_many(items),
    lambda items: fh.Index().add_many(items, ids=[1, 2]),
    lambda items: fh.Index().add_many(["a b c", "d e f"], ids=items),
    lambda items: fh.Index().query_many(items),
    lambda items: fh.Index().remove_many(items),
]


@pytest.mark.parametrize("call", TAKE_ONE)
def test_a_record_or_a_message_is_refused(call):
    with pytest.raises(fh.InputTypeError, match="pass the field"):
        call(RECORD)
    with pytest.raises(fh.InputTypeError, match="text of the message"):
        call(message_from_string("Subject: ferns\n\nThey like shade."))


@pytest.mark.parametrize("library", ["pandas.DataFrame", "polars.DataFrame", "pyarrow.table"])
def test_a_table_is_refused(library):
    module, maker = library.split(".")
    table = getattr(pytest.importorskip(module), maker)({"a": ["x y z"] * 2, "b": ["u v w"] * 2})
    for call in TAKE_ONE + TAKE_MANY:
        with pytest.raises(fh.InputTypeError, match="one column"):
            call(table)


def test_keys_and_counts_are_tokens():
    assert fh.minhash(RECORD.keys()) == fh.minhash(["title", "text"])
    assert fh.minhash(Counter("aab")) == fh.minhash(["a", "b"])
    assert fh.simhash(Counter("aab")) == fh.simhash({"a": 2, "b": 1}) == fh.simhash(list("aab"))


def test_pairs_are_tokens_and_weights_need_a_mapping():
    assert str(fh.simhash([("oak", 2)])) == "simhash1:tokens:64:1:5181cff5bc349316"
    with pytest.raises(fh.InputTypeError, match=r"a mapping such as dict\(pairs\)"):
        fh.simhash([("oak", 2.5)])
