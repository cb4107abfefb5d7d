from pathlib import Path

import numpy as np
import pytest

from fuzzyhash import StorageError, vectors
from fuzzyhash.vectors import storage

FORMATS = Path(__file__).parent.parent / "formats"
POINTS = (np.arange(300).reshape(100, 3) ** 2 % 101).astype(np.float32)
# The arrays whose values are places in others.
POSITIONS = {"ids", "added_ids", "offsets", "members", "trials", "cut_axes", "roots", "children"}
POSITIONS |= {"sections", "grid", "entries", "links", "runs"}
SAMPLES = {path.stem: path for path in sorted(FORMATS.glob("vectors-?/*.index"))}


@pytest.mark.parametrize("kind", vectors.KINDS[1:])
def test_the_first_format_of_each_kind_opens(kind):
    """Each sample was built from POINTS[:98]; then the last two were added and id 5 removed."""
    index = vectors.load(SAMPLES[kind])
    assert (index.kind, len(index)) == (kind, 99)
    distances, ids = index.query(POINTS, 2)
    live = np.delete(np.arange(100), 5)
    assert (ids[live, 0] == live).all()
    assert 5 not in ids
    np.testing.assert_allclose(
        distances, np.linalg.norm(POINTS[ids] - POINTS[:, None], axis=2), 1e-6
    )


def test_format_2_opens():
    index = vectors.load(FORMATS / "vectors-2.index")
    assert (index.kind, index.columns) == ("ivf", ("x", "y", "z"))
    assert index.query(POINTS, 1)[1].ravel().tolist() == list(range(100))


@pytest.mark.parametrize("metric", ["inner_product", "hamming"])
def test_format_3_opens(metric):
    rows = POINTS.astype(np.uint8)
    found = vectors.load(SAMPLES[metric]).query(rows, 1)
    np.testing.assert_allclose(found[0], vectors.build(rows, metric=metric).query(rows, 1)[0], 1e-5)


def test_damage_is_an_error(tmp_path):
    path = tmp_path / "index"
    whole = (FORMATS / "vectors-1" / "ivf.index").read_bytes()
    for position in [*range(40), *range(40, len(whole), 499)]:
        flipped = whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :]
        for damaged in (whole[:position], flipped):
            path.write_bytes(damaged)
            with pytest.raises(StorageError, match=r"damaged|not a vector index|has format"):
                vectors.load(path)
    with pytest.raises(StorageError, match=r"No such file|File not found"):
        vectors.load(tmp_path / "absent")


@pytest.mark.parametrize("kind", vectors.KINDS[1:])
def test_arrays_that_disagree_are_refused_despite_a_right_checksum(kind, tmp_path):
    settings, arrays = storage.read(SAMPLES[kind])
    wrongs = [(name, array.astype(np.float64)) for name, array in arrays.items()]
    # Any number of rows may be held out.
    wrongs += [(name, array[:-1]) for name, array in arrays.items() if name != "trials"]
    wrongs += [(name, np.full_like(arrays[name], 120)) for name in POSITIONS & arrays.keys()]
    wrongs += [("members", arrays["members"] + 1)]
    for name, wrong in wrongs:
        storage.write(tmp_path / "index", settings, arrays | {name: wrong})
        with pytest.raises(StorageError, match="damaged"):
            vectors.load(tmp_path / "index")


@pytest.mark.parametrize("kind", vectors.KINDS[1:])
def test_coordinates_that_make_no_sense_lead_no_search_astray(kind, tmp_path):
    settings, arrays = storage.read(SAMPLES[kind])
    for name in arrays.keys() - POSITIONS - {"keys"}:
        nonsense = np.full_like(arrays[name], np.nan if arrays[name].dtype.kind == "f" else 120)
        storage.write(tmp_path / "index", settings, arrays | {name: nonsense})
        assert vectors.load(tmp_path / "index").query(POINTS)[1].max(initial=0) < 100


@pytest.mark.parametrize("mapped", sorted({False, storage.MAPS_FILES}))
def test_saving_over_an_open_index_leaves_it_whole(tmp_path, monkeypatch, mapped):
    monkeypatch.setattr(storage, "MAPS_FILES", mapped)
    vectors.build(POINTS).save(tmp_path / "index")
    opened = vectors.load(tmp_path / "index")
    vectors.build(POINTS[:3]).save(tmp_path / "index")
    assert opened.query(POINTS[50], 1)[1].tolist() == [50]
    assert len(vectors.load(tmp_path / "index")) == 3
