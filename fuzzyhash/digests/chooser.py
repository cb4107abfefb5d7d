"""Find the scheme for the arguments of a call such as `minhash(data)`."""

import cython
from cython.cimports.fuzzyhash.digests.digest import Scheme


@cython.cclass
class Chooser:
    """Remembers the last scheme, since looking one up takes as long as digesting a short text."""

    def __init__(self, look_up: object) -> None:
        self.look_up, self.last = look_up, (None,) * 5

    @cython.cfunc
    def choose(self, data: object, shingle: object, size: object, seed: object) -> Scheme:
        with cython.critical_section(self):
            last: tuple = self.last
        if not (
            type(data) is last[0] and shingle is last[1] and size is last[2] and seed is last[3]
        ):
            scheme = self.look_up(type(data), shingle=shingle, size=size, seed=seed)
            last = type(data), shingle, size, seed, scheme
            with cython.critical_section(self):
                self.last = last
        return last[4]
