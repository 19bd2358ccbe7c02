"""Showing what the `playfield` logger says while a command works."""

import io
import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from playfield_flows.cli.terminal import harmless, say

if TYPE_CHECKING:
    from rich.status import Status

_QUIET_SECONDS = 10  # where there is no terminal, progress is shown this often at most


class _Messages(logging.Handler):
    """Prints warnings as they come. Progress is a spinner, or an occasional line where there is no terminal."""

    def __init__(self) -> None:
        super().__init__()
        self._spinner: Status | None = None
        self._timer: threading.Timer | None = None
        self._progress = ""

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            say(f"warning: {record.getMessage()}")
        elif sys.stderr.isatty() or self._spinner:
            self._spin(harmless(record.getMessage()))
        else:
            self._progress = record.getMessage()
            if self._timer is None or not self._timer.is_alive():
                self._timer = threading.Timer(_QUIET_SECONDS, lambda: say(f"{self._progress} ..."))
                self._timer.daemon = True
                self._timer.start()

    def _spin(self, message: str) -> None:
        from rich.console import Console
        from rich.text import Text

        if self._spinner is None:
            self._spinner = Console(stderr=True).status("")
            self._spinner.start()
        self._spinner.update(Text(message))

    def end(self) -> None:
        if self._spinner:
            self._spinner.stop()
        if self._timer:
            self._timer.cancel()
        self._spinner = self._timer = None


_handler = _Messages()
end = _handler.end


@contextmanager
def shown() -> Iterator[None]:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    log = logging.getLogger("playfield")
    log.setLevel(logging.INFO)
    log.propagate = False
    log.addHandler(_handler)
    try:
        yield
    finally:
        end()
