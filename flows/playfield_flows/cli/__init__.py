"""The `playfield` command. Modules here import what is heavy inside the commands, so that help is quick."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Callable
from typing import Annotated

import typer

import playfield
from playfield.model.errors import PlayfieldError, UsageError, explain
from playfield_flows.cli import (
    browsing,
    files,
    plugins,
    progress,
    provenance,
    queries,
    sharing,
    studies,
    terminal,
    trends,
    upkeep,
)
from playfield_flows.cli.workflows import PANEL, CommandsAndWorkflows

app = typer.Typer(
    cls=CommandsAndWorkflows,
    help="Behavioural game analytics: from recordings to answers you can read and trust.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _add(panel: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        app.command(rich_help_panel=panel)(command)


_add(PANEL, studies.example, studies.run)
_add("Read and write files", files.init, files.inspect, files.convert, files.simulate)
_add("Query results", queries.runs, queries.show, queries.export, queries.sql, trends.trend, browsing.browse)
_add("Trace and reproduce", provenance.diff, provenance.lineage, provenance.rerun, provenance.report)
_add("Hand over", sharing.pack, sharing.unpack, sharing.cite)
_add("Keep the registry", upkeep.tag, upkeep.delete, upkeep.check)
_add("Extend", plugins.plugins, plugins.new_plugin)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"playfield {playfield.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def _unwind(number: int, _: object) -> None:
    """So that temporary files are removed, as after Ctrl-C."""
    sys.exit(128 + number)


def main() -> None:
    """Exit with 0, with 1 for a failed run or unreadable input, or with 2 for wrong usage."""
    gc.set_threshold(200_000)  # collecting while importing costs a third of the time and frees nothing
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # its idle threads would spin on the cores that we need
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # so that NumPy can use what Arrow has freed
    signal.signal(signal.SIGTERM, _unwind)
    try:
        with progress.shown():
            app(prog_name="playfield")
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (PlayfieldError, OSError, MemoryError) as error:
        terminal.say(f"error: {explain(error)}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
