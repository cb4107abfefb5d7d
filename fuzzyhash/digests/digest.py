"""What all algorithms share.

A `Scheme` is an algorithm with its settings. It reduces a stream to a fixed number of bytes, the
packed form, and measures two such values against each other, all without the GIL. A `Digest` is a
packed value with its scheme. An algorithm subclasses both; streaming, batches and indexes are
written once, against `Scheme`.
"""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.cpython.bytearray import PyByteArray_AS_STRING
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.cpython.object import PyObject, PyTypeObject
from cython.cimports.cpython.sequence import PySequence_Fast_ITEMS
from cython.cimports.fuzzyhash.features.content import Content, view
from cython.cimports.fuzzyhash.features.shingler import Unit
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy, memset

from fuzzyhash.errors import IncompatibleError, InputError, InputTypeError, NoDigestError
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
        kind = cython.cast(cython.pointer[PyTypeObject], self.digest_type)
        digest: Digest = kind.tp_new(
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

    def digest_into(self, items: list, packed: bytearray, row: cython.Py_ssize_t) -> list:
        """Write the packed forms of `items` from `row` on, releasing the GIL once for all.

        Returns (position, failure) for each item that has no digest.
        """
        count: cython.Py_ssize_t = len(items)
        if row < 0 or (row + count) * self.width > len(packed):
            raise IndexError("the rows lie outside the buffer")
        out = cython.cast(cython.p_uchar, PyByteArray_AS_STRING(packed)) + row * self.width
        conformed: list = [self.conform(item) for item in items]
        contents = cython.cast(
            cython.pointer[Content],
            resized(cython.NULL, count * (cython.sizeof(Content) + 8) + self.state_size),
        )
        failures = cython.cast(cython.p_longlong, contents + count)
        state: cython.p_void = failures + count
        i: cython.Py_ssize_t
        try:
            for i in range(count):
                contents[i] = view(conformed[i])
            with cython.nogil:
                for i in range(count):
                    self.start(state)
                    self.absorb(state, contents + i, True)
                    failures[i] = self.finish(state, out + i * self.width)
            return [(i, failures[i]) for i in range(count) if failures[i]]
        finally:
            free(contents)

    def similarity_of(self, distance: cython.double) -> float:
        return self.similarity_at(distance)

    def rows_of_others(self, schemes: list) -> list:
        """The positions in `schemes` that hold anything but this very object."""
        items: cython.pointer[cython.pointer[PyObject]] = PySequence_Fast_ITEMS(schemes)
        own = cython.cast(cython.pointer[PyObject], self)
        return [i for i in range(len(schemes)) if items[i] != own]

    def pack_into(self, digests: list, packed: bytearray) -> list:
        """Lay digests of this scheme end to end, and return the positions that hold None."""
        if len(packed) != len(digests) * self.width:
            raise IndexError("the buffer does not fit the digests")
        out: cython.p_char = PyByteArray_AS_STRING(packed)
        missing: list = []
        i: cython.Py_ssize_t
        for i in range(len(digests)):
            if (digest := digests[i]) is None:
                missing.append(i)
            else:
                memcpy(out + i * self.width, _comparable(self, digest), self.width)
        return missing

    def measure_into(
        self,
        queries: cython.const[cython.uchar][::1],
        rows: cython.const[cython.uchar][::1],
        out: cython.double[:, :],
        similarities: cython.bint,
    ) -> None:
        """Set out[i, j] to the distance, or the similarity, of packed query i and packed row j."""
        count: cython.Py_ssize_t = out.shape[1]
        if len(queries) != out.shape[0] * self.width or len(rows) != count * self.width:
            raise IndexError("the table does not fit the digests")
        if count > 1 and out.strides[1] != cython.sizeof(cython.double):
            raise IndexError("the table's rows are not contiguous")
        i: cython.Py_ssize_t
        j: cython.Py_ssize_t
        with cython.nogil:
            for i in range(out.shape[0] if count else 0):
                line: cython.p_double = cython.address(out[i, 0])
                query: cython.p_const_uchar = cython.address(queries[i * self.width])
                self.distances(query, cython.address(rows[0]), count, INFINITY, line)
                for j in range(count if similarities else 0):
                    line[j] = self.similarity_at(line[j])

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


@cython.cclass
class Chooser:
    """Remembers the last scheme, since looking one up takes as long as digesting a short text."""

    def __init__(self, look_up: object) -> None:
        self.look_up, self.last = look_up, (None,) * 5

    @cython.cfunc
    def choose(self, data: object, shingle: object, size: object, seed: object) -> Scheme:
        last: tuple = self.last
        if not (
            type(data) is last[0] and shingle is last[1] and size is last[2] and seed is last[3]
        ):
            scheme = self.look_up(type(data), shingle=shingle, size=size, seed=seed)
            self.last = last = (type(data), shingle, size, seed, scheme)
        return last[4]


@cython.cclass
class BitsScheme(Scheme):
    # The distance is the number of bits that differ. By chance half of them do.

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def distance(self, a: cython.p_const_uchar, b: cython.p_const_uchar) -> cython.double:
        return differing_bits(a, b, self.width)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def similarity_at(self, distance: cython.double) -> cython.double:
        return max(0.0, 1 - distance / (4 * self.width))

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
        width: cython.Py_ssize_t = self.width
        i: cython.Py_ssize_t
        for i in range(count):  # a constant width lets the compiler unroll each case
            if width == 8:
                out[i] = differing_bits(a, rows + 8 * i, 8)
            elif width == 16:
                out[i] = differing_bits(a, rows + 16 * i, 16)
            else:
                out[i] = differing_bits(a, rows + 32 * i, 32)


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
@cython.inline
def _comparable(scheme: Scheme, other: object) -> cython.p_const_uchar:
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
        return _comparable(self.scheme, other)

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
        from fuzzyhash.digests.methods import parse, scheme_for

        if cls is Digest or not isinstance(data, BINARY_TYPES):
            raise InputTypeError("give bytes to a digest's own class, as in Tlsh.from_bytes(data)")
        return parse(scheme_for(cls.__name__.lower(), str, options).from_bytes(bytes(data)))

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
        from fuzzyhash import parse

        return parse, (str(self),)
