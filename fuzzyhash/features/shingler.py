"""Turn a stream of text or bytes into 64-bit shingle hashes, in O(n) and constant memory.

Each token (a word, sign, character or byte) extends one polynomial hash of the stream, the roll.
The hash of a shingle is the difference of two rolls `width` tokens apart, so its cost does not
depend on the width and no string is built. How the stream is cut does not matter.
"""

# build: also x86-64-v3
# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
from cython.cimports.fuzzyhash.bits import (
    fold_product,
    load64,
    lowest_bit,
    mix,
    popcount,
    prefetch,
    zero_bytes,
)
from cython.cimports.fuzzyhash.features.content import Content, view
from cython.cimports.fuzzyhash.features.folding import (
    Form,
    block_end,
    fold_block,
    fold_in_context,
    learn_block,
)
from cython.cimports.fuzzyhash.features.signs import keep_signs, start_signs
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.string import memcpy, memset

# Entry n keeps the first n of sixteen bytes, as a low and a high word.
_LOW_MASKS = cython.declare(uint64_t[17], [(1 << 8 * min(n, 8)) - 1 for n in range(17)])
_HIGH_MASKS = cython.declare(uint64_t[17], [(1 << 8 * max(n - 8, 0)) - 1 for n in range(17)])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _extend(roll: uint64_t, token: uint64_t) -> uint64_t:
    return roll * cython.cast(uint64_t, 0xD1342543DE82EF95) + token


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _hash_sixteen(before: uint64_t, low: uint64_t, high: uint64_t) -> uint64_t:
    # Each constant holds a byte that UTF-8 lacks, so no word turns a factor to zero.
    return fold_product(
        low ^ before ^ cython.cast(uint64_t, 0xA0761DFF78BD642F),
        high ^ cython.cast(uint64_t, 0xE7037ED1A0FE28DB),
    )


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def start_shingles(
    shingler: cython.pointer[Shingler], unit: Unit, width: cython.Py_ssize_t, seed: uint64_t
) -> cython.void:
    shingler.unit, shingler.form = unit, _form_of(unit)
    shingler.width = width
    # The unit is part of the key, so that text and binary data share no hash.
    shingler.key = mix(mix(seed + 1) + unit + 1)
    shingler.roll = shingler.spelling = Roll(0, 0, False)
    shingler.word_hash = 0
    shingler.word_tail_length = 0
    start_signs(cython.address(shingler.held))
    shingler.power = 1
    i: cython.Py_ssize_t
    for i in range(width):
        shingler.power = _extend(shingler.power, 0)
        shingler.recent[i] = 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _find_starts(
    folded: cython.p_uchar, length: cython.Py_ssize_t, starts: cython.p_ushort
) -> cython.Py_ssize_t:
    """List where words start, from a bit mask of 64 bytes at a time."""
    count: cython.Py_ssize_t = 0
    after_gap: uint64_t = 1
    base: cython.Py_ssize_t
    i: cython.Py_ssize_t
    for base in range(0, length, 64):
        gaps: uint64_t = 0
        for i in range(4):
            gaps |= zero_bytes(folded + base + 16 * i) << 16 * i
        firsts: uint64_t = ~gaps & (gaps << 1 | after_gap)
        after_gap = gaps >> 63
        # Volatile, or the compiler gathers the stores in a vector, which is slower.
        out: cython.pointer[cython.volatile[cython.ushort]] = starts + count
        count += popcount(firsts)
        while firsts:  # twelve at a time, spare ones included: the branch then predicts well
            for i in range(12):
                out[i] = base + lowest_bit(firsts | cython.cast(uint64_t, 0x8000000000000000))
                firsts &= firsts - 1
            out += 12
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _roll_words(
    shingler: cython.pointer[Shingler],
    buffer: cython.pointer[HashBuffer],
    length: cython.Py_ssize_t,
    closed: cython.bint,
) -> cython.Py_ssize_t:
    """Roll the words of the folded block, which lies at offset 16. Unless the block is `closed`,
    a word that touches its end waits for the next block."""
    if shingler.unit == TEXT:
        held = cython.address(shingler.held)
        length = keep_signs(held, buffer.punctuated + 16, length, closed, buffer.folded + 16)
    folded: cython.p_uchar = buffer.folded + 16 - shingler.word_tail_length
    memcpy(folded, shingler.word_tail, shingler.word_tail_length)
    length += shingler.word_tail_length
    memset(folded + length, 0, 80)
    starts: cython.p_ushort = buffer.starts
    count: cython.Py_ssize_t = _find_starts(folded, length, starts)
    unfinished: cython.bint = count and not closed and folded[length - 1]
    count -= unfinished
    rolls: cython.pointer[uint64_t] = buffer.rolls + shingler.width
    roll: uint64_t = shingler.roll.value
    word_hash: uint64_t = shingler.word_hash
    word: cython.p_uchar
    i: cython.Py_ssize_t
    for i in range(count):
        word = folded + starts[i]
        while not zero_bytes(word + 1):
            word_hash = _hash_sixteen(word_hash, load64(word), load64(word + 8))
            word += 16
        rest: cython.size_t = lowest_bit(zero_bytes(word + 1))
        low: uint64_t = load64(word) & _LOW_MASKS[rest + 1]
        high: uint64_t = load64(word + 8) & _HIGH_MASKS[rest + 1]
        roll = rolls[i] = _extend(roll, _hash_sixteen(word_hash, low, high))
        word_hash = 0

    word = folded + (starts[count] if unfinished else length)
    while folded + length - word > 16:
        word_hash = _hash_sixteen(word_hash, load64(word), load64(word + 8))
        word += 16
    memcpy(shingler.word_tail, word, 16)
    shingler.word_tail_length = folded + length - word
    shingler.word_hash = word_hash
    shingler.roll.value = roll
    shingler.roll.tokens += count
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _roll_characters(
    roll: cython.pointer[Roll],
    folded: cython.p_uchar,
    length: cython.Py_ssize_t,
    rolls: cython.pointer[uint64_t],
    spaced: cython.bint,
) -> cython.Py_ssize_t:
    """Roll each character. If `spaced`, a run of gaps counts as one space, except at the ends."""
    value: uint64_t = roll.value
    after_gap: cython.bint = roll.after_gap
    count: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t = 0
    while i < length:
        token: uint64_t = folded[i]
        size: cython.Py_ssize_t = 1
        if token >= 0x80:
            size = 2 + (token >= 0xE0) + (token >= 0xF0)
            token = load64(folded + i) & _LOW_MASKS[size]
        i += size
        if not token:
            after_gap = spaced and roll.tokens + count > 0
            continue
        if after_gap:
            value = rolls[count] = _extend(value, 32)
            count += 1
            after_gap = False
        value = rolls[count] = _extend(value, token)
        count += 1
    roll[0] = Roll(value, roll.tokens + count, after_gap)
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _flush(buffer: cython.pointer[HashBuffer], least: cython.Py_ssize_t) -> cython.int:
    if buffer.count >= least:
        buffer.sink(buffer.sink_state, buffer.hashes, buffer.count)
        buffer.count = 0
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _add_shingles(
    shingler: cython.pointer[Shingler], buffer: cython.pointer[HashBuffer], count: cython.Py_ssize_t
) -> cython.void:
    """Hash the shingles that end at the `count` tokens just rolled."""
    width: cython.Py_ssize_t = shingler.width
    power: uint64_t = shingler.power
    key: uint64_t = shingler.key
    rolls: cython.pointer[uint64_t] = buffer.rolls
    memcpy(rolls, shingler.recent, 8 * width)
    first: cython.Py_ssize_t = min(count, max(0, width - 1 - (shingler.roll.tokens - count)))
    out: cython.pointer[uint64_t] = buffer.hashes + buffer.count
    i: cython.Py_ssize_t
    for i in range(first, count):
        out[i - first] = mix((rolls[i + width] - rolls[i] * power) ^ key)
    buffer.count += count - first
    memcpy(shingler.recent, rolls + count, 8 * width)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _add_weighted_shingles(
    shingler: cython.pointer[Shingler], buffer: cython.pointer[HashBuffer], count: cython.Py_ssize_t
) -> cython.int:
    """Like `_add_shingles`, but one that ends in a digit gives four hashes. Records that read
    alike, such as a series of papers or the houses of a street, are told apart by their numbers."""
    width: cython.Py_ssize_t = shingler.width
    rolls: cython.pointer[uint64_t] = buffer.rolls
    memcpy(rolls, shingler.recent, 8 * width)
    i: cython.Py_ssize_t
    for i in range(max(0, width - 1 - (shingler.roll.tokens - count)), count):
        _flush(buffer, BATCH)
        last: uint64_t = rolls[i + width] - _extend(rolls[i + width - 1], 0)
        hashed: uint64_t = (rolls[i + width] - rolls[i] * shingler.power) ^ shingler.key
        weight: cython.int = 4 if last - 48 < 10 else 1
        for _ in range(weight):
            hashed = mix(hashed)
            buffer.hashes[buffer.count] = hashed
            buffer.count += 1
    memcpy(shingler.recent, rolls + count, 8 * width)
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _fetch_ahead(
    text: cython.pointer[cython.const[Content]], start: cython.Py_ssize_t
) -> cython.void:
    """The processor stops reading ahead while a block is being hashed."""
    line: cython.Py_ssize_t
    for line in range(start * text.stride, min(start + 1024, text.length) * text.stride, 64):
        prefetch(text.data + line)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _form_of(unit: Unit) -> Form:
    if unit == TEXT:
        return Form.FOR_TEXT
    if unit == LETTERS:
        return Form.FOR_LETTERS
    return Form.FOR_WORDS if unit == WORDS else Form.FOR_CHARS


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _feed_text(
    shingler: cython.pointer[Shingler],
    buffer: cython.pointer[HashBuffer],
    text: cython.pointer[cython.const[Content]],
    folded: cython.bint,
    last: cython.bint,
) -> cython.int:
    form: Form = shingler.form
    spelt: Form = Form.FOR_SHORT_TEXT if form == Form.FOR_TEXT else Form.FOR_CHARS
    out: cython.p_uchar = buffer.folded + 16
    if form == Form.FOR_TEXT:
        out = buffer.punctuated + 16
    rolls: cython.pointer[uint64_t] = buffer.rolls + shingler.width
    start: cython.Py_ssize_t = 0
    while start < text.length:
        _flush(buffer, BATCH)
        stop: cython.Py_ssize_t = block_end(text, start)
        closed: cython.bint = last and stop == text.length
        length: cython.Py_ssize_t = fold_block(text, start, stop, form, folded, out)
        _fetch_ahead(text, stop)
        if length < 0:
            with cython.gil:
                if learn_block(text, start, stop):
                    continue
                _feed_in_context(shingler, buffer, fold_in_context(text, start, stop, form), closed)
        elif shingler.unit in (WORDS, TEXT):
            _add_shingles(shingler, buffer, _roll_words(shingler, buffer, length, closed))
            if shingler.roll.tokens < shingler.width:
                length = fold_block(text, start, stop, spelt, True, out)
                _roll_characters(cython.address(shingler.spelling), out, length, rolls, True)
        else:
            spaced: cython.bint = shingler.unit == CHARS
            count = _roll_characters(cython.address(shingler.roll), out, length, rolls, spaced)
            if spaced:
                _add_shingles(shingler, buffer, count)
            else:
                _add_weighted_shingles(shingler, buffer, count)
        start = stop
    return 0


