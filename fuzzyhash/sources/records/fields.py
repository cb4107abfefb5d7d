"""Which fields of a record are compared, how their names are found, and what their text is."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple
from zlib import crc32

from fuzzyhash.errors import InputError
from fuzzyhash.json_text import json_text

LISTED_NAMES = 30
SHORTEST_VECTOR = 8  # a list of fewer real numbers may be a place or a date
LONGEST_SHOWN = 1000  # characters of a field that is shown beside the compared text
MISSING = object()


class Selection(NamedTuple):
    fields: tuple[str, ...] = ()  # none: each line is a record
    id_field: str | None = None
    lone_fields: tuple[str, ...] = ()  # each also read by itself, as the one that chooses keepers
    vectors: bool = False  # whether a lone field may hold them

    @property
    def names(self) -> tuple[str, ...]:
        return self.fields if self.id_field is None else (*self.fields, self.id_field)

    def require_vectors(self, path: str, name: str) -> None:
        if not (self.vectors and self.fields == (name,)):
            raise VectorFieldError(path, name)

    def others(self, names: Collection[str]) -> list[str]:
        """Those of `names` that are neither compared nor the id."""
        chosen = {name for wanted in self.names for name in spellings(wanted, names)}
        return [name for name in names if name not in chosen]


class NoFieldError(InputError):
    def __init__(self, path: str, wanted: str, names: Collection[str]) -> None:
        has = f"its fields are {listed(names)}" if names else "it has no records with fields"
        super().__init__(f"{path} has no field {wanted!r}: {has}")


class VectorFieldError(InputError):
    def __init__(self, path: str, name: str) -> None:
        super().__init__(
            f"{name!r} in {path} holds vectors, not text: only dedupe compares those, with no "
            "other --field and no --method, --shingle or --exact"
        )


def listed(names: Collection[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in list(names)[:LISTED_NAMES])
    return shown + (", …" if len(names) > LISTED_NAMES else "")


def spellings(wanted: str, names: Iterable[str]) -> list[str]:
    """The names that are `wanted`, or failing that differ from it only in case and outer spaces."""
    folded = wanted.strip().casefold()
    alike = [name for name in names if name.strip().casefold() == folded]
    return [name for name in alike if name == wanted] or alike


def column_of(path: str, wanted: str, names: list[str]) -> int:
    found = spellings(wanted, names)
    if not found:
        raise NoFieldError(path, wanted, [name for name in names if name.strip()])
    if len(found) > 1:
        raise InputError(f"{path} has {len(found)} columns named {wanted!r}: rename all but one")
    return names.index(found[0])


def column_labels(names: list[str]) -> list[str]:
    """A column whose name is blank or repeated is told by its number too."""
    uses = Counter(names)
    return [
        name if name.strip() and uses[name] == 1 else f"{name} (column {number})"
        for number, name in enumerate(names, 1)
    ]


def look_up(record: Any, wanted: str) -> Any:
    """The value of a field, or MISSING. A dot in `wanted` leads into a nested object."""
    if not isinstance(record, dict):
        return MISSING
    if wanted in record:
        return record[wanted]
    if found := spellings(wanted, record):
        return record[found[0]]
    outer, dot, inner = wanted.partition(".")
    return look_up(look_up(record, outer), inner) if dot else MISSING


def text_of(value: Any) -> str:
    """A list or an object, such as the messages of a chat, gives its values a line each."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):  # as older Parquet writers store strings
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, dict | list | tuple):
        return joined(map(text_of, value.values() if isinstance(value, dict) else value))
    return "" if value is None or value is MISSING or value != value else str(value)


def shown_value(value: Any) -> str:
    """A field for a person to read. A long one is cut, and a checksum then tells it apart."""
    try:
        text = text_of(value) if isinstance(value, str | bytes) else json_text(value)
    except RecursionError:
        return "(nested too deeply)"
    if len(text) <= LONGEST_SHOWN:
        return text
    checksum = crc32(text.encode("utf-8", "surrogatepass"))
    return f"{text[:LONGEST_SHOWN]}… ({len(text):,} characters, checksum {checksum:08x})"


def joined(texts: Iterable[str]) -> str:
    return "\n".join(texts)
