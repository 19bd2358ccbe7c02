"""Everything that leans on what Prefect does not promise. Each part has a way on for a Prefect that differs."""

import sys
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property, partial, wraps
from hmac import compare_digest
from importlib import import_module
from types import ModuleType
from typing import Any

_DIFFERENT = (ImportError, AttributeError, TypeError)
_WHOLE = "prefect.server.api.server"
_USUAL_HANDLERS = {
    "prefect.server.api.admin": ("read_version", "read_server_default_result_storage"),
    "prefect.server.api.flows": ("create_flow",),
    "prefect.server.api.flow_runs": ("create_flow_run", "read_flow_run", "set_flow_run_state"),
}


@cache
def send_no_events(when: Callable[[], bool]) -> None:
    """Nobody will look at the private server's events. Otherwise they are sent, which only takes longer."""
    with suppress(*_DIFFERENT):
        events = import_module("prefect.events.utilities")
        usually = events.should_emit_events
        vars(events)["should_emit_events"] = lambda: not when() and usually()


@cache
def use_no_proxy(to: Callable[[str], bool]) -> None:
    """httpx fails on a kind of proxy that it does not know, even for a host in NO_PROXY, which is the way otherwise."""

    def direct(make: Callable[..., None]) -> Callable[..., None]:
        @wraps(make)
        def made(*args: Any, **options: Any) -> None:
            make(*args, **options | ({"trust_env": False} if to(str(options.get("base_url"))) else {}))

        return made

    with suppress(*_DIFFERENT):
        clients = import_module("prefect.client.base")
        for client in (clients.PrefectHttpxSyncClient, clients.PrefectHttpxAsyncClient):
            client.__init__ = direct(client.__init__)


@contextmanager
def models_built_on_use() -> Iterator[None]:
    """For pydantic models defined meanwhile. A run uses few of Prefect's many hundreds."""
    from pydantic import BaseModel

    BaseModel.model_config["defer_build"] = True
    try:
        yield
    finally:
        del BaseModel.model_config["defer_build"]


async def server_app(password: str) -> tuple[Any, bool]:
    """Prefect's server, and whether it has to go through its own start-up, which migrates its database."""
    try:
        with models_built_on_use():
            await _create_tables()
    except Exception:
        return _whole_server(), True
    try:
        with models_built_on_use():
            return _LeanServer(password), False
    except Exception:
        return _whole_server(), False


def _whole_server() -> Any:
    return _whole_module().create_app(ephemeral=True)


def _whole_module() -> ModuleType:
    if isinstance(sys.modules.get(_WHOLE), _NotYetImported):
        del sys.modules[_WHOLE]
    return import_module(_WHOLE)


class _NotYetImported(ModuleType):
    """Each change of state imports the whole server for one function, which only a failure calls."""

    def is_client_retryable_exception(self, error: Exception) -> Any:
        return _whole_module().is_client_retryable_exception(error)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(_whole_module(), name)


class _LeanServer:
    """Prefect's own handlers for what every flow run asks. The rest of its server is set up if it is ever asked for."""

    def __init__(self, password: str) -> None:
        from fastapi import FastAPI
        from prefect.server.utilities.server import PrefectRouter

        self._authorization = b"Basic " + b64encode(password.encode())
        self._put_off: list[Callable[[], None]] = []
        self._usual = PrefectRouter(prefix="/api")
        add = PrefectRouter.add_api_route

        def put_off(router: Any, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
            self._put_off.append(partial(add, router, path, endpoint, **options))
            if endpoint.__name__ in _USUAL_HANDLERS.get(endpoint.__module__, ()):
                add(self._usual, router.prefix + path, endpoint, **options)

        PrefectRouter.add_api_route = put_off  # type: ignore[assignment, method-assign]
        try:
            for module in _USUAL_HANDLERS:
                import_module(module)
            self._lean = FastAPI(routes=self._usual.routes, openapi_url=None)
        except Exception:
            self._add_the_rest()
            raise
        finally:
            PrefectRouter.add_api_route = add  # type: ignore[method-assign]
        sys.modules.setdefault(_WHOLE, _NotYetImported(_WHOLE))

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        is_ours = compare_digest(dict(scope["headers"]).get(b"authorization", b""), self._authorization)
        is_usual = any(route.matches(scope)[0].name == "FULL" for route in self._usual.routes)
        app = self._lean if is_ours and is_usual else self._whole  # which also refuses a wrong password
        await app(scope, receive, send)

    @cached_property
    def _whole(self) -> Any:
        self._add_the_rest()
        return _whole_server()

    def _add_the_rest(self) -> None:
        for add_route in self._put_off:
            add_route()


async def _create_tables() -> None:
    """Far quicker than replaying the migrations."""
    from prefect.server.database import orm_models, provide_database_interface

    for table in orm_models.Base.metadata.tables.values():  # some plain indexes share a name; none is needed
        table.indexes = {index for index in table.indexes if index.unique}
    async with (await provide_database_interface().engine()).begin() as connection:
        await connection.run_sync(orm_models.Base.metadata.create_all)
