"""The documents of a run, with its reference set: from paths, or from what a caller holds."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack, cast

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128, xxh3_128_hexdigest

from fuzzyhash.edges import Edges
from fuzzyhash.errors import InputError, InputTypeError, OptionError, byte_size
from fuzzyhash.features.shingle import BINARY_TYPES, refusal
from fuzzyhash.notes import Code, Note
from fuzzyhash.sources.columns import arrow_column, is_missing
from fuzzyhash.sources.corpus import (
    KEPT_IN_MEMORY,
    ChainedCorpus,
    Corpus,
    FileCorpus,
    MemoryCorpus,
)
from fuzzyhash.sources.records.fields import Selection
from fuzzyhash.sources.walk import STANDARD_INPUT, VECTOR_SUFFIXES, File, Walk, glob_matcher
from fuzzyhash.sources.whole_files import check_whole_files

if TYPE_CHECKING:
    from fuzzyhash.sources.records.corpus import RecordCorpus
    from fuzzyhash.sources.records.scanner import Scanner

Path = str | os.PathLike[str]
Paths = Path | Iterable[Path]
Documents = Iterable[str | bytes | None] | Mapping[Any, str | bytes | None]
Unit = Literal["files", "records", "vectors"]  # what a document is

_READ_AT_ONCE = 1024


@dataclass
class Inputs:
    unit: Unit
    new: Corpus
    reference_set: Corpus | None = None
    notes: list[Note] = field(default_factory=list)  # on what has no place in the corpus
    links: list[str] = field(default_factory=list)  # the symbolic links that the walk met
    modified: NDArray[np.int64] | None = None  # for files, when each one was
    ids_are_read: bool = False  # from the documents themselves, so by a cluster's workers
    prefer: Sequence[str] = ()  # globs of the files to keep, the most wanted first
    # To choose among the new documents by: an array, or a corpus whose contents are those values.
    values: NDArray[np.float64] | Corpus | None = None
    entries: int = 0  # so many of the first references are entries of an index, without content
    indexed: Edges = field(default_factory=lambda: Edges.joined([]))  # the matches with those

    def __post_init__(self) -> None:
        self.corpus, self.references = self.new, 0  # references take the first positions
        if self.reference_set is not None and len(self.reference_set.sizes):
            self.corpus = ChainedCorpus([self.reference_set, self.new])
            self.references = len(self.reference_set.sizes)

    def identity(self) -> tuple[str, str]:
        """As `Sources.identity`. Documents in memory have no name but their content."""
        hasher, positions = xxh3_128(seed=self.references), range(len(self.corpus.sizes))
        for start in positions[::_READ_AT_ONCE]:
            hasher.update(self.corpus.read(positions[start : start + _READ_AT_ONCE]).fingerprints)
        return (hasher.hexdigest(),) * 2


class Reading(TypedDict, total=False):
    """Which files are read, and what in them is a document. docs/inputs.md describes each."""

    against: Any  # paths; for `dedupe_files`, also of indexes, and `Index` objects
    include: str | Sequence[str]
    exclude: str | Sequence[str]
    hidden: bool
    gitignore: bool
    min_size: int | str | None
    prefer: str | Sequence[str]
    field: str | Sequence[str] | None
    id_field: str | None
    against_field: str | Sequence[str] | None
    lines: bool


class Sources:
    """The files under some paths, walked but not yet read."""

    def __init__(
        self,
        paths: Paths,
        *,
        vectors: bool = False,
        mixed: bool = False,
        **reading: Unpack[Reading],
    ) -> None:
        """With `vectors`, a field may hold them, and so may several .npy files together. With
        `mixed`, the references may be records where the documents are files."""
        self.paths, self.against = several(paths), several(reading.get("against"))
        self.selection = Selection(tuple(several(reading.get("field"))), reading.get("id_field"))
        self.selection = self.selection._replace(vectors=vectors)
        self.unit: Unit = "records" if self.selection.fields or reading.get("lines") else "files"
        if self.selection.fields and reading.get("lines"):
            raise OptionError("--field and --lines cannot be used together")
        if self.selection.id_field is not None and not self.selection.fields:
            raise OptionError("--id-field needs --field, to say what is compared")
        self.reference_selection = self.selection
        if fields := several(reading.get("against_field")):
            if not self.against or (self.unit != "records" and not mixed):
                raise OptionError(
                    "--against-field needs a data set for --against, and --field or --lines"
                )
            self.reference_selection = Selection(tuple(fields), vectors=vectors)
        self.prefer, least = several(reading.get("prefer")), reading.get("min_size")
        include, exclude = several(reading.get("include")), several(reading.get("exclude"))
        walk = self._walk = Walk(
            include, exclude, reading.get("hidden", False), reading.get("gitignore", False)
        )
        # A file belongs to the path that names it most closely, and in a tie is a reference.
        self.reference_files = walk.add(self.against, leaving=self.paths if self.against else ())
        passed_over = walk.not_included
        self.files = walk.add(self.paths)
        if not self.files and walk.not_included > passed_over:
            raise OptionError(
                f"--include {' or '.join(include)} matches no file in {', '.join(self.paths)}; "
                "a glob must match a whole name, as '*.txt' does"
            )
        is_lone_file = [file.path for file in self.files] == self.paths[:1] == self.paths
        if is_lone_file and self.paths[0].lower().endswith(VECTOR_SUFFIXES):
            if self.unit == "records":
                raise OptionError("--field and --lines cannot be used with vectors")
            self.unit = "vectors"
        elif vectors and self.unit == "files" and not self.prefer and least is None:
            self.unit = "vectors" if _are_vector_shards(self.files) else "files"
        if self.unit != "files" and (self.prefer or least is not None):
            raise OptionError(f"--prefer and --min-size choose among files, not {self.unit}")
        if least is not None:
            size = byte_size("min_size", least)
            self.leave_out(
                lambda files: [f for f in files if f.size >= size or f.path == STANDARD_INPUT]
            )

    def leave_out(self, others: Callable[[list[File]], list[File]]) -> None:
        self.reference_files, self.files = others(self.reference_files), others(self.files)

    def identity(self) -> tuple[str, str]:
        """Which inputs these are, and what state they are in."""
        name = ascii([list(map(os.path.abspath, each)) for each in (self.against, self.paths)])
        files = map(_state, self.reference_files + self.files)
        state = [len(self.reference_files), self.unit, self.selection.fields, self.prefer, *files]
        state.append(self.reference_selection.fields)
        return name, xxh3_128_hexdigest(ascii(state).encode())

    def open(
        self,
        *,
        raw: bool = False,
        memory: int = KEPT_IN_MEMORY,
        scanner: "Callable[[], Scanner] | None" = None,
        value_field: str | None = None,
    ) -> Inputs:
        """Files are bytes if `raw`. Up to `memory` bytes of them are kept, to be read only once."""
        notes, files = list(self._walk.skipped), self.reference_files + self.files
        has_records = bool(self.reference_selection.fields)

        def corpus_of(files: list[File]) -> Corpus:
            if self.unit == "files" and (files is self.files or not has_records):
                return FileCorpus(files, raw=raw, memory=min(memory, KEPT_IN_MEMORY))
            if self.unit == "vectors":
                return _vectors_in(files, numbered=files is self.files and len(files) == 1)
            from fuzzyhash.sources.records.corpus import RecordCorpus

            paths = (file.path for file in files)
            selection = self.reference_selection
            if files is self.files:
                selection = self.selection._replace(lone_fields=tuple(several(value_field)))
            records = RecordCorpus(paths, selection, scanner() if scanner else None)
            notes.extend(records.notes)
            return records

        if value_field is not None and not self.selection.fields:
            raise OptionError(
                f"keeping by the field {value_field!r} needs records, chosen by --field"
            )
        if self.unit == "files":
            whole: Any = ([], []) if has_records else (self.against, self.reference_files)
            notes += check_whole_files(self.paths, self.files, *whole)
            notes += self._idle_preferences(files)
        new = corpus_of(self.files)
        references = corpus_of(self.reference_files) if self.reference_files else None
        modified = np.array([file.modified_ns for file in files], np.int64)
        ids_are_read = self.selection.id_field is not None
        links = self._walk.links
        values = None if value_field is None else cast("RecordCorpus", new).read_by(0)
        return Inputs(
            _unit_of(self.unit, new, references),
            new,
            references,
            notes,
            links,
            modified,
            ids_are_read,
            self.prefer,
            values,
        )

    def _idle_preferences(self, files: list[File]) -> list[Note]:
        return [
            Note(f"--prefer {glob}", "it matches no file or folder", Code.CHECK_OPTIONS)
            for glob in self.prefer
            if not any(map(preference([glob]), (file.path for file in files)))
        ]


def preference(globs: Sequence[str]) -> Callable[[str], int]:
    """How much a file is wanted: most if it or a folder above matches the first glob, 0 if none.

    A glob may also be the path of a file or folder, however that is spelled.
    """
    tests = [(glob_matcher([glob]), os.path.abspath(glob)) for glob in globs]

    def of(path: str) -> int:
        whole, reached = PurePath(os.path.abspath(path)), PurePath(path)
        names = [str(each) for each in (reached, *reached.parents) if each.name]
        for number, (matches, place) in enumerate(tests):
            if whole.is_relative_to(place) or any(map(matches, names)):
                return len(tests) - number
        return 0

    return of


def several(given: Any) -> list[str]:
    if given is None:
        return []
    return [
        os.fspath(each) for each in ([given] if isinstance(given, str | os.PathLike) else given)
    ]


def _state(file: File) -> object:
    if file.path == STANDARD_INPUT:
        return os.urandom(16)  # a pipe is never the same twice
    return os.path.abspath(file.path), *file[1:]


def _are_vector_shards(files: list[File]) -> bool:
    if not (files and all(file.path.lower().endswith(".npy") for file in files)):
        return False
    from fuzzyhash.sources.vector_corpus import are_shards

    return are_shards([file.path for file in files])


def _vectors_in(files: list[File], numbered: bool) -> Corpus:
    from fuzzyhash.sources.vector_corpus import open_vectors

    return ChainedCorpus([open_vectors(file.path, numbered) for file in files])


def _unit_of(unit: Unit, *corpora: Corpus | None) -> Unit:
    """Records whose field holds vectors are vectors. All of a run's must be of one length."""
    parts = [part for each in corpora for part in getattr(each, "parts", ()) if len(part.sizes)]
    paths = {part.dimension: part.path for part in parts}
    if len(paths) > 1:
        held = (
            f"{path} holds {f'vectors of {size} numbers' if size else 'text'}"
            for size, path in paths.items()
        )
        raise InputError(f"{next(held)}, but {next(held)}")
    return "vectors" if any(paths) else unit


