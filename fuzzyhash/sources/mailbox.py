"""Messages wherever they are kept: in a file each, in an mbox, in a Maildir, or as plain text."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from email.message import Message
from functools import cache, partial
from itertools import chain
from typing import BinaryIO

from fuzzyhash.errors import InputTypeError
from fuzzyhash.features.shingle import BINARY_TYPES, as_bytes
from fuzzyhash.notes import Code, Note, unreadable
from fuzzyhash.sources.documents import mail
from fuzzyhash.sources.failures import DamagedError
from fuzzyhash.sources.opener import open_stream, unpacked
from fuzzyhash.sources.text import BYTE_ORDER_MARKS, decode, decode_declared, is_text
from fuzzyhash.sources.walk import STANDARD_INPUT, walk

LONGEST = 1 << 20  # bytes of a message that are read; its text comes before its attachments
_HTML_HEADER = b"MIME-Version: 1.0\nContent-Type: text/html; charset=utf-8\n\n"


def as_mail(message: object) -> Message | bytes | None:
    """As much of a mail as is read, or None for any other text or bytes."""
    if isinstance(message, Message):
        return message
    if not isinstance(message, (str, *BINARY_TYPES)):
        raise InputTypeError(
            f"a message must be bytes, a str or an email Message, not {type(message).__name__}; "
            "for the content of a file, pass path.read_bytes()"
        )
    data = as_bytes(message[:LONGEST])
    return data if mail.is_mail(data, likely=True) else None


def read_message(message: object) -> mail.Body:
    """The body of mail, or all of anything else that is text."""
    if (given := as_mail(message)) is not None:
        return mail.visible_body(given) if isinstance(given, Message) else mail.read_body(given)
    if isinstance(message, str):
        return mail.Body(message[:LONGEST], [])
    data = as_bytes(message)[:LONGEST]
    return mail.Body(decode(data) if is_text(data) else "", [])


class Mailboxes:
    """The (id, message) pairs under some paths. What cannot be read is added to `skipped`.

    An id is a path, followed by `:N` for the Nth of several messages in a file. With `lines`, each
    line is a message, and with `single` each file. Raises InputError at once for a missing path.
    """

    def __init__(self, paths: Iterable[str], *, lines: bool = False, single: bool = False) -> None:
        named = list(paths)
        found = walk(named)
        in_maildir = cache(_is_maildir)
        self.skipped: list[Note] = found.skipped
        self.paths = [
            file.path
            for file in found.files
            # A server keeps its own files at the top of a Maildir, and unfinished mail in tmp.
            if file.path in named or not in_maildir(_above_tmp(os.path.dirname(file.path)))
        ]
        self._split = _lines if lines else partial(_messages, single=single)

    def __iter__(self) -> Iterator[tuple[str, bytes | str]]:
        for path in self.paths:
            try:
                with open_stream(path) as stored, unpacked(stored, path) as file:
                    yield from self._split(path, file)
            except DamagedError as error:
                self.skipped.append(Note(path, str(error), Code.MALFORMED))
            except OSError as error:
                self.skipped.append(unreadable(path, error))


def _document(path: str, top: bytes, rest: BinaryIO) -> bytes | str:
    """A file that is not mail: the text inside its format, if it has one."""
    from fuzzyhash.sources.documents.extract import MAX_EXTRACTED, extract, format_of

    format = format_of(path, top)
    if format == "HTML":  # as the body of a mail, so that its links count too
        return _HTML_HEADER + decode(top).encode()
    if format not in (None, "mail"):
        with suppress(DamagedError):  # then it has too little content, as a picture has
            return extract(format, path, top + rest.read(MAX_EXTRACTED), digested=True)[0]
        return ""
    return top


def _is_maildir(folder: str) -> bool:
    return all(os.path.isdir(os.path.join(folder, name)) for name in ("cur", "new"))


def _above_tmp(folder: str) -> str:
    parent, name = os.path.split(folder)
    return parent if name == "tmp" else folder


def _lines(path: str, file: BinaryIO) -> Iterator[tuple[str, bytes | str]]:
    text = decode_declared(file.read(), None).replace("\r\n", "\n").replace("\r", "\n")
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield f"{path}:{number}", line


def _messages(path: str, file: BinaryIO, single: bool) -> Iterator[tuple[str, bytes | str]]:
    top = file.read(LONGEST)
    if single or not mail.is_mbox(top):
        message = top if mail.is_mail(top, likely=True) else _document(path, top, file)
        while path == STANDARD_INPUT and file.read(LONGEST):
            pass  # a mail server takes a pipe that is closed early for a failed delivery
        yield path, message
        return
    top += file.read() if top.startswith(BYTE_ORDER_MARKS) else file.readline()
    messages = mail.split_mbox(chain(mail.from_first_line(top).splitlines(keepends=True), file))
    first, second = next(messages), next(messages, None)
    if second is None:
        yield path, first
        return
    for number, message in enumerate(chain([first, second], messages), 1):
        yield f"{path}:{number}", message
