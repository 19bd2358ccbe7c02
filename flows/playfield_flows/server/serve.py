"""The private server's process. It prints its port, serves on loopback, and ends when its input closes.

Its database is in memory: the registry, not Prefect, is the record of a run.
"""

import asyncio
import gc
import os
import socket
import threading

from playfield_flows.server.internals import server_app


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

    app, must_start = await server_app(os.environ["PREFECT_SERVER_API_AUTH_STRING"])
    config = uvicorn.Config(
        app, lifespan="on" if must_start else "off", log_config=None, access_log=False, interface="asgi3"
    )
    config.load()
    gc.freeze()
    gc.enable()
    print(listener.getsockname()[1], flush=True)
    await uvicorn.Server(config).serve([listener])


if __name__ == "__main__":
    main()
