"""The bucket keys of each method. They only save time: a method without any is scanned.

Each kind of keys knows the nearest pair that it may miss, its blind spot, and serves the searches
that would not accept such a pair. A `plan` is what a file records to make the same keys again.
"""

import math

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.fuzzyhash.bits import load64
from cython.cimports.fuzzyhash.buckets.keys import bucket_key, write_band_keys
from cython.cimports.fuzzyhash.digests.digest import Scheme
from cython.cimports.fuzzyhash.digests.ssdeep import SHARED_RUN, PackedSsdeep
from cython.cimports.fuzzyhash.search.hits import Limit
from cython.cimports.libc.stdint import uint64_t

from fuzzyhash.buckets.bands import choose_bands
from fuzzyhash.errors import whole_number

# Keys are worth having if unrelated digests share one at most this often. A candidate that is
# fetched from anywhere costs hundreds of times as much as a row in a scan.
FETCHED_SHARE = 0.002


@cython.cclass
class Keys:
    """No keys at all, and the base of the other kinds."""

    def __init__(self, scheme: Scheme, **plan: object) -> None:
        self.plan = plan
        self.width = scheme.width
        self.blind_distance, self.blind_similarity = 0, 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def write(
        self, packed: cython.p_const_uchar, keys: cython.pointer[uint64_t]
    ) -> cython.Py_ssize_t:
        """Write the keys of a digest, and return their number."""
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cover(self, limit: Limit) -> cython.bint:
        return self.blind_distance > limit.max_distance or self.blind_similarity < limit.threshold

    def serve(self, limit: Limit) -> bool:
        return self.cover(limit)

    def of(self, packed: cython.const[cython.uchar][::1]) -> list:
        if len(packed) != self.width:
            raise ValueError("this digest belongs to another scheme")
        keys = cython.declare(uint64_t[MAX_KEYS])
        return [keys[i] for i in range(self.write(cython.address(packed[0]), keys))]


@cython.cclass
class BandKeys(Keys):
    """MinHash: a pair with `agreeing` equal slots or more shares a band 99.9% of the time."""

    rows: cython.Py_ssize_t

    def __init__(self, scheme: Scheme, bands: object, rows: object, agreeing: object) -> None:
        Keys.__init__(self, scheme, bands=bands, rows=rows, agreeing=agreeing)
        size = scheme.settings["size"]
        self.rows = whole_number("rows", rows, 1, size)
        self.most = whole_number("bands", bands, 1, min(size // rows, MAX_KEYS))
        self.blind_similarity = (whole_number("agreeing", agreeing, 1, size) - 1) / size
        self.blind_distance = 1 - self.blind_similarity

    @staticmethod
    def choose(scheme: Scheme, limit: Limit, share: float) -> dict | None:
        size = scheme.settings["size"]
        least = math.floor(size * max(limit.threshold, 1 - limit.max_distance, 0))
        agreeing = least if limit.accepts(1 - least / size, least / size) else least + 1
        if not agreeing:
            return None
        banding = choose_bands(agreeing / size, size)
        if banding.bands < size and banding.recall(agreeing / size) < 0.999:
            return None
        return {"bands": banding.bands, "rows": banding.rows, "agreeing": agreeing}

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def write(
        self, packed: cython.p_const_uchar, keys: cython.pointer[uint64_t]
    ) -> cython.Py_ssize_t:
        write_band_keys(packed, self.most, self.rows, keys)
        return self.most


@cython.cclass
class BlockKeys(Keys):
    """SimHash: digests that differ in fewer bits than there are blocks agree in a whole block."""

    def __init__(self, scheme: Scheme, blocks: object) -> None:
        Keys.__init__(self, scheme, blocks=blocks)
        self.most = self.blind_distance = whole_number("blocks", blocks, 1, scheme.width * 4)
        self.blind_similarity = scheme.similarity_at(blocks)

    @staticmethod
    def choose(scheme: Scheme, limit: Limit, share: float) -> dict | None:
        bits = 8 * scheme.width
        for blocks in range(1, bits // 2):
            if blocks > share * 2 ** (bits // blocks):
                break
            if not limit.accepts(blocks, scheme.similarity_at(blocks)):
                return {"blocks": blocks}
        return None

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def write(
        self, packed: cython.p_const_uchar, keys: cython.pointer[uint64_t]
    ) -> cython.Py_ssize_t:
        length: cython.Py_ssize_t = 8 * self.width // self.most
        mask: uint64_t = (cython.cast(uint64_t, 1) << min(length, 52)) - 1
        block: cython.Py_ssize_t
        for block in range(self.most):
            byte: cython.Py_ssize_t = min(block * length >> 3, self.width - 8)
            bits: uint64_t = load64(packed + byte) >> (block * length - 8 * byte)
            keys[block] = bucket_key(block, bits & mask)
        return self.most

    def of_all(self, digests: cython.const[cython.uchar][::1]) -> bytes:
        """The keys of each digest, one after another, as 64-bit numbers."""
        count: cython.Py_ssize_t = len(digests) // self.width
        packed: bytes = PyBytes_FromStringAndSize(cython.NULL, 8 * self.most * count)
        keys = cython.cast(cython.pointer[uint64_t], PyBytes_AS_STRING(packed))
        i: cython.Py_ssize_t
        with cython.nogil:
            for i in range(count):
                self.write(cython.address(digests[i * self.width]), keys + i * self.most)
        return packed


@cython.cclass
class RunKeys(Keys):
    """ssdeep: digests score 0 unless strings of one block size share seven symbols in a row."""

    def __init__(self, scheme: Scheme, run: object) -> None:
        Keys.__init__(self, scheme, run=whole_number("run", run, SHARED_RUN, SHARED_RUN))
        self.most = 64 + 32 - 2 * (SHARED_RUN - 1)
        self.blind_distance, self.blind_similarity = 100, 0

    @staticmethod
    def choose(scheme: Scheme, limit: Limit, share: float) -> dict | None:
        return None if limit.accepts(100, 0) else {"run": SHARED_RUN}

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def write(
        self, packed: cython.p_const_uchar, keys: cython.pointer[uint64_t]
    ) -> cython.Py_ssize_t:
        digest = cython.cast(cython.pointer[PackedSsdeep], packed)
        mask: uint64_t = (cython.cast(uint64_t, 1) << 6 * SHARED_RUN) - 1
        count: cython.Py_ssize_t = 0
        string: cython.int
        i: cython.int
        for string in range(2):
            run: uint64_t = 0
            for i in range(min(digest.shortened.lengths[string], 64 >> string)):
                run = (run << 6 | digest.shortened.symbols[64 * string + i]) & mask
                if i >= SHARED_RUN - 1:
                    keys[count] = bucket_key(digest.level + string, run)
                    count += 1
        return count


KEYS_OF_METHOD = {"minhash": BandKeys, "simhash": BlockKeys, "ssdeep": RunKeys}


def choose_keys(scheme: Scheme, limit: Limit, share: float = FETCHED_SHARE) -> Keys:
    """Keys that serve `limit`, unless unrelated digests would meet more often than `share`."""
    kind = KEYS_OF_METHOD.get(scheme.method)
    return planned_keys(scheme, kind.choose(scheme, limit, share) if kind else None)


def planned_keys(scheme: Scheme, plan: dict | None) -> Keys:
    return KEYS_OF_METHOD[scheme.method](scheme, **plan) if plan else Keys(scheme)
