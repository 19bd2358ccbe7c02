"""The commands that look at recordings without running a flow."""

import logging
from typing import Annotated, Any

import typer

from playfield.errors import InputError
from playfield_flows.cli import terminal
from playfield_flows.cli.options import AsJson, Files, Output, Settings, Strict, parsed_settings

log = logging.getLogger("playfield")


def inspect(files: Files, settings: Settings = None, as_json: AsJson = False) -> None:
    """Show what recordings hold: format, maps, players, time span and warnings."""
    from playfield.catalog import installed
    from playfield.intake import Intake, as_input_error
    from playfield.registry.store import as_json as plain
    from playfield.settings import configure

    intake, described = Intake(log.warning), []
    for item in intake.gather(files, configure(installed().all("source"), {}, parsed_settings(settings))):
        log.info("Reading %s", item.recording.label)
        try:
            found = item.source.describe(item.recording)
        except Exception as error:
            intake.fail(item.recording, as_input_error(item.recording, item.source, error))
            continue
        for warning in found.warnings:
            log.warning("%s: %s", item.recording.label, warning)
        facts = {"file": item.recording.label, "source": item.source.name, "bytes": item.size, **found.values}
        tables = {name: table.to_pylist() for name, table in found.tables.items()}
        described.append((facts, tables, found.warnings))
    terminal.end_progress()
    intake.conclude(len(described))
    if as_json:
        terminal.show_json(plain([facts | tables | {"warnings": notes} for facts, tables, notes in described]))
    else:
        for facts, tables, _ in described:
            _show_description(facts, tables)
    if intake.failures:
        raise InputError(f"{len(intake.failures)} of the files could not be read.")


def _show_description(facts: dict[str, Any], tables: dict[str, list[dict[str, Any]]]) -> None:
    terminal.show(facts["file"])
    terminal.show_pairs({name: value for name, value in facts.items() if name != "file"}, "  ")
    for rows in filter(None, tables.values()):
        terminal.show()
        terminal.show_rows(rows, "  ")
    terminal.show()


def convert(
    files: Files,
    output: Output = None,
    table: Annotated[str | None, typer.Option(help="Another table than the main one, such as events.")] = None,
    settings: Settings = None,
    strict: Strict = False,
) -> None:
    """Write recordings as one table, dropping nothing."""
    from playfield.api import read_table
    from playfield.intake import Intake
    from playfield_flows.cli.writing import check_output, write_table

    check_output(output, files)
    write_table(read_table(files, table, parsed_settings(settings), Intake(log.warning, strict)), output)
