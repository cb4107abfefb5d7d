"""Read vectors, and their labels if they have any, from .npy, .npz or a table in text."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tokenize import TokenError
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from fuzzyhash.errors import InputError
from fuzzyhash.sources.number_table import LABEL_NAMES, Vectors, column_number, read_table
from fuzzyhash.sources.opener import open_file, unpacked
from fuzzyhash.sources.text import decode, is_text

LONGEST_LINE = 4_000_000  # bytes: over a hundred for each number of the longest vector


def read_vectors(path: str, *, array: str | None = None, label: str | None = None) -> Vectors:
    """The file's content decides its format, not its name. Raises InputError or OSError.

    `array` names the vectors in an .npz that holds several. `label` names the labels: an array of
    an .npz, an .npy file, or a column by its heading, its number from 1, "first" or "last".
    """
    if label and label.lower().endswith(".npy"):
        return read_vectors(path, array=array)._replace(labels=_read_labels(label))
    with naming(path), open_file(path) as stored, unpacked(stored, path) as file:
        top = file.read(len(npy.MAGIC_PREFIX))
        file.seek(0)
        if top == npy.MAGIC_PREFIX:
            with numpy_errors():
                vectors = _split_off_labels(_as_rows(_read_array(file)), label)
        elif top.startswith(b"PK\x03\x04"):
            with numpy_errors(), zipfile.ZipFile(file) as archive:
                vectors = _from_archive(archive, array, label)
        else:
            vectors = _read_text(file, label)
        if not vectors.rows.size:
            raise InputError("it holds no vectors")
    return vectors


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Put the file's name before what is wrong with it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def split_arrays(path: str) -> tuple[str, str] | None:
    """The names of the training and test vectors, if this is an .npz with both of the usual two."""
    if not os.path.isfile(path):  # a pipe can be read only once
        return None
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as archive:
        names = {name.lower(): name.removesuffix(".npy") for name in archive.namelist()}
        return names["x_train.npy"], names["x_test.npy"]
    return None


def _read_labels(path: str) -> NDArray[Any]:
    with naming(path), open_file(path) as file, numpy_errors():
        return _read_array(file)


def _read_text(file: BinaryIO, label: str | None) -> Vectors:
    data = bytearray(file.read(LONGEST_LINE))
    if not is_text(bytes(data)):
        raise InputError("it is not .npy, .npz or a table of numbers in text")
    # Each read stops where the last line would pass the limit, so nothing beyond it is ever read.
    while (unended := _last_line_length(data)) <= LONGEST_LINE:
        if not (more := file.read(LONGEST_LINE + 1 - unended)):
            text = decode(bytes(data))
            del data
            return read_table(text, label)
        data += more
    raise InputError(f"it has a line of over {LONGEST_LINE:,} bytes: give each vector its own line")


def _last_line_length(data: bytearray) -> int:
    start = max(len(data) - LONGEST_LINE - 1, 0)
    return len(data) - 1 - max(data.rfind(b"\n", start), data.rfind(b"\r", start), start - 1)


def npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """The shape, whether the numbers go column by column, and their type."""
    first = npy.read_magic(file) == (1, 0)
    return (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(file)


def _read_array(file: IO[bytes]) -> NDArray[Any]:
    _, _, dtype = npy_header(file)
    if dtype.hasobject:
        raise InputError("it holds Python objects, which are unsafe to load: save plain numbers")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


@contextmanager
def numpy_errors() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, EOFError, TokenError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"it is damaged or cut short ({error})") from None


def _from_archive(archive: zipfile.ZipFile, array: str | None, label: str | None) -> Vectors:
    def read(name: str) -> NDArray[Any]:
        with archive.open(f"{name}.npy") as member:
            return _read_array(member)

    names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
    if array is None:
        tables = [name for name in names if name != label and read(name).ndim == 2]
        if not tables:
            raise InputError("it holds no 2-D NumPy array; save a spreadsheet as CSV")
        if len(tables) > 1:
            raise InputError(f"it holds several arrays of vectors: name one of {', '.join(tables)}")
        array = tables[0]
    if array not in names:
        raise InputError(f"it has no array {array!r}, only {', '.join(names)}")
    rows = _as_rows(read(array))
    if label is None:
        partner = {"y" + array[1:].lower()} if array[0] in "xX" else set()  # X_test has y_test
        label = next((name for name in names if name.lower() in partner | LABEL_NAMES), None)
    if label is None or label not in names:
        return _split_off_labels(rows, label)
    return Vectors(rows, read(label))


def _as_rows(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind not in "fiub":
        raise InputError(f"it holds {array.dtype}, not real numbers")
    if not 1 <= array.ndim <= 2:
        raise InputError(f"it has the shape {array.shape}: reshape it to one row for each vector")
    return np.atleast_2d(array)


def _split_off_labels(rows: NDArray[Any], label: str | None) -> Vectors:
    if label is None:
        return Vectors(rows)
    column = column_number(label, [""] * rows.shape[1])
    return Vectors(np.delete(rows, column, axis=1), rows[:, column])
