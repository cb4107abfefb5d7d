"""What a zip or tar archive holds. Its members are streamed, and each is read as a file is.

An archive stays one document: the text of its members if nearly all that it holds is text, and
else their bytes. The members' names and hashes are its enclosures.
"""

import codecs
import os
import re
import tarfile
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from io import BytesIO
from itertools import chain, groupby
from operator import attrgetter
from typing import Any, BinaryIO, NamedTuple
from zipfile import ZIP_BZIP2, ZIP_STORED, ZipFile

from xxhash import xxh3_64

from fuzzyhash.features.shingle import Chunked, Content, as_bytes
from fuzzyhash.sources.compression import BZIP2, MAGIC_BYTES, check_unpacked_size, codec_of
from fuzzyhash.sources.documents.enclosures import ARCHIVE, Enclosures
from fuzzyhash.sources.documents.extract import archive_kind, extract, format_of
from fuzzyhash.sources.documents.zipped import DAMAGE
from fuzzyhash.sources.failures import DamagedError, RefusedError
from fuzzyhash.sources.opener import LARGE
from fuzzyhash.sources.text import decode, is_text

DEPTH = 3  # archives within each other, the outermost included
TEXT_SHARE = 0.9  # with much less, two small programs would match by their licence

_BLOCK = 1 << 15  # small, since zipfile unpacks this much of LZMA at once, to whatever size
_OF_DOCUMENTS = {"[Content_Types].xml", "mimetype"}  # by members, they would match by template
_is_finder_data = re.compile(r"(?:^|/)(?:__MACOSX/|\._[^/]*$|\.DS_Store$)").search

Blocks = Iterator[bytes]
Members = Iterator[tuple[str, Blocks]]


class _Piece(NamedTuple):
    """A member, or a stretch of a large one."""

    name: str
    data: bytes
    content: str | bytes


def read_archive(
    path: str, size: int, opened: Callable[[], AbstractContextManager[BinaryIO]], most: int
) -> tuple[Content, Enclosures] | None:
    """Held up to a length of `most`, and else streamed. None if there is nothing to compare.

    `size` is that on disk. Raises DamagedError and RefusedError.
    """

    def pieces() -> Iterator[_Piece]:
        with opened() as file:
            yield from _Walk(path, size).pieces(_members(file, path), "", DEPTH)

    held, total, text = [], 0, 0
    hashes: dict[str, int] = {}
    for name, own in groupby(pieces(), attrgetter("name")):
        hasher = xxh3_64(seed=hashes.get(name, 0))  # a name may come twice
        for _, data, content in own:
            hasher.update(data)
            total += len(content)
            text += len(content) * (type(content) is str)
            if total <= most:
                held.append(_Piece(name, b"", content))
        hashes[name] = hasher.intdigest()
    if not total:
        return None
    top = os.path.commonprefix(list(hashes)).rfind("/") + 1  # noqa: RUF071 - it is cut at a slash
    members = Enclosures(ARCHIVE, 0, [("member", hashes[at], at[top:]) for at in sorted(hashes)])
    as_text = text >= TEXT_SHARE * total
    if total > most:
        return Chunked(as_text, lambda: _in_a_row(pieces(), as_text), total), members
    held.sort(key=attrgetter("name"))
    return ("" if as_text else b"").join(_in_a_row(held, as_text)), members


def _in_a_row(pieces: Iterable[_Piece], as_text: bool) -> Iterator[Any]:
    last = None
    for name, _, content in pieces:
        if type(content) is str or not as_text:
            if last not in (None, name):
                yield "\n" if as_text else b"\n"
            yield content if as_text else as_bytes(content)
            last = name


