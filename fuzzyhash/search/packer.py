"""Pack what an index is given, data or digests, into rows.

Unless a shingle is named, MinHash and SimHash read text, bytes and tokens through three schemes.
An index holds all three, and a row's tag, the number of its scheme, keeps them from matching.
"""

from collections.abc import Mapping
from itertools import islice

import cython
from cython.cimports.cpython.bytearray import PyByteArray_AS_STRING, PyByteArray_FromStringAndSize
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.fuzzyhash.digests.digest import Digest, Scheme
from cython.cimports.libc.string import memcpy, memset

from fuzzyhash.digests.batch import Digests, digest_many
from fuzzyhash.digests.methods import algorithm, scheme_for
from fuzzyhash.errors import IncompatibleError, InputError, InputTypeError
from fuzzyhash.features.shingle import is_listing, refusal

BATCH_CONTENT = cython.declare(cython.Py_ssize_t, 64 << 20)  # characters held at a time


@cython.final
@cython.cclass
class PackedRows:
    """Rows of `digests`. Where there is none, the tag is 0 and `reasons` says why, by row."""

    def __init__(self, ids: list, tags: bytes, digests: bytearray, reasons: dict) -> None:
        self.ids, self.tags, self.digests, self.reasons = ids, tags, digests, reasons


@cython.final
@cython.cclass
class Packer:
    def __init__(self, method: str, options: dict) -> None:
        self.method = method
        by_type = [scheme_for(method, input_type, options) for input_type in (str, bytes, list)]
        self.schemes = tuple(dict.fromkeys(by_type))
        self.scheme = by_type[0]  # they all measure alike
        self.options = {**options, **self.scheme.settings}  # with the defaults spelled out
        if options.get("shingle") is None:
            self.options.pop("shingle", None)

    @cython.ccall
    def digest(self, item: object) -> Digest:
        if isinstance(item, Digest):
            return item
        _refuse_spelled_digest(self, item)
        scheme: Scheme = (
            self.scheme if type(item) is str else scheme_for(self.method, type(item), self.options)
        )
        return scheme.digest(item)

    @cython.ccall
    @cython.exceptval(-1, check=False)
    def tag_of(self, digest: Digest) -> cython.int:
        return _tag_of_scheme(self, digest.scheme)

    def batches(self, items: object, size: cython.Py_ssize_t, threads: object) -> object:
        """Pack inputs, about `size` at a time."""
        if isinstance(items, Digests):
            for scheme in set(items.schemes) - {None}:
                _tag_of_scheme(self, scheme)
            for start in range(0, len(items), size):
                yield _slice(self, items, start, min(start + size, len(items)))
            return
        remaining = iter(_listing(items, "a list of inputs"))
        while chunk := _take(remaining, size, None):
            yield _pack(self, chunk, threads)

    def named_batches(
        self, items: object, ids: object, size: cython.Py_ssize_t, threads: object
    ) -> object:
        """Pack (id, input) pairs or a mapping; or inputs, if their `ids` come apart."""
        batch: PackedRows
        if ids is None:
            pairs = items.items() if isinstance(items, Mapping) else items
            remaining = iter(_listing(pairs, "(id, data) pairs"))
            while chunk := _take(remaining, size, names := []):
                batch = _pack(self, chunk, threads)
                batch.ids = names
                yield batch
            return
        if hasattr(ids, "__len__") and hasattr(items, "__len__") and len(ids) != len(items):
            raise InputError(f"there are {len(ids):,} ids for {len(items):,} inputs")
        remaining = iter(_listing(ids, "a list of ids"))
        for batch in self.batches(items, size, threads):
            batch.ids = list(islice(remaining, len(batch.tags)))
            if len(batch.ids) < len(batch.tags):
                raise InputError("there are fewer ids than inputs")
            yield batch


