"""What a reader sees of a mail message: its decoded body and the targets of its links.

Headers are no part of that. No message is too broken to have a body.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from email.message import Message
from email.parser import BytesParser
from typing import NamedTuple, cast

from fuzzyhash.sources.text import BYTE_ORDER_MARKS, decode_declared

SAMPLE = 1 << 16  # bytes from the top of a file that tell whether it is mail
# The parser gives up on parts nested hundreds deep, and on some malformed parameters.
PARSER_FAILURES = (RecursionError, TypeError, ValueError)

# Stricter than "From ", with which a line of a body may start too. It has a time or else at most a
# sender: Thunderbird writes neither.
_ENVELOPE = re.compile(
    rb"From (?:\S[^\r\n]{0,300} \d\d?:\d\d[^\r\n]{0,40}"
    rb"|(?:-|MAILER-DAEMON|[^\s@]++@\S++)?[ \t]*+)(?:\r\n?|\n)"
)
_SHOWN_TYPES = ("text/plain", "text/html")
_PHOTO = 50_000  # bytes
_SUBJECT = re.compile(rb"^subject:(.*+(?:\n[ \t].*+)*+)", re.IGNORECASE | re.MULTILINE)
_LONGEST_HEADER = 2000  # characters; decoding takes quadratic time
_FIELD = re.compile(rb"([!-9;-~]+):")
# The fields before the first that describes the body. Parsing them takes longer than the body does.
_OTHER_FIELDS = re.compile(rb"\A(?:(?!content-)[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)++", re.IGNORECASE)
_MAIL_FIELDS = frozenset(
    b"from to cc subject date received return-path delivered-to reply-to message-id mime-version "
    b"content-transfer-encoding".split()
)


class Body(NamedTuple):
    text: str
    links: list[str]  # targets of HTML links; an address written out in the text stays there
    enclosed: tuple[Message, ...] = ()  # the parts that are not read as text

    def __str__(self) -> str:
        return "\n".join([self.text, *self.links])

    def pictures_and_attachments(self) -> tuple[list[bytes], list[bytes]]:
        """As a digest counts them, for which a photo that is sent inline is an attachment."""
        pictures: list[bytes] = []
        attachments: list[bytes] = []
        for part in self.enclosed:
            is_picture = _is_inline_image(part) and len(_payload(part)) < _PHOTO
            (pictures if is_picture else attachments).extend(map(_payload, part.walk()))
        return pictures, attachments

    def files(self) -> Iterator[tuple[bool, bytes, str]]:
        """For each enclosed part: whether it is an inline picture, its content, and its name."""
        for part in self.enclosed:
            name = ""
            with suppress(TypeError, ValueError):  # a malformed parameter
                name = _readable(part.get_filename(""))
            yield _is_inline_image(part), b"".join(map(_payload, part.walk())), name


HtmlReader = Callable[[str], tuple[str, list[str]]]  # a page → its text and its links' targets


def _is_inline_image(part: Message) -> bool:
    return part.get_content_maintype() == "image" and not _is_attachment(part)


def read_subject(message: bytes) -> str:
    header = re.split(rb"\n\r?\n", from_first_line(message[:SAMPLE]), maxsplit=1)[0]
    found = _SUBJECT.search(header)
    return _readable(decode_declared(found[1], None)) if found else ""


def subject_of(message: Message) -> str:
    value = next((value for name, value in message.raw_items() if name.lower() == "subject"), "")
    written = str(value).encode(errors="surrogateescape")
    return _readable(decode_declared(written, message.get_content_charset()))


def _readable(value: str) -> str:
    """A header's value on one line, with its encoded words (RFC 2047) decoded."""
    value = " ".join(value[:_LONGEST_HEADER].split())
    if "=?" in value:
        from email.policy import default

        with suppress(LookupError, ValueError):
            return str(default.header_factory("subject", value))
    return value


def _is_attachment(part: Message) -> bool:
    return part.get_content_disposition() == "attachment"


def _payload(part: Message) -> bytes:
    return cast("bytes | None", part.get_payload(decode=True)) or b""


def is_mbox(data: bytes) -> bool:
    """Whether `data` starts as an mbox does, with an envelope line and a header."""
    sample = from_first_line(data[:SAMPLE])
    envelope = _ENVELOPE.match(sample)
    return bool(envelope and _FIELD.match(sample, envelope.end()))


