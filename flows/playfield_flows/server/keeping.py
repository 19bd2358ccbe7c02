"""The kept server's side: it takes calls from commands, and ends when none has come for a while."""

import json
import os
import secrets
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from threading import Lock, Thread

from playfield_flows.server.hosting import Message, Send

_FIRST_CALL_SECONDS, _GREETING_SECONDS = 60.0, 30.0


class Keeper:
    """Its note says how to reach it. It also ends, once it is idle, if the note is deleted or replaced."""

    def __init__(self, note: Path, host: Callable[[Iterator[Message], Send], None]) -> None:
        self._note, self._host, self._listener = note, host, socket.create_server(("127.0.0.1", 0))
        self._key, self._reply = secrets.token_hex(16), secrets.token_hex(16)
        self._lock, self._callers, self._until = Lock(), 0, time.monotonic() + _FIRST_CALL_SECONDS
        noted = {"process": os.getpid(), "port": self._listener.getsockname()[1]}
        note.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=note.parent, delete=False) as draft:  # for this user alone
            json.dump(noted | {"key": self._key, "reply": self._reply}, draft)
        Path(draft.name).replace(note)

    def start(self) -> None:
        for work in (self._take_calls, self._end_when_idle):
            Thread(target=work, daemon=True).start()

    def _take_calls(self) -> None:
        while True:
            with suppress(OSError):
                Thread(target=self._attend, args=(self._listener.accept()[0],), daemon=True).start()

    def _attend(self, caller: socket.socket) -> None:
        def send(message: Message) -> None:
            with suppress(OSError):
                caller.sendall(f"{json.dumps(message)}\n".encode())

        def messages() -> Iterator[Message]:
            with suppress(OSError, ValueError):
                yield from map(json.loads, lines)

        with caller, caller.makefile("rb") as lines:
            caller.settimeout(_GREETING_SECONDS)
            try:
                greeting = json.loads(lines.readline(200))
                if not secrets.compare_digest(greeting["key"], self._key):
                    return
            except (OSError, ValueError, LookupError, TypeError):
                return
            caller.settimeout(None)
            with self._lock:
                self._callers += 1
            send({"reply": self._reply})
            self._host(messages(), send)
        with self._lock:
            self._callers, self._until = self._callers - 1, time.monotonic() + 60 * greeting["minutes"]

    def _end_when_idle(self) -> None:
        while True:
            time.sleep(1)
            with self._lock:
                if not self._callers and (time.monotonic() > self._until or not self._is_noted()):
                    with suppress(OSError):
                        if self._is_noted():
                            self._note.unlink()
                    os._exit(0)

    def _is_noted(self) -> bool:
        with suppress(OSError):
            return self._key.encode() in self._note.read_bytes()
        return False
