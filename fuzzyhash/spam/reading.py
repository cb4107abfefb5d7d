"""A mail as its reader sees it: out of disguise, its quotations and attached messages set apart."""

import re
from contextlib import suppress
from copy import copy
from email.message import Message
from typing import TYPE_CHECKING, NamedTuple, cast

from fuzzyhash.sources.documents import mail
from fuzzyhash.sources.mailbox import as_mail, read_message
from fuzzyhash.spam.disguises import undisguised

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

_QUOTED_LINE = re.compile(r"^[ \t]*>.*", re.MULTILINE)
# Some programs mark no lines, and put the headers of the quoted message above it.
_QUOTED_HEADERS = re.compile(
    r"^[ \t]*(?:-{2,} ?(?:original|forwarded) message"
    r"|\w{2,8} ?: .{0,200}@.{0,200}\n(?:[ \t]*[\w ]{2,16}: .*\n){3})",
    re.MULTILINE | re.IGNORECASE,
)
_ATTRIBUTION = re.compile(r"\b(?:wrote|writes):$", re.MULTILINE)
_QUOTATIONS = "blockquote, .gmail_quote, .yahoo_quoted"
_REPLY = re.compile(r"(?:\[[^]]*\] *)?(?:re|fwd?|aw|wg|tr|sv|rv) ?:", re.IGNORECASE)

_LONGEST_BANNER = 500  # characters
_BANNER = re.compile(
    r"\bexternal(?:\]|:|\s+(?:e-?mail|sender|source|message))|\boften\s+get\s+e-?mail\s+from"
    r"|\boutside\s+(?:of\s+)?(?:the|y?our|this)\s+(?:organi[sz]ation|company|university)",
    re.IGNORECASE,
)


class Reading(NamedTuple):
    body: mail.Body
    own: mail.Body  # without what it quotes
    subject: str = ""
    is_reply: bool = False  # or a forward


class Readings(NamedTuple):
    message: Reading
    attached: list[Reading]

    def judged(self) -> list[Reading]:
        """A person who forwards a message quotes it. A filter that wraps one delivers it."""
        is_forward = self.message.is_reply and all(
            each.subject != self.message.subject for each in self.attached
        )
        return [self.message] if is_forward else [*self.attached, self.message]


def read(message: object) -> Readings:
    given = as_mail(message)
    with suppress(*mail.PARSER_FAILURES):
        if given is not None:
            parsed = given if isinstance(given, Message) else mail.parse(given)
            return Readings(_read(parsed), list(map(_read, _attached(parsed))))
    body = _undisguised(read_message(message))
    return Readings(Reading(body, _unquoted(body)), [])


def without_banner(body: mail.Body) -> mail.Body:
    """Without the warning that a gateway puts on top of all mail from outside."""
    text = body.text.lstrip()
    paragraph, *below = re.split(r"\n\s*\n", text[:_LONGEST_BANNER], maxsplit=1)
    if not (found := _BANNER.search(paragraph)):
        return body
    end = len(paragraph) if below else text.find("\n", found.end(), _LONGEST_BANNER)
    return body._replace(text=text[end:]) if end > 0 else body


def _read(message: Message) -> Reading:
    pages: list[str] = []

    def read_html(page: str) -> tuple[str, list[str]]:
        pages.append(page)
        return _seen(page, with_quotations=True)

    alone = _without_attached(message)
    body = own = _undisguised(mail.visible_body(alone, read_html))
    if any(re.search("<blockquote|_quote", page, re.IGNORECASE) for page in pages):
        own = _undisguised(mail.visible_body(alone, _seen))
    subject = undisguised(mail.subject_of(message))
    return Reading(body, _unquoted(own), subject, bool(_REPLY.match(subject)))


def _seen(page: str, with_quotations: bool = False) -> tuple[str, list[str]]:
    from fuzzyhash.sources.documents.html import visible_text_and_links
    from fuzzyhash.spam.styles import remove_hidden

    def prune(tree: "LexborHTMLParser") -> None:
        remove_hidden(tree)
        for quotation in [] if with_quotations else tree.css(_QUOTATIONS):
            quotation.decompose(recursive=False)

    try:
        text, links = visible_text_and_links(page, prune)
    except RecursionError:  # brackets nested hundreds deep in a style
        text, links = "", []
    # No one sends a blank page: its styles were misjudged.
    return (text, links) if text else visible_text_and_links(page)


def _is_message(part: Message) -> bool:
    return (
        part.get_content_type() == "message/rfc822"
        and part.is_multipart()
        and bool(part.get_payload())
    )


def _attached(message: Message) -> list[Message]:
    return [cast("Message", part.get_payload(0)) for part in message.walk() if _is_message(part)]


def _without_attached(part: Message) -> Message:
    if not part.is_multipart():
        return part
    children = [] if _is_message(part) else cast("list[Message]", part.get_payload())
    alone = copy(part)
    alone.set_payload(list(map(_without_attached, children)))
    return alone


def _undisguised(body: mail.Body) -> mail.Body:
    return body._replace(text=undisguised(body.text))


def _unquoted(body: mail.Body) -> mail.Body:
    """A text that is all quotation is its sender's own."""
    text, marked = _QUOTED_LINE.subn("", body.text)
    below = _QUOTED_HEADERS.search(text) or (None if marked else _ATTRIBUTION.search(text))
    if below and text[: below.start()].strip():
        return body._replace(text=text[: below.start()], links=[])
    return body._replace(text=text) if text.strip() else body
