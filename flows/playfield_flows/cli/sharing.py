"""The commands that hand a run to someone else."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import playfield
from playfield_flows.cli import terminal
from playfield_flows.cli.options import AsJson, Plugins, RegistryPath, RunName


def pack(
    run: RunName,
    output: Annotated[Path, Option("--output", "-o", metavar="OUT.zip", help="The archive to write.")],
    with_inputs: Annotated[bool, Option("--with-inputs", help="Add the recordings.")] = False,
    registry: RegistryPath = None,
) -> None:
    """Write a run with its ancestors, tables and report as one archive, an RO-Crate."""
    from playfield_flows.cli.writing import inputs_of, refuse_inputs

    if output.suffix.lower() != ".zip":
        raise playfield.UsageError(f"{output}: the archive's name must end in .zip.")
    stored = playfield.Registry(registry)
    refuse_inputs(output, inputs_of(stored))
    stored.pack(run, output, with_inputs=with_inputs)
    terminal.show(f"Wrote {output} ({terminal.megabytes(output.stat().st_size)})")


def unpack(
    archive: Annotated[Path, Argument(metavar="ARCHIVE.zip")],
    plugins: Plugins = None,
    registry: RegistryPath = None,
    as_json: AsJson = False,
) -> None:
    """Bring a packed run into this registry. Nothing in the archive is run."""
    run = playfield.Registry.unpack(archive, registry)
    report = playfield.Registry(registry).run(run).report
    if as_json:
        terminal.show_json({"run": run, "report": report})
    else:
        terminal.show_pairs({"Run": run, "Report": report})


def cite(run: RunName, registry: RegistryPath = None) -> None:
    """Print BibTeX for Playfield, and for the methods and data that a run used."""
    for line in playfield.Registry(registry).cite(run).splitlines():
        terminal.show(line)
