"""A process for each core of this machine. Threads gain little on many recordings: they queue for the interpreter."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import Pipe, current_process, resource_tracker
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any

from playfield.model.errors import PlayfieldError

_LEAST_FILES, _LEAST_BYTES = 16, 1 << 25  # less is done before the processes have started
_MOST_PROCESSES = 8
# Else glibc hands each recording's arrays back to the system, and fetches them again for the next.
KEEPING_MEMORY = dict.fromkeys(("MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"), str(1 << 25))
_SETTINGS = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    **KEEPING_MEMORY,
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # a large recording is no leak
}


class Helpers:
    """They start with the first job, and end with `stop` or with this process, however that ends."""

    def __init__(self, count: int) -> None:
        from loky import ProcessPoolExecutor  # Python's own would run the user's script again in each process

        send_plugin_files_whole()
        self._lifeline = Pipe(duplex=False)
        self._pool = ProcessPoolExecutor(count, initializer=_follow, initargs=self._lifeline[:1], env=_SETTINGS)

    @classmethod
    def for_files(cls, sizes: list[int]) -> "Helpers | None":
        if len(sizes) < _LEAST_FILES or sum(sizes) < _LEAST_BYTES or current_process().daemon:
            return None
        from loky import cpu_count

        return cls(count) if (count := min(cpu_count(), _MOST_PROCESSES)) > 1 else None

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> "_Job":
        try:
            with _deaf_to_ctrl_c():
                return _Job(self._pool.submit(function, *arguments))
        except BrokenExecutor as error:
            raise _lost() from error

    def stop(self) -> None:
        self._pool.shutdown(kill_workers=True)
        for end in self._lifeline:
            end.close()


class _Job:
    def __init__(self, outcome: Future[Any]) -> None:
        self._outcome = outcome

    def result(self) -> Any:
        try:
            return self._outcome.result()
        except BrokenExecutor as error:
            raise _lost() from error


def send_plugin_files_whole() -> None:
    """A plugin that is a file would be pickled by its name, which other processes cannot import."""
    import cloudpickle

    for name in (name for name in list(sys.modules) if name.startswith("playfield_file_")):
        cloudpickle.register_pickle_by_value(sys.modules[name])


def _lost() -> PlayfieldError:
    return PlayfieldError(
        "A process that shared the work has died, perhaps for lack of memory. "
        "With LOKY_MAX_CPU_COUNT=1 in the environment, one process does it all."
    )


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """So are the processes that start meanwhile, from their first moment. Windows has no such thing."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            resource_tracker.ensure_running()  # else the first process starts it, which lifts the block
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _follow(lifeline: Connection) -> None:
    """Ctrl-C is for the run's own process to act on."""

    def end_with_it() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_it, daemon=True).start()
