import pytest

from fuzzyhash.reuse.api import scan_files
from tests.reports.test_page import MARKUP
from tests.truth import Writer

pytestmark = pytest.mark.unsanitized


def test_a_passage_is_shown_in_its_places(tab, tmp_path):
    writer = Writer()
    short, long = f"{writer.text(20)} {MARKUP} {writer.text(20)}", writer.text(400)
    texts = {f"{name}.txt": f"{name}\n{short} {writer.text(200)}" for name in "abc"}
    texts |= {f"{name}.txt": f"{long} {writer.text(200)}" for name in "yz"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    for _ in range(2):  # the second run leaves out the first one's page
        with scan_files(tmp_path, report=tab.path):
            tab.open()
    assert tab.texts("#summary dd") == ["5", "2", "5"]
    assert tab.texts("h2") == ["400 words in 2 places", "51 words in 3 places"]
    assert tab.texts("mark")[:2] == [long[:1200], long[-320:]]

    tab.find("#filter").send_keys("ONERROR")
    assert tab.texts("mark") == [short] * 3
    assert tab.texts(".toggle .quiet") == ["line 2"] * 3
    assert tab.texts(".details[hidden]")[0].startswith(f"c\n{short} w")
    tab.click(".toggle", str(tmp_path / "c.txt"))
    assert tab.texts(".details[hidden]") == []