def documents_in_memory(documents: Documents, against: Documents = ()) -> Inputs:
    return Inputs("records", _memory_corpus(documents), _memory_corpus(against))


def _memory_corpus(documents: Any) -> Corpus:
    if isinstance(documents, (str, *BINARY_TYPES)):
        raise InputTypeError(
            f"expected a list or a mapping of documents, not one {type(documents).__name__}; "
            "for the files of a folder, call dedupe_files(folder)"
        )
    # Iterating over a table gives its column names or its records.
    if hasattr(documents, "columns") or hasattr(documents, "column_names"):
        raise InputTypeError("expected documents, not a table: pass one column, as in df['text']")
    if (column := arrow_column(documents)) is not None:
        from fuzzyhash.sources.arrow_corpus import ArrowCorpus, holds_documents

        if holds_documents(column):
            return ArrowCorpus(column)
    if not isinstance(documents, Iterable):
        raise refusal(documents, "a list or a mapping of documents")
    ids: Sequence[Any]
    if isinstance(documents, Mapping):
        ids, items = list(documents), list(documents.values())
    else:
        items = documents if type(documents) is list else list(documents)
        ids = range(len(items))
    types = set(map(type, items))
    if wrong := {each for each in types if not issubclass(each, (str, *BINARY_TYPES))}:
        for id, item in zip(ids, items, strict=True):
            if type(item) in wrong and not is_missing(item):
                raise refusal(item, f"str or bytes as document {id!r}")
        items = ["" if type(item) in wrong else item for item in items]
    if memoryview in types:  # its length may count something other than bytes
        items = [bytes(item) if isinstance(item, memoryview) else item for item in items]
    return MemoryCorpus(ids, items)
