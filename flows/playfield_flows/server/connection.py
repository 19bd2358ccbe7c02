"""Flows that find their own server."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

from prefect import Flow, settings
from prefect.client.orchestration import get_client
from prefect.events.clients import NullEventsClient
from prefect.events.worker import EventsWorker

from playfield import PlayfieldError
from playfield_flows.server.private import private_server, stop_private_server

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

_private_in_use: list[None] = []  # an entry for each flow


class _SelfServingFlow(Flow[Arguments, Outcome]):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with connected():
            return super().__call__(*args, **kwargs)


def flow(function: Callable[Arguments, Outcome]) -> Flow[Arguments, Outcome]:
    """An ordinary Prefect flow that, with no server configured, uses the private one."""
    return _SelfServingFlow(function, persist_result=False, validate_parameters=False)


@contextmanager
def connected() -> Iterator[None]:
    url = settings.get_current_settings().api.url
    if url is None:
        with _private():
            yield
        return
    if not is_private():
        stop_private_server()  # it may have been started on the chance that it was needed
        _check_configured(url)
    yield


def is_private() -> bool:
    return bool(_private_in_use)


@contextmanager
def _private() -> Iterator[None]:
    server = private_server()
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    if exempt != "*" and "127.0.0.1" not in exempt.split(","):  # a proxy would carry requests off the machine
        exempt = f"{exempt},127.0.0.1".lstrip(",")
    os.environ.update(no_proxy=exempt, NO_PROXY=exempt)
    overrides: dict[Any, Any] = {
        settings.PREFECT_API_URL: server.url,
        settings.PREFECT_API_AUTH_STRING: server.password,
        settings.PREFECT_LOGGING_TO_API_ENABLED: False,
    }
    # Nobody will look at this server's logs or events, so none are sent.
    EventsWorker.set_client_override(NullEventsClient)
    _private_in_use.append(None)
    try:
        with settings.temporary_settings(overrides):
            yield
    finally:
        _private_in_use.pop()
        if not _private_in_use:
            EventsWorker.set_client_override(None)


def _check_configured(url: str) -> None:
    with settings.temporary_settings({settings.PREFECT_CLIENT_MAX_RETRIES: 0}):
        problem = get_client(sync_client=True, httpx_settings={"timeout": 10}).api_healthcheck()
    if problem:
        raise PlayfieldError(
            f"The Prefect server at {url} does not answer ({problem}). "
            "Start it, or unset PREFECT_API_URL to run without one."
        )
