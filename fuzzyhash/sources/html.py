"""What a reader sees of an HTML page. Block elements separate words, and inline ones do not."""

import re
from collections import Counter

from selectolax.lexbor import LexborHTMLParser, LexborNode

from fuzzyhash.sources.charsets import decode_declared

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

_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)|<(/?)([a-z][^\s/<>]*+)[^<>]*+>",
    re.IGNORECASE | re.DOTALL,
)
_FEW_TAGS = 500  # however these nest, they are parsed quickly
_DEEPEST_BLOCK, _DEEPEST_INLINE = 200, 20  # open elements of one name
_NEVER_NESTED = frozenset({"a", "area", "br", "hr", "img", "input", "link", "meta"})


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
    body = LexborHTMLParser(_limit_nesting(page)).body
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


def _limit_nesting(page: str) -> str:
    """Flatten elements that nest absurdly deep: the standard's parsing is quadratic in depth."""
    if page.count("<") <= _FEW_TAGS:
        return page
    depths: Counter[str] = Counter()

    def flatten(tag: re.Match[str]) -> str:
        if tag[3] is None or (name := tag[3].lower()) in _NEVER_NESTED:
            return tag[0]
        closing = bool(tag[2])
        depth = depths[name] + (not closing)
        depths[name] = max(0, depth - closing)
        if name in _BLOCK_NAMES:
            return tag[0] if depth <= _DEEPEST_BLOCK else "<br>"
        return tag[0] if depth <= _DEEPEST_INLINE else ""

    return _TAG.sub(flatten, page)
