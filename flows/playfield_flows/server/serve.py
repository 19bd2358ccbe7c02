"""The private server's process. It prints its port, serves on loopback, and ends when its input closes.

Its database is in memory: the registry, not Prefect, is the record of a run.
"""

import asyncio
import gc
import os
import socket
import threading


def main() -> None:
    # A read that is pending on standard input itself can stall imports on Windows.
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_exit_on_close, args=(lifeline,), daemon=True).start()
    gc.disable()  # collecting while importing costs a third of the time and frees nothing
    asyncio.run(_serve(socket.create_server(("127.0.0.1", 0))))


def _exit_on_close(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(0)


async def _serve(listener: socket.socket) -> None:
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.server.database import orm_models, provide_database_interface

    # Far quicker than replaying Prefect's migrations. Some plain indexes share a name; none is needed.
    for table in orm_models.Base.metadata.tables.values():
        table.indexes = {index for index in table.indexes if index.unique}
    async with (await provide_database_interface().engine()).begin() as connection:
        await connection.run_sync(orm_models.Base.metadata.create_all)
    config = uvicorn.Config(create_app(ephemeral=True), lifespan="off", log_config=None, access_log=False)
    gc.freeze()
    gc.enable()
    print(listener.getsockname()[1], flush=True)
    await uvicorn.Server(config).serve([listener])


if __name__ == "__main__":
    main()
