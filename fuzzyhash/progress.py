"""How long work reports on itself. The library never prints; a caller passes a function."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]  # stage, done so far, total if known


def no_progress(stage: str, done: int, total: int | None) -> None:
    pass
