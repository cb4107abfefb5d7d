from typing import final

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.digests.digest import Scheme
from fuzzyhash.duplicates.matchers.grouping import Grouping
from fuzzyhash.search.hits import Limit

@final
class DigestGrouping(Grouping):
    def __init__(
        self,
        protected: NDArray[np.bool_],
        goal: int,
        scheme: Scheme,
        tags: bytes,
        digests: bytes,
        limit: Limit,
    ) -> None: ...
