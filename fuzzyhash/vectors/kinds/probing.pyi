from typing import final

from fuzzyhash.vectors.searcher import Searcher

@final
class CellSearcher(Searcher): ...

@final
class RadialSearcher(Searcher): ...
