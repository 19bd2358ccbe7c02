"""Results on standard output; progress and warnings on standard error. Users' text is never markup."""

import csv
import io
import json
import logging
import re
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.status import Status

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_QUIET_SECONDS = 10  # where there is no terminal, progress is shown this often at most


def harmless(text: object) -> str:
    """With control characters spelt out, so that a name cannot steer the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def show(text: object = "") -> None:
    print(harmless(text))


def say(text: str) -> None:
    print(harmless(text), file=sys.stderr)


def show_json(value: object) -> None:
    print(json.dumps(value, indent=None if isinstance(value, list) and len(value) > 100 else 2, default=str))


def show_csv(rows: Sequence[Sequence[Any]]) -> None:
    """Text that a spreadsheet would run gets an apostrophe, as in every CSV file that Playfield writes."""
    shown = harmless if sys.stdout.isatty() else str
    guarded = ([re.sub(r"^('*[-=+@])", r"'\1", shown(v)) if isinstance(v, str) else v for v in row] for row in rows)
    csv.writer(sys.stdout, lineterminator="\n").writerows(guarded)


def show_heading(title: str, needed: bool) -> None:
    if needed:
        print(f"\n{title}")


def show_rows(rows: Sequence[Mapping[str, Any]], indent: str = "") -> None:
    """Aligned columns, never cut short."""
    from rich.cells import cell_len

    if not rows:
        return
    lines = [[name.replace("_", " ") for name in rows[0]], *([cell(v) for v in row.values()] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    numeric = [any(type(row[name]) in (int, float) for row in rows) for name in rows[0]]
    for line in lines:
        pads = [" " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True)]
        cells = (pad + text if right else text + pad for text, pad, right in zip(line, pads, numeric, strict=True))
        show((indent + "  ".join(cells)).rstrip())


def show_pairs(pairs: Mapping[str, Any], indent: str = "") -> None:
    given = {name: value for name, value in pairs.items() if value not in (None, "", [], {})}
    for name, value in given.items():
        show(f"{indent}{name.replace('_', ' '):{max(map(len, given))}}  {cell(value)}")


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 100 else f"{value:.1f}".removesuffix(".0")
    if isinstance(value, Mapping):
        return " ".join(f"{name}={cell(item)}" for name, item in value.items() if item not in (None, [], {}))
    if isinstance(value, list | tuple):
        return ", ".join(map(cell, value))
    return "" if value is None else harmless(value)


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

    def end_progress(self) -> None:
        if self._spinner:
            self._spinner.stop()
        if self._timer:
            self._timer.cancel()
        self._spinner = self._timer = None


_handler = _Messages()
end_progress = _handler.end_progress


@contextmanager
def messages() -> Iterator[None]:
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
        end_progress()
