"""What is shown only on a terminal."""

import os
import sys
from functools import partial

import pytest
import tqdm

from fuzzyhash.cli.terminal import progress_bar


def test_the_bar_leaves_room_for_the_echo_of_an_interrupt(monkeypatch):
    termios = pytest.importorskip("termios")
    screen, device = os.openpty()
    termios.tcsetwinsize(device, (24, 60))
    at_once = partial(lambda bar, **options: bar(**options | {"delay": 0}), tqdm.tqdm)
    monkeypatch.setattr(tqdm, "tqdm", at_once)
    with open(device, "w", encoding="utf-8") as terminal, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", terminal)
        with progress_bar() as progress:
            progress("reading", 1, 2)
        shown = os.read(screen, 4096).decode()
    os.close(screen)
    assert "reading" in shown
    assert max(map(len, shown.split("\r"))) + len("^C") < 60
