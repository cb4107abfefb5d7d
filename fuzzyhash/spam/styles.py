"""Take out of an HTML mail the text that its styles hide.

One rule decides: text is hidden if, by the cascade of style sheets, attributes and inline styles,
its box is not shown, or its letters are too small or too faint against their background to be read.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from math import inf
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

SMALLEST = 3  # pixels, of letters or of a box
FAINTEST = 0.08  # difference from the background, in the colour channel that differs most
OFF_THE_PAGE = -500  # pixels
MOST_RULES = 1000  # each is matched against the whole page
MOST_MATCHES = 200_000  # of a rule and an element

_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 38, "mm": 3.8, "rem": 16}
_FONT_SIZES = {"em": 1, "%": 0.01, "ex": 0.5, "ch": 0.5}
_NUMBER = re.compile(r"([-+]?(?:\d*\.)?\d{1,20}+(?:e[-+]?\d{1,2})?)([a-z%]*)")
_INHERITING = ("inherit", "unset", "smaller", "larger")
_OFFSETS = ("left", "top", "right", "text-indent", "margin-left", "margin-top")
_ATTRIBUTES = {"color": "color", "text": "color", "bgcolor": "background"}
_ALIASES = {"background-color": "background", "font": "font-size"}
_PROPERTIES = {
    *("display", "visibility", "opacity", "overflow", "clip", "transform"),
    *("color", "background", "background-image"),
    *("font-size", "height", "width", "max-height", "max-width", *_OFFSETS),
}

Colour = tuple[float, ...]  # red, green, blue and alpha, each from 0 to 1
Style = dict[str, str]
Declaration = tuple[bool, str, str]  # whether it is !important, its property and its value


class Ink(NamedTuple):
    """What an element hands down to the text inside it."""

    size: float = 16
    colour: Colour = (0, 0, 0, 1)
    background: Colour | None = (1, 1, 1, 1)  # None for a picture
    opacity: float = 1
    is_visible: bool = True

    def is_legible(self) -> bool:
        contrast = 1.0
        if self.background:
            contrast = max(abs(self.colour[each] - self.background[each]) for each in range(3))
        strength = contrast * self.colour[3] * self.opacity
        return self.is_visible and self.size >= SMALLEST and strength >= FAINTEST


def remove_hidden(tree: LexborHTMLParser) -> None:
    styles = _cascade(tree)
    hidden = []
    pending = [(tree.root, Ink())] if styles and tree.root else []
    while pending:
        element, ink = pending.pop()
        if style := styles.get(element.mem_id):
            # A page that hides its whole body does so until a script has run.
            if _hides_box(style) and element.tag not in ("html", "body"):
                hidden.append(element)
                continue
            ink = _inside(ink, style)
        is_legible = ink.is_legible()
        for child in element.iter(include_text=not is_legible):
            if not child.is_text_node:
                pending.append((child, ink))
            elif child.text().strip():
                hidden.append(child)
    for node in hidden:
        node.decompose(recursive=False)


def _cascade(tree: LexborHTMLParser) -> dict[int, Style]:
    """The winning declarations of each element that has any."""
    normal: dict[int, Style] = defaultdict(dict)
    important: dict[int, Style] = defaultdict(dict)
    for element, declarations in _declared(tree):
        for is_important, name, value in declarations:
            (important if is_important else normal)[element.mem_id][name] = value
    for id, style in important.items():
        normal[id] |= style
    return normal


def _declared(tree: LexborHTMLParser) -> Iterator[tuple[LexborNode, list[Declaration]]]:
    """Elements and what is declared for them, weakest first."""
    for link in tree.css("a[href]"):
        yield link, [(False, "color", "#00e")]
    for element in tree.css("font[color], body[text], [bgcolor]"):
        for attribute, name in _ATTRIBUTES.items():
            if value := element.attrs.sget(attribute).strip().lower():
                yield element, [(False, name, re.sub("^(?=[0-9a-f]{6}$)", "#", value))]
    for element in tree.css("[background]"):
        yield element, [(False, "background-image", "url()")]
    for element in tree.css("font[size]"):
        yield element, [(False, "font-size", "medium")]
    yield from islice(_by_sheets(tree), MOST_MATCHES)
    for element in tree.css("[style]"):
        yield element, _inline(element.attrs.sget("style"))


def _by_sheets(tree: LexborHTMLParser) -> Iterator[tuple[LexborNode, list[Declaration]]]:
    rules = [rule for sheet in tree.css("style") for rule in _rules(sheet.text())][:MOST_RULES]
    for selector, declarations in sorted(rules, key=lambda rule: _specificity(rule[0])):
        with suppress(SelectolaxError):  # a mail reader too skips a selector that it cannot parse
            yield from ((element, declarations) for element in tree.css(selector))


def _rules(sheet: Any) -> Iterator[tuple[str, list[Declaration]]]:
    import tinycss2

    for rule in tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True):
        if rule.type == "qualified-rule" and (declarations := _declarations(rule.content)):
            for selector in re.split(r",(?![^(),]*\))", tinycss2.serialize(rule.prelude)):
                yield selector.strip(), declarations
        elif rule.type == "at-rule" and rule.content and _is_for_every_screen(rule):
            yield from _rules(rule.content)


def _is_for_every_screen(rule: Any) -> bool:
    """Rules for print, or for some widths only, leave the text to be seen elsewhere."""
    query = "".join(token.serialize() for token in rule.prelude).lower()
    return rule.lower_at_keyword == "media" and query.split()[-1:] in (["all"], ["screen"])


def _specificity(selector: str) -> tuple[int, int]:
    return selector.count("#"), sum(map(selector.count, ".[:"))


@lru_cache(maxsize=256)
def _inline(style: str) -> list[Declaration]:
    return _declarations(style)


def _declarations(block: Any) -> list[Declaration]:
    import tinycss2

    found = []
    for each in tinycss2.parse_blocks_contents(block):
        name = each.type == "declaration" and _ALIASES.get(each.lower_name, each.lower_name)
        if name in _PROPERTIES:
            value = tinycss2.serialize(token for token in each.value if token.type != "comment")
            value = value.strip().lower()
            if each.lower_name == "font":  # a weight may come before the size
                value = re.sub(r"^(?:[a-z-]+\s+|[1-9]00\s+)+(?=[\d.])", "", value)
            found.append((each.important, name, value))
    return list({each[:2]: each for each in found}.values())  # the last of a kind wins


def _hides_box(style: Style) -> bool:
    is_cut = style.get("overflow") in ("hidden", "clip")
    sides = ("max-height", "max-width", *(("height", "width") if is_cut else ()))
    return (
        style.get("display") == "none"
        or any(0 <= _pixels(style.get(side, ""), 100) < SMALLEST for side in sides)
        or any(_pixels(style.get(offset, ""), 16) < OFF_THE_PAGE for offset in _OFFSETS)
        or bool(re.fullmatch(r"rect\((?:[01](?:px)?[\s,]*+){4}\)", style.get("clip", "")))
        or bool(re.search(r"scale[xy]?\(\s*0\s*[,)]", style.get("transform", "")))
    )


def _inside(outer: Ink, style: Style) -> Ink:
    size, colour, background, opacity, is_visible = outer
    if (font_size := style.get("font-size", "inherit")) not in _INHERITING:
        size = min(_pixels(font_size, size), 100)
    colour = _colour(style.get("color", "")) or colour
    if "(" in style.get("background-image", "") or re.search(
        r"url\(|gradient\(", style.get("background", "")
    ):
        background = None
    elif paint := _colour(style.get("background", "")):
        background = paint if paint[3] == 1 else background if paint[3] == 0 else None
    if found := _NUMBER.fullmatch(style.get("opacity", "")):
        opacity *= min(1, float(found[1]) / (100 if found[2] else 1))
    if (visibility := style.get("visibility")) in ("visible", "hidden", "collapse"):
        is_visible = visibility == "visible"
    return Ink(size, colour, background, opacity, is_visible)


def _pixels(length: str, font_size: float) -> float:
    """Infinite for a keyword or a formula, so that what is not understood hides nothing."""
    found = _NUMBER.match(length)
    if not found:
        return inf
    number, unit = float(found[1]), found[2]
    if unit in _FONT_SIZES:
        return number * _FONT_SIZES[unit] * font_size
    return number * _PIXELS.get(unit, 10)  # the rest are hundredths of the window


@lru_cache(maxsize=256)
def _colour(value: str) -> Colour | None:
    if not value:
        return None
    from tinycss2 import parse_component_value_list
    from tinycss2.color4 import Color, parse_color

    for colour in map(parse_color, parse_component_value_list(value)):
        if isinstance(colour, Color):
            with suppress(NotImplementedError):  # a colour space that it cannot convert
                return (*(each or 0 for each in colour.to("srgb").coordinates), colour.alpha)
    return None
