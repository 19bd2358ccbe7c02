"""The private server's process. It prints its port, serves on loopback, and ends when its input closes.

Its database is in memory: the registry, not Prefect, is the record of a run. Further lines of input and output are
the messages of the flows that it hosts, as JSON.
"""

import asyncio
import gc
import json
import os
import socket
import traceback
from queue import SimpleQueue
from threading import Thread
from typing import Any

from playfield_flows.server.hosting import host_flows
from playfield_flows.server.internals import server_app

_messages = SimpleQueue[dict[str, Any]]()


def main() -> None:
    # A read that is pending on standard input itself can stall imports on Windows.
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    Thread(target=_listen_until_closed, args=(lifeline,), daemon=True).start()
    gc.disable()  # collecting while importing costs a third of the time and frees nothing
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or the body of each answer comes 40 ms late
    os.environ["PREFECT_API_URL"] = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
    asyncio.run(_serve(listener))


def _listen_until_closed(lifeline: int) -> None:
    with os.fdopen(lifeline, "rb") as lines:
        for line in lines:
            _messages.put(json.loads(line))
    os._exit(0)


def _host() -> None:
    try:
        host_flows(_messages.get, lambda message: print(json.dumps(message), flush=True))
    except BaseException:  # the command would wait for ever
        traceback.print_exc()
        os._exit(1)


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
    Thread(target=_host, daemon=True).start()
    await uvicorn.Server(config).serve([listener])


if __name__ == "__main__":
    main()
