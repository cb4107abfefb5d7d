"""The stores that Python calls. The index's contract holds `GrowingStore` to brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzzyhash import StorageError
from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.buckets.sqlite import SqliteStore
from fuzzyhash.storage.database import Database, Format

KEYS = [0, 1, 2, 3680, 2**47, 2**52, 2**52 + 1, 2**62 + 12345, 2**63 - 1]
key_lists = st.lists(st.sampled_from(KEYS), max_size=5)


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "store.db"
    with Database(path, Format("store", 1, [SqliteStore.schema()]), {}) as opened:
        yield opened


def emptied(database):
    with database.writing() as connection:
        connection.execute("DELETE FROM buckets")
    return SqliteStore(database)


@given(held=st.lists(key_lists, max_size=20), keys=key_lists, most=st.integers(1, 5))
def test_sqlite_finds_what_shares_a_key(database, held, keys, most):
    store = emptied(database)
    store.add_many(enumerate(held))
    buckets = [[id for id, each in enumerate(held) if key in each] for key in keys]
    assert sorted(store.gather(keys)) == sorted(set().union(*buckets))
    assert store.newest(keys, most) == [ids[::-1][:most] for ids in buckets]


@given(held=st.lists(key_lists, min_size=1, max_size=10), keys=key_lists)
def test_sqlite_forgets_what_is_removed(database, held, keys):
    store = emptied(database)
    store.add_many(enumerate(held))
    store.remove(len(held) - 1, held.pop())
    assert store.present(keys) == [key for key in keys if any(key in each for each in held)]


@pytest.mark.parametrize("bits", [1, 11, 16, 40, 63])
@pytest.mark.parametrize("least", [1, 2])
def test_building_is_a_stable_sort(bits, least):
    chance = np.random.default_rng(bits)
    keys = chance.choice(chance.integers(0, 2**bits, 20_000, np.uint64), 30_000)
    store = SortedStore.build(keys, np.arange(len(keys)), least=least)
    distinct, counts = np.unique(keys, return_counts=True)
    order = np.argsort(keys, kind="stable")[np.repeat(counts >= least, counts)]
    assert np.array_equal(store.keys, distinct[counts >= least])
    assert np.array_equal(store.ids, order)
    assert np.array_equal(np.diff(store.offsets), counts[counts >= least])


@pytest.mark.parametrize(
    "arrays",
    [([2, 1], [0, 1, 2], [0, 1]), ([1, 2], [0, 3, 2], [0, 1]), ([1], [0, 9], [0]), ([1], [0], [])],
)
def test_damaged_arrays_are_refused(arrays):
    with pytest.raises(StorageError):
        SortedStore(*arrays)
