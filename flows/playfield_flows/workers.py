"""Dask workers, through Prefect's client for Dask."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import partial
from typing import Any

import cloudpickle
from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext, TaskRunContext

from playfield import PlayfieldError
from playfield.engine.helpers import KEEPING_MEMORY, send_plugin_files_whole
from playfield.engine.run import Job, Workers
from playfield_flows.jobs import call_packed
from playfield_flows.server.connection import configured_url

_PATIENCE_SECONDS = 120  # for the first worker to join
_LOCAL = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1, "silence_logs": logging.ERROR}


def _packed(function: Callable[..., Any], *arguments: Any) -> bytes:
    """Dask would pickle a plugin that is a file by its name, which workers cannot import."""
    packed: bytes = cloudpickle.dumps(partial(function, *arguments))
    return packed


class _PlainJobs:
    """With no server configured, there is none that workers could reach."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Job:
        job: Job = self._client.submit(call_packed, _packed(function, *arguments), pure=False)
        return job


class _TaskRuns:
    """Each job is a task run of the flow's, on the user's server."""

    def __init__(self, client: Any) -> None:
        self._client = client
        # Prefect sends the context along with each job, so it must hold neither the open run nor the flow's arguments.
        with ExitStack() as stack:
            for caller in filter(None, (FlowRunContext.get(), TaskRunContext.get())):
                stack.enter_context(caller.model_copy(update={"parameters": {}}))
            self._context = copy_context()

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Job:
        work = task(name=function.__name__.strip("_"), cache_policy=NO_CACHE, persist_result=False)(call_packed)
        job: Job = self._context.run(self._client.submit, work, _packed(function, *arguments), pure=False)
        return job


@contextmanager
def _local_cluster() -> Iterator[Any]:
    import dask
    from distributed import LocalCluster

    environment = "distributed.nanny.pre-spawn-environ"
    with (
        dask.config.set({environment: dask.config.get(environment) | KEEPING_MEMORY}),
        LocalCluster(**_LOCAL) as cluster,
    ):
        yield cluster


@contextmanager
def dask_workers(address: str) -> Iterator[Workers]:
    """Those of the scheduler at `address`; for `local`, a process for each core, on loopback."""
    try:
        from prefect_dask import PrefectDaskClient  # its task runner would prefer any default client to the address
    except ImportError:
        raise PlayfieldError('--dask needs prefect-dask. In the clone, run: pip install ".[dask]"') from None
    send_plugin_files_whole()
    with ExitStack() as stack:
        try:
            cluster = stack.enter_context(_local_cluster()) if address == "local" else address
            client = stack.enter_context(PrefectDaskClient(cluster, set_as_default=False))
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except (OSError, ValueError) as error:
            raise PlayfieldError(f"No Dask worker can be reached at {address}: {error}") from None
        yield _TaskRuns(client) if configured_url() else _PlainJobs(client)
