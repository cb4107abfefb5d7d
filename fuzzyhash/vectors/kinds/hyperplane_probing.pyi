from fuzzyhash.vectors.searcher import Searcher

MAX_BITS: int

class HyperplaneSearcher(Searcher): ...
