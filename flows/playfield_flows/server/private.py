"""Starting and stopping the private server, without importing Prefect.

Prefect's own temporary server is slower to start, hangs on Ctrl-C and outlives a killed client.
"""

import atexit
import json
import os
import secrets
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NoReturn

from playfield.model.errors import PlayfieldError

CLIENT_SETTINGS = {
    "PREFECT_API_REQUEST_TIMEOUT": "600",  # it may have more of itself to load, on a busy machine
    "PREFECT_LOGGING_TO_API_ENABLED": "false",
    "PREFECT_CLIENT_CSRF_SUPPORT_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}
_SETTINGS = CLIENT_SETTINGS | {
    "NO_PROXY": "*",
    "no_proxy": "*",
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_DATABASE_CONNECTION_URL": "sqlite+aiosqlite:///:memory:",
    "PREFECT_LOGGING_LEVEL": "ERROR",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",  # it would write a file in the folder below
    # A folder with no profile or .env file in it, so that none of the user's settings applies.
    "PREFECT_HOME": str(Path(__file__).parent),
}
_PASSWORDS = ("PREFECT_SERVER_API_AUTH_STRING", "PREFECT_API_AUTH_STRING")
_lock = threading.Lock()
_servers: list["PrivateServer"] = []  # all but the last have ended


class PrivateServer:
    """It serves only this process: other users of the machine lack its password."""

    def __init__(self) -> None:
        self.password = _new_password()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the server)
        self._process = launch_server(self._log, password=self.password)
        self._url: str | None = None
        self._starting = threading.Thread(target=self._await_port, daemon=True)
        self._starting.start()

    @property
    def url(self) -> str:
        """Waits until the server is ready."""
        while self._starting.is_alive():
            self._starting.join(0.2)  # on Windows, Ctrl-C does not end a wait
        if self._url is None:
            self._give_up("did not start")
        return self._url

    def tell(self, message: dict[str, Any]) -> None:
        """For a flow that it hosts. If it has ended, `answer` says so."""
        assert self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.write(f"{json.dumps(message)}\n".encode())

    def answer(self) -> dict[str, Any]:
        """Waits until a flow that it hosts has ended."""
        assert self._process.stdout is not None
        if not (self.url and (line := self._process.stdout.readline())):
            self._give_up("ended early")
        return dict(json.loads(line))

    def serves(self, url: str | None) -> bool:
        return self._url is not None and url == self._url

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def _give_up(self, what: str) -> NoReturn:
        self.stop()
        raise PlayfieldError(f"The private Prefect server {what}: {last_words(self._log)}")

    def _await_port(self) -> None:
        assert self._process.stdout is not None
        if (port := self._process.stdout.readline().strip()).isdigit():
            self._url = f"http://127.0.0.1:{int(port)}/api"


def private_server() -> PrivateServer:
    """This process's server. Starting returns at once, so that Prefect can be imported meanwhile."""
    with _lock:
        if not _servers or _servers[-1].has_ended():
            _servers.append(PrivateServer())
        return _servers[-1]


def launch_server(log: IO[bytes], *arguments: str, password: str = "") -> subprocess.Popen[bytes]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    inherited["PYTHONPATH"] = os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path if folder)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "playfield_flows.server.serve", *arguments],
        cwd=Path(__file__).parent,
        env=inherited | _SETTINGS | dict.fromkeys(_PASSWORDS, password or _new_password()),
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        # Out of reach of Ctrl-C, so that it can still be told of the interruption.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def last_words(log: IO[bytes]) -> str:
    log.seek(0)
    return log.read().decode(errors="replace").strip().rpartition("\n")[2] or "it was stopped"


def _new_password() -> str:
    return f"playfield:{secrets.token_hex(16)}"


def is_private_url(url: str | None) -> bool:
    return any(server.serves(url) for server in _servers)


@atexit.register
def stop_private_server() -> None:
    for server in _servers:
        server.stop()
