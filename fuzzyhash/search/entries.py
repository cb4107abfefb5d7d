"""Where an index keeps its entries, and the settings that a file holds it to."""

import os
from typing import Any, NamedTuple

from fuzzyhash.buckets.keys import KeyMaker
from fuzzyhash.errors import IncompatibleError, OptionError
from fuzzyhash.search.file import FORMAT, FileEntries
from fuzzyhash.search.hits import Limit
from fuzzyhash.search.key_plans import choose_keys, planned_keys
from fuzzyhash.search.memory import MemoryEntries
from fuzzyhash.search.packer import Packer
from fuzzyhash.storage.database import Database

# Digests by id. A new id takes a vacant row if there is one, and a known id keeps its row.
Entries = MemoryEntries | FileEntries


class GivenSettings(NamedTuple):
    """The settings that a caller named. The rest come from the file, or else are the defaults."""

    method: str | None
    limit: dict[str, Any]  # a threshold or a max_distance, or neither
    options: dict[str, Any]


class Setup(NamedTuple):
    packer: Packer
    limit: dict[str, Any]
    keys: KeyMaker

    @classmethod
    def new(cls, given: GivenSettings) -> "Setup":
        packer = Packer("minhash" if given.method is None else given.method, given.options)
        limit = given.limit or {"threshold": packer.scheme.threshold}
        keys = choose_keys(packer.scheme, Limit(**limit))
        return cls(packer, {name: float(value) for name, value in limit.items()}, keys)

    def recorded(self) -> dict[str, Any]:
        return {
            "method": self.packer.method,
            "options": self.packer.options,
            "limit": self.limit,
            "keys": self.keys.plan,
        }


def open_memory(given: GivenSettings) -> tuple[Setup, Entries]:
    setup = Setup.new(given)
    return setup, MemoryEntries(setup.packer, setup.keys)


def open_file(
    path: str | os.PathLike[str], given: GivenSettings, create: bool
) -> tuple[Setup, Entries]:
    try:
        fresh = Setup.new(given).recorded() if create else None
    except OptionError:  # the options may suit the recorded method, if not the default one
        if given.method or is_unwritten(path):
            raise
        fresh = None
    # Large pages take fewer reads to scan, and small ones fewer bytes to scatter keys over.
    format = FORMAT._replace(page_size=16384) if fresh and not fresh["keys"] else FORMAT
    database = Database(path, format, fresh)
    try:
        setup = _recorded_setup(database)
        _require_agreement(given, setup.packer, database.path)
    except BaseException:
        database.close()
        raise
    entries = FileEntries(database, setup.packer, setup.keys)
    return setup._replace(limit=given.limit or setup.limit), entries


def is_unwritten(path: str | os.PathLike[str]) -> bool:
    return not os.path.exists(path) or os.path.getsize(path) == 0


def _recorded_setup(database: Database) -> Setup:
    settings = database.settings
    try:
        packer = Packer(settings["method"], settings["options"])
        Limit(**settings["limit"])
        return Setup(packer, settings["limit"], planned_keys(packer.scheme, settings["keys"]))
    except (KeyError, TypeError, ValueError) as error:
        raise database.damaged(f"its settings are not valid ({error})") from None


def _require_agreement(given: GivenSettings, recorded: Packer, path: str) -> None:
    if given.method not in (None, recorded.method):
        raise IncompatibleError(f"{path} has method {recorded.method}, not {given.method}")
    asked = Packer(recorded.method, {**recorded.options, **given.options})
    for name in given.options:
        held = recorded.options.get(name, recorded.scheme.settings.get(name))
        if asked.options[name] != held:
            raise IncompatibleError(f"{path} has {name} {held}, not {asked.options[name]}")