class _Walk:
    """One pass. All that it unpacks, at any depth, counts towards one limit."""

    def __init__(self, path: str, size: int) -> None:
        self._path, self._size, self._unpacked = path, size, 0

    def pieces(self, members: Members, folder: str, depth: int) -> Iterator[_Piece]:
        try:
            for name, blocks in members:
                name = unicodedata.normalize("NFC", name.replace("\\", "/")).removeprefix("./")
                if not _is_finder_data(name):
                    self._count(tarfile.BLOCKSIZE)  # or empty members would be free
                    yield from self._member(folder + name, blocks, depth - 1)
        except (DamagedError, RefusedError):
            raise
        except (*DAMAGE, OverflowError, tarfile.TarError):
            raise DamagedError("this archive is damaged or encrypted") from None

    def _count(self, size: int) -> None:
        self._unpacked += size
        check_unpacked_size(self._path, self._unpacked, self._size)

    def _counted(self, blocks: Blocks) -> Blocks:
        for block in blocks:
            self._count(len(block))
            yield block

    def _member(self, name: str, blocks: Blocks, depth: int) -> Iterator[_Piece]:
        stored, rest = _gathered(self._counted(blocks))
        data = stored
        try:
            if codec := codec_of(data):
                blocks = chain(_blocks(BytesIO(data)), rest or ())
                data, rest = _gathered(self._counted(codec.unpack_blocks(blocks, self._path)))
            kind = depth and archive_kind(name, data)
            if kind == "tar":
                yield from self.pieces(_tar_members(chain([data], rest or ())), f"{name}/", depth)
            elif rest:
                text = codecs.getincrementaldecoder("utf-8")("replace").decode
                read: Any = text if is_text(data) else bytes
                yield from (_Piece(name, each, read(each)) for each in chain([data], rest))
            elif kind:
                yield from self.pieces(_zip_members(BytesIO(data)), f"{name}/", depth)
            elif format := format_of(name, data):
                extracted, _ = extract(format, name, data, digested=False)
                self._count(len(extracted))
                yield _Piece(name, data, extracted)
            else:
                yield _Piece(name, data, decode(data) if is_text(data) else data)
        except DamagedError:
            if rest:  # the damage may be the archive's own
                raise
            yield _Piece(name, stored, stored)


def _members(file: BinaryIO, path: str) -> Members:
    codec = codec_of(file.read(MAGIC_BYTES))
    file.seek(0)
    blocks = codec.unpack(file, path) if codec else _blocks(file)
    blocks = chain([head := next(blocks, b"")], blocks)
    if archive_kind("", head) == "tar":
        yield from _tar_members(blocks)
        return
    if codec:
        whole, rest = _gathered(blocks)
        if rest:  # its list of members is at its end
            raise DamagedError(f"this zip archive is compressed, and over {LARGE >> 20} MiB")
        file = BytesIO(whole)
    yield from _zip_members(file)


def _zip_members(file: BinaryIO) -> Members:
    with ZipFile(file) as archive:
        if _OF_DOCUMENTS.intersection(archive.namelist()):
            raise DamagedError("the text of this kind of document is not read")
        for info in archive.infolist():
            if info.filename.endswith(("/", "\\")):
                continue
            unpack: Any = _blocks
            if info.compress_type == ZIP_BZIP2:  # of which zipfile may unpack gigabytes in one read
                unpack = partial(BZIP2.unpack, path=info.filename)
                info.compress_type, info.file_size = ZIP_STORED, info.compress_size
                del info.CRC  # the stream has its own
            with archive.open(info) as member:
                yield info.filename, unpack(member)


def _tar_members(blocks: Blocks) -> Members:
    file: Any = _Stream(blocks)
    with tarfile.TarFile(fileobj=file, encoding="utf-8") as archive:
        while info := archive.next():
            if info.isreg():
                yield info.name, _blocks(archive.extractfile(info))
            elif info.linkname:  # as a zip archive stores a link
                yield info.name, iter([info.linkname.encode(errors="surrogateescape")])
    # tarfile takes a header that it cannot read for the end.
    if any(block.strip(b"\0") for block in chain([file.last], _blocks(file))):
        raise tarfile.ReadError


class _Stream:
    """Blocks as a file that only goes forward. tarfile's own copies its buffer for each read."""

    def __init__(self, blocks: Blocks) -> None:
        self._blocks, self._block, self._at = blocks, BytesIO(), 0
        self.last = b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= LARGE:  # only a header is read whole
            raise tarfile.ReadError
        parts = [self._block.read(size)]
        while (size := size - len(parts[-1])) and (block := next(self._blocks, b"")):
            self._block = BytesIO(block)
            parts.append(self._block.read(size))
        self.last = b"".join(parts)
        self._at += len(self.last)
        return self.last

    def seek(self, to: int) -> None:
        while self._at != to and self.read(min(to - self._at, _BLOCK)):
            pass

    def tell(self) -> int:
        return self._at


def _blocks(file: Any) -> Blocks:
    return iter(partial(file.read, _BLOCK), b"")


def _gathered(blocks: Blocks) -> tuple[bytes, Blocks | None]:
    """All of them if they can be held, and else their start and the rest."""
    start, size = [], 0
    for block in blocks:
        start.append(block)
        if (size := size + len(block)) > LARGE:
            return b"".join(start), blocks
    return b"".join(start), None
