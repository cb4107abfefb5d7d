"""Find the files under some paths: each file once, in a fixed order, whatever links lead to it.

A path that is named outright is followed even if it is a link or hidden. Links met inside a folder
are not followed, so a walk neither loops nor leaves the tree that it was given.
"""

import fnmatch
import os
import re
import stat
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from fuzzyhash.errors import InputError
from fuzzyhash.notes import Code, Note, unreadable

if TYPE_CHECKING:
    from fuzzyhash.sources.gitignore import Ignored

VECTOR_SUFFIXES = (".npy", ".npz")
STANDARD_INPUT = "-"
# A folder that holds a file of this name is a quarantine, and is never walked into.
QUARANTINE_JOURNAL = "fuzzyhash-journal.jsonl"
IRREGULAR = "not a regular file"


class File(NamedTuple):
    path: str  # as reached from the argument
    size: int
    modified_ns: int
    changed_ns: int = 0  # unlike `modified_ns`, this cannot be set back


_file = partial(tuple.__new__, File)  # without the Python call that a NamedTuple makes


class Walk:
    def __init__(
        self, include: Sequence[str], exclude: Sequence[str], hidden: bool, gitignore: bool = False
    ) -> None:
        self.files: list[File] = []
        self.skipped: list[Note] = []
        self.links: list[str] = []  # every symbolic link that was met
        self.not_included = 0  # files that `include` has turned away
        self._included = glob_matcher(include) if include else None
        self._excluded = glob_matcher(exclude) if exclude else None
        self._hidden, self._gitignore = hidden, gitignore
        self._left: dict[tuple[int, int], set[str]] = {}
        self._seen: dict[tuple[int, int], str] = {}

    def add(
        self, paths: Iterable[str | os.PathLike[str]], leaving: Iterable[str] = ()
    ) -> list[File]:
        """Walk more paths, and return the files that no earlier path led to.

        Where a folder holds one of `leaving`, that is left for a later call.
        """
        before, self._left = len(self.files), {}
        for path in leaving:
            with suppress(OSError):  # that call will say so
                status = os.lstat(os.path.normpath(path))
                identity = status.st_dev, status.st_ino
                self._left.setdefault(identity, set()).add(os.path.realpath(path))
        for path in [os.fspath(each) for each in paths]:
            if path == STANDARD_INPUT:
                self._add_file(path, os.fstat(0))
                continue
            try:
                status = os.stat(path)
            except OSError as error:
                if not os.path.lexists(path):
                    raise InputError(f"{path}: {error.strerror}") from None
                self.skipped.append(unreadable(path, error))
                continue
            if os.path.islink(path.rstrip(os.sep)):
                self.links.append(path.rstrip(os.sep))
            if stat.S_ISDIR(status.st_mode):
                self._add_tree(path, status)
            elif stat.S_ISREG(status.st_mode):
                self._add_file(path, status)
            else:
                self.skipped.append(Note(path, IRREGULAR, Code.UNREADABLE))
        return self.files[before:]

    def _add_tree(self, top: str, status: os.stat_result) -> None:
        # A stack, because a tree may be deeper than Python's recursion limit.
        stack = self._paths_in(top, status, _ignored_at(top) if self._gitignore else None)
        while stack:
            path, ignored = stack.pop()
            try:
                status = os.lstat(path)
            except OSError as error:
                self.skipped.append(unreadable(path, error))
                continue
            file_type = stat.S_IFMT(status.st_mode)
            if self._left and self._is_left(path, status):
                continue
            if ignored and ignored.covers(os.path.basename(path), file_type == stat.S_IFDIR):
                self.links += [path] * (file_type == stat.S_IFLNK)
            elif file_type == stat.S_IFDIR:
                inside = ignored and ignored.inside(os.path.basename(path))
                stack += self._paths_in(path, status, inside)
            elif file_type == stat.S_IFLNK:
                self.links.append(path)
                self.skipped.append(Note(path, "a symbolic link", Code.SYMBOLIC_LINK))
            elif self._included and not self._included(path):
                self.not_included += 1
            elif file_type == stat.S_IFREG:
                self._add_file(path, status)
            else:
                self.skipped.append(Note(path, IRREGULAR, Code.SPECIAL_FILE))

    def _is_left(self, path: str, status: os.stat_result) -> bool:
        paths = self._left.get((status.st_dev, status.st_ino))
        return paths is not None and os.path.realpath(path) in paths  # and is no mere hard link

    def _paths_in(
        self, folder: str, status: os.stat_result, ignored: "Ignored | None"
    ) -> "list[tuple[str, Ignored | None]]":
        """What to visit in a folder, last first."""
        if (identity := (status.st_dev, status.st_ino)) in self._seen:
            return []
        self._seen[identity] = folder
        try:
            names = sorted(os.listdir(folder), reverse=True)
        except OSError as error:
            self.skipped.append(unreadable(folder, error))
            return []
        if QUARANTINE_JOURNAL in names:
            self.skipped.append(Note(folder, "a quarantine", Code.QUARANTINE))
            return []
        prefix, wanted = os.path.join(folder, ""), []
        for name in names:
            path = prefix + name
            if (self._hidden or name[0] != ".") and not (self._excluded and self._excluded(path)):
                wanted.append((path, ignored))
            elif os.path.islink(path):
                self.links.append(path)
        return wanted

    def _add_file(self, path: str, status: os.stat_result) -> None:
        if (identity := (status.st_dev, status.st_ino)) not in self._seen:
            self._seen[identity] = path
            self.files.append(_file((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)))
        elif os.path.realpath(path) != os.path.realpath(self._seen[identity]):
            self.skipped.append(
                Note(path, f"a hard link to {self._seen[identity]}", Code.HARD_LINK)
            )


def _ignored_at(folder: str) -> "Ignored":
    from fuzzyhash.sources.gitignore import Ignored

    return Ignored.at(folder)


def walk(
    paths: Iterable[str | os.PathLike[str]],
    *,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    hidden: bool = False,
) -> Walk:
    """Raises InputError for a path that does not exist; other trouble is listed as skipped."""
    found = Walk(include, exclude, hidden)
    found.add(paths)
    return found


def glob_matcher(globs: Sequence[str]) -> Callable[[str], object]:
    """A glob matches a name, or the end of a path if it holds a slash, in any letter case."""
    patterns = []
    for glob in globs:
        glob = glob.removeprefix("./").removeprefix("**/").rstrip("/")
        patterns.append(("" if "/" in glob else "(?=[^/]*$)") + fnmatch.translate(glob))
    search = re.compile(f"(?:^|/)(?:{'|'.join(patterns)})", re.IGNORECASE).search
    return lambda path: search(path.replace(os.sep, "/"))
