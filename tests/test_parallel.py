import pytest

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
