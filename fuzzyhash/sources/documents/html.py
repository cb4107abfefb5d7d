"""What a reader sees of an HTML page. Block elements separate words, and inline ones do not."""

import re
from collections.abc import Callable

from selectolax.lexbor import LexborHTMLParser, LexborNode

from fuzzyhash.sources.documents.html_nesting import limit_nesting
from fuzzyhash.sources.text import decode_declared

_BLOCKS = (
    "address, article, aside, blockquote, br, button, caption, center, dd, details, dialog, dir, "
    "div, dl, dt, fieldset, figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, "
    "hgroup, hr, legend, li, main, menu, nav, ol, option, p, pre, section, select, summary, table, "
    "td, textarea, th, tr, ul, xmp"
)
_BLOCK_NAMES = frozenset(_BLOCKS.split(", "))
_UNSEEN = "script, style, template, title, iframe, noembed, noframes, [hidden]"
# A browser shows these on a search or a click. A mail reader never does.
_FOLDED = "[hidden=until-found i], [role=tabpanel]"
_TEMPLATE_TAG = re.compile(r"<(/?)template(?=[\s>])([^<>]*)>", re.IGNORECASE)
_NOTICE = 300  # characters; a longer <noscript> is content, and not a plea to turn scripts on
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


def visible_text_and_links(
    page: str | bytes, prune: Callable[[LexborHTMLParser], None] | None = None
) -> tuple[str, list[str]]:
    """All the text that is shown, and the targets of the links in it. `prune` takes more out."""
    tree = _parsed(_decoded(page))
    if prune:
        prune(tree)
    body = _visible_body(tree)
    if body is None:
        return "", []
    targets = (link.attrs.sget("href").strip() for link in body.css("a[href], area[href]"))
    return _text(body), [target for target in targets if target and not target.startswith("#")]


def main_text(page: str | bytes) -> str:
    """The text without the navigation, headers and footers that a site puts on every page."""
    return main_text_and_pictures(page)[0]


def main_text_and_pictures(page: str | bytes) -> tuple[str, list[bytes]]:
    """The pictures are those amid that text, each as its address."""
    body = _without_furniture(_as_in_a_browser(page))
    if body is None:
        return "", []
    text, main = _main(body)
    return text, [_address(each).encode(errors="replace") for each in main.css("img[src]")]


def _main(body: LexborNode) -> tuple[str, LexborNode]:
    marked = body.css(_MAIN)
    if len(marked) != 1:
        return _text(body), body
    text = _text(marked[0])
    # An article that is longer than the main element shows that the wrong one was marked.
    around = _lineage(marked[0])
    articles = (each for each in body.css("article") if each.mem_id not in around)
    is_mismarked = any(_length(each) > len(text) for each in articles)
    return (text, marked[0]) if text and not is_mismarked else (_text(body), body)


def document_text(page: str | bytes) -> str:
    """The text of a page that belongs to no site, so that its headers and asides are its own."""
    body = _as_in_a_browser(page)
    if body is None:
        return ""
    _remove(body.css("nav"))
    return _text(body)


def pictures_and_program(page: str | bytes, text_length: int) -> list[bytes]:
    """The page's own pictures, films and frames, and its scripts if they dwarf its text."""
    tree = _parsed(_decoded(page))
    program = "".join("".join(script.text() for script in tree.css("script")).split())
    body = _without_furniture(tree.body)
    found = [
        _address(node) for node in (body.css("[src]:not(script), svg:not(svg svg)") if body else [])
    ]
    found += [program] if len(program) > _DWARFING * text_length else []
    return [each.encode(errors="replace") for each in found]


def _address(node: LexborNode) -> str:
    return _LOCAL_FOLDER.sub("", node.attrs.sget("src")) or node.html or ""


