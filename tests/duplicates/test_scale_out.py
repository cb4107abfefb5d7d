"""The same groups and output in memory, spilled, resumed and on a cluster."""

import gzip
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import fuzzyhash as fh
from fuzzyhash.duplicates.execution import memory
from tests.report_files import files_under
from tests.truth import Writer

RECORDS = [
    "data",
    "--field",
    "text",
    "--id-field",
    "id",
    "--format",
    "json",
    "--output",
    "out.jsonl",
]


@pytest.fixture(scope="module")
def texts():
    writer = Writer()
    footer = writer.text(60)
    crowd = [f"{writer.text(12)} {footer}" for _ in range(300)]
    return (
        writer.families(4000, 4, length=120) + writer.families(2, 80) + crowd + ["", "oak", "oak"]
    )


@pytest.fixture
def folder(tmp_path, texts):
    lines = [
        json.dumps({"id": f"r{id}", "text": text, "n": id % 7}) + "\n"
        for id, text in enumerate(texts)
    ]
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a.jsonl").write_text("".join(lines[:14_000]))
    (tmp_path / "data/b.jsonl.gz").write_bytes(gzip.compress("".join(lines[14_000:]).encode(), 1))
    return tmp_path


@pytest.fixture
def outcome(cli, folder):
    def run(*options):
        done = cli("dedupe", *RECORDS, *options, cwd=folder)
        assert done.returncode == 0, done.stderr
        return (done.stdout, (folder / "out.jsonl").read_bytes()), done.stderr

    return run


@pytest.fixture
def start(environment, folder):
    def run(*options, **keywords):
        command = [sys.executable, "-m", "fuzzyhash", "dedupe", *RECORDS, *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=folder, env=environment, **pipes, **keywords)

    return run


def results_in(work_dir):
    return sorted(work_dir.glob(".fuzzyhash-*/results/*.arrays"))


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def killed_run(start, work_dir):
    # Nothing reads its output, so it cannot finish and clean up before the signal comes.
    process = start("--work-dir", "work", "--threads", "1")
    wait_for(lambda: len(results_in(work_dir)) >= 3)
    process.kill()
    process.communicate()


@pytest.mark.parametrize(
    "options", [{}, {"containment": True}, {"ignore_common": 0.01}, {"method": "simhash"}]
)
def test_library_gives_one_result_however_it_runs(texts, tmp_path, options):
    expected = fh.dedupe(texts, **options)
    assert len(expected.groups) > 1000
    assert fh.dedupe(texts, memory="1MB", work_dir=tmp_path, **options) == expected
    with ThreadPoolExecutor(3) as executor:
        assert fh.dedupe(texts, executor=executor, work_dir=tmp_path, **options) == expected
    assert list(tmp_path.iterdir()) == []


def test_tiny_tasks_divide_bands_and_drop_sets(texts, tmp_path, monkeypatch):
    expected = fh.pairs(texts)
    monkeypatch.setattr("fuzzyhash.duplicates.execution.resources.THREAD_MEMORY", 300_000)
    assert fh.pairs(texts, memory=1, work_dir=tmp_path) == expected


def test_output_is_the_library_result(outcome, texts):
    (_, written), _ = outcome()
    assert [json.loads(line)["id"] for line in written.splitlines()] == [
        f"r{id}" for id in fh.dedupe(texts).kept
    ]


@pytest.mark.xfail(os.name == "nt", reason="an empty work folder stays behind")
def test_a_killed_run_resumes(outcome, start, folder):
    expected, _ = outcome()
    killed_run(start, folder / "work")
    finished = results_in(folder / "work")[0]
    finished.write_bytes(finished.read_bytes()[:100])  # a damaged result shows that it is read
    again = start("--work-dir", "work")
    assert "was damaged" in again.communicate()[1]
    resumed, messages = outcome("--work-dir", "work")
    assert (resumed, "resuming" in messages) == (expected, True)
    assert list((folder / "work").iterdir()) == []


