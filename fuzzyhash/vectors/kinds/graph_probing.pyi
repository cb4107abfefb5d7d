from typing import final

from fuzzyhash.vectors.searcher import Searcher

@final
class GraphSearcher(Searcher): ...