def is_mail(data: bytes, *, likely: bool = False) -> bool:
    """Whether `data` starts as a message or an mbox does. The first SAMPLE bytes are enough.

    That takes two well-known headers or, where mail is `likely`, one and then a blank line.
    """
    names = set()
    for line in from_first_line(data[:SAMPLE]).splitlines():
        if field := _FIELD.match(line):
            names.add(field[1].lower())
        elif likely and not line.strip() and (names & _MAIL_FIELDS or b"content-type" in names):
            return True
        elif not names or not line.startswith((b" ", b"\t")):
            break
    is_saved_page = {b"mime-version", b"content-type"} <= names  # MHTML, as Word writes it
    return len(names & _MAIL_FIELDS) >= 2 or is_saved_page or is_mbox(data)


def split_mbox(lines: Iterable[bytes]) -> Iterator[bytes]:
    """The messages of an mbox, one at a time. `lines` keep their ends, as an open file's do."""
    message: list[bytes] = []
    follows_envelope = False
    for line in lines:
        if follows_envelope and len(message) > 1 and _FIELD.match(line):
            if (finished := b"".join(message[:-1])).strip():
                yield finished
            del message[:-1]
        if follows_envelope := line.startswith((b"From ", b">From ")):
            line = line.removeprefix(b">")
            follows_envelope = bool(_ENVELOPE.match(line))
        message.append(line)
    if message:
        yield b"".join(message)


def read_body(message: bytes) -> Body:
    """The body of one message, with or without its envelope line."""
    message = _tidied(message)
    try:
        return visible_body(BytesParser().parsebytes(_OTHER_FIELDS.sub(b"X:\n", message)))
    except PARSER_FAILURES:
        return Body(decode_declared(message.partition(b"\n\n")[2], None), [])


def parse(message: bytes) -> Message:
    """This, and reading what it returns, may raise PARSER_FAILURES."""
    return BytesParser().parsebytes(_tidied(message))


def _tidied(message: bytes) -> bytes:
    message = from_first_line(message)
    if envelope := _ENVELOPE.match(message):
        message = message[envelope.end() :]
    # Relays and editors pad lines, and the parser would not know "base64 " for "base64".
    return b"\n".join(map(bytes.rstrip, message.splitlines()))


def from_first_line(data: bytes) -> bytes:
    """Undo what an editor may add on saving: a byte order mark, and blank lines at the top."""
    if data.startswith(BYTE_ORDER_MARKS):
        data = decode_declared(data, None).encode()
    return data.lstrip()


def visible_body(part: Message, read_html: HtmlReader | None = None) -> Body:
    """The body of a message that is parsed already, or of one of its parts."""
    if part.is_multipart():
        children = cast("list[Message]", part.get_payload())
        if part.get_content_subtype() == "alternative":
            # A mail reader shows the last one that it can; spam fills the others with decoys.
            best_last = sorted(children, key=_can_be_shown)
            choices = (_child_body(child, read_html) for child in reversed(best_last))
            return next((body for body in choices if body.text or body.links), Body("", []))
        bodies = [_child_body(child, read_html) for child in children]
        return Body(
            "\n".join(body.text for body in bodies if body.text),
            [link for body in bodies for link in body.links],
            tuple(each for body in bodies for each in body.enclosed),
        )

    # A multipart comes here if its boundary is missing or wrong.
    if part.get_content_maintype() not in ("text", "multipart"):
        return Body("", [], (part,))
    text = decode_declared(_payload(part), part.get_content_charset())
    if part.get_content_subtype() != "html":
        return Body(text.strip(), [])

    from fuzzyhash.sources.documents.html import (
        visible_text_and_links,  # plain mail never loads the parser
    )

    return Body(*(read_html or visible_text_and_links)(text))


def _can_be_shown(part: Message) -> bool:
    """Whether any mail reader can show it, unlike a calendar entry or a version for a watch."""
    return part.is_multipart() or part.get_content_type() in _SHOWN_TYPES


def _child_body(part: Message, read_html: HtmlReader | None) -> Body:
    if part.get_content_subtype().endswith("-signature"):  # PGP or S/MIME, which says nothing new
        return Body("", [])
    return Body("", [], (part,)) if _is_attachment(part) else visible_body(part, read_html)
