"""What Git's ignore files say of a path. pathspec translates the patterns.

As in Git, a pattern is asked about the path alone, never about the folders above it: a walk does
not enter an ignored folder.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple, Self

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern


class _Rule(NamedTuple):
    folder: str  # of its ignore file, with a closing slash
    regex: re.Pattern[str]
    ignores: bool
    is_for_folders: bool


class Ignored(NamedTuple):
    """The rules that hold in a folder, the weightiest first."""

    folder: str
    rules: tuple[_Rule, ...] = ()

    @classmethod
    def at(cls, path: str) -> Self:
        """With the rules of the folders above, up to the root of the repository if there is one."""
        folder = Path(path).resolve()
        root = next((each for each in (folder, *folder.parents) if _is_root(each)), folder)
        ignored = cls._entered(root, ())
        for name in folder.relative_to(root).parts:
            ignored = ignored.inside(name)
        return ignored

    def inside(self, name: str) -> Self:
        return self._entered(Path(self.folder, name), self.rules)

    @classmethod
    def _entered(cls, path: Path, rules: tuple[_Rule, ...]) -> Self:
        folder = path.as_posix().rstrip("/") + "/"
        if _is_root(path):
            rules = _rules_in(path / ".git/info/exclude", folder)
        return cls(folder, _rules_in(path / ".gitignore", folder) + rules)

    def covers(self, name: str, is_folder: bool) -> bool:
        path = self.folder + name
        for folder, regex, ignores, is_for_folders in self.rules:
            found = (is_folder or not is_for_folders) and regex.search(path[len(folder) :])
            if found and not found.lastgroup:  # a group marks the match of a folder above
                return ignores
        return name == ".git"


def _is_root(folder: Path) -> bool:
    return os.path.exists(folder / ".git")


def _rules_in(file: Path, folder: str) -> tuple[_Rule, ...]:
    if not os.path.isfile(file):
        return ()
    rules = []
    for line in file.read_text("utf-8-sig", "surrogateescape").split("\n"):
        is_for_folders = line.rstrip(" ").endswith("/")
        try:
            pattern = GitIgnoreSpecPattern(line.rstrip(" ")[:-1] if is_for_folders else line)
        except (ValueError, re.error):
            continue  # in Git a malformed pattern matches nothing
        if pattern.regex is not None:
            rules.append(_Rule(folder, pattern.regex, bool(pattern.include), is_for_folders))
    return tuple(reversed(rules))
