"""What a reader sees of an HTML page. Block elements separate words, and inline ones do not."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from fuzzyhash.sources.charsets import decode_declared
from fuzzyhash.sources.html_nesting import limit_nesting

_BLOCKS = (
    "address, article, aside, blockquote, br, button, caption, center, dd, details, dialog, dir, "
    "div, dl, dt, fieldset, figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, "
    "hgroup, hr, legend, li, main, menu, nav, ol, option, p, pre, section, select, summary, table, "
    "td, textarea, th, tr, ul, xmp"
)
_BLOCK_NAMES = frozenset(_BLOCKS.split(", "))
_UNSEEN = "script, style, template, title, iframe, noembed, noframes, [hidden]"
_HIDING_STYLE = re.compile(
    r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE
)
_MAIN = "main, [role=main]"
_FURNITURE = (
    "nav, noscript, [role=navigation], [role=banner], [role=contentinfo], [role=search], "
    "[role=complementary]"
)
# Inside an article these hold its title, its byline and its notes; elsewhere they are the site's.
_FURNITURE_OUTSIDE_ARTICLES = "header, footer, aside"

# A declaration that can be read as ASCII cannot be true if it says UTF-16.
_DECLARED_CHARSET = re.compile(
    rb"<(?:meta[^<>]+charset|\?xml[^<>]+encoding)\s*=[\s\"']*(?!utf-?16)([\w.:-]+)", re.IGNORECASE
)
_DECLARATION_WITHIN = 1024  # bytes, as in the HTML standard


def visible_text_and_links(page: str | bytes) -> tuple[str, list[str]]:
    """All the text that is shown, and the targets of the links in it."""
    body = _visible_body(page)
    if body is None:
        return "", []
    targets = (link.attrs.sget("href").strip() for link in body.css("a[href], area[href]"))
    return _text(body), [target for target in targets if target and not target.startswith("#")]


def main_text(page: str | bytes) -> str:
    """The text without the navigation, headers and footers that a site puts on every page."""
    body = _visible_body(page)
    if body is None:
        return ""
    _remove(body.css(_FURNITURE))
    own = {
        node.mem_id
        for node in body.css(f":is(article, section, {_MAIN}) :is({_FURNITURE_OUTSIDE_ARTICLES})")
        if node.tag != "footer"
    }
    _remove([node for node in body.css(_FURNITURE_OUTSIDE_ARTICLES) if node.mem_id not in own])
    marked = body.css(_MAIN)
    return (_text(marked[0]) if len(marked) == 1 else "") or _text(body)


def _visible_body(page: str | bytes) -> LexborNode | None:
    if isinstance(page, bytes):
        declared = _DECLARED_CHARSET.search(page, 0, _DECLARATION_WITHIN)
        page = decode_declared(page, declared[1].decode() if declared else None)
    body = LexborHTMLParser(limit_nesting(page, _BLOCK_NAMES)).body
    if body is not None:  # a frameset has none
        styled = body.css("[style]")
        hidden = [node for node in styled if _HIDING_STYLE.search(node.attrs.sget("style"))]
        # A page that hides its whole body does so until a script has run.
        _remove([node for node in hidden + body.css(_UNSEEN) if node.tag != "body"])
    return body


def _remove(nodes: list[LexborNode]) -> None:
    for node in nodes:
        node.decompose(recursive=False)  # only unlinked, since others in the list may lie inside


def _text(root: LexborNode) -> str:
    for block in root.css(_BLOCKS):
        block.insert_before("\n")
        block.insert_after("\n")
    lines = (" ".join(line.split()) for line in root.text().splitlines())
    return "\n".join(filter(None, lines))
