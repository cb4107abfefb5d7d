"""Find near-duplicate text, binary data and vectors.

Names are imported on first use, so a script pays only for what it calls.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

try:
    import_module("fuzzyhash._runtime")
except ModuleNotFoundError:
    raise ImportError(
        f"the kernels of fuzzyhash in {__path__[0]} are not built: run `pip install -e .` in the "
        "checkout, or leave the checkout to use an installed copy"
    ) from None

if TYPE_CHECKING:
    from fuzzyhash.digests.batch import Digests as Digests
    from fuzzyhash.digests.batch import digest_many as digest_many
    from fuzzyhash.digests.digest import Digest as Digest
    from fuzzyhash.digests.many import compare_many as compare_many
    from fuzzyhash.digests.many import distance_many as distance_many
    from fuzzyhash.digests.methods import parse as parse
    from fuzzyhash.digests.minhash import MinHash as MinHash
    from fuzzyhash.digests.minhash import minhash as minhash
    from fuzzyhash.digests.nilsimsa import Nilsimsa as Nilsimsa
    from fuzzyhash.digests.nilsimsa import nilsimsa as nilsimsa
    from fuzzyhash.digests.pdq import Pdq as Pdq
    from fuzzyhash.digests.pdq import pdq as pdq
    from fuzzyhash.digests.simhash import SimHash as SimHash
    from fuzzyhash.digests.simhash import simhash as simhash
    from fuzzyhash.digests.ssdeep import Ssdeep as Ssdeep
    from fuzzyhash.digests.ssdeep import ssdeep as ssdeep
    from fuzzyhash.digests.stream import hasher as hasher
    from fuzzyhash.digests.tlsh import Tlsh as Tlsh
    from fuzzyhash.digests.tlsh import tlsh as tlsh
    from fuzzyhash.duplicates.api import clusters as clusters
    from fuzzyhash.duplicates.api import dedupe as dedupe
    from fuzzyhash.duplicates.api import dedupe_files as dedupe_files
    from fuzzyhash.duplicates.api import dedupe_vectors as dedupe_vectors
    from fuzzyhash.duplicates.api import pairs as pairs
    from fuzzyhash.duplicates.results import Group as Group
    from fuzzyhash.duplicates.results import Result as Result
    from fuzzyhash.duplicates.results import Threshold as Threshold
    from fuzzyhash.errors import FuzzyHashError as FuzzyHashError
    from fuzzyhash.errors import IncompatibleError as IncompatibleError
    from fuzzyhash.errors import InputError as InputError
    from fuzzyhash.errors import InputTypeError as InputTypeError
    from fuzzyhash.errors import MissingExtraError as MissingExtraError
    from fuzzyhash.errors import NoDigestError as NoDigestError
    from fuzzyhash.errors import OptionError as OptionError
    from fuzzyhash.errors import StorageError as StorageError
    from fuzzyhash.matches import Match as Match
    from fuzzyhash.matches import Pair as Pair
    from fuzzyhash.reuse.api import Passage as Passage
    from fuzzyhash.reuse.api import Place as Place
    from fuzzyhash.reuse.api import passages as passages
    from fuzzyhash.reuse.api import remove_passages as remove_passages
    from fuzzyhash.search.index import Index as Index
    from fuzzyhash.sources.digest import digest_file as digest_file
    from fuzzyhash.spam.filter import SpamFilter as SpamFilter

_EXPORTS = {
    "digests.batch": ["Digests", "digest_many"],
    "digests.digest": ["Digest"],
    "digests.many": ["compare_many", "distance_many"],
    "digests.methods": ["parse"],
    "digests.minhash": ["MinHash", "minhash"],
    "digests.nilsimsa": ["Nilsimsa", "nilsimsa"],
    "digests.pdq": ["Pdq", "pdq"],
    "digests.simhash": ["SimHash", "simhash"],
    "digests.ssdeep": ["Ssdeep", "ssdeep"],
    "digests.stream": ["hasher"],
    "digests.tlsh": ["Tlsh", "tlsh"],
    "duplicates.api": ["clusters", "dedupe", "dedupe_files", "dedupe_vectors", "pairs"],
    "duplicates.results": ["Group", "Result", "Threshold"],
    "errors": [
        "FuzzyHashError",
        "IncompatibleError",
        "InputError",
        "InputTypeError",
        "MissingExtraError",
        "NoDigestError",
        "OptionError",
        "StorageError",
    ],
    "matches": ["Match", "Pair"],
    "reuse.api": ["Passage", "Place", "passages", "remove_passages"],
    "search.index": ["Index"],
    "spam.filter": ["SpamFilter"],
    "sources.digest": ["digest_file"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:  # a type checker would take any misspelt name for granted
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'fuzzyhash' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"fuzzyhash.{_MODULE_OF[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
