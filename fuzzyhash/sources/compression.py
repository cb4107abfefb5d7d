"""gzip, bzip2, xz and zstd: told by their first bytes, and unpacked as a stream under a limit."""

import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from importlib import import_module
from typing import BinaryIO, NamedTuple, cast

from fuzzyhash.sources.failures import DamagedError, RefusedError

CHUNK = 1 << 20
# Anything may unpack to this size. Past it only a ratio tells a bomb from a large data set.
FREE_SIZE = 256 << 20
MAX_RATIO = 200


def check_unpacked_size(path: str, unpacked: int, packed: int) -> None:
    if unpacked > max(FREE_SIZE, MAX_RATIO * packed):
        limit = f"{FREE_SIZE >> 20} MiB and {MAX_RATIO} times its own size"
        raise RefusedError(path, f"it unpacks past the limit of {limit}")


class Codec(NamedTuple):
    name: str
    module: str  # with an `open` like gzip's
    suffixes: tuple[str, ...]
    magic: bytes  # a pattern

    def unpack(self, file: BinaryIO, path: str) -> Iterator[bytes]:
        """Raises DamagedError and RefusedError. Only the last chunk is short."""
        module, options = import_module(self.module), {}
        if self.name == "zstd":  # data sets are often packed with --long=31
            options["options"] = {module.DecompressionParameter.window_log_max: 31}
        unpacked = 0
        with module.open(file, "rb", **options) as stream:
            while chunk := self._read(stream):
                unpacked += len(chunk)
                # Against what is consumed so far, so that a large bomb is refused as soon.
                check_unpacked_size(path, unpacked, file.tell())
                yield chunk

    def unpack_at_once(self, data: bytes, most: int) -> bytes | None:
        """A small, sound gzip file, without the cost of setting up a stream. Else None."""
        if self.name == "gzip":
            inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
            with suppress(zlib.error):
                content = inflater.decompress(data, most)
                if inflater.eof and not inflater.unused_data:
                    return content
        return None

    def _read(self, stream: BinaryIO) -> bytes:
        try:
            return stream.read(CHUNK)
        except Exception as error:  # each library has its own, and some use OSError
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            raise DamagedError(f"damaged {self.name} data ({error})") from None


_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
CODECS = (
    Codec("gzip", "gzip", (".gz", ".gzip"), rb"\x1f\x8b\x08"),
    Codec("bzip2", "bz2", (".bz2",), rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"),
    Codec("xz", "lzma", (".xz",), rb"\xfd7zXZ\x00"),
    # pzstd starts with a frame that is to be skipped.
    Codec("zstd", _ZSTD, (".zst", ".zstd"), rb"(?:P\*M\x18\x04\0\0\0.{4})?\(\xb5/\xfd"),
)
MAGIC_BYTES = 16
_match_magic = re.compile(b"|".join(b"(%s)" % codec.magic for codec in CODECS), re.DOTALL).match
_BY_SUFFIX = {suffix: codec for codec in CODECS for suffix in codec.suffixes}
SUFFIXES = tuple(_BY_SUFFIX)


def codec_of(data: bytes) -> Codec | None:
    found = _match_magic(data)
    return CODECS[found.lastindex - 1] if found and found.lastindex else None


def inner_suffix(path: str) -> str:
    """The suffix in lower case, under that of any compression: ".csv" for "a.CSV.gz"."""
    stem, dot, suffix = path.lower().rpartition(".")
    if dot + suffix in _BY_SUFFIX:
        stem, dot, suffix = stem.rpartition(".")
    return "" if not dot or os.sep in suffix else dot + suffix


def packed_as_named(file: BinaryIO, path: str) -> AbstractContextManager[BinaryIO]:
    """A stream into `file` that compresses if `path` ends in the suffix of a codec."""
    codec = _BY_SUFFIX.get(os.path.splitext(path)[1].lower())
    if codec is None:
        return nullcontext(file)
    module = import_module(codec.module)
    if codec.name == "gzip":  # with no name and no time in the header, each run writes the same
        return cast(BinaryIO, module.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0))
    return cast(BinaryIO, module.open(file, "wb"))
