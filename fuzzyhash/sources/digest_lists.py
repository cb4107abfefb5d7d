"""Lists of named digests, as the `tlsh` and `ssdeep` commands write and read them.

An ssdeep list has a header, and then `digest,"name"` lines. A TLSH list has `digest⇥name` lines,
and the other methods borrow that form. Meta's lists of PDQ have bare hex digits, alone or as
`digest,quality,name`.
"""

import os
import re
from typing import NamedTuple

from fuzzyhash.digests.digest import Digest
from fuzzyhash.digests.methods import parse
from fuzzyhash.errors import InputError
from fuzzyhash.notes import Code, Note

SSDEEP_HEADER = "ssdeep,1.1--blocksize:hash:hash,filename"

_IGNORED = r'(?i)[\s,;"]*($|#|sep=|ssdeep[\s,;"]*($|1\.[01]\W))'  # empty rows, comments, headers
_ENTRY = r'\s*(?P<quote>"?)(?P<digest>[^\s,;"]*)"? *(?P<separator>[\t,;]?)(?P<rest>.*)'
_QUALITY = r' *"?\d{1,3}(\.\d+)?(E\+\d+)?"? *'
_QUOTED = r'\s*"((?:\\"|""|[^"])*)"'  # as ssdeep escapes a quote, or as a spreadsheet does


class DigestList(NamedTuple):
    entries: list[tuple[str, Digest]]  # name and digest; a bare digest is its own name
    skipped: list[Note]  # lines that hold no digest; all but TNULL count as failed


def list_header(method: str) -> str | None:
    return SSDEEP_HEADER if method == "ssdeep" else None


def list_line(name: str, digest: Digest, *, legacy: bool = False) -> str:
    """`legacy` leaves out the prefix that Meta's tools, and tlsh before version 4, cannot read."""
    if "\n" in name or "\r" in name:  # neither format can escape these
        raise InputError(f"a list of digests cannot hold the name {name!r}")
    if digest.method == "ssdeep":
        escaped = name.replace('"', '\\"')
        return f'{digest},"{escaped}"'
    is_bare = legacy and digest.method in ("tlsh", "pdq")
    return f"{str(digest).removeprefix('T1').removeprefix('pdq1:') if is_bare else digest}\t{name}"


def read_list(path: str | os.PathLike[str], method: str | None = None) -> DigestList:
    """Read a list of any method, or `-`. Raises OSError, or InputError if it is not a list.

    `method` is the one that is expected, as `parse` takes it.
    """
    from fuzzyhash.sources.opener import open_file  # writing a list needs neither of these
    from fuzzyhash.sources.text import decode

    with open_file(os.fspath(path)) as file:
        lines = re.split("\r\n?|\n", decode(file.read()))
    ignored, entry = re.compile(_IGNORED).match, re.compile(_ENTRY).match
    listed = DigestList([], [])
    for number, line in enumerate(lines, 1):
        if ignored(line) or not (parts := entry(line)):
            continue
        try:
            digest = parse(parts["digest"], method)
            listed.entries.append((_name(parts, digest.method) or parts["digest"], digest))
        except InputError as error:
            code = Code.NO_DIGEST if parts["digest"].upper() == "TNULL" else Code.MALFORMED
            listed.skipped.append(Note(f"{path}, line {number}", str(error), code))
    if not listed.entries and (fault := next((s for s in listed.skipped if s.failed), None)):
        raise InputError(f"{fault.id}: {fault.reason}; each line should start with a digest")
    return listed


def _name(parts: re.Match[str], method: str) -> str:
    """The second column. In a list of the tlsh command, quotes and spaces belong to the name."""
    separator, rest = parts["separator"], parts["rest"]
    if method == "pdq" and separator:
        rest = re.sub(rf"^{_QUALITY}{separator}(?=[^,;\t])", "", rest)
    if separator == "\t" and not parts["quote"]:
        return rest.partition("\t")[0]
    if quoted := re.match(_QUOTED, rest):
        return re.sub(r'\\"|""', '"', quoted[1])
    return rest.partition(separator or "\t")[0].strip()
