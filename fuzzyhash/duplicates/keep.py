"""The rules for which document of a group is kept."""

from fuzzyhash.errors import OptionError

KEEP_RULES = ("longest", "first", "newest", "oldest", "max:FIELD", "min:FIELD")
BY_VALUES = "max"  # of the values that a caller gives, one for each document


def checked_rule(keep: object, unit: str) -> str:
    if not isinstance(keep, str):
        return BY_VALUES
    name, colon, field = keep.partition(":")
    name = name.lower()
    if name + (":FIELD" if field.strip() else colon) not in KEEP_RULES:
        raise OptionError(f"keep must be one of {', '.join(KEEP_RULES)}, not {keep!r}")
    if name in ("newest", "oldest") and unit != "files":
        raise OptionError(
            f"keep {name} is for files, and {unit} have no date: choose longest or first, "
            "or name a date with max:FIELD"
        )
    if field:
        return f"{name}:{field}"
    return "first" if unit == "vectors" else name  # which are all equally long


def field_of(rule: str) -> str | None:
    return rule.partition(":")[2] or None
