"""Check candidates token by token, and extend each that holds to both ends of its passage.

At a difference, the two sides may each skip a few tokens if they then agree for longer than they
skipped. Candidates inside what is already found cost nothing, which keeps the work linear.
"""

# build: also x86-64-v3
import cython
from cython.cimports.fuzzyhash.bits import load64
from cython.cimports.fuzzyhash.reuse.tokens import WORD, Buffer, Sequence, Tokens
from cython.cimports.libc.stdint import int64_t, uint64_t

# The most tokens that an edit may skip, and the least that must agree after it.
EDIT_WORDS = cython.declare(cython.Py_ssize_t, 10)
AGREEING_WORDS = cython.declare(cython.Py_ssize_t, 4)
EDIT_BYTES = cython.declare(cython.Py_ssize_t, 16)
AGREEING_BYTES = cython.declare(cython.Py_ssize_t, 32)
REMEMBERED = cython.declare(cython.Py_ssize_t, 16)  # matches of a pair that candidates are tried on
UNLIMITED = cython.declare(cython.Py_ssize_t, 1 << 40)

Point = cython.struct(ours=cython.Py_ssize_t, theirs=cython.Py_ssize_t)  # between tokens
Match = cython.struct(first=Point, stop=Point)
Pair = cython.struct(
    ours=Sequence,
    theirs=Sequence,
    window=cython.Py_ssize_t,
    count=cython.Py_ssize_t,
    open=Match[16],  # those that later candidates may lie in
    rows=uint64_t[2],
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _moved(point: Point, ours: cython.Py_ssize_t, theirs: cython.Py_ssize_t) -> Point:
    return Point(point.ours + ours, point.theirs + theirs)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _agreeing(
    pair: cython.pointer[Pair], point: Point, way: cython.Py_ssize_t, most: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """How many tokens are equal from a point on: forwards if `way` is 1, backwards if it is -1."""
    if way > 0:
        most = min(most, pair.ours.length - point.ours, pair.theirs.length - point.theirs)
    else:
        most = min(most, point.ours, point.theirs)
        point = _moved(point, -1, -1)
    count: cython.Py_ssize_t = 0
    while count < most:
        ours: cython.Py_ssize_t = point.ours + way * count
        theirs: cython.Py_ssize_t = point.theirs + way * count
        if pair.ours.width == WORD:
            if load64(pair.ours.data + WORD * ours) != load64(pair.theirs.data + WORD * theirs):
                break
        elif pair.ours.data[ours] != pair.theirs.data[theirs]:
            break
        count += 1
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _past_edit(pair: cython.pointer[Pair], point: Point, way: cython.Py_ssize_t) -> Point:
    """Where the sides agree again after the smallest edit, or else the point itself."""
    is_text: cython.bint = pair.ours.width == WORD
    longer: cython.Py_ssize_t
    shorter: cython.Py_ssize_t
    for longer in range(1, (EDIT_WORDS if is_text else EDIT_BYTES) + 1):
        needed: cython.Py_ssize_t = max(longer + 1, AGREEING_WORDS if is_text else AGREEING_BYTES)
        for shorter in range(longer, -1, -1):
            after: Point = _moved(point, way * longer, way * shorter)
            if _agreeing(pair, after, way, needed) == needed:
                return after
            after = _moved(point, way * shorter, way * longer)
            if _agreeing(pair, after, way, needed) == needed:
                return after
    return point


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _end(pair: cython.pointer[Pair], point: Point, way: cython.Py_ssize_t) -> Point:
    while True:
        run: cython.Py_ssize_t = way * _agreeing(pair, point, way, UNLIMITED)
        end: Point = _moved(point, run, run)
        point = _past_edit(pair, end, way)
        if point.ours == end.ours and point.theirs == end.theirs:
            return end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_known(
    pair: cython.pointer[Pair], first: Point, length: cython.Py_ssize_t, ours_only: cython.bint
) -> cython.bint:
    i: cython.Py_ssize_t
    for i in range(pair.count):
        known: Match = pair.open[i]
        if known.first.ours <= first.ours <= known.stop.ours - length and (
            ours_only or known.first.theirs <= first.theirs <= known.stop.theirs - length
        ):
            return True
    return False


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _overlap(a: Match, b: Match) -> cython.bint:
    ours: cython.bint = max(a.first.ours, b.first.ours) < min(a.stop.ours, b.stop.ours)
    return ours and max(a.first.theirs, b.first.theirs) < min(a.stop.theirs, b.stop.theirs)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _close(pair: cython.pointer[Pair], number: cython.Py_ssize_t, out: Buffer) -> cython.int:
    match: Match = pair.open[number]
    out.add_pair(pair.rows[0], pair.rows[1])
    out.add_pair(match.first.ours, match.first.theirs)
    out.add_pair(match.stop.ours, match.stop.theirs)
    pair.count -= 1
    pair.open[number] = pair.open[pair.count]
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _remember(pair: cython.pointer[Pair], new: Match, out: Buffer) -> cython.int:
    """Matches that overlap on both sides, as in text that repeats itself, become one."""
    earliest: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    for i in range(pair.count):
        old: cython.pointer[Match] = cython.address(pair.open[i])
        if _overlap(old[0], new):
            old.first.ours = min(old.first.ours, new.first.ours)
            old.first.theirs = min(old.first.theirs, new.first.theirs)
            old.stop.ours = max(old.stop.ours, new.stop.ours)
            old.stop.theirs = max(old.stop.theirs, new.stop.theirs)
            return 0
        if old.stop.ours < pair.open[earliest].stop.ours:
            earliest = i
    if pair.count == REMEMBERED:
        _close(pair, earliest, out)
    pair.open[pair.count] = new
    pair.count += 1
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _try(pair: cython.pointer[Pair], at: Point, is_window: cython.bint, out: Buffer) -> cython.int:
    """A window is there to be covered on our side. A seed stands for the windows around it."""
    window: cython.Py_ssize_t = pair.window
    if (
        _is_known(pair, at, window, True)
        if is_window
        else (_is_known(pair, _moved(at, -window, -window), 2 * window, False))
    ):
        return 0
    before: cython.Py_ssize_t = _agreeing(pair, at, -1, window)
    length: cython.Py_ssize_t = before + _agreeing(pair, at, 1, window)
    first: Point = _moved(at, -before, -before)
    if length < window or _is_known(pair, first, length, False):
        return 0
    match: Match = Match(first, _end(pair, at, 1))
    i: cython.Py_ssize_t
    for i in range(pair.count):
        if _overlap(pair.open[i], match) and pair.open[i].first.ours <= first.ours:
            return _remember(pair, match, out)  # going back over that again would be quadratic
    match.first = _end(pair, first, -1)
    return _remember(pair, match, out)


def extend(
    ours: Tokens,
    theirs: Tokens,
    our_places: uint64_t[::1],
    their_places: uint64_t[::1],
    are_windows: cython.uchar[::1],
    words: cython.Py_ssize_t,
    size: cython.Py_ssize_t,
) -> object:
    """The matches, as [match, (row, first token, stop), (ours, theirs)].

    Places are row << 32 | token. The candidates of a pair come together, in the order of ours.
    """
    out: Buffer = Buffer()
    pair = cython.declare(Pair)
    at: cython.pointer[Pair] = cython.address(pair)
    pair.count = 0
    i: cython.Py_ssize_t
    with cython.nogil:
        for i in range(len(our_places)):
            our_row: uint64_t = our_places[i] >> 32
            their_row: uint64_t = their_places[i] >> 32
            if i == 0 or our_row != pair.rows[0] or their_row != pair.rows[1]:
                while pair.count:
                    _close(at, pair.count - 1, out)
                pair.rows[0], pair.rows[1] = our_row, their_row
                pair.ours, pair.theirs = ours.sequences[our_row], theirs.sequences[their_row]
                pair.window = words if pair.ours.width == WORD else size
                # Only a short reference is a candidate while shorter than a window.
                pair.window = min(pair.window, pair.ours.length, pair.theirs.length)
            point: Point = Point(
                cython.cast(int64_t, our_places[i] - (our_row << 32)),
                cython.cast(int64_t, their_places[i] - (their_row << 32)),
            )
            # A file that has changed is read as empty.
            exists: cython.bint = (
                point.ours < pair.ours.length and point.theirs < pair.theirs.length
            )
            if exists and pair.ours.width == pair.theirs.width:
                _try(at, point, are_windows[i], out)
        while pair.count:
            _close(at, pair.count - 1, out)
    return out.rows(6).view("i8").reshape(-1, 3, 2)
