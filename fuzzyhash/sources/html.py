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
# XHTML, as in e-books, may write these so. To an HTML parser the rest of the page is their content.
_CLOSED_AT_ONCE = re.compile(r"<(?:title|script|style|iframe|textarea)\b[^<>]*/>")
# What changes in an address when a page is moved, or saved by a browser.
_LOCAL_FOLDER = re.compile(r"^(?:\.*/)*+(?:[^/]*_files/)?")
_DWARFING = 10  # times the length of the text


def visible_text_and_links(page: str | bytes) -> tuple[str, list[str]]:
    """All the text that is shown, and the targets of the links in it."""
    body = _visible_body(_parsed(page))
    if body is None:
        return "", []
    targets = (link.attrs.sget("href").strip() for link in body.css("a[href], area[href]"))
    return _text(body), [target for target in targets if target and not target.startswith("#")]


def main_text(page: str | bytes) -> str:
    """The text without the navigation, headers and footers that a site puts on every page."""
    body = _without_furniture(_visible_body(_parsed(page)))
    if body is None:
        return ""
    marked = body.css(_MAIN)
    return (_text(marked[0]) if len(marked) == 1 else "") or _text(body)


def pictures_and_program(page: str | bytes, text_length: int) -> list[bytes]:
    """The page's own pictures, films and frames, and its scripts if they dwarf its text."""
    tree = _parsed(page)
    program = "".join("".join(script.text() for script in tree.css("script")).split())
    body = _without_furniture(tree.body)
    found = [
        _LOCAL_FOLDER.sub("", node.attrs.sget("src")) or node.html or ""
        for node in (body.css("[src]:not(script), svg:not(svg svg)") if body else [])
    ]
    found += [program] if len(program) > _DWARFING * text_length else []
    return [each.encode(errors="replace") for each in found]


def _without_furniture(body: LexborNode | None) -> LexborNode | None:
    if body is None:
        return None
    _remove(body.css(_FURNITURE))
    own = {
        node.mem_id
        for node in body.css(f":is(article, section, {_MAIN}) :is({_FURNITURE_OUTSIDE_ARTICLES})")
        if node.tag != "footer"
    }
    _remove([node for node in body.css(_FURNITURE_OUTSIDE_ARTICLES) if node.mem_id not in own])
    return body


def _parsed(page: str | bytes) -> LexborHTMLParser:
    if isinstance(page, bytes):
        declared = _DECLARED_CHARSET.search(page, 0, _DECLARATION_WITHIN)
        page = decode_declared(page, declared[1].decode() if declared else None)
    if "/1999/xhtml" in page[:_DECLARATION_WITHIN]:
        page = _CLOSED_AT_ONCE.sub("", page)
    return LexborHTMLParser(limit_nesting(page, _BLOCK_NAMES))


def _visible_body(tree: LexborHTMLParser) -> LexborNode | None:
    body = tree.body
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
