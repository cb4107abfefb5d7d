"""What a run of `find_duplicates` will hold, as far as that is known before anything is read."""

from fuzzyhash.duplicates.execution.job import CHECKED_MEMORY
from fuzzyhash.duplicates.execution.memory import Needs
from fuzzyhash.duplicates.run import Settings
from fuzzyhash.sources.inputs import Inputs
from fuzzyhash.sources.opener import LARGE

# Bytes for each file, and for each duplicate: always, with clusters, and with the page.
FILE, DUPLICATE, CLUSTERED, REPORTED = 1000, 96, 150, 2500
PAIR = 130
# The page quotes the documents up to a limit, and takes this much for each byte that it quotes.
QUOTED, MOST_QUOTED = 8, 20_000_000


def needs_of(inputs: Inputs, settings: Settings, report: bool = False) -> Needs:
    matcher, sizes = settings.matcher, inputs.corpus.sizes
    count, largest, are_files = len(sizes), int(sizes.max(initial=0)), inputs.unit == "files"
    checked = 0 if matcher.key_arrays else CHECKED_MEMORY  # without keys, all are checked
    duplicate = DUPLICATE - checked + CLUSTERED * settings.clusters + REPORTED * report
    quotes = QUOTED * min(int(sizes.sum()), MOST_QUOTED) * report
    return Needs(
        held=count * (FILE * are_files + matcher.held_size(settings.pairs)),
        task=matcher.working_memory(min(largest, LARGE) if are_files else largest),
        check=count * checked + matcher.search_memory(sizes),
        if_alike=count * duplicate + quotes + matcher.review_memory(sizes),
        pair=(PAIR + REPORTED * report) * settings.pairs,
    )
