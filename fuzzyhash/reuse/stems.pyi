from typing import final

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.reuse.tokens import Tokens

@final
class Stems:
    def __init__(self, tokens: Tokens) -> None: ...

def phrases(tokens: Tokens) -> NDArray[np.uint64]: ...
