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
