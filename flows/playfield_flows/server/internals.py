"""Everything that leans on what Prefect does not promise. Each part has a way on for a Prefect that differs."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from importlib import import_module
from typing import Any

_DIFFERENT = (ImportError, AttributeError, TypeError)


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


async def server_app() -> tuple[Any, bool]:
    """Prefect's server, and whether it has to go through its own start-up, which migrates its database."""
    from prefect.server.api.server import create_app

    try:
        await _create_tables()
    except Exception:
        return create_app(ephemeral=True), True
    return create_app(ephemeral=True), False


async def _create_tables() -> None:
    """Far quicker than replaying the migrations."""
    from prefect.server.database import orm_models, provide_database_interface

    for table in orm_models.Base.metadata.tables.values():  # some plain indexes share a name; none is needed
        table.indexes = {index for index in table.indexes if index.unique}
    async with (await provide_database_interface().engine()).begin() as connection:
        await connection.run_sync(orm_models.Base.metadata.create_all)
