"""The rules for which document of a group is kept."""

from fuzzyhash.errors import OptionError

KEEP_RULES = ("longest", "first", "newest", "oldest")


def checked_rule(keep: str, unit: str) -> str:
    if keep not in KEEP_RULES:
        raise OptionError(f"keep must be one of {', '.join(KEEP_RULES)}, not {keep!r}")
    if keep in ("newest", "oldest") and unit != "files":
        raise OptionError(f"keep {keep} is for files: {unit} have no date, so use longest or first")
    return "first" if unit == "vectors" else keep  # which are all equally long
