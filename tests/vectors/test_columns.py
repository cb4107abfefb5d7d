import numpy as np
import pytest

from fuzzyhash import InputError, vectors

COLUMNS = {"height": [0.0, 9.0, 4.0], "width": [9.0, 0.0, 4.0], "depth": [1.0, 2.0, 30.0]}


@pytest.mark.parametrize("library", ["pandas.DataFrame", "polars.DataFrame", "pyarrow.table"])
def test_tables_are_matched_by_name(library, tmp_path):
    module, maker = library.split(".")
    table = getattr(pytest.importorskip(module), maker)
    reordered = table({name.title(): COLUMNS[name] for name in ("width", "depth", "height")})
    classifier = vectors.KNNClassifier(1).fit(table(COLUMNS), list("abc"))
    assert classifier.predict(reordered).tolist() == list("abc")
    assert classifier.predict(np.array([*COLUMNS.values()]).T).tolist() == list("abc")
    with pytest.raises(InputError, match="has a column 'depth'"):
        classifier.predict(table({"width": [1.0], "height": [1.0], "weight": [1.0]}))

    vectors.build(table(COLUMNS)).save(tmp_path / "index")
    index = vectors.load(tmp_path / "index")
    index.add(reordered)
    assert [column.tolist() for column in index.pairs(0)[:2]] == [[0, 1, 2], [3, 4, 5]]


def test_one_row_of_pandas():
    frame = pytest.importorskip("pandas").DataFrame(COLUMNS)
    assert vectors.build(frame).query(frame.iloc[0][["width", "height", "depth"]], 1)[1] == [0]


def test_knn_query_matches_headings(cli, tmp_path):
    index = tmp_path / "index"
    cli("knn", "build", "-", index, input=b"x,y,z\n0,9,1\n9,0,2\n")
    done = cli("knn", "query", index, "-", "-k", 1, "--format", "csv", input=b"Y,X,Z\n9,0,1\n")
    assert done.stdout.splitlines()[1] == "0,1,0,0.0"
    done = cli("knn", "query", index, "-", input=b"y,x,w\n9,0,1\n")
    assert (done.returncode, "has a column 'w'" in done.stderr) == (2, True)
