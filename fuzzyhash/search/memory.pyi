from fuzzyhash.buckets.keys import KeyMaker
from fuzzyhash.search.entries import Entries
from fuzzyhash.search.packer import Packer

def MemoryEntries(packer: Packer, keys: KeyMaker) -> Entries: ...
