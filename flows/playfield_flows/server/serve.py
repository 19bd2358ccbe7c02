"""The private server's process. It prints its port, serves on loopback, and ends when its input closes.

Its database is in memory: the registry, not Prefect, is the record of a run. Further lines of input and output are
the messages of the flows that it hosts, as JSON. Given the path of a note, it is a kept server instead.
"""

import asyncio
import gc
import json
import os
import socket
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread

from playfield_flows.server.hosting import Message, Send, host_flows
from playfield_flows.server.internals import server_app
from playfield_flows.server.keeping import Keeper

_messages = SimpleQueue[Message]()
_ready = Event()


def main(note: str | None = None) -> None:
    # A read that is pending on standard input itself can stall imports on Windows.
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    gc.disable()  # collecting while importing costs a third of the time and frees nothing
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or the body of each answer comes 40 ms late
    os.environ["PREFECT_API_URL"] = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
    if note:
        Keeper(Path(note), _host).start()
        print(flush=True)
    else:
        Thread(target=_listen_until_closed, args=(lifeline,), daemon=True).start()
        Thread(target=_host_for_parent, args=(listener.getsockname()[1],), daemon=True).start()
    asyncio.run(_serve(listener))


def _listen_until_closed(lifeline: int) -> None:
    with os.fdopen(lifeline, "rb") as lines:
        for line in lines:
            _messages.put(json.loads(line))
    os._exit(0)


def _host_for_parent(port: int) -> None:
    _ready.wait()
    print(port, flush=True)
    _host(iter(_messages.get, None), lambda message: print(json.dumps(message), flush=True))


def _host(messages: Iterator[Message], send: Send) -> None:
    _ready.wait()
    try:
        host_flows(messages, send)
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
    _ready.set()
    await uvicorn.Server(config).serve([listener])


if __name__ == "__main__":
    main(*sys.argv[1:])
