"""What a PDF holds besides its text: form values, annotations, pictures and drawings."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from fuzzyhash.sources.documents.views import Extra

_LAYOUT = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
_COMMENTS = (raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_FREETEXT)
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_BOX = 5  # points of a path around a rectangle
_DEEPEST = 15  # forms within forms


def document_extras(document: pdfium.PdfDocument) -> Iterator[Extra]:
    """Call this before any page is loaded, for PDFium to know the form's fields."""
    if document.get_formtype() != raw.FORMTYPE_NONE:
        # Given a configuration, pypdfium2 neither starts scripts nor warns of XFA.
        with suppress(pdfium.PdfiumError):
            document.init_forms(raw.FPDF_FORMFILLINFO(version=2))
    for number in range(document.count_attachments()):
        with suppress(pdfium.PdfiumError):  # it is empty, or lies outside the file
            attached = document.get_attachment(number)
            yield Extra("attachment", bytes(attached.get_data()), attached.get_name())
    for number in range(raw.FPDF_GetSignatureCount(document)):
        signature = raw.FPDF_GetSignatureObject(document, number)
        if signed := _filled(raw.FPDFSignatureObj_GetContents, signature):
            yield Extra("digital signature", signed)


def page_extras(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[Extra]:
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        if annotation := raw.FPDFPage_GetAnnot(page, number):
            try:
                yield from _annotation(document.formenv, annotation)
            finally:
                raw.FPDFPage_CloseAnnot(annotation)
    count = raw.FPDFPage_CountObjects(page)
    yield from _figures([raw.FPDFPage_GetObject(page, number) for number in range(count)])


def _annotation(form: Any, annotation: Any) -> Iterator[Extra]:
    subtype = raw.FPDFAnnot_GetSubtype(annotation)
    if subtype == raw.FPDF_ANNOT_WIDGET:
        if value := _value(form, annotation):
            name = _string(raw.FPDFAnnot_GetFormFieldName, form, annotation) if form else ""
            yield Extra("form value", f"{name.rpartition('.')[2]}: {value}" if name else value)
    elif subtype not in _LAYOUT:
        comment = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        yield Extra("comment", comment)
        if subtype not in _COMMENTS or not comment.strip():
            box = raw.FS_RECTF()
            raw.FPDFAnnot_GetRect(annotation, box)
            look = _filled(raw.FPDFAnnot_GetAP, annotation, raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL)
            place = subtype, *map(round, (box.left, box.bottom, box.right, box.top))
            yield Extra("mark", repr(place).encode() + look)
    count = 0 if subtype in _LAYOUT else raw.FPDFAnnot_GetObjectCount(annotation)
    shown = _figures([raw.FPDFAnnot_GetObject(annotation, number) for number in range(count)])
    yield from (each for each in shown if each.kind == "picture")  # such as a stamped signature


def _value(form: Any, widget: Any) -> str:
    if not form:  # some editors leave the list of fields out
        value = _string(raw.FPDFAnnot_GetStringValue, widget, b"V")
        return "" if value == "Off" else value.strip()
    is_box = raw.FPDFAnnot_GetFormFieldType(form, widget) in _TICKED
    if is_box and not raw.FPDFAnnot_IsChecked(form, widget):
        return ""
    options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
    chosen = [each for each in options if raw.FPDFAnnot_IsOptionSelected(form, widget, each)]
    labels = ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, each) for each in chosen)
    return labels or _string(raw.FPDFAnnot_GetFormFieldValue, form, widget).strip()


def _figures(objects: list[Any], depth: int = 0) -> Iterator[Extra]:
    """Shapes are known by their size, so that text may move them. Those of a page count as one."""
    shapes = []
    for each in objects:
        kind = raw.FPDFPageObj_GetType(each)
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            yield Extra("picture", _filled(raw.FPDFImageObj_GetImageDataRaw, each))
        elif kind == raw.FPDF_PAGEOBJ_PATH and _is_drawn(each):
            left, bottom, right, top = bounds = [ctypes.c_float() for _ in range(4)]
            raw.FPDFPageObj_GetBounds(each, *bounds)
            shapes.append((round(right.value - left.value), round(top.value - bottom.value)))
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _DEEPEST:
            numbers = range(raw.FPDFFormObj_CountObjects(each))
            yield from _figures([raw.FPDFFormObj_GetObject(each, n) for n in numbers], depth + 1)
    if shapes:
        yield Extra("drawing", repr(sorted(shapes)).encode())


def _is_drawn(path: Any) -> bool:
    """Whether it has a curve or a slant, unlike the rules and boxes of a layout."""
    count = min(raw.FPDFPath_CountSegments(path), 4 * _BOX)
    points = []
    for number in range(count):
        segment = raw.FPDFPath_GetPathSegment(path, number)
        x, y = ctypes.c_float(), ctypes.c_float()
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        points.append((x.value, y.value, raw.FPDFPathSegment_GetType(segment)))
    return any(
        kind != raw.FPDF_SEGMENT_MOVETO and x != last_x and y != last_y
        for (last_x, last_y, _), (x, y, kind) in pairwise(points)
    )


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    return _filled(getter, *arguments).decode("utf-16-le", "replace").rstrip("\0")


def _filled(getter: Any, *arguments: Any) -> bytes:
    """PDFium's getters first tell the size that their buffer needs."""
    buffer = ctypes.create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, ctypes.cast(buffer, getter.argtypes[-2]), len(buffer))
    return buffer.raw
