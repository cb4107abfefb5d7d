from fuzzyhash.buckets.keys import KeyMaker
from fuzzyhash.digests.digest import Scheme

class BlockKeys(KeyMaker):
    def __init__(self, scheme: Scheme, blocks: int) -> None: ...
