"""Reports of files on disk, for the tests of what reads a report."""

import os
from pathlib import Path

from fuzzyhash.sources.files import fingerprint_file


def write_files(base, contents):
    for name, content in contents.items():
        (base / name).parent.mkdir(parents=True, exist_ok=True)
        (base / name).write_bytes(content)


def files_under(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def report_of(groups, **more):
    return {
        "format": "fuzzyhash-report",
        "version": 2,
        "base": os.sep,
        "kind": "files",
        "settings": {"method": "minhash", "threshold": 0.8, "keep": "longest"},
        "documents": sum(1 + len(group["duplicates"]) for group in groups),
        "groups": groups,
        "skipped": [],
        "links": [],
        **more,
    }


def report_of_files(base, *groups, decision="approved"):
    """Each group is a list of names, the keeper first."""

    def facts(name):
        path = base / name
        return {"size": path.stat().st_size, "fingerprint": fingerprint_file(str(path)).hex()}

    def duplicate(name):
        match = {"similarity": 0.9, "verdict": "similar", "exact": False, "estimated": False}
        return {"id": name, **match, **facts(name), **({"decision": decision} if decision else {})}

    entries = [
        {"keep": keep, **facts(keep), "reference": False, "duplicates": list(map(duplicate, rest))}
        for keep, *rest in groups
    ]
    return report_of(entries, base=str(base))
