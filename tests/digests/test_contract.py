"""What every method promises."""

import contextlib
import os
import pickle
import random
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fuzzyhash as fh
from fuzzyhash.digests.batch import Digests
from fuzzyhash.digests.methods import DATA_METHODS, METHODS
from tests.pictures import picture_of

of_any_data = pytest.mark.parametrize("method", DATA_METHODS)


@pytest.fixture(params=METHODS)
def method(request):
    return request.param


def input_for(method, data):
    return picture_of(data) if method == "pdq" and isinstance(data, bytes) else data


def maker(method):
    return lambda data, **options: getattr(fh, method)(input_for(method, data), **options)


@pytest.fixture
def make(method):
    return maker(method)


def noise(seed, length=4000):
    return random.Random(seed).randbytes(length)


def family(count):
    """Inputs from nearly equal to unrelated."""
    return [noise(0)[: 4000 - 97 * n] + noise(n + 1, 120 * n) for n in range(count)]


def test_equal_near_and_unrelated(make):
    a, same, near = make(noise(1)), make(noise(1)), make(noise(1) + b"!")
    assert (a == same, hash(a) == hash(same), a.compare(same), a.distance(same)) == (1, 1, 1.0, 0)
    assert a.compare(near) == near.compare(a) >= a.scheme.threshold
    assert not a.degenerate
    unrelated = [make(noise(seed)) for seed in range(2, 40)]
    assert a not in unrelated
    assert 0 <= np.mean([a.compare(other) for other in unrelated]) < 0.1


def test_similarity_falls_as_distance_grows(make):
    first, *others = map(make, family(40))
    measured = sorted((first.distance(other), first.compare(other)) for other in others)
    similarities = [similarity for _, similarity in measured]
    assert similarities == sorted(similarities, reverse=True)
    assert similarities == pytest.approx([first.scheme.similarity_of(d) for d, _ in measured])
    assert len(set(similarities)) > 5


def test_text_byte_and_pickled_forms(make):
    digest = make(noise(1))
    assert fh.parse(str(digest)) == fh.parse(f" {digest}\r\n") == digest
    assert type(digest).from_bytes(bytes(digest), **digest.settings) == digest
    assert pickle.loads(pickle.dumps(digest)) == digest
    for damaged in (b"", bytes(digest)[:3], bytes(digest) + bytes(3)):
        with pytest.raises(fh.InputError):
            type(digest).from_bytes(damaged, **digest.settings)


def test_digests_are_immutable_and_made_only_by_functions(make):
    digest = make(noise(1))
    with pytest.raises(AttributeError):
        digest.packed = b""
    with pytest.raises(fh.InputTypeError):
        type(digest)()


def test_any_buffer_is_bytes(method, make):
    data = input_for(method, noise(1))
    assert make(noise(1)) == make(bytearray(data)) == make(memoryview(data))


@of_any_data
def test_a_lone_surrogate_has_a_digest(make, corpora):
    text = (corpora / "docs/handbook/backups.md").read_text(encoding="utf-8")
    assert make(text + "\ud800").compare(make(text)) > 0.8


def test_slips_are_refused_with_the_remedy(make, tmp_path):
    with pytest.raises(fh.InputTypeError, match="digest_file"):
        make(tmp_path)
    with pytest.raises(fh.InputTypeError, match="parse"):
        make(noise(1)).distance(str(make(noise(1))))


def test_other_methods_are_incompatible(method, make):
    for other in set(METHODS) - {method}:
        with pytest.raises(fh.IncompatibleError, match="method"):
            make(noise(1)).distance(maker(other)(noise(1)))


@pytest.mark.parametrize("make", [fh.minhash, fh.simhash])
@pytest.mark.parametrize("option", [{"seed": 2}, {"size": 256}, {"shingle": "chars:5"}])
def test_other_settings_are_incompatible(make, option):
    for compare in (fh.Digest.compare, lambda a, b: fh.compare_many(a, [a, b])):
        with pytest.raises(fh.IncompatibleError, match=next(iter(option))):
            compare(make("oak and elm"), make("oak and elm", **option))


def streamed(method, pieces, **options):
    stream = fh.hasher(method, **options)
    for piece in pieces:
        stream.update(piece)
    return stream.digest()


@of_any_data
def test_how_a_stream_is_cut_does_not_matter(method, make):
    data = noise(1, 300)
    for cut in range(301):
        assert streamed(method, [data[:cut], data[cut:]]) == make(data)
    for step in range(1, 11):
        assert streamed(method, [data[i : i + step] for i in range(0, 300, step)]) == make(data)


@of_any_data
def test_a_stream_goes_on_after_a_digest(method, make):
    stream = fh.hasher(method)
    stream.update(noise(1))
    assert stream.digest() == stream.digest() == make(noise(1))
    stream.update(noise(2, 90_000))
    assert stream.digest() == make(noise(1) + noise(2, 90_000))


