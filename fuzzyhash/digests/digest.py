"""What all algorithms share.

A `Scheme` is an algorithm with its settings. It reduces a stream to a fixed number of bytes, the
packed form, and measures two such values against each other, all without the GIL. A `Digest` is a
packed value with its scheme. An algorithm is a module that subclasses both (see `Algorithm` in
methods.py). Streaming, batches and indexes are written once, against `Scheme`.
"""

import sys

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.cpython.bytearray import PyByteArray_AS_STRING
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.cpython.object import PyObject, PyTypeObject
from cython.cimports.fuzzyhash.features.content import Content, view
from cython.cimports.fuzzyhash.features.shingler import Unit
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.string import memset

from fuzzyhash.errors import (
    IncompatibleError,
    InputError,
    InputTypeError,
    NoDigestError,
    UnknownOptionError,
    options_of,
)
from fuzzyhash.features.shingle import BINARY_TYPES, UNITS, as_bytes
from fuzzyhash.features.tokens import hash_tokens

# Below this many characters, giving up the GIL and taking it back costs more than it frees.
WORTH_RELEASING = cython.declare(cython.Py_ssize_t, 4096)


@cython.cclass
class Scheme:
    # An algorithm sets the attributes in digest.pxd and overrides the methods down to `format`.
    # Its state is `state_size` bytes without pointers, so that a stream can be copied.

    def __cinit__(self):
        self.threshold = 0.8

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def start(self, state: cython.p_void) -> cython.void:
        memset(state, 0, self.state_size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def absorb(
        self,
        state: cython.p_void,
        content: cython.pointer[cython.const[Content]],
        last: cython.bint,
    ) -> cython.int:
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def finish(self, state: cython.p_void, packed: cython.p_uchar) -> cython.int:
        """Write the packed form and return 0, or return a number for `explain`."""
        return 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def distance(self, a: cython.p_const_uchar, b: cython.p_const_uchar) -> cython.double:
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def similarity(self, a: cython.p_const_uchar, b: cython.p_const_uchar) -> cython.double:
        return self.similarity_at(self.distance(a, b))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def similarity_at(self, distance: cython.double) -> cython.double:
        """Map a distance onto 0…1. It never rises as the distance grows."""
        return 1 - distance

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def distances(
        self,
        a: cython.p_const_uchar,
        rows: cython.p_const_uchar,
        count: cython.Py_ssize_t,
        bound: cython.double,
        out: cython.p_double,
    ) -> cython.void:
        """The distance from `a` to each of `count` packed forms that lie end to end.

        One that is above `bound` may be given as any number above it.
        """
        i: cython.Py_ssize_t
        for i in range(count):
            out[i] = self.distance(a, rows + i * self.width)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_degenerate(self, packed: cython.p_const_uchar) -> cython.bint:
        """Whether the digest says too little about its input to count as a match in a search."""
        return False

    @cython.cfunc
    def use_shingles(self, shingle: object, size: object, seed: uint64_t):
        self.settings = {"shingle": str(shingle), "size": size, "seed": seed}
        self.reads_text = shingle.reads_text
        self.shingle, self.shingle_width, self.seed = shingle, shingle.width, seed
        self.unit = UNITS.index(shingle.unit)

    @cython.ccall
    def conform(self, item: object) -> object:
        """Return `item` as the str or bytes that `absorb` reads."""
        if self.shingle is None:
            return item if type(item) is bytes else as_bytes(item)
        # The usual cases first: a call into Python costs as much as digesting a short text.
        if self.reads_text and type(item) is str:
            return item
        if self.unit == Unit.TOKENS and type(item) in (list, set):
            return hash_tokens(item)
        return self.shingle.conform(item)

    def explain(self, failure: int) -> str:
        """Say why an input has no digest."""
        raise NotImplementedError

    def require_length(self, length: int) -> None:
        """Raise NoDigestError at once if no input of this many bytes has a digest."""

    def to_bytes(self, packed: bytes) -> bytes:
        return packed

    def from_bytes(self, data: bytes) -> str:
        """The text form of what `to_bytes` gave, for `parse` to check."""
        return str(self.unpack(data))

    def format(self, packed: bytes) -> str:
        raise NotImplementedError

    @cython.ccall
    def digest(self, item: object) -> Digest:
        room = cython.declare(cython.longlong[8192])  # malloc would show on a short input
        if self.state_size > cython.cast(cython.Py_ssize_t, cython.sizeof(room)):
            state: bytearray = self.new_state()
            return self.conclude(_state_of(self, state), self.conform(item))
        self.start(room)
        return self.conclude(room, self.conform(item))

    @cython.cfunc
    def conclude(self, state: cython.p_void, content: object) -> Digest:
        _absorb(self, state, content, True)
        packed: bytes = PyBytes_FromStringAndSize(cython.NULL, self.width)
        failure: cython.int = self.finish(state, bytes_of(packed))
        if failure:
            raise NoDigestError(self.explain(failure))
        return self.wrap(packed)

    @cython.cfunc
    def wrap(self, packed: bytes) -> Digest:
        made_type = cython.cast(cython.pointer[PyTypeObject], self.digest_type)
        digest: Digest = made_type.tp_new(
            self.digest_type, cython.cast(cython.pointer[PyObject], _MADE_HERE), cython.NULL
        )
        digest.scheme = self
        digest.packed = packed
        return digest

    def unpack(self, packed: bytes) -> Digest:
        if len(packed) != self.width:
            raise InputError(f"this {self.method} digest has {len(packed)} bytes, not {self.width}")
        return self.wrap(packed)

    def difference(self, other: Scheme) -> tuple | None:
        """The first setting in which the two differ, with its value here and in `other`."""
        theirs = {"method": other.method, **other.settings}
        for name, value in {"method": self.method, **self.settings}.items():
            if value != theirs.get(name):
                return name, value, theirs.get(name)
        return None

    @cython.ccall
    def require(self, other: Scheme):
        """Raise IncompatibleError, naming the setting, unless `other` is the same scheme."""
        if other is not self and (found := self.difference(other)):
            raise IncompatibleError(
                "these digests cannot be compared: {} is {} in one and {} in the other".format(
                    *found
                )
            )

    def similarity_of(self, distance: cython.double) -> float:
        return self.similarity_at(distance)

    def new_state(self) -> bytearray:
        state: bytearray = bytearray(self.state_size)
        self.start(PyByteArray_AS_STRING(state))
        return state

    def update(self, state: bytearray, item: object) -> None:
        _absorb(self, _state_of(self, state), self.conform(item), False)

    def digest_so_far(self, state: bytearray, rest: object) -> Digest:
        """The digest of the stream if it ended with `rest`. The stream can go on."""
        copy: bytearray = bytearray(state)
        return self.conclude(_state_of(self, copy), self.conform(rest) if rest else b"")


def scheme_of(algorithm: object, input_type: object, options: dict) -> Scheme:
    """Ask the module of an algorithm for its scheme."""
    try:
        return algorithm.scheme(input_type, **options)
    except TypeError:
        method = algorithm.__name__.rpartition(".")[2]
        given = ", ".join([f"{name}={value!r}" for name, value in options.items()])
        raise UnknownOptionError(f"{method} does not take these options: {given}") from None


@cython.cfunc
def _state_of(scheme: Scheme, state: bytearray) -> cython.p_void:
    if len(state) != scheme.state_size:
        raise ValueError("this state belongs to another scheme")
    return PyByteArray_AS_STRING(state)


@cython.cfunc
def _absorb(scheme: Scheme, state: cython.p_void, item: object, last: cython.bint) -> cython.int:
    content: Content = view(item)
    if content.length < WORTH_RELEASING:
        return scheme.absorb(state, cython.address(content), last)
    with cython.nogil:
        return scheme.absorb(state, cython.address(content), last)


@cython.cfunc
def comparable(scheme: Scheme, other: object) -> cython.p_const_uchar:
    if not isinstance(other, Digest):
        raise InputTypeError(
            f"expected a Digest, not {type(other).__name__}; make one with "
            f"{scheme.method}(data) or parse(text)"
        )
    digest: Digest = cython.cast(Digest, other)
    if digest.scheme is not scheme:
        scheme.require(digest.scheme)
    return bytes_of(digest.packed)


_MADE_HERE = cython.declare(tuple, (object(),))


@cython.binding(False)  # plain C methods, which are quicker to call
@cython.no_gc  # a digest is never part of a cycle, and millions of them would slow the collector
@cython.cclass
class Digest:
    """An immutable fingerprint of some data. `str()` gives a form that `parse` reads."""

    def __cinit__(self, *arguments: object):
        if len(arguments) != 1 or arguments[0] is not _MADE_HERE[0]:
            raise InputTypeError(
                "make a digest with a function such as minhash(data) or parse(text)"
            )

    @cython.cfunc
    def packed_of(self, other: object) -> cython.p_const_uchar:
        """The packed form of `other`, once it is known to be comparable with this digest."""
        return comparable(self.scheme, other)

    def compare(self, other: object, /) -> float:
        """Similarity: 1.0 for equal digests, and about 0.0 for unrelated data."""
        return self.scheme.similarity(bytes_of(self.packed), self.packed_of(other))

    def distance(self, other: object, /) -> object:
        """Distance in the algorithm's own unit; 0 for equal digests."""
        apart: cython.double = self.scheme.distance(bytes_of(self.packed), self.packed_of(other))
        if self.scheme.whole_distances:
            return cython.cast(cython.long, apart)
        return apart

    @classmethod
    def from_bytes(cls, data: object, /, **options: object) -> Digest:
        """Read what `bytes(digest)` gave. That holds no settings, so pass any but the defaults."""
        if cls is Digest or not isinstance(data, BINARY_TYPES):
            raise InputTypeError("give bytes to a digest's own class, as in Tlsh.from_bytes(data)")
        algorithm = sys.modules[cls.__module__]
        with options_of(f"{cls.__name__}.from_bytes"):
            text = scheme_of(algorithm, str, options).from_bytes(bytes(data))
        if (digest := algorithm.parse(text.strip())) is None:
            raise InputError(f"{text[:80]!r} is not a digest of {cls.__name__.lower()}")
        return digest

    @property
    def degenerate(self) -> bool:
        """True if the input was too short or too uniform for a match to mean anything."""
        return self.scheme.is_degenerate(bytes_of(self.packed))

    @property
    def method(self) -> str:
        return self.scheme.method

    @property
    def settings(self) -> dict:
        return dict(self.scheme.settings)

    def __str__(self) -> str:
        return self.scheme.format(self.packed)

    def __bytes__(self) -> bytes:
        return self.scheme.to_bytes(self.packed)

    def __repr__(self) -> str:
        text = str(self)
        return f"<{type(self).__name__} {text if len(text) <= 120 else text[:56] + '…'}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Digest):
            return NotImplemented
        digest: Digest = other
        return self.packed == digest.packed and (
            self.scheme is digest.scheme or not self.scheme.difference(digest.scheme)
        )

    def __hash__(self) -> int:
        return hash(self.packed)

    def __reduce__(self) -> tuple:
        return sys.modules[type(self).__module__].parse, (str(self),)
