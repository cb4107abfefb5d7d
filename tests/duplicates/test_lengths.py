import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from fuzzyhash.duplicates.stages.text_lengths import file_length

pieces = st.sampled_from(
    ["?", "?" * 300, "\r", "\n", "é", "한", "\U0001d15e", "\ud800", "word " * 30]
)


@given(st.lists(pieces | st.text(max_size=5)).map("".join))
def test_a_files_length_is_that_of_its_decomposed_text(text):
    plain = unicodedata.normalize("NFD", text).replace("\r\n", "\n").replace("?", "")
    assert file_length(text) == len(plain)
