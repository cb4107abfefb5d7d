"""Where an index keeps its entries, and the settings that a file holds it to."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from fuzzyhash.digests.digest import Digest
from fuzzyhash.errors import IncompatibleError, OptionError
from fuzzyhash.matches import Match
from fuzzyhash.search.file import FORMAT, FileEntries
from fuzzyhash.search.hits import Limit
from fuzzyhash.search.intake import Batch, Intake
from fuzzyhash.search.keys import Keys, choose_keys, planned_keys
from fuzzyhash.storage.database import Database


class Entries(Protocol):
    """Digests by id. A new id takes a vacant row if there is one, and a known id keeps its row."""

    batch_size: int

    def __len__(self) -> int: ...
    def add(self, id: Any, item: object) -> None: ...
    def add_batch(self, batch: Batch, stamps: Sequence[bytes] = ...) -> None: ...
    def remove(self, ids: list[Any]) -> list[Any]: ...
    def get(self, id: Any) -> Digest | None: ...
    def query(self, item: object, limit: Limit) -> list[Match]: ...
    def query_batch(self, batch: Batch, limit: Limit, threads: int | None) -> list[list[Match]]: ...
    def all_ids(self) -> list[Any]: ...
    def stamps(self) -> dict[Any, bytes]: ...
    def snapshot(self) -> Batch: ...
    def close(self) -> None: ...


class Request(NamedTuple):
    """The settings that a caller named. The rest come from the file, or else are the defaults."""

    method: str | None
    limit: dict[str, Any]  # a threshold or a max_distance, or neither
    options: dict[str, Any]


class Setup(NamedTuple):
    intake: Intake
    limit: dict[str, Any]
    keys: Keys

    @classmethod
    def new(cls, request: Request) -> "Setup":
        intake = Intake("minhash" if request.method is None else request.method, request.options)
        limit = request.limit or {"threshold": intake.scheme.threshold}
        keys = choose_keys(intake.scheme, Limit(**limit))
        return cls(intake, {name: float(value) for name, value in limit.items()}, keys)

    def recorded(self) -> dict[str, Any]:
        return {
            "method": self.intake.method,
            "options": self.intake.options,
            "limit": self.limit,
            "keys": self.keys.plan,
        }


def open_memory(request: Request) -> tuple[Setup, Entries]:
    from fuzzyhash.search.memory import MemoryEntries  # brings NumPy, which a file does not need

    setup = Setup.new(request)
    return setup, MemoryEntries(setup.intake, setup.keys)


def open_file(
    path: str | os.PathLike[str], request: Request, create: bool
) -> tuple[Setup, Entries]:
    try:
        fresh = Setup.new(request).recorded() if create else None
    except OptionError:  # the options may suit the recorded method, if not the default one
        if request.method or is_unwritten(path):
            raise
        fresh = None
    # Large pages take fewer reads to scan, and small ones fewer bytes to scatter keys over.
    format = FORMAT._replace(page_size=16384) if fresh and not fresh["keys"] else FORMAT
    database = Database(path, format, fresh)
    try:
        setup = _recorded_setup(database)
        _require_agreement(request, setup.intake, database.path)
    except BaseException:
        database.close()
        raise
    entries = FileEntries(database, setup.intake, setup.keys)
    return setup._replace(limit=request.limit or setup.limit), entries


def is_unwritten(path: str | os.PathLike[str]) -> bool:
    return not os.path.exists(path) or os.path.getsize(path) == 0


def _recorded_setup(database: Database) -> Setup:
    settings = database.settings
    try:
        intake = Intake(settings["method"], settings["options"])
        Limit(**settings["limit"])
        return Setup(intake, settings["limit"], planned_keys(intake.scheme, settings["keys"]))
    except (KeyError, TypeError, ValueError) as error:
        raise database.damaged(f"its settings are not valid ({error})") from None


def _require_agreement(request: Request, recorded: Intake, path: str) -> None:
    if request.method not in (None, recorded.method):
        raise IncompatibleError(f"{path} has method {recorded.method}, not {request.method}")
    asked = Intake(recorded.method, {**recorded.options, **request.options})
    for name in request.options:
        held = recorded.options.get(name, recorded.scheme.settings.get(name))
        if asked.options[name] != held:
            raise IncompatibleError(f"{path} has {name} {held}, not {asked.options[name]}")
