"""Write each data set to a file of its own, in a folder that mirrors the inputs."""

import os
from collections.abc import Sequence
from pathlib import Path

from fuzzyhash.errors import OptionError
from fuzzyhash.sources.compression import MAGIC_BYTES, codec_of
from fuzzyhash.sources.records.corpus import RecordCorpus
from fuzzyhash.sources.records.dataset import Dataset
from fuzzyhash.sources.walk import STANDARD_INPUT
from fuzzyhash.sources.writers.annotations import check_annotatable
from fuzzyhash.sources.writers.output import Edit, check_joinable, write_datasets
from fuzzyhash.storage.atomic import replacing


def is_folder(output: str) -> bool:
    return output.endswith((os.sep, "/")) or os.path.isdir(output)


def shard_targets(
    corpus: RecordCorpus, folder: str, named: Sequence[str], others: Sequence[str], annotates: bool
) -> list[str | None]:
    """Where each data set goes: its path below what all the `named` paths share, under `folder`.

    None for a marker such as `_SUCCESS`. Raises OptionError if `others` or any input would suffer.
    """
    if STANDARD_INPUT in named:
        raise OptionError("standard input has no name to mirror: give --output a file")
    if os.path.lexists(folder.rstrip("/")) and not os.path.isdir(folder):
        raise OptionError(f"--output {folder} exists and is not a folder")
    for each in (*named, *others):
        if os.path.isdir(each) and Path(folder).resolve().is_relative_to(Path(each).resolve()):
            raise OptionError(f"--output {folder} lies in the input {each}: choose another place")
    paths = list(map(os.path.abspath, named))
    top = os.path.commonpath([p if os.path.isdir(p) else os.path.dirname(p) for p in paths])
    inputs = set(map(_identity, [*corpus.paths, *filter(os.path.isfile, others)]))
    targets: list[str | None] = []
    for dataset in corpus.datasets:
        target = os.path.join(os.path.abspath(folder), os.path.relpath(dataset.path, top))
        if os.path.exists(target) and _identity(target) in inputs:
            raise OptionError(f"--output would overwrite the input {target}: choose another place")
        is_marker = not len(dataset) and os.path.basename(target).startswith("_")
        if not is_marker:
            check_joinable([dataset], [{}])
            if annotates:
                check_annotatable(dataset)
        targets.append(None if is_marker else target)
    return targets


def _identity(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino


def write_shard(dataset: Dataset, source: str, edit: Edit, target: str) -> None:
    """Compressed as `source`, the data set's file, is."""
    with open(source, "rb") as original:
        codec = codec_of(original.read(MAGIC_BYTES))
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with replacing(target, tidy=False) as file:
        write_datasets(file, codec, [dataset], [edit], [{}])