@cython.cfunc
@cython.exceptval(-1, check=False)
def _tag_of_scheme(packer: Packer, scheme: Scheme) -> cython.int:
    tag: cython.int
    for tag in range(len(packer.schemes)):
        if packer.schemes[tag] is scheme:
            return tag + 1
    for tag, own in enumerate(packer.schemes):
        if not own.difference(scheme):
            return tag + 1
    name, ours, theirs = packer.scheme.difference(scheme)
    raise IncompatibleError(
        f"this digest does not fit the index: {name} is {theirs} in the digest "
        f"and {ours} in the index"
    )


@cython.cfunc
def _refuse_spelled_digest(packer: Packer, item: object) -> cython.int:
    """A digest's text from a feed would be hashed like any other, and then match nothing."""
    if type(item) is not str:
        return 0
    text: str = item
    if text.startswith(packer.method) if packer.scheme.reads_text else len(text) < 128:
        try:
            spelled = algorithm(packer.method).parse(text.strip())
        except InputError:
            return 0
        if spelled is not None:
            raise InputTypeError(
                f"{text!r:.80} looks like a digest: pass parse(text), or if it is data, its bytes"
            )
    return 0


def _listing(items: object, wanted: str) -> object:
    if not is_listing(items):
        raise refusal(items, wanted)
    return items


@cython.cfunc
def _take(remaining: object, size: cython.Py_ssize_t, ids: list | None) -> list:
    """The next inputs. If `ids` is a list, they come in pairs, whose first halves go there."""
    chunk: list = []
    content: cython.Py_ssize_t = 0
    for item in remaining:
        if ids is not None:
            if not (isinstance(item, (tuple, list)) and len(item) == 2):
                raise InputTypeError(
                    f"expected (id, data) pairs, not {type(item).__name__}; "
                    "pass enumerate(inputs), or give the ids as ids="
                )
            ids.append(item[0])
            item = item[1]
        chunk.append(item)
        if isinstance(item, (str, bytes)):
            content += len(item)
        if len(chunk) == size or content > BATCH_CONTENT:
            break
    return chunk


@cython.cfunc
def _slice(packer: Packer, digests: object, start: cython.Py_ssize_t, stop: cython.Py_ssize_t):
    schemes: list = digests.schemes[start:stop]
    tags: bytes = PyBytes_FromStringAndSize(cython.NULL, len(schemes))
    reasons: dict = {}
    row: cython.Py_ssize_t
    for row, scheme in enumerate(schemes):
        PyBytes_AS_STRING(tags)[row] = 0 if scheme is None else _tag_of_scheme(packer, scheme)
        if scheme is None:
            reasons[row] = digests.reasons.get(start + row, "no digest")
    packed = digests.packed
    if stop - start < len(digests):
        packed = packed[start * digests.width : stop * digests.width]
    return PackedRows([], tags, packed, reasons)


@cython.cfunc
def _pack(packer: Packer, chunk: list, threads: object) -> PackedRows:
    data: list = [item for item in chunk if not (isinstance(item, Digest) or item is None)]
    for item in data:
        _refuse_spelled_digest(packer, item)
    if data:
        made = digest_many(data, method=packer.method, threads=threads, **packer.options)
        if len(data) == len(chunk):
            return _slice(packer, made, 0, len(data))
    width: cython.Py_ssize_t = packer.scheme.width
    tags: bytes = PyBytes_FromStringAndSize(cython.NULL, len(chunk))
    digests: bytearray = PyByteArray_FromStringAndSize(cython.NULL, len(chunk) * width)
    reasons: dict = {}
    used: cython.Py_ssize_t = 0
    row: cython.Py_ssize_t
    for row, item in enumerate(chunk):
        reason = "no digest"
        if not (isinstance(item, Digest) or item is None):
            item, reason = made[used], made.reasons.get(used)
            used += 1
        packed: cython.p_char = PyByteArray_AS_STRING(digests) + row * width
        if item is None:
            PyBytes_AS_STRING(tags)[row], reasons[row] = 0, reason
            memset(packed, 0, width)
        else:
            digest: Digest = item
            PyBytes_AS_STRING(tags)[row] = packer.tag_of(digest)
            memcpy(packed, PyBytes_AS_STRING(digest.packed), width)
    return PackedRows([], tags, digests, reasons)
