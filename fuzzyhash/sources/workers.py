"""Run an extractor in a process of its own, under limits on memory and time.

Extractors hold the GIL, PDFium is not thread-safe, and a hostile file can crash a parser or make
it swell. Each thread that asks at the same time gets a worker, which lives until this process ends.
`multiprocessing` would run the main script again, and one crash would break its whole pool.
"""

import atexit
import marshal
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import IO, Any, TypeVar, cast

Result = TypeVar("Result")

MAX_MEMORY = 2 << 30
MAX_SECONDS = 300  # of processor time, for one call
_LENGTH_BYTES = 8

_idle: list["_Worker"] = []
_is_worker = False


class WorkerDiedError(Exception):
    def __str__(self) -> str:
        return f"crashed, or passed its limit of {MAX_MEMORY >> 30} GiB or {MAX_SECONDS} seconds"


def call_apart(function: Callable[..., Result], *arguments: object) -> Result:
    """Call a module's function in a worker. Only built-in types can be passed and returned."""
    if _is_worker:
        _limit_time()
        return function(*arguments)
    worker = _living_worker()
    try:
        _send(worker.requests, (function.__module__, function.__name__, arguments))
        result: Result = _receive(worker.replies)
    except BaseException as error:
        worker.stop()
        if isinstance(error, EOFError | BrokenPipeError):
            raise WorkerDiedError from None
        raise
    _idle.append(worker)
    return result


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )
        self.requests = cast(IO[bytes], self.process.stdin)
        self.replies = cast(IO[bytes], self.process.stdout)
        # To write to one that never started would end this process too, by SIGPIPE.
        if not self.replies.read(1):
            self.stop()
            raise WorkerDiedError

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:
            pass  # leaving closes the pipes and waits


def _living_worker() -> _Worker:
    with suppress(IndexError):
        while (worker := _idle.pop()).process.poll() is not None:
            worker.stop()
        return worker
    return _Worker()


@atexit.register
def _stop_workers() -> None:
    while _idle:
        _idle.pop().stop()


if hasattr(os, "register_at_fork"):  # two processes must not talk to one worker
    os.register_at_fork(after_in_child=_idle.clear)


def _send(pipe: IO[bytes], value: Any) -> None:
    data = marshal.dumps(value)
    pipe.writelines([len(data).to_bytes(_LENGTH_BYTES), data])
    pipe.flush()


def _receive(pipe: IO[bytes]) -> Any:
    return marshal.loads(pipe.read(int.from_bytes(pipe.read(_LENGTH_BYTES))))


def serve() -> None:
    """The life of a worker. Any error ends it, and so does the end of its input."""
    global _is_worker
    _is_worker = True
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not get among the replies
    _limit_memory()
    replies.write(b"\n")
    replies.flush()
    while True:
        module, name, arguments = _receive(sys.stdin.buffer)
        _send(replies, call_apart(getattr(import_module(module), name), *arguments))


def _limit_memory() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))


def _limit_time() -> None:
    if sys.platform != "win32":  # the signal's default action ends even a loop in C
        signal.setitimer(signal.ITIMER_PROF, MAX_SECONDS)