@cython.cfunc
def _feed_in_context(
    shingler: cython.pointer[Shingler],
    buffer: cython.pointer[HashBuffer],
    folded: str,
    last: cython.bint,
) -> cython.int:
    text: Content = view(folded)
    return _feed_text(shingler, buffer, cython.address(text), True, last)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _feed_bytes(
    shingler: cython.pointer[Shingler],
    buffer: cython.pointer[HashBuffer],
    content: cython.pointer[cython.const[Content]],
) -> cython.int:
    rolls: cython.pointer[uint64_t] = buffer.rolls + shingler.width
    start: cython.Py_ssize_t
    i: cython.Py_ssize_t
    for start in range(0, content.length, 1024):
        _flush(buffer, BATCH)
        count: cython.Py_ssize_t = min(content.length - start, 1024)
        roll: uint64_t = shingler.roll.value
        for i in range(count):
            # Adding one keeps leading zeros from vanishing.
            roll = rolls[i] = _extend(roll, content.data[start + i] + 1)
        shingler.roll = Roll(roll, shingler.roll.tokens + count, False)
        _add_shingles(shingler, buffer, count)
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _feed_token_hashes(
    shingler: cython.pointer[Shingler],
    buffer: cython.pointer[HashBuffer],
    content: cython.pointer[cython.const[Content]],
) -> cython.int:
    total: cython.Py_ssize_t = content.length // 8
    start: cython.Py_ssize_t
    i: cython.Py_ssize_t
    for start in range(0, total, 2048):
        buffer.count = min(total - start, 2048)
        for i in range(buffer.count):
            buffer.hashes[i] = mix(load64(content.data + 8 * (start + i)) ^ shingler.key)
        _flush(buffer, 1)
    shingler.roll.tokens += total
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def feed_shingles(
    shingler: cython.pointer[Shingler],
    content: cython.pointer[cython.const[Content]],
    last: cython.bint,
    sink: Sink,
    sink_state: cython.p_void,
) -> cython.int:
    """Pass the shingles of the next piece to `sink`. The piece is what `Shingle.conform` gives."""
    buffer = cython.declare(HashBuffer)
    buffer.sink, buffer.sink_state, buffer.count = sink, sink_state, 0
    pending: cython.pointer[HashBuffer] = cython.address(buffer)
    if shingler.unit == TOKENS:
        return _feed_token_hashes(shingler, pending, content)
    if shingler.unit == BYTES:
        _feed_bytes(shingler, pending, content)
    else:
        _feed_text(shingler, pending, content, False, last)
    if last and (shingler.word_tail_length or shingler.held.waiting):
        _flush(pending, BATCH)
        _add_shingles(shingler, pending, _roll_words(shingler, pending, 0, True))
    if last and shingler.roll.tokens < shingler.width:  # one shingle of all of it
        whole: Roll = shingler.spelling if shingler.unit in (WORDS, TEXT) else shingler.roll
        buffer.hashes[0] = mix(whole.value ^ ~shingler.key)
        buffer.count = whole.tokens > 0
    return _flush(pending, 1)
