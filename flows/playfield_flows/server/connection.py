"""Which server a flow reports to, and what to say when that goes wrong."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit
from urllib.request import getproxies, getproxies_environment, proxy_bypass

import httpx
from prefect import get_client, settings
from prefect.context import FlowRunContext, TaskRunContext

from playfield import PlayfieldError
from playfield_flows.server import internals
from playfield_flows.server.private import CLIENT_SETTINGS, is_private_url, private_server

_REFUSALS = {
    401: "Check PREFECT_API_AUTH_STRING, or PREFECT_API_KEY for Prefect Cloud",
    403: "Check that PREFECT_API_KEY or PREFECT_API_AUTH_STRING may run flows there",
}
_OR_WITHOUT = "or unset PREFECT_API_URL to run without a server."


def is_private() -> bool:
    return is_private_url(settings.get_current_settings().api.url)


def configured_url() -> str | None:
    """Of the user's own server."""
    return None if is_private() else settings.get_current_settings().api.url or None


@contextmanager
def connected() -> Iterator[None]:
    """To the server of the flow or task that is calling, else to the configured one, else to the private one."""
    is_nested = bool(FlowRunContext.get() or TaskRunContext.get())
    if not is_nested and not configured_url():
        with _private():
            yield
        return
    if not is_nested:
        check_configured()
    with refusals_explained():
        yield


def check_configured() -> None:
    """Prefect would try again for minutes, and end in a traceback."""
    if not (url := configured_url()):
        return
    try:
        with (
            refusals_explained(),
            settings.temporary_settings({settings.PREFECT_CLIENT_MAX_RETRIES: 0}),
            get_client(sync_client=True, httpx_settings={"timeout": 30}) as client,
        ):
            client.hello()  # unlike the health check, it needs the password
    except PlayfieldError:
        raise
    except Exception as error:  # a proxy's faults are of many kinds
        cause = str(error).partition("\n")[0]
        if isinstance(error, httpx.HTTPStatusError):
            cause = _status(error.response)
        raise PlayfieldError(f"The Prefect server at {_shown(url)} does not answer ({cause}). {_advice(url)}") from None


@contextmanager
def refusals_explained() -> Iterator[None]:
    try:
        yield
    except httpx.HTTPStatusError as error:
        url, advice = configured_url(), _REFUSALS.get(error.response.status_code)
        if not url or not advice or not _shown(str(error.request.url)).startswith(_shown(url)):
            raise
        refusal = f"The Prefect server at {_shown(url)} refused the request ({_status(error.response)})."
        raise PlayfieldError(f"{refusal} {advice}, {_OR_WITHOUT}") from None


@contextmanager
def _private() -> Iterator[None]:
    server = private_server()
    own = CLIENT_SETTINGS | {"PREFECT_API_URL": server.url, "PREFECT_API_AUTH_STRING": server.password}
    internals.send_no_events(when=is_private)
    internals.use_no_proxy(to=is_private_url)
    with settings.temporary_settings({getattr(settings, name): value for name, value in own.items()}):
        yield


def _advice(url: str) -> str:
    if getproxies().keys() - {"no"} and not proxy_bypass(urlsplit(url).hostname or url):
        return f"A proxy is set. Start the server, name it in NO_PROXY, {_OR_WITHOUT}"
    return f"Start it, {_OR_WITHOUT}"


def _status(response: httpx.Response) -> str:
    return f"{response.status_code} {response.reason_phrase}"


def _shown(url: str) -> str:
    """Without any password."""
    return re.sub(r"(?<=//)[^/]*@", "", url)


def _exempt_loopback_from_proxies() -> None:
    """A user's flow that calls ours runs on Prefect's temporary server, which no proxy can reach."""
    proxies = getproxies_environment()
    if proxies.keys() - {"no"} and not configured_url() and not proxy_bypass("127.0.0.1"):
        exempt = f"{proxies.get('no', '')},127.0.0.1".lstrip(",")
        os.environ.update(no_proxy=exempt, NO_PROXY=exempt)


_exempt_loopback_from_proxies()
