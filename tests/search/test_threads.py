from concurrent.futures import ThreadPoolExecutor

import pytest

import fuzzyhash as fh


def text(number):
    return " ".join(f"w{number}x{word}" for word in range(30))


@pytest.mark.parametrize("name", [None, "index.db"])
def test_an_index_changes_beside_queries(name, tmp_path, eager_threads):
    def work(number):
        index.add(number, text(number))
        assert [match.id for match in index.query(text(number))] == [number]
        assert index.query_many([text(number)])[0][0].id == number
        assert number % 2 or index.remove(number)

    with fh.Index(name and tmp_path / name) as index, ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(120)))
        assert sorted(index) == list(range(1, 120, 2))


def test_a_spam_filter_is_made_once_and_learns_beside_checks(tmp_path, eager_threads):
    def work(number):
        assert spam.learn(text(number), "spam", id=number).new == 1
        assert spam.check(text(number)).match == number
        assert number % 2 or spam.forget(id=number)

    with fh.SpamFilter(tmp_path / "spam.db") as spam, ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(40)))
        assert spam.counts["spam"] == 20
    assert [path.name for path in tmp_path.iterdir()] == ["spam.db"]  # no connection is left open