def _without_furniture(body: LexborNode | None) -> LexborNode | None:
    if body is None:
        return None
    own = {
        node.mem_id
        for node in body.css(f":is(article, section, {_MAIN}) :is({_FURNITURE_OUTSIDE_ARTICLES})")
        if node.tag != "footer"
    }
    furniture = [node for node in body.css(_FURNITURE_OUTSIDE_ARTICLES) if node.mem_id not in own]
    # A header or a menu that lacks its end tag has the rest of the page inside it.
    around_main = _lineage(body.css_first(_MAIN))
    furniture += [node for node in body.css(_FURNITURE) if not _is_content(node)]
    _remove([node for node in furniture if node.mem_id not in around_main])
    return body


def _is_content(furniture: LexborNode) -> bool:
    return furniture.tag == "noscript" and _length(furniture) > _NOTICE


def _length(node: LexborNode) -> int:
    return len(" ".join(node.text().split()))


def _lineage(node: LexborNode | None) -> set[int]:
    """The ids of a node and of all that it lies in."""
    ids = set()
    while node is not None:
        ids.add(node.mem_id)
        node = node.parent
    return ids


def _as_in_a_browser(page: str | bytes, *, is_framed: bool = False) -> LexborNode | None:
    """The visible body, with what only a browser shows. In mail that would be hidden filler."""
    page = _decoded(page)
    tree = _parsed(_with_shadow_roots_open(page) if "shadowroot" in page else page)
    if "<template" in page:
        _place_streamed_parts(tree)
    for node in tree.css(f"{_FOLDED}, iframe[srcdoc]"):
        if node.tag == "iframe" and not is_framed:
            framed = _as_in_a_browser(node.attrs.sget("srcdoc"), is_framed=True)
            node.insert_before(f"\n{_text(framed) if framed else ''}\n")
        else:
            _reveal(node)
    return _visible_body(tree)


def _reveal(node: LexborNode) -> None:
    for name in ("hidden", "style"):
        if name in node.attrs:
            del node.attrs[name]


def _with_shadow_roots_open(page: str) -> str:
    """A template that declares a shadow root is shown, so it loses its tags."""
    are_roots: list[bool] = []

    def replacement(tag: re.Match[str]) -> str:
        if not tag[1]:
            are_roots.append("shadowroot" in tag[2])
        is_root = are_roots and (are_roots.pop() if tag[1] else are_roots[-1])
        return "" if is_root else tag[0]

    return _TEMPLATE_TAG.sub(replacement, page)


def _place_streamed_parts(tree: LexborHTMLParser) -> None:
    """React sends a late part hidden, as `S:1`, for a script to put in place of `B:1` or `P:1`."""

    def places_in(root: LexborHTMLParser | LexborNode) -> dict[str, LexborNode]:
        places = root.css("template[id*='B:'], template[id*='P:']")
        return {re.sub("[BP]:", "S:", place.attrs.sget("id")): place for place in places}

    places = places_in(tree)
    for part in tree.css("[id*='S:']") if places else ():
        if place := places.pop(part.attrs.sget("id"), None):
            _reveal(part)
            place.insert_before(part)  # a copy
            part.decompose(recursive=False)
            places |= places_in(place.prev or place)
            if "B:" in place.attrs.sget("id"):
                _remove(_placeholder_after(place))


def _placeholder_after(place: LexborNode) -> list[LexborNode]:
    """What is shown until the late part comes, such as "Loading". A comment marks its end."""
    nodes: list[LexborNode] = []
    node = place.next
    while node is not None and node.tag not in ("-comment", "template"):
        nodes.append(node)
        node = node.next
    return nodes if node is not None and node.html == "<!--/$-->" else []


def _decoded(page: str | bytes) -> str:
    if isinstance(page, bytes):
        declared = _DECLARED_CHARSET.search(page, 0, _DECLARATION_WITHIN)
        page = decode_declared(page, declared[1].decode() if declared else None)
    return _CLOSED_AT_ONCE.sub("", page) if "/1999/xhtml" in page[:_DECLARATION_WITHIN] else page


def _parsed(page: str) -> LexborHTMLParser:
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
