"""What a run says of an input that it skipped, or did not read as the user would expect."""

from enum import StrEnum
from typing import Any, NamedTuple


class Code(StrEnum):
    """For programs to act on. A note's reason is for people, and its wording may change."""

    BLANK = "blank"
    NO_DIGEST = "no-digest"
    NO_RECORDS = "no-records"
    SYMBOLIC_LINK = "symbolic-link"
    HARD_LINK = "hard-link"
    SPECIAL_FILE = "special-file"
    QUARANTINE = "quarantine"

    UNREADABLE = "unreadable"
    MALFORMED = "malformed"
    CHANGED = "changed"

    GUESSED_ENCODING = "guessed-encoding"
    COMPARED_AS_BYTES = "compared-as-bytes"
    NOT_DECODED = "not-decoded"  # pictures that are compared as bytes, which one note counts
    CHECK_OPTIONS = "check-options"


_WARNINGS = Code.GUESSED_ENCODING, Code.COMPARED_AS_BYTES, Code.NOT_DECODED, Code.CHECK_OPTIONS


class Note(NamedTuple):
    """An input, and why it was skipped or what to be warned of."""

    id: Any
    reason: str
    code: Code

    @property
    def failed(self) -> bool:
        """Whether this is a fault, and not merely an input with nothing to compare."""
        return self.code in (Code.UNREADABLE, Code.MALFORMED, Code.CHANGED)

    @property
    def is_warning(self) -> bool:
        """Whether the input was compared all the same."""
        return self.code in _WARNINGS


def unreadable(path: object, error: OSError) -> Note:
    return Note(path, f"cannot be read: {error.strerror or error}", Code.UNREADABLE)
