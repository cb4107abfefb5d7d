"""Made-up texts that follow a template, and unrelated texts of the same sizes."""

import json
import random
import string
from collections.abc import Callable
from functools import cache
from pathlib import Path

from benchmarks.inputs import CACHE

Maker = Callable[[random.Random], str]


@cache
def words() -> list[str]:
    chance = random.Random(0)
    letters = string.ascii_lowercase
    return ["".join(chance.choices(letters, k=chance.randint(3, 9))) for _ in range(50_000)]


def letter(chance: random.Random) -> str:
    """150 words, of which 4 are replaced."""
    chosen = words()[:150]
    for place in chance.sample(range(150), 4):
        chosen[place] = chance.choice(words())
    return " ".join(chosen)


def log_line(chance: random.Random) -> str:
    """One of four kinds, with a random time, address and numbers."""
    number = chance.randrange
    time = f"2026-03-{number(1, 29):02} {number(24):02}:{number(60):02}:{number(60):02}"
    address = f"10.{number(256)}.{number(256)}.{number(256)}"
    event = chance.choice(
        [
            f"INFO sshd: accepted public key for deploy from {address} port {number(65536)}",
            f"WARN pool: connection to {address} timed out after {number(9000)} ms, retrying",
            f"INFO http: GET /api/v2/orders/{number(10**6)} from {address} answered with 200",
            f"ERROR disk: could not write block {number(10**7)} of the volume on {address}",
        ]
    )
    return f"{time} {event}"


def notice(chance: random.Random) -> str:
    """25 words, of which 5 are fields."""
    name, town = chance.choice(words()[:5000]), chance.choice(words()[-500:])
    return (
        f"Dear {name}, your parcel {chance.randrange(10**9)} has arrived at our depot in {town} "
        f"and can be collected until day {chance.randrange(1, 366)} with the pickup code "
        f"{chance.randrange(10**4)} thanks"
    )


def texts(make: Maker, count: int) -> list[str]:
    chance = random.Random(1)
    return [make(chance) for _ in range(count)]


def unrelated(like: list[str]) -> list[str]:
    """Random words, cut to the length of each text."""
    chance = random.Random(2)
    return [" ".join(chance.choices(words(), k=len(text) // 4))[: len(text)] for text in like]


def as_records(name: str, make: Callable[[], list[str]]) -> Path:
    """A JSONL file with the field "text", which is made once."""
    path = CACHE / f"{name}.jsonl"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        unfinished.write_text("".join(json.dumps({"text": text}) + "\n" for text in make()))
        unfinished.rename(path)
    return path
