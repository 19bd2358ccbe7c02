"""A command's side of a private server that the user has asked to keep for later commands."""

import hashlib
import json
import os
import socket
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from typer import get_app_dir

from playfield import __version__
from playfield.model.errors import PlayfieldError, UsageError
from playfield_flows.server.private import PrivateServer, last_words, launch_server, private_server

_SETTING, _MOST_MINUTES = "PLAYFIELD_KEEP_SERVER", 24 * 60
_PATIENCE = 5  # seconds, for whatever listens where a server once did


class KeptServer:
    """A connection to it. It is found by a note that only this user can read."""

    def __init__(self, minutes: float) -> None:
        install = ascii((socket.gethostname(), sys.prefix, __file__, __version__))
        note = Path(get_app_dir("playfield")).absolute() / f"server-{hashlib.sha256(install.encode()).hexdigest()[:12]}"
        if self._greet(note, minutes, _PATIENCE):
            return
        with tempfile.TemporaryFile() as log:
            self._process = launch_server(log, str(note))
            assert self._process.stdout is not None
            self._process.stdout.readline()  # it has left its note, or ended
            if not self._greet(note, minutes, None):
                raise PlayfieldError(f"No Prefect server could be kept ({last_words(log)}). Unset {_SETTING}.")

    def tell(self, message: dict[str, Any]) -> None:
        with suppress(OSError):
            self._socket.sendall(f"{json.dumps(message)}\n".encode())

    def answer(self) -> dict[str, Any]:
        with suppress(OSError, ValueError), self._socket.makefile("rb") as lines:
            return dict(json.loads(lines.readline(1000)))
        raise PlayfieldError("The kept Prefect server ended early. Run the command again.")

    def stop(self) -> None:
        """The server fails the flow run that is left unfinished, and goes on."""
        self._socket.close()

    def _greet(self, note: Path, minutes: float, patience: float | None) -> bool:
        """Each side proves that it knows the note."""
        with suppress(OSError, ValueError, LookupError, TypeError, PlayfieldError):
            noted = json.loads(note.read_bytes())
            self._socket = socket.create_connection(("127.0.0.1", noted["port"]), patience)
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.tell({"key": noted["key"], "minutes": minutes})
            if self.answer() == {"reply": noted["reply"]}:
                self._socket.settimeout(None)
                return True
        return False


def server_if_needed() -> PrivateServer | KeptServer | None:
    """None if the user seems to have a server. Only Prefect can tell, but a wrong guess costs no more than time."""
    profiles = Path(os.environ.get("PREFECT_HOME") or "~/.prefect").expanduser() / "profiles.toml"
    if os.environ.get("PREFECT_API_URL") or (profiles.is_file() and b"API_URL" in profiles.read_bytes()):
        return None
    return _kept_server(minutes) if (minutes := _minutes_to_keep()) else private_server()


_kept_server = cache(KeptServer)


def _minutes_to_keep() -> float:
    given = os.environ.get(_SETTING) or "0"
    with suppress(ValueError):
        if 0 <= (minutes := float(given)) <= _MOST_MINUTES:
            return minutes
    raise UsageError(f"{_SETTING} takes a number of minutes from 0 to {_MOST_MINUTES}, not {given!r}.")
