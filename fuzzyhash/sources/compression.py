"""gzip, bzip2, xz and zstd: told by their first bytes, and unpacked as a stream under a limit."""

import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib import import_module
from typing import Any, BinaryIO, NamedTuple, cast

from fuzzyhash.sources.failures import DamagedError, RefusedError

CHUNK = 1 << 20
_BLOCK = 1 << 16  # small, since what follows each stream in it is copied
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
        return self.unpack_blocks(iter(partial(file.read, _BLOCK), b""), path)

    def unpack_blocks(self, blocks: Iterator[bytes], path: str) -> Iterator[bytes]:
        pieces, held, unpacked, consumed = [], 0, 0, 0

        def next_block() -> bytes:
            nonlocal consumed
            consumed += len(block := next(blocks, b""))
            return block

        for piece in self._pieces(iter(next_block, b"")):
            pieces.append(piece)
            held, unpacked = held + len(piece), unpacked + len(piece)
            if held >= CHUNK:
                # Against what is consumed so far, so that a large bomb is refused as soon.
                check_unpacked_size(path, unpacked, consumed)
                yield b"".join(pieces)
                pieces, held = [], 0
        if held:
            yield b"".join(pieces)

    def _pieces(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Every stream in turn. Zeros may lie between and after them, and all else is damage.

        Not `lzma.open` or `bz2.open`: they take a stream that they cannot read for the file's end.
        """
        for block in blocks:
            while block := block.lstrip(b"\0"):
                stream = self._decompressor()
                while not stream.eof:
                    try:
                        piece = stream.decompress(block, CHUNK)
                    except MemoryError:
                        raise
                    except Exception as error:  # each library has its own
                        raise DamagedError(f"damaged {self.name} data ({error})") from None
                    block = getattr(stream, "unconsumed_tail", b"")  # only zlib hands input back
                    if piece:
                        yield piece
                    elif not (stream.eof or block or (block := next(blocks, b""))):
                        raise DamagedError(f"damaged {self.name} data (it is cut short)")
                block = stream.unused_data

    def _decompressor(self) -> Any:
        if self.name == "gzip":
            return zlib.decompressobj(16 + zlib.MAX_WBITS)
        module = import_module(self.module)
        if self.name == "zstd":  # data sets are often packed with --long=31
            widest = {module.DecompressionParameter.window_log_max: 31}
            return module.ZstdDecompressor(options=widest)
        if self.name == "xz":
            return module.LZMADecompressor(module.FORMAT_XZ)
        return module.BZ2Decompressor()


_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
BZIP2 = Codec("bzip2", "bz2", (".bz2",), rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)")
CODECS = (
    Codec("gzip", "gzip", (".gz", ".gzip"), rb"\x1f\x8b\x08"),
    BZIP2,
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


def codec_named(path: str) -> Codec | None:
    return _BY_SUFFIX.get(os.path.splitext(path)[1].lower())


def packed(file: BinaryIO, codec: Codec | None) -> AbstractContextManager[BinaryIO]:
    """A stream into `file`, compressed if there is a codec."""
    if codec is None:
        return nullcontext(file)
    module = import_module(codec.module)
    if codec.name == "gzip":  # with no name and no time in the header, each run writes the same
        return cast(BinaryIO, module.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0))
    return cast(BinaryIO, module.open(file, "wb"))
