from fuzzyhash.search.entries import Entries
from fuzzyhash.search.intake import Intake
from fuzzyhash.search.keys import Keys

def MemoryEntries(intake: Intake, keys: Keys) -> Entries: ...
