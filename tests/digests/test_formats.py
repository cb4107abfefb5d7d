"""Digests that users have stored must stay readable, and equal to those computed today."""

import json
from pathlib import Path

import pytest

import fuzzyhash as fh

SAMPLES = (Path(__file__).parent.parent / "formats/digests-1.jsonl").read_text().splitlines()


@pytest.mark.parametrize("line", SAMPLES, ids=range(len(SAMPLES)))
def test_a_stored_digest_equals_a_fresh_one(line):
    sample = json.loads(line)
    data = sample["input"].encode() if sample["kind"] == "bytes" else sample["input"]
    fresh = getattr(fh, sample["method"])(data, **sample["options"])
    assert fh.parse(sample["text"]) == fresh
    assert (str(fresh), bytes(fresh).hex()) == (sample["text"], sample["bytes"])