@pytest.mark.posix("the time of a file's last change")
def test_changed_settings_and_inputs_are_noticed(outcome, start, folder):
    killed_run(start, folder / "work")
    spilled, messages = outcome("--work-dir", "work", "--threshold", "0.6")
    assert (spilled, "other settings" in messages) == (outcome("--threshold", "0.6")[0], True)

    killed_run(start, folder / "work")
    path, before = folder / "data/a.jsonl", os.stat(folder / "data/a.jsonl")
    path.write_text("".join(reversed(path.read_text().splitlines(keepends=True))))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    spilled, messages = outcome("--work-dir", "work")
    assert (spilled, "other inputs" in messages) == (outcome()[0], True)


@pytest.mark.parametrize("room", [10_000, 5_000_000])  # while spilling; while writing the output
def test_a_full_disk_leaves_no_half_written_output(start, folder, room):
    resource = pytest.importorskip("resource")
    (folder / "out.jsonl").write_text("earlier")
    process = start(
        "--work-dir",
        "work",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    printed, messages = process.communicate()
    assert (process.returncode, printed, messages.count("\n")) == (2, "", 1), messages
    assert "too large" in messages
    assert (folder / "out.jsonl").read_text() == "earlier"
    assert not list(folder.rglob("*.part"))


def test_memory_sizes():
    spellings = ["1GB", "1.5 g", "2MiB", 1000]
    assert list(map(memory.memory_budget, spellings)) == [10**9, 15 * 10**8, 2 << 20, 1000]
    with pytest.raises(fh.OptionError, match="such as"):
        memory.memory_budget("plenty")


@pytest.fixture
def cluster(environment, tmp_path_factory):
    """A real scheduler and two worker processes, on the loopback address and in another folder."""
    distributed = pytest.importorskip("distributed")
    home = tmp_path_factory.mktemp("cluster")
    processes = []

    def launch(role, *arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", role, *local, *arguments]
        processes.append(
            subprocess.Popen(command, cwd=home, env=environment, stderr=subprocess.DEVNULL)
        )

    try:
        launch("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        described = home / "scheduler.json"
        wait_for(lambda: described.exists() and described.read_text().rstrip().endswith("}"))
        address = json.loads(described.read_text())["address"]
        for _ in range(2):
            launch("worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", ".")
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=90)
            yield client, address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_result_and_survives_a_death(
    cluster, outcome, start, folder, texts, cli, corpora
):
    client, address, workers = cluster
    remote = ["--scheduler", address, "--work-dir", str(folder / "work")]
    expected, _ = outcome()
    assert outcome(*remote)[0] == expected
    assert fh.dedupe(texts, executor=client, work_dir=folder / "work") == fh.dedupe(texts)
    files = ["dedupe", "docs/inbox", "formats", "--against", "docs/handbook", "--format", "json"]
    assert cli(*files, *remote, cwd=corpora).stdout == cli(*files, cwd=corpora).stdout != ""
    records = ["dedupe", "formats/reviews/reviews.csv", "--field", "text"]
    assert cli(*records, *remote, cwd=corpora).stdout == cli(*records, cwd=corpora).stdout != ""
    shards = ["dedupe", "data", "--field", "text", "--keep", "min:n", "--annotate", "--output"]
    assert cli(*shards, "there/", *remote, cwd=folder).returncode == 0
    assert cli(*shards, "here/", cwd=folder).returncode == 0
    assert files_under(folder / "here") == files_under(folder / "there") != {}
    refused = cli("dedupe", "data", "--field", "body", *remote, cwd=folder)
    assert (refused.returncode, "'body'" in refused.stderr) == (2, True)

    (folder / "out.jsonl").unlink()
    process = start(*remote)
    wait_for(lambda: results_in(folder / "work"))
    workers[0].kill()
    assert process.poll() is None
    assert (process.communicate()[0], (folder / "out.jsonl").read_bytes()) == expected
