"""Dask workers, through Prefect's task runner."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import partial
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from playfield import PlayfieldError
from playfield.engine.run import Job, Workers


def _call(work: Callable[[], Any]) -> Any:
    return work()


class _DaskWorkers:
    def __init__(self, runner: Any) -> None:
        self._runner = runner
        self._context = copy_context()  # the flow's: a task's would send its arguments, the open run among them

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Job:
        work = task(name=function.__name__.strip("_"), cache_policy=NO_CACHE, persist_result=False)(_call)
        job: Job = self._context.run(self._runner.submit, work, {"work": partial(function, *arguments)})
        return job


@contextmanager
def dask_workers(address: str) -> Iterator[Workers]:
    """Those of the scheduler at `address`; for `local`, a process for each core, on loopback."""
    try:
        import cloudpickle
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise PlayfieldError('--dask needs prefect-dask. In the clone, run: pip install ".[dask]"') from None
    for name in (name for name in list(sys.modules) if name.startswith("playfield_file_")):
        cloudpickle.register_pickle_by_value(sys.modules[name])  # workers cannot import a plugin that is a file
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1, "silence_logs": logging.ERROR}
    runner = DaskTaskRunner(cluster_kwargs=local) if address == "local" else DaskTaskRunner(address=address)
    with ExitStack() as stack:
        try:
            stack.enter_context(runner).client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError) as error:
            raise PlayfieldError(f"No Dask worker can be reached at {address}: {error}") from None
        yield _DaskWorkers(runner)
