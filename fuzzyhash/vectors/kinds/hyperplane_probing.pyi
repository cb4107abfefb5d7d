from typing import final

from fuzzyhash.vectors.searcher import Searcher

MAX_BITS: int

@final
class HyperplaneSearcher(Searcher): ...
