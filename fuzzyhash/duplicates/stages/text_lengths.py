"""How long texts are, however they were saved. The methods of `str` take ten times as long."""

import unicodedata

import cython
from cython.cimports.fuzzyhash.features.content import Content, view
from cython.cimports.libc.stdint import uint8_t, uint16_t, uint32_t

CodeUnit = cython.fused_type(uint8_t, uint16_t, uint32_t)
RUN = cython.declare(cython.Py_ssize_t, 128)  # whose counts fit a code unit, for wide vectors


def record_length(text: str) -> int:
    """CRLF is one line end."""
    return len(text) - text.count("\r\n") if text.find("\r") >= 0 else len(text)


def file_length(text: str) -> int:
    """As `record_length`, and the same whether the text is composed or decomposed.

    A question mark does not count, since an encoding puts it for a character that it lacks, nor
    does U+FFFD, which stands for a bad byte.
    """
    content: Content = view(text)
    others: list = []
    marks: cython.Py_ssize_t
    if content.stride == 1:
        marks = _sift[uint8_t](cython.cast(cython.pointer[uint8_t], content.data), text, others)
    elif content.stride == 2:
        marks = _sift[uint16_t](cython.cast(cython.pointer[uint16_t], content.data), text, others)
    else:
        marks = _sift[uint32_t](cython.cast(cython.pointer[uint32_t], content.data), text, others)
    rest = "".join(others)  # unlike composing, decomposing needs no context
    return record_length(text) - marks + len(unicodedata.normalize("NFD", rest)) - len(rest)


@cython.cfunc
def _sift(codes: cython.pointer[CodeUnit], text: str, others: list) -> cython.Py_ssize_t:
    """Count both marks, and add to `others` each run of `text` that is not ASCII."""
    total: cython.Py_ssize_t = 0
    start: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    while start < len(text):
        stop: cython.Py_ssize_t = min(start + RUN, len(text))
        marks: CodeUnit = 0
        seen: CodeUnit = 0
        for i in range(start, stop):
            marks += (codes[i] == 63) | (codes[i] == cython.cast(cython.uint, 0xFFFD))
            seen |= codes[i]
        if seen >= 128:
            others.append(text[start:stop])
        total, start = total + marks, stop
    return total
