"""Run the stages on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fuzzyhash.duplicates.execution.job import Executor
from fuzzyhash.errors import FuzzyHashError, MissingExtraError, OptionError

try:
    from distributed import Client, KilledWorker
except ImportError:
    raise MissingExtraError("--scheduler", "cluster") from None

PATIENCE = 10  # seconds for the scheduler to answer


@contextmanager
def dask_executor(address: str, tell: Callable[[str], None]) -> Iterator[Executor]:
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OptionError(f"no Dask scheduler answers at {address}: {error}") from None
    with client, warnings.catch_warnings():
        # The task that writes the output takes the offsets of all records along, on purpose.
        warnings.filterwarnings("ignore", "Sending large graph")
        if not client.nthreads():
            tell(f"waiting for a worker to join {address}")
        try:
            yield client.get_executor(pure=False)
        except KilledWorker:
            raise FuzzyHashError(
                "one task has killed several workers, perhaps for lack of memory: lower --memory "
                "to what one worker has, and run the same command again to resume"
            ) from None