@pytest.mark.parametrize("method", ["minhash", "simhash"])
def test_text_may_be_cut_inside_a_character(method, make):
    text = "Ångström wrote 河流 and 🙂 beside the cafe\u0301 door"
    data = text.encode()
    for cut in range(len(data)):
        assert streamed(method, [data[:cut], data[cut:]], shingle="words:3") == make(text)


@of_any_data
def test_a_stream_holds_on_to_nothing(method):
    stream = fh.hasher(method)
    tracemalloc.start()
    for seed in range(50):
        stream.update(noise(seed, 20_000))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 200_000


def test_a_batch_equals_single_calls(method, make):
    def single(data):
        with contextlib.suppress(fh.NoDigestError):
            return make(data)

    inputs = [noise(n, n % 400 or 4000) for n in range(2500)] + [b""]
    expected = list(map(single, inputs))
    inputs = [input_for(method, data) for data in inputs]
    for threads in (1, 3):
        assert list(fh.digest_many(inputs, method=method, threads=threads)) == expected


def test_a_binary_file_equals_its_bytes(method, make, tmp_path):
    data = noise(1, (1 << 20) + 5)
    (tmp_path / "file").write_bytes(input_for(method, data))
    assert fh.digest_file(tmp_path / "file", method=method) == make(data)


@of_any_data
def test_only_the_shingle_methods_decode_a_file(method, make, corpora, tmp_path):
    text = (corpora / "docs/handbook/backups.md").read_text(encoding="utf-8")
    (tmp_path / "wide.txt").write_bytes(data := text.encode("utf-16"))
    digest = fh.digest_file(tmp_path / "wide.txt", method=method)
    assert digest == make(text if digest.settings else data)
    if digest.settings:
        assert fh.digest_file(tmp_path / "wide.txt", method, shingle="bytes:8") == make(data)


@pytest.mark.posix("named pipes")
def test_what_is_not_a_file_is_refused(method, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    for path in (tmp_path, tmp_path / "fifo"):
        with pytest.raises(fh.InputError, match="not a regular file"):
            fh.digest_file(path, method=method)
    with pytest.raises(FileNotFoundError):
        fh.digest_file(tmp_path / "missing", method=method)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "sparse", "wb") as file:
        file.truncate(4_224_281_217)
    with pytest.raises(fh.NoDigestError, match="4,224,281,216"):
        fh.digest_file(tmp_path / "sparse", method="tlsh")


@pytest.mark.parametrize(
    ("many", "one"), [("compare_many", "compare"), ("distance_many", "distance")]
)
def test_tables_equal_single_calls(make, many, one):
    digests = [None, *map(make, family(30)), None]
    many = getattr(fh, many)
    expected = np.array(
        [[getattr(a, one)(b) if a and b else np.nan for b in digests] for a in digests]
    )
    np.testing.assert_array_equal(many(digests), expected)
    np.testing.assert_array_equal(many(digests[2], iter(digests)), expected[2], strict=True)
    for threads in (1, 3):  # wide enough for several tiles
        table = many(digests[:12], Digests.of(digests * 1100), threads=threads)
        np.testing.assert_array_equal(table, np.tile(expected[:12], 1100))


def test_empty_and_oversized_tables(make):
    digest = make(noise(1))
    assert fh.compare_many(digest, []).shape == (0,)
    assert fh.compare_many([], [digest]).shape == (0, 1)
    assert np.isnan(fh.compare_many([None], [digest])).all()
    with pytest.raises(fh.InputError, match="Index"):
        fh.compare_many([digest] * 40_000)
    for slip in ([str(digest)], [digest, "text"], "text", digest):
        with pytest.raises(fh.InputTypeError):
            fh.compare_many(digest, slip)


def test_a_batch_of_text_and_binary_is_not_compared():
    with pytest.raises(fh.IncompatibleError, match="shingle"):
        fh.compare_many(fh.digest_many(["oak", b"oak"]))


@of_any_data
def test_the_binary_samples_match_only_their_kin(method, corpora):
    digests = {path.stem: fh.digest_file(path, method) for path in (corpora / "binary").iterdir()}
    for name, kin in (("ripples", "ripples-retouched"), ("weather", "weather-longer")):
        digest = digests.pop(name)
        assert min(digests, key=lambda other: digest.distance(digests[other])) == kin


@st.composite
def damaged_digests(draw):
    method = draw(st.sampled_from(METHODS))
    text = str(maker(method)(noise(1), **({"size": 4} if method == "minhash" else {})))
    start = draw(st.integers(0, len(text)))
    patch = draw(st.text("0123456789aAfFT:+/=-_ ²٣ß\0\ud800", max_size=4) | st.just("9" * 5000))
    return text[:start] + patch + text[start + draw(st.integers(0, 4) | st.just(999)) :]


@settings(max_examples=400)
@given(damaged_digests() | st.text())
def test_any_string_gives_a_digest_or_a_clear_error(text):
    try:
        digest = fh.parse(text)
    except fh.InputError as error:
        assert "digest" in str(error)
    else:
        assert fh.parse(str(digest)) == digest
        assert digest.compare(digest) == 1.0
