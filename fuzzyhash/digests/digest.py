"""What all algorithms share.

A `Scheme` is an algorithm with its settings. It reduces a stream to a fixed number of bytes, the
packed form, and measures two such values against each other, all without the GIL. A `Digest` is a
packed value with its scheme. An algorithm subclasses both; streaming, batches and indexes are
written once, against `Scheme`.
"""

import cython
from cython.cimports.cpython.bytearray import PyByteArray_AS_STRING
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.fuzzyhash.features.content import Content, view
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.stdlib import free

from fuzzyhash.errors import IncompatibleError, InputError, InputTypeError, NoDigestError
from fuzzyhash.features.shingle import as_bytes

# Below this many characters, giving up the GIL and taking it back costs more than it frees.
WORTH_RELEASING = cython.declare(cython.Py_ssize_t, 4096)


@cython.cclass
class Scheme:
    # An algorithm sets the attributes in digest.pxd and overrides the methods down to `format`.
    # Its state is `state_size` bytes without pointers, so that a stream can be copied.

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def start(self, state: cython.p_void) -> cython.void:
        pass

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
        return 0

    @cython.ccall
    def conform(self, item: object) -> object:
        """Return `item` as the str or bytes that `absorb` reads."""
        return item if type(item) is bytes else as_bytes(item)

    def explain(self, failure: int) -> str:
        """Say why an input has no digest."""
        raise NotImplementedError

    def format(self, packed: bytes) -> str:
        raise NotImplementedError

    @cython.ccall
    def digest(self, item: object) -> Digest:
        state: cython.p_void = resized(cython.NULL, self.state_size)
        try:
            self.start(state)
            return self.conclude(state, self.conform(item))
        finally:
            free(state)

    @cython.cfunc
    def conclude(self, state: cython.p_void, content: object) -> Digest:
        _absorb(self, state, content, True)
        packed: bytes = PyBytes_FromStringAndSize(cython.NULL, self.width)
        failure: cython.int = self.finish(state, _bytes_of(packed))
        if failure:
            raise NoDigestError(self.explain(failure))
        return self.wrap(packed)

    @cython.cfunc
    def wrap(self, packed: bytes) -> Digest:
        digest: Digest = self.digest_type.__new__(self.digest_type, _MADE_HERE)
        digest.scheme = self
        digest.packed = packed
        return digest

    def unpack(self, packed: bytes) -> Digest:
        if len(packed) != self.width:
            raise InputError(f"this {self.method} digest has {len(packed)} bytes, not {self.width}")
        return self.wrap(packed)

    @cython.ccall
    def require(self, other: Scheme):
        """Raise IncompatibleError, naming the setting, unless `other` is the same scheme."""
        if other is self:
            return
        theirs = {"method": other.method, **other.settings}
        for name, value in {"method": self.method, **self.settings}.items():
            if value != theirs.get(name):
                raise IncompatibleError(
                    f"these digests cannot be compared: {name} is {value} in one "
                    f"and {theirs.get(name)} in the other"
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


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _bytes_of(packed: bytes) -> cython.p_uchar:
    return cython.cast(cython.p_uchar, PyBytes_AS_STRING(packed))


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


_MADE_HERE = cython.declare(object, object())


@cython.cclass
class Digest:
    """An immutable fingerprint of some data. `str()` gives a form that `parse` reads."""

    def __cinit__(self, *arguments: object):
        if len(arguments) != 1 or arguments[0] is not _MADE_HERE:
            raise InputTypeError(
                "make a digest with a function such as minhash(data) or parse(text)"
            )

    @cython.cfunc
    def packed_of(self, other: object) -> cython.p_const_uchar:
        """The packed form of `other`, once it is known to be comparable with this digest."""
        if not isinstance(other, Digest):
            raise InputTypeError(
                f"expected a Digest, not {type(other).__name__}; make one with "
                f"{self.scheme.method}(data) or parse(text)"
            )
        digest: Digest = cython.cast(Digest, other)
        if digest.scheme is not self.scheme:
            self.scheme.require(digest.scheme)
        return _bytes_of(digest.packed)

    def compare(self, other: object, /) -> float:
        """Similarity: 1.0 for equal digests, and about 0.0 for unrelated data."""
        return self.scheme.similarity(_bytes_of(self.packed), self.packed_of(other))

    def distance(self, other: object, /) -> float:
        """Distance in the algorithm's own unit; 0 for equal digests."""
        return self.scheme.distance(_bytes_of(self.packed), self.packed_of(other))

    @property
    def method(self) -> str:
        return self.scheme.method

    @property
    def settings(self) -> dict:
        return dict(self.scheme.settings)

    def __str__(self) -> str:
        return self.scheme.format(self.packed)

    def __repr__(self) -> str:
        text = str(self)
        return f"<{type(self).__name__} {text if len(text) <= 120 else text[:56] + '…'}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Digest):
            return NotImplemented
        digest: Digest = other
        return (
            self.packed == digest.packed
            and self.scheme.method == digest.scheme.method
            and self.scheme.settings == digest.scheme.settings
        )

    def __hash__(self) -> int:
        return hash(self.packed)

    def __reduce__(self) -> tuple:
        from fuzzyhash import parse

        return parse, (str(self),)
