from concurrent.futures import ThreadPoolExecutor

import pytest

import fuzzyhash as fh
from fuzzyhash.parallel import read_ahead


@pytest.mark.parametrize("threads", [1, 2])
def test_reading_ahead_keeps_the_order_and_the_empty_pieces(threads):
    pieces = [b"", None, (), *range(100)]
    assert list(read_ahead(pieces, threads)) == pieces


def test_an_error_comes_after_the_pieces_before_it():
    def pieces():
        yield from range(3)
        raise OSError("cut short")

    reader = read_ahead(pieces(), 2)
    assert [next(reader) for _ in range(3)] == [0, 1, 2]
    with pytest.raises(OSError, match="cut short"):
        next(reader)


def test_threads_share_digest_functions_tokens_and_a_stream():
    """Without the GIL, a race here frees memory that another thread is reading."""
    tokens = [f"token {number}" for number in range(300)]
    sizes = range(16, 20)
    expected = {size: fh.minhash(tokens, size=size) for size in sizes}
    stream = fh.hasher("tlsh")

    def work(size):
        for number in range(300):
            tokens[number] = f"token {number}"
            stream.update(bytes(range(256)))
            assert fh.minhash(tokens, size=size) == expected[size]

    with ThreadPoolExecutor(len(sizes)) as pool:
        list(pool.map(work, sizes))
    assert stream.digest() == fh.tlsh(bytes(range(256)) * 300 * len(sizes))
