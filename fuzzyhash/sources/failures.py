"""The ways in which reading or joining files fails short of an error from the system."""

import errno

from fuzzyhash.errors import InputError, OptionError


class DamagedError(InputError):
    """A file does not give what its name or its first bytes promise. Its bytes are still there."""


class RefusedError(InputError, OSError):
    """An OSError too, so that whoever skips unreadable files skips this one."""

    def __init__(self, path: str, reason: str) -> None:
        OSError.__init__(self, errno.EIO, reason, path)

    def __reduce__(self) -> tuple[object, ...]:
        return RefusedError, (self.filename, self.strerror)

    def __str__(self) -> str:
        return f"{self.filename}: {self.strerror}"


class UnjoinableError(OptionError):
    def __init__(self, path: str, other: str, aspect: str) -> None:
        super().__init__(
            f"{path} and {other} cannot be written to one file: they differ in {aspect}"
        )


CHANGED = "it changed while it was being compared"
