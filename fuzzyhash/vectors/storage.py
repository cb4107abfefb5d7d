"""The file of a saved index: settings and named arrays, read by memory map.

docs/vectors.md gives the layout.
"""

import json
import mmap
import os
import struct
from math import prod
from typing import Any

import numpy as np
from xxhash import xxh3_64

from fuzzyhash.errors import StorageError
from fuzzyhash.storage.atomic import replacing
from fuzzyhash.vectors.kind import Parts

MAGIC = b"fuzzyhash-vectors\0\0\0"
VERSION = 3
# Windows refuses to replace a file while any process has it mapped.
MAPS_FILES = os.name != "nt"

_PREFIX = struct.Struct("<20sIQ")  # magic, version, length of the header
_ALIGNMENT = 64
_CHECKSUM = 8
_DTYPES = ("|b1", "|u1", "|i1", "<u2", "<i2", "<u4", "<i4", "<u8", "<i8", "<f4", "<f8")

FilePath = str | os.PathLike[str]


def write(path: FilePath, settings: dict[str, Any], arrays: Parts) -> None:
    table = [[name, array.dtype.str, array.shape] for name, array in arrays.items()]
    header = json.dumps({"settings": settings, "arrays": table}).encode()
    pieces = [np.frombuffer(_PREFIX.pack(MAGIC, VERSION, len(header)) + header, np.uint8)]
    pieces += [array.reshape(-1).view(np.uint8) for array in arrays.values()]
    checksum = xxh3_64()
    try:
        with replacing(path) as file:
            for piece in pieces:
                for data in (piece.data, bytes(-len(piece) % _ALIGNMENT)):
                    checksum.update(data)
                    file.write(data)
            file.write(checksum.digest())
    except OSError as error:
        raise StorageError(f"cannot write {os.fspath(path)}: {error.strerror}") from None


def is_index(path: FilePath) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def read(path: FilePath) -> tuple[dict[str, Any], Parts]:
    """StorageError, or for a header that makes no sense whatever Python raises on it."""
    name = os.fspath(path)
    try:
        os.stat(path)
        if not is_index(path):
            raise StorageError(f"{name} is not a vector index: make one with `fuzzyhash knn build`")
        data = _contents(path)
    except OSError as error:
        raise StorageError(f"cannot read {name}: {error.strerror}") from None
    if len(data) < _PREFIX.size + _CHECKSUM:
        raise ValueError("it was cut short")
    _, version, header_size = _PREFIX.unpack_from(data)
    if not 1 <= version <= VERSION:
        raise StorageError(
            f"{name} has format {version}, and this fuzzyhash reads up to {VERSION}: upgrade it"
        )
    if xxh3_64(data[:-_CHECKSUM]).digest() != data[-_CHECKSUM:]:
        raise ValueError("it was cut short or overwritten")

    position = _PREFIX.size + header_size
    header = json.loads(bytes(data[_PREFIX.size : position]))
    arrays = {}
    for part, dtype, shape in header["arrays"]:
        if dtype not in _DTYPES or min(shape) < 0:
            raise ValueError(f"the array {part!r} has an unknown form")
        position += -position % _ALIGNMENT
        arrays[part] = np.frombuffer(data, dtype, prod(shape), position).reshape(shape)
        position += arrays[part].nbytes
    return header["settings"], arrays


def _contents(path: FilePath) -> memoryview:
    with open(path, "rb") as file:
        if MAPS_FILES:
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        return memoryview(file.read())
