"""A ZIP archive of markup, as office files and e-books are.

As bytes, two unrelated files of these kinds match by their template, and two versions do not match.
"""

import posixpath
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from lzma import LZMAError
from typing import Any
from urllib.parse import unquote
from zipfile import BadZipFile, ZipFile

from fuzzyhash.sources.compression import check_unpacked_size
from fuzzyhash.sources.failures import DamagedError

Element = Any  # of lxml, which has no type stubs

_OLE_MAGIC = b"\xd0\xcf\x11\xe0"  # the container that Office encrypts into, and that of .doc files
_UNPACKING = (BadZipFile, EOFError, LZMAError, OSError, RuntimeError, zlib.error)
DAMAGE = (*_UNPACKING, LookupError, SyntaxError, ValueError)
_PICTURE = re.compile(r"(?!thumbnails/|docprops/).*\.(bmp|emf|gif|jpe?g|png|svg|tiff?|webp|wmf)")


def check_container(format: str, path: str, data: bytes) -> None:
    """Refuse what the list of contents already gives away, before anything is unpacked."""
    if data.startswith(_OLE_MAGIC):
        raise DamagedError(f"this {format} file is encrypted, or is in an older format")
    try:
        members = ZipFile(BytesIO(data)).infolist()
    except DAMAGE:
        raise DamagedError(f"this {format} file is damaged") from None
    check_unpacked_size(path, sum(member.file_size for member in members), len(data))


class Archive:
    """Its members are named in lower case, since writers disagree with themselves about case."""

    def __init__(self, data: bytes) -> None:
        from lxml import etree  # only a worker needs it

        parser = etree.XMLParser(
            resolve_entities=False, huge_tree=True, remove_comments=True, collect_ids=False
        )
        self._parse = partial(etree.fromstring, parser=parser)
        self._zip = ZipFile(BytesIO(data))
        self.members = {
            member.filename.replace("\\", "/").lower(): member for member in self._zip.infolist()
        }

    def read(self, name: str) -> bytes:
        return self._zip.read(self.members[name])

    def xml(self, name: str) -> Element:
        return self._parse(self.read(name))

    def resolve(self, source: str, address: str) -> str:
        """The name of the member that the member `source` means by `address`."""
        path = posixpath.join("/", posixpath.dirname(source), address.replace("\\", "/"))
        name = posixpath.normpath(path).lstrip("/")
        return name.lower() if name.lower() in self.members else unquote(name).lower()

    def pictures(self) -> list[bytes]:
        return [self.read(name) for name in self.members if _PICTURE.fullmatch(name)]


@contextmanager
def opened(format: str, data: bytes) -> Iterator[Archive]:
    """Raises DamagedError for a part that is missing or malformed, whenever it is read."""
    try:
        yield Archive(data)
    except DamagedError:
        raise
    except DAMAGE:
        raise DamagedError(f"this {format} file is damaged or encrypted") from None


def named(root: Element, *names: str) -> Iterator[Element]:
    """The elements with these names in any namespace: each format has several versions of those."""
    return root.iter(*(f"{{*}}{name}" for name in names))  # type: ignore[no-any-return]


def name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]  # type: ignore[no-any-return]


def attribute(element: Element, name: str) -> str:
    """The value of an attribute that has some namespace, or an empty string."""
    return next((value for key, value in element.items() if key.endswith("}" + name)), "")


def empty(root: Element, *names: str) -> None:
    for element in list(named(root, *names)):
        element.clear(keep_tail=True)
