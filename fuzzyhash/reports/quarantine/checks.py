"""Decide which duplicates of a report may move. Nothing here changes a file.

The report may be old or edited, so it is trusted only for this: two contents, known by their
fingerprints, were found alike, and a person may have decided on them. Everything else is looked up
again.
"""

import os
import stat
from contextlib import suppress
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

from fuzzyhash.progress import Progress
from fuzzyhash.reports.quarantine.journal import is_quarantine
from fuzzyhash.reports.quarantine.moves import state_of
from fuzzyhash.reports.review import Fate, Hold, fates
from fuzzyhash.reports.schema import GroupEntry, Report
from fuzzyhash.sources.files import fingerprint_file


class Stays(Exception):
    """Why a file is left where it is."""


class Checked(NamedTuple):
    """A file as it was when it was read."""

    path: str
    fingerprint: str
    size: int
    state: tuple[int, ...]

    def is_unchanged(self) -> bool:
        try:
            return state_of(self.path) == self.state
        except OSError:
            return False


class Movable(NamedTuple):
    duplicate: Checked
    keeper: Checked  # or the duplicate's twin


class Selection(NamedTuple):
    movable: list[Movable]
    staying: dict[str, str | Hold]  # path → what is wrong, or why it is meant to stay


def check(report: Report, progress: Progress, *, similar: bool) -> Selection:
    """Judge each duplicate once. Paths come back absolute, with links to folders resolved."""
    checker = _Checker(report)
    listed = [(group, fate) for group in report["groups"] for fate in fates(group, similar=similar)]
    movable: dict[str, Movable] = {}
    staying: dict[str, str | Hold] = {}
    for done, (group, fate) in enumerate(listed):
        progress("checking", done, len(listed))
        path = checker.locate(fate.entry["id"])
        if fate.hold:
            staying.setdefault(path, fate.hold)
            continue
        try:
            movable[path] = checker.judge(path, group, fate)
        except Stays as reason:
            staying.setdefault(path, str(reason))
    # A file that is listed twice moves only if nothing speaks against it. So a twin never moves.
    return Selection([each for path, each in movable.items() if path not in staying], staying)


class _Checker:
    def __init__(self, report: Report) -> None:
        self._base = report["base"]
        self._containment = bool(report["settings"].get("containment"))
        self._real_folder = cache(os.path.realpath)
        self._is_quarantine = cache(is_quarantine)
        self._read = cache(_read)
        groups = report["groups"]
        self._keepers = {os.path.realpath(self.locate(group["keep"])) for group in groups}
        against = report["settings"].get("against") or []
        self._references = [os.path.realpath(self.locate(name)) for name in against]
        self._link_to = {os.path.realpath(link): link for link in self._links(report)}

    def locate(self, name: str) -> str:
        folder, last = os.path.split(os.path.join(self._base, name))
        return os.path.join(self._real_folder(folder), last)

    def judge(self, path: str, group: GroupEntry, fate: Fate) -> Movable:
        entry, _, twin = fate
        if os.path.islink(path):
            raise Stays("it is a symbolic link")
        if path in self._keepers:
            raise Stays("the report also lists it as a keeper")
        if any(map(PurePath(path).is_relative_to, self._references)):
            raise Stays("it is in the reference set")
        if path in self._link_to:
            raise Stays(f"the symbolic link {self._link_to[path]} points to it")
        if twin:
            kept, kept_fingerprint, role = twin["id"], twin["fingerprint"], "twin"
        else:
            kept, kept_fingerprint, role = group["keep"], group["fingerprint"], "keeper"
        keeper_named = f"its {role} {kept}"
        duplicate = self._examine(path, "it")
        keeper = self._examine(os.path.realpath(self.locate(kept)), keeper_named)
        if duplicate.state == keeper.state:
            raise Stays(f"it is the same file as {keeper_named}")

        compared = kept_fingerprint, entry["fingerprint"]
        found = keeper.fingerprint, duplicate.fingerprint
        if found in (compared, compared[::-1]):
            # The page says when it has changed the keeper. By hand, two names are swapped.
            if found != compared or "former_keeper" in group:
                if group["reference"]:
                    raise Stays("it is in the reference set")
                if self._containment and keeper.fingerprint != duplicate.fingerprint:
                    raise Stays(f"{keeper_named} was found inside it, not the other way round")
            return Movable(duplicate, keeper)
        if duplicate.fingerprint != entry["fingerprint"]:
            raise Stays("it has changed since the report")
        if any(keeper.fingerprint == other["fingerprint"] for other in group["duplicates"]):
            raise Stays(f"it was not compared with {keeper_named}; run dedupe again")
        raise Stays(f"{keeper_named} has changed since the report")

    def _examine(self, path: str, subject: str) -> Checked:
        # Whatever is in a quarantine is about to be thrown away, so it cannot stand in for a file.
        if any(self._is_quarantine(str(folder)) for folder in PurePath(path).parents):
            raise Stays(f"{subject} is in a quarantine")
        if isinstance(checked := self._read(path), str):
            raise Stays(f"{subject} {checked}")
        return checked

    def _links(self, report: Report) -> list[str]:
        """The links that dedupe met, and any that now lie beside the files of the report."""
        links = set(map(self.locate, report["links"]))
        names = [group["keep"] for group in report["groups"]]
        names += [entry["id"] for group in report["groups"] for entry in group["duplicates"]]
        for folder in {os.path.dirname(self.locate(name)) for name in names}:
            with suppress(OSError), os.scandir(folder) as listing:
                links.update(each.path for each in listing if each.is_symlink())
        return sorted(filter(os.path.islink, links))


def _read(path: str) -> Checked | str:
    """The file as it is now, or what is wrong with it."""
    try:
        state, status = state_of(path), os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return "is not a regular file"
        return Checked(path, fingerprint_file(path).hex(), status.st_size, state)
    except FileNotFoundError:
        return "no longer exists"
    except OSError as error:
        return f"cannot be read: {error.strerror}"
