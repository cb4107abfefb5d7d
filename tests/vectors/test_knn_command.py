import json

import numpy as np
import pytest


def test_build_and_query(cli, corpora, tmp_path):
    source, index = corpora / "vectors/embeddings.npy", tmp_path / "index"
    built = cli("knn", "build", source, index, "--kind", "forest", "--set", "trees=2")
    assert (built.returncode, "60 vectors of 32, forest" in built.stderr) == (0, True)
    rows = np.load(source)
    answers = cli("knn", "query", index, source, "-k", 2, "--format", "json").stdout.splitlines()
    answer = json.loads(answers[3])
    assert answer["ids"] == [3, 53]
    assert answer["distances"] == pytest.approx([0, np.linalg.norm(rows[3] - rows[53])])
    nothing = cli("knn", "query", index, "-", "--radius", 1, "--format", "csv", input=b"9 " * 32)
    assert (nothing.returncode, nothing.stdout) == (1, "query,rank,id,distance\n")


def test_build_never_replaces_another_kind_of_file(cli, corpora, tmp_path):
    (tmp_path / "data.csv").write_text("1,2\n")
    done = cli("knn", "build", corpora / "vectors/waves.csv", tmp_path / "data.csv")
    assert (done.returncode, (tmp_path / "data.csv").read_text()) == (2, "1,2\n")


def test_classify(cli, corpora, tmp_path):
    options = "--kind radial -k 1-5 --classes Sine,pulse --train-size 120 --format json".split()  # noqa: SIM905
    done = cli(
        "knn", "classify", corpora / "vectors/waves.csv", *options, "--plot", tmp_path / "k.png"
    )
    result = json.loads(done.stdout)
    assert (result["classes"], result["train"], result["test"]) == (2, 120, 40)
    assert result["validation"][str(result["k"])] == max(result["validation"].values())
    assert min(result[side]["accuracy"][str(result["k"])] for side in ("chosen", "linear")) > 0.9
    assert (tmp_path / "k.png").read_bytes().startswith(b"\x89PNG")


def test_classify_does_not_guess_the_labels(cli):
    done = cli("knn", "classify", "-", input=b"1 2 3\n4 5 6\n")
    assert (done.returncode, "--label" in done.stderr) == (2, True)


def test_classify_does_not_depend_on_how_labels_are_spelled(cli, corpora):
    def accuracies(table):
        done = cli("knn", "classify", "-", "--format", "json", input=table.encode())
        result = json.loads(done.stdout)
        return result["classes"], result["validation"], result["linear"]["accuracy"]

    table = "".join((corpora / "vectors/waves.csv").read_text().splitlines(True)[:61])
    respelled = table.replace("sine", "E\u0301cho", 3).replace("sine", "écho")
    assert accuracies(respelled) == accuracies(table)


def accuracy(cli, *arguments, **options):
    done = cli("knn", "classify", *arguments, "-k", 1, "--format", "json", **options)
    return json.loads(done.stdout)["linear"]["accuracy"]["1"]


def test_classify_goes_by_headings_and_leaves_ids_out(cli, tmp_path):
    (tmp_path / "train").write_text("sample_id,x,y,label\n900,0,9,up\n100,9,0,right\n")
    (tmp_path / "test").write_text("Y,label,X,sampleId\n8,up,1,100\n1,right,8,900\n")
    assert accuracy(cli, "train", "test", cwd=tmp_path) == 1
    (tmp_path / "test").write_text("y,z,label\n8,1,up\n1,8,right\n")
    assert "has a column 'x'" in cli("knn", "classify", "train", "test", cwd=tmp_path).stderr


def test_classify_finds_labels_and_test_rows_as_numpy_users_keep_them(cli, tmp_path):
    arrays = {"X_train": np.eye(2) / 2, "y_train": ["a", "b"], "X_test": np.eye(2)[[1, 1, 0, 0]]}
    arrays["y_test"] = ["b", "b", "a", "b"]
    np.savez(tmp_path / "all.npz", **arrays)
    for name, array in arrays.items():
        np.save(tmp_path / name, array)
    assert accuracy(cli, "all.npz", cwd=tmp_path) == 0.75
    apart = "X_train.npy", "X_test.npy", "--label", "y_train.npy"
    assert accuracy(cli, *apart, "--test-label", "y_test.npy", cwd=tmp_path) == 0.75
    assert "--test-label" in cli("knn", "classify", *apart, cwd=tmp_path).stderr
    assert "fractions" in cli("knn", "classify", "X_train.npy", "--label=last", cwd=tmp_path).stderr
