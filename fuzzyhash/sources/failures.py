"""The two ways in which reading a file fails short of an error from the system."""

import errno

from fuzzyhash.errors import InputError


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


CHANGED = "it changed while it was being compared"
