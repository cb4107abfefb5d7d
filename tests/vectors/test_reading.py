import gzip

import numpy as np
import pytest

from fuzzyhash import InputError
from fuzzyhash.sources.vectors import LONGEST_LINE, read_vectors

ROWS = [[0.5, -1.25, 3], [4, 5.5, 600]]


def read(tmp_path, data, **options):
    (tmp_path / "file").write_bytes(data.encode() if isinstance(data, str) else data)
    return read_vectors(str(tmp_path / "file"), **options)


@pytest.mark.parametrize(
    "data",
    [
        "0.5,-1.25,3\n4,5.5,6e2",
        "  0.5  -1.25 3 \r\n\r\n4 5.5\t600\r\n",
        "Survey of 2024;;\n;;\nx;y;z\n0,5;-1,25;3\n4;5,5;600\n;;\n",
        'x,y,z\n"0,5","-1,25",3\n4,"5,5",600\n',
        "x\ty\tz\n0.5\t−1.25\t3\n4\t5.5\t600\n".encode("utf-16"),
        "\ufeff0.5, -1.25, 3,\n4, 5.5, 600,\n",
        "0,1,2\n0.5,-1.25,3\n4,5.5,600\n",
        ",0,1,2\n0,0.5,-1.25,3\n1,4,5.5,600\n",
        "ID,x,y,z\n17,0.5,-1.25,3\n18,4,5.5,600\n",
        "id,x,y,z,label\n17,0.5,-1.25,3,\n18,4,5.5,600,\n",
        "# x y z\n0.5 -1.25 3\n4 5.5 600\n",
        "2 3\nthe 0.5 -1.25 3\nof 4 5.5 600\n",
    ],
)
def test_tables_as_they_are_saved(tmp_path, data):
    assert read(tmp_path, data).rows.tolist() == ROWS


@pytest.mark.parametrize(
    ("data", "label"),
    [
        ("x,y,z,Class\n0.5,-1.25,3,7\n4,5.5,600,8", None),
        ("x,y,z,class\nm,m,m,-\n0.5,-1.25,3,7\n4,5.5,600,8", None),
        ("7 0.5 -1.25 3\n8 4 5.5 600", "first"),
        ("x,digit,y,z\n0.5,7,-1.25,3\n4,8,5.5,600", "Digit"),
    ],
)
def test_labels(tmp_path, data, label):
    rows, labels, *_ = read(tmp_path, data, label=label)
    assert (rows.tolist(), labels.tolist()) == (ROWS, ["7", "8"])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "no rows of numbers"),
        ("1,2\n3,4\n5\n", "line 3 has 1 values"),
        ("1,,3\n4,5,6\n7,8,9", "line 1, column 2: the value is missing"),
        ("1,2\n3,n/a\n5,6", "line 2, column 2: 'n/a'"),
        ("1,2\n3,NaN", "line 2, column 2: 'NaN'"),
        ("label,x\na,1\nb,2\nTotal,3", "line 4 looks like"),
        ("1,234;5\n2,500;6", "decimals or thousands"),
        (b"\x93NUMPY\x01\x00", "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        (bytes(100), "not .npy"),
    ],
)
def test_faults_are_named(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, data)


def test_numpy_files(tmp_path):
    archive, objects = str(tmp_path / "a.npz"), str(tmp_path / "o.npy")
    np.savez(archive, X_train=ROWS, y_train=[1, 2], X_test=ROWS[:1], y_test=[3])
    assert read_vectors(archive, array="X_test").labels.tolist() == [3]
    with pytest.raises(InputError, match="X_train, X_test"):
        read_vectors(archive)
    np.save(objects, np.array([{}]))
    with pytest.raises(InputError, match="unsafe"):
        read_vectors(objects)


def test_a_compressed_table_is_read(tmp_path):
    packed = gzip.compress(b"0.5,-1.25,3\n4,5.5,600\n")
    assert read(tmp_path, packed).rows.tolist() == ROWS
    with pytest.raises(InputError, match="damaged gzip"):
        read(tmp_path, packed[:-12])


def test_overlong_lines_are_refused_before_they_are_parsed(tmp_path):
    with pytest.raises(InputError, match="a line of over 4,000,000 bytes"):
        read(tmp_path, "1,2\n" + "1," * LONGEST_LINE)
    with pytest.raises(InputError, match="line 1 has over 100,000 values"):
        read(tmp_path, "1 " * 200_000)


@pytest.mark.parametrize("end", ["\n", "\r"])
def test_a_file_may_be_longer_than_the_longest_line(tmp_path, monkeypatch, end):
    monkeypatch.setattr("fuzzyhash.sources.vectors.LONGEST_LINE", 11)
    assert read(tmp_path, f"0.5,-1.25,3{end}4,5.5,600{end}" * 9).rows.tolist() == ROWS * 9
