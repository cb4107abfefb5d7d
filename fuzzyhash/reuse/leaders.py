"""Stretches of a document that differ only at their ends are one place of a passage."""

import cython
import numpy as np
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libc.stdlib import llabs


def leaders_of(firsts: int64_t[::1], stops: int64_t[::1], slack: int64_t[::1]) -> object:
    """For distinct stretches in the order of `firsts`: the index of the one that each one joins.

    The shortest lead. A leader takes those whose two ends together are within its slack.
    """
    leaders = np.full(len(firsts), -1, np.int64)
    joined: int64_t[::1] = leaders
    by_length: int64_t[::1] = np.argsort(np.subtract(stops, firsts), kind="stable")
    number: cython.Py_ssize_t
    with cython.nogil:
        for number in range(len(firsts)):
            leader: int64_t = by_length[number]
            if joined[leader] >= 0:
                continue
            i: int64_t = leader
            while i and firsts[leader] - firsts[i - 1] <= slack[leader]:
                i -= 1
            while i < len(firsts) and firsts[i] - firsts[leader] <= slack[leader]:
                apart: int64_t = llabs(firsts[i] - firsts[leader]) + llabs(stops[i] - stops[leader])
                if joined[i] < 0 and apart <= slack[leader]:
                    joined[i] = leader
                i += 1
    return leaders
