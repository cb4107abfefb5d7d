"""JSON as fuzzyhash writes it: names can be read, and come back exactly."""

import json
import re

# These would act on a terminal, end a line or reverse one. A surrogate stands for a byte of a
# file name, and has no UTF-8.
_ESCAPED = "[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode  # an id may be any object


def json_text(value: object) -> str:
    """One line, to be written as UTF-8."""
    text = _encode(value)
    if text.isprintable():
        return text
    return re.sub(_ESCAPED, lambda found: f"\\u{ord(found[0]):04x}", text)
