"""A log's own columns may have any name, and its files are safe from what is written."""

import pyarrow as pa
import pytest
from pyarrow import csv

import playfield
from playfield_plugins.movement.sessions import SyntheticGame
from support.studies import run_study

NAMES = "region waypoint reason in_play area seconds group amount tally unit kind count session role start chosen path"
QUICK = {"k": 3, "waypoints": 20, "similarity": "flow"}


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """Synthetic. Each of the columns tells the server of the row's player."""
    batches = SyntheticGame(players=12, days=2, maps=1).generate()
    tables = [rows for batch in batches for rows in batch.tables.values()]
    rows = pa.concat_tables(rows for rows in tables if "player" in rows.column_names)
    server = ["EU" if player[-1] in "02468" else "NA" for player in rows["player"].to_pylist()]
    for name in NAMES.split():
        rows = rows.append_column(name, [server])
    path = tmp_path_factory.mktemp("servers") / "log.csv"
    csv.write_csv(rows, path)
    return path


@pytest.mark.parametrize("study", ["regions", "sessions", "tactics", "scout"])
def test_a_kept_column_may_have_a_name_that_a_study_uses_too(study, log, registry):
    stored, run = run_study(study, [log], registry, keep=NAMES.split(), **QUICK)
    deaths = stored.trend("deaths", "region").table
    assert deaths["label"].to_pylist() == ["EU", "NA"]
    assert min(deaths["value"].to_pylist()) > 0
    assert set(stored.table(run, "explorer_events")["by_reason"].to_pylist()) == {"EU", "NA"}


def test_no_report_or_export_replaces_an_input_or_the_registry(log, registry, command):
    _, run = run_study("regions", [log], registry, keep="region", compare="region", **QUICK)
    before = log.read_bytes()
    for target in (log, registry):
        with pytest.raises(playfield.UsageError, match=r"must end in \.html"):
            command("report", run, "-o", target, "--registry", registry)
    with pytest.raises(playfield.UsageError, match="also an input"):
        command("export", run, "regions", "-o", log, "--registry", registry)
    assert log.read_bytes() == before


def test_a_query_keeps_a_builds_spelling_and_a_server_called_na(tmp_path):
    rows = "".join(f"{step / 10},{step},0,1.10,NA\n" for step in range(30))
    (tmp_path / "log.csv").write_text(f"time,x,y,build,region\n{rows}")
    tracks = playfield.read(tmp_path / "log.csv", query="SELECT * FROM file", keep=["build", "region"])
    assert (tracks["build"][0].as_py(), tracks["region"][0].as_py()) == ("1.10", "NA")
