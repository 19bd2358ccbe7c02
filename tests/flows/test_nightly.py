"""Two nights over a growing folder, and what can be asked afterwards."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from prefect.flows import Flow, load_flow_from_entrypoint
from pyarrow import parquet

import playfield
from support.registries import stored_run
from support.studies import run_study
from support.tracks import line

DAYS = 12
FIRST_NIGHT = 8
NOON = datetime(2026, 3, 1, 12, tzinfo=UTC).timestamp()
SQUARE = line((0, 0, 0), *[(900, 0, 0), (900, 900, 0), (0, 900, 0), (0, 0, 0)] * 6, step=0.2)
QUICK = {"k": 2, "waypoints": 12, "settings": {"splits": 0}}


def deaths_on(day):
    return (2 if day < 6 else 9) + day % 2


def write_day(folder, day):
    """One match, with one player on even days and two on odd ones. Only the first dies."""
    tables = []
    for player in ("Annika", "Bertil")[: 1 + day % 2]:
        event = np.full(len(SQUARE), "position", object)
        event[20 : 20 + 30 * deaths_on(day) * (player == "Annika") : 30] = "death"
        moving = {"time": NOON + 86_400 * day + 0.2 * np.arange(len(SQUARE)), "event": event}
        moving |= {**dict(zip("xyz", SQUARE.T, strict=True)), "place": np.where(SQUARE[:, 0] < 450, "<b>West", "East")}
        same = {"player": player, "map": "yard", "build": f"0.{8 + day // 3}"}
        tables.append(pa.table(moving | {name: [value] * len(SQUARE) for name, value in same.items()}))
    parquet.write_table(pa.concat_tables(tables), folder / f"match{day}.parquet")


def deployed_in_the_manual(patch):
    """The flow as a runner would load it, and its parameters."""
    text = (Path(__file__).parents[2] / "docs/reference/pipelines.md").read_text(encoding="utf-8")
    code = re.search(r"(?s)### Schedules.*?```python\n(.*?)```", text)[1]
    made = []
    patch.setattr(Flow, "serve", lambda flow, name, **options: made.append(flow.to_deployment(name, **options)))
    exec(code, {"__name__": "__main__"})
    (deployment,) = made
    return load_flow_from_entrypoint(deployment.entrypoint), deployment.parameters


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    logs = tmp_path_factory.mktemp("logs")
    path = tmp_path_factory.mktemp("nights") / "registry.db"
    runs = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("playfield.report.page.drawings", lambda *_: iter(()))
        flow, parameters = deployed_in_the_manual(patch)
        for days in (range(FIRST_NIGHT), range(FIRST_NIGHT, DAYS)):
            for day in days:
                write_day(logs, day)
            runs.append(flow(**parameters | QUICK | {"files": str(logs), "registry": str(path)}).run)
    return playfield.Registry(path), runs, logs


def test_the_second_night_reads_only_the_new_files(nights):
    stored, (_, second), _ = nights
    reads = [step for step in stored.steps(second) if step.kind == "read"]
    read_anew = {name for step in reads if not step.reused for name in step.facts["files"]}
    assert len(reads) == DAYS
    assert read_anew == {f"match{day}.parquet" for day in range(FIRST_NIGHT, DAYS)}


def test_metrics_hold_the_games_own_numbers(nights):
    stored, (_, second), _ = nights
    metrics = {row["name"]: row["value"] for row in stored.sql("SELECT * FROM metrics WHERE run = ?", second)}
    deaths = sum(map(deaths_on, range(DAYS)))
    assert (metrics["players"], metrics["deaths"]) == (2, deaths)
    assert metrics["deaths_per_minute"] == pytest.approx(deaths / metrics["minutes"])
    assert metrics["share:East"] == pytest.approx(0.5, abs=0.03)
    assert metrics["share:East"] + metrics["share:<b>West"] == pytest.approx(1)


def test_a_match_counts_once_however_many_nights_read_it(nights):
    stored = nights[0]
    deaths = stored.trend("deaths")
    assert deaths.table["value"].to_pylist() == list(map(deaths_on, range(DAYS)))
    assert (deaths.step, deaths.finding.units, deaths.finding.effect) == ("2026-03-07", DAYS, pytest.approx(7))
    players = stored.trend("players")
    assert (players.table["value"].to_pylist(), players.step) == ([1, 2] * 6, None)
    builds = stored.trend("deaths", "Build")
    assert builds.table.to_pydict() == {
        "label": ["0.8", "0.9", "0.10", "0.11"],
        "value": [7, 8, 28, 29],
        "units": [3] * 4,
    }
    assert builds.step == "0.10"


def test_tags_come_in_order_and_runs_that_share_files_are_not_tested(nights):
    stored, runs, _ = nights
    for run, tag in zip(runs, ("zero", "one"), strict=True):
        stored.tag(run, tag)
    assert stored.trend("deaths", "tag").table["label"].to_pylist() == ["nightly", "zero", "one"]
    modularity = stored.trend("modularity", "run")
    assert modularity.table["label"].to_pylist() == runs
    assert "share files" in modularity.finding
    for measure, by, words in (("death", "day", "'deaths'"), ("deaths", "bild", "'build'"), ("loss", "build", "whole")):
        with pytest.raises(playfield.UsageError, match=words):
            stored.trend(measure, by)


def test_the_commands_speak_in_those_terms(nights, command):
    stored, runs, _ = nights
    there = ("--registry", stored.path)
    assert "From day 2026-03-07 on, deaths is higher: 9.5 against 2.5" in command("trend", "deaths", *there)
    page = Path(json.loads(command("trend", "share:<b>West", "--json", "-o", "west.html", *there))["report"])
    assert "<h1>share:&lt;b&gt;West by day" in page.read_text(encoding="utf-8")
    assert "<b>West" not in page.read_text(encoding="utf-8")
    told = command("diff", *runs, *there)
    assert re.search(r"yard: deaths +34 +72 +\+111.8%", told.partition("What was given")[0])
    assert not re.search(r"\d by \d", told)


def test_an_anonymised_run_is_followed_alone_and_names_nobody(nights, registry):
    match = nights[2] / "match1.parquet"
    run_study("regions", match, registry, **QUICK)
    stored, hidden = run_study("regions", match, registry, anonymise=True, tags=["Annika"], **QUICK)
    found = stored.trend("deaths", "player")
    assert sum(found.table["value"].to_pylist()) == deaths_on(1)
    tallies = stored.sql("FROM tallies WHERE run = ?", hidden)
    assert tallies
    assert "Annika" not in f"{found.table.to_pylist()} {tallies} {found.notes}"
    with pytest.raises(playfield.RegistryError, match="No run has a tag"):
        stored.trend("deaths", "tag")


def test_a_place_that_a_run_lacks_has_no_share_there(registry):
    """The first two runs have different matches; the third is of another map."""
    for number, (map, places) in enumerate((("yard", "AB"), ("yard", "A"), ("dock", "C"))):
        measure = {"per": "minutes", "different": None, "unit": "match"}
        measures = [measure | {"measure": f"share:{place}", "tally": place} for place in places]
        tallies = {"tally": ["minutes", *places], "amount": [len(places)] + [1] * len(places)}
        tallies = pa.table(tallies | {"unit": [str(number)] * (len(places) + 1)})
        stored_run(
            registry, {"map": map}, tables={"measures": pa.Table.from_pylist(measures)}, bulk={"tallies": tallies}
        )
    stored = playfield.Registry(registry)
    assert stored.trend("share:B", "run").table["value"].to_pylist() == [0.5, 0]


def write_match(path, deaths=0, corner=900, build=1, frozen_samples=0):
    """Undated, and from the same spawn as every other."""
    lap = line((0, 0, 0), *[(corner, 0, 0), (corner, 900, 0), (0, 900, 0), (0, 0, 0)] * 4, step=0.2)
    lap = np.vstack([np.tile(lap[1], (frozen_samples, 1)), lap])
    event = np.full(len(lap), "position", object)
    event[10] = "pickup"
    event[20 : 20 + 30 * deaths : 30] = "death"
    columns = {"time": 0.2 * np.arange(len(lap)), "event": event, **dict(zip("xyz", lap.T, strict=True))}
    columns |= {"place": np.where(lap[:, 0] > 1500, "Annex", "Yard"), "player": ["Annika"] * len(lap)}
    path.parent.mkdir(exist_ok=True)
    parquet.write_table(pa.table(columns | {"build": [build] * len(lap)}), path)


def test_namesakes_count_once_each_and_a_match_without_a_death_counts_too(tmp_path, registry):
    for build, deaths in ((1, 3), (2, 0), (3, 1)):
        write_match(tmp_path / str(build) / "match.parquet", deaths, corner=900 + 50 * build, build=build)
    for builds in ("12", "2", "3"):
        stored, _ = run_study("regions", [tmp_path / build for build in builds], registry, keep="build", **QUICK)
    assert stored.trend("deaths", "build").table.to_pydict() == {
        "label": ["1", "2", "3"],
        "value": [3, 0, 1],
        "units": [1, 1, 1],
    }
    assert stored.trend("deaths").table["units"].to_pylist() == [3]


def test_namesakes_that_open_with_a_freeze_are_still_two(tmp_path, registry):
    for corner in (900, 950):
        write_match(tmp_path / str(corner) / "match.parquet", corner=corner, frozen_samples=75)
        stored, _ = run_study("regions", [tmp_path / str(corner)], registry, **QUICK)
    assert stored.trend("minutes").table["units"].to_pylist() == [2]


def test_a_stored_runs_regions_change_none_of_the_games_own_numbers(tmp_path, registry):
    write_match(tmp_path / "old.parquet", deaths=2)
    write_match(tmp_path / "new.parquet", deaths=4, corner=3000)
    _, old = run_study("regions", [tmp_path / "old.parquet"], registry, **QUICK)
    stored, alone = run_study("regions", [tmp_path / "new.parquet"], registry, **QUICK)
    _, applied = run_study("regions", [tmp_path / "new.parquet"], registry, from_run=old, settings={"splits": 0})
    assert "new ground" in stored.table(applied, "selection")["reason"].to_pylist()

    def numbers(run):
        metrics = {row["name"]: row["value"] for row in stored.sql("SELECT * FROM metrics WHERE run = ?", run)}
        explored = sum(stored.table(run, "explorer_time")["seconds"].to_pylist())
        return [metrics[name] for name in ("minutes", "deaths", "share:Annex")] + [explored]

    assert numbers(applied) == pytest.approx(numbers(alone))
    assert len(stored.table(applied, "explorer_events")) == 5
