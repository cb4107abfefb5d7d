"""The folder that a spilled run works in. A killed run leaves it, and resumes there."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from xxhash import xxh3_64_hexdigest

from fuzzyhash import __version__
from fuzzyhash.storage.atomic import replacing
from fuzzyhash.storage.locks import exclusive

FORMAT = 2

Found = Literal["nothing", "same run", "other inputs", "other settings"]


class Workspace(NamedTuple):
    folder: Path
    found: Found


def default_work_dir() -> Path:
    # Not the temporary folder: that is often held in memory, and is open to other users.
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "fuzzyhash")


@contextmanager
def workspace(
    work_dir: str | os.PathLike[str], name: str, inputs: str, settings: dict[str, Any]
) -> Iterator[Workspace]:
    """A folder of our own inside `work_dir`, removed once the block ends without an error.

    `name` says which inputs these are, and `inputs` what state they are in.
    """
    folder = Path(work_dir, f".fuzzyhash-{xxh3_64_hexdigest(os.fsencode(name))}").absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if_taken = (
        f"another run on these inputs is working in {folder}: wait for it, or give this one "
        "a work folder of its own"
    )
    with exclusive(folder / "lock", if_taken):
        wanted = {"format": FORMAT, "release": __version__, "inputs": inputs, "settings": settings}
        found = _compare(folder / "run.json", wanted)
        if found != "same run":
            shutil.rmtree(folder / "results", ignore_errors=True)
            (folder / "results").mkdir()
            with replacing(folder / "run.json") as file:
                file.write(json.dumps(wanted).encode())
        yield Workspace(folder / "results", found)
        (folder / "run.json").unlink()
    shutil.rmtree(folder, ignore_errors=True)


def _compare(path: Path, wanted: dict[str, Any]) -> Found:
    try:
        stored = json.loads(path.read_bytes())
        if not path.with_name("results").is_dir():
            return "nothing"
        if stored["inputs"] != wanted["inputs"]:
            return "other inputs"
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return "nothing"
    return "same run" if stored == wanted else "other settings"
