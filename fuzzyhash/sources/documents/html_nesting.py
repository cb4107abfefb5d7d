"""Flatten HTML elements that nest absurdly deep: the standard's parsing is quadratic in depth."""

import re

import cython

DEEPEST_BLOCK, DEEPEST_INLINE = 200, 20  # open elements of one name
_FEW_TAGS = 500  # however these nest, they are parsed quickly
_NEVER_NESTED = frozenset({"a", "area", "br", "hr", "img", "input", "link", "meta"})
_ENDS_OF_RAW_TEXT = {name: re.compile(f"</{name}", re.IGNORECASE) for name in ("script", "style")}


def limit_nesting(page: str, blocks: frozenset) -> str:
    """Past the limit, the tags of `blocks` become line breaks, and other tags go."""
    if page.count("<") <= _FEW_TAGS:
        return page
    depths: dict = {}
    pieces: list = []
    copied: cython.Py_ssize_t = 0
    start: cython.Py_ssize_t
    end: cython.Py_ssize_t = 0
    while (start := _or_length(page.find("<", end), page)) < len(page):
        if page.startswith("<!--", start):
            end = _or_length(page.find("-->", start + 4), page)
            continue
        closing: cython.bint = page.startswith("/", start + 1)
        first: cython.Py_ssize_t = start + 1 + closing
        name_end: cython.Py_ssize_t = _name_end(page, first)
        end = name_end
        while end < len(page) and page[end] not in "<>":
            end += 1
        if name_end == first or not page.startswith(">", end):
            continue
        name: str = page[first:name_end].lower()
        if not closing and name in _ENDS_OF_RAW_TEXT:
            found = _ENDS_OF_RAW_TEXT[name].search(page, end)
            end = found.end() if found else len(page)
        elif name not in _NEVER_NESTED:
            depth: cython.Py_ssize_t = depths.get(name, 0)
            depth += not closing
            depths[name] = max(0, depth - closing)
            if depth > (DEEPEST_BLOCK if name in blocks else DEEPEST_INLINE):
                pieces += page[copied:start], "<br>" if name in blocks else ""
                copied = end + 1
    return "".join([*pieces, page[copied:]])


@cython.cfunc
def _or_length(found: cython.Py_ssize_t, page: str) -> cython.Py_ssize_t:
    return found if found >= 0 else len(page)


@cython.cfunc
def _name_end(page: str, first: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Where the name of a tag that starts at `first` ends; `first` if none does."""
    end: cython.Py_ssize_t = first
    if end < len(page) and 97 <= ord(page[end]) | 32 <= 122:
        while end < len(page) and page[end] not in " \t\n\f\r/<>":
            end += 1
    return end
