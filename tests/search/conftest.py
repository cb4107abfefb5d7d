import random
from functools import cache

import pytest

import fuzzyhash as fh
from fuzzyhash.digests.methods import METHODS
from tests.pictures import picture_of


@pytest.fixture(scope="session")
def texts():
    """Families of ever more heavily edited copies, so that every distance occurs."""
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlucm", k=chance.randint(2, 9))) for _ in range(3000)]
    made = []
    for _ in range(12):
        original = chance.choices(words, k=chance.randint(300, 700))
        for edits in (0, 0, 1, 1, 2, 3, 5, 8, 12, 20, 40, 90):
            copy = list(original)
            for _ in range(edits):
                copy[chance.randrange(len(copy))] = chance.choice(words)
            made.append(" ".join(copy))
        made.append(" ".join(original + chance.choices(words, k=len(original) // 2)))
    chance.shuffle(made)
    return made


@pytest.fixture(params=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="session")
def inputs_of(texts):
    return cache(lambda method: list(map(picture_of, texts)) if method == "pdq" else texts)


@pytest.fixture(scope="session")
def digests_of(inputs_of):
    return cache(lambda method: list(fh.digest_many(inputs_of(method), method=method)))


@pytest.fixture(params=["memory", "file"])
def make_index(request, tmp_path):
    """Make an index with some entries; one in a file is closed and opened again."""
    opened = []

    def make(entries=(), **settings):
        path = tmp_path / f"{len(opened)}.db" if request.param == "file" else None
        index = fh.Index(path, **settings)
        index.add_many(entries)
        if path:
            index.close()
            index = fh.Index(path)
        opened.append(index)
        return index

    yield make
    for index in opened:
        index.close()
