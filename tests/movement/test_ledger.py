"""Nothing goes missing: every row, second and event is used, or counted under one reason."""

import json
import math
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playfield
from playfield import EVENTS, Batch
from support.in_memory import Results, recorded, study_of
from support.logs import read, save, walk
from support.studies import run_study
from support.tracks import line, track

pytestmark = pytest.mark.usefixtures("undrawn")
QUICK = {"waypoints": 20, "k": 3, "similarity": "flow", "settings": {"splits": 0}}


def ledger_of(stored, run):
    ledger = {}
    for entry in stored.table(run, "ledger").to_pylist():
        ledger.setdefault(entry["what"], Counter())[entry["reason"]] += entry["count"]
    return ledger


def results_of(batch, analyses, **options):
    return Results(study_of([batch], waypoints=20, k=3, similarity="flow", **options), analyses)


def seconds_in(results):
    return {
        reason: count for (what, reason), count in results.study.features.ledger.items() if what == "seconds" and count
    }


def total(table, column):
    return pc.sum(table[column]).as_py()


@st.composite
def untidy_logs(draw):
    """Rows of three players on two maps, some of them spoilt; and the seconds and events that they hold."""
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    rows = []
    for number, (player, level) in enumerate([("Ann", "a"), ("Bo", "a"), ("Cy", "b")]):
        own = walk(300, seed=number, player=player, map=level, event="Position", health=100).to_pylist()
        for row in own[: draw(st.integers(0, 40))]:
            row["warmup"] = True
        for spoilt in draw(st.lists(st.sampled_from([{"x": 0, "y": 0}, {"x": None}, {"time": None}]), max_size=3)):
            own[random.integers(50, 250)] |= spoilt
        for row in own[300 - draw(st.integers(0, 20)) :]:
            row["health"] = 0
        rows += own
    events = st.fixed_dictionaries(
        {
            "time": st.integers(0, 900).map(lambda tenths: tenths / 10),
            "player": st.sampled_from(["Ann", "Bo", "Cy", "Nobody", None]),
            "map": st.sampled_from("abc"),
            "event": st.sampled_from(["death", "pickup", "jump"]),
            "x": st.sampled_from([None, 5.0]),
            "y": st.just(7.0),
        }
    )
    happened = draw(st.lists(events, max_size=12))
    happened += [*happened[:2], {"time": 20.0, "player": "Ann", "map": "a", "event": "death"}]
    return [dict.fromkeys(["warmup"], False) | row for row in rows], happened


CHOICES = [{}, {"player": "Ann"}, {"time": "5-20"}, {"map": "a"}, {"where": "player=Bo"}]


@settings(max_examples=8)
@given(untidy_logs(), st.sampled_from(CHOICES))
def test_the_ledger_adds_up_to_the_input(tmp_path_factory, log, choice):
    (samples, events), folder = log, tmp_path_factory.mktemp("log")
    path = save(folder / "log.csv", pa.Table.from_pylist([*samples, *events]))
    stored, run = run_study("regions", path, folder / "registry.db", **QUICK, **choice)
    ledger, studied = ledger_of(stored, run), stored.table(run, "regions")["map"].unique()
    assert ledger.pop("rows").total() == len(samples) + len(events)
    tracks = read(path)[0].filter(pc.field("map").isin(studied))
    played = np.sum(np.diff(tracks["time"]) * (np.diff(tracks["segment"]) == 0))
    assert ledger["seconds"].total() == pytest.approx(played)
    assert ledger.pop("seconds")["used"] == pytest.approx(total(stored.table(run, "regions"), "seconds"))
    assert {kind: own.total() for kind, own in ledger.items()} == Counter(event["event"] for event in events)
    in_regions = Counter(stored.table(run, "region_events")["event"].to_pylist())
    if "placed_events" in stored.tables(run):  # of the map that has no tracks
        in_regions.update(stored.table(run, "placed_events")["event"].to_pylist())
    assert in_regions == +Counter({kind: own["used"] for kind, own in ledger.items()})


@pytest.mark.parametrize(
    ("name", "study"),
    [
        ("logs/journeys", "styles"),
        ("logs/late_deaths.csv", "tactics"),
        ("logs/one_hertz", "tactics"),
        ("logs/one_damage_row", "regions"),
        ("logs/no_events", "tactics"),
    ],
)
def test_every_death_and_second_of_a_studios_log_counts(samples, registry, name, study):
    wanted = json.loads((samples / "cases/logs/expected.json").read_text("utf-8"))["files"][name.removeprefix("logs/")]
    stored, run = run_study(study, samples / "cases" / name, registry, **QUICK)
    ledger, deaths = ledger_of(stored, run), wanted.get("deaths")
    assert ledger["seconds"] == {"used": pytest.approx(wanted["player_seconds"])}
    assert ledger.get("death") == (deaths and {"used": deaths})
    assert total(stored.table(run, "regions"), "deaths") == deaths
    if study == "tactics" and deaths:
        assert total(stored.table(run, "fight_regions"), "deaths") == deaths


def test_a_death_at_the_last_of_sparse_samples_counts(samples):
    table = results_of(recorded(samples / "cases/claims/sparse_deaths.csv.gz"), {"heatmaps": {}})
    assert total(table("floors"), "deaths") == 1


def test_the_dead_are_counted_as_such(samples, registry):
    ledger = ledger_of(*run_study("regions", samples / "cases/logs/dead_still_logged.csv", registry, **QUICK))
    assert (ledger["rows"], ledger["death"]) == ({"used": 1282, "dead": 160}, {"used": 5})
    assert ledger["seconds"] == {"used": 360 - 40 - 5 * 0.25}


def judged(events, **options):
    """Ann runs east along y = 0 at 320 units a second, for 10 s. Bo is seen for a second."""
    tracks = [track(line((0, 0, 0), (3200, 0, 0))), track(line((0, 500, 0), (320, 500, 0)), player="Bo", segment=1)]
    if options.pop("bo_is_only_seen", False):
        tracks[1] = track(line((0, 500, 0), (320, 500, 0)), player="Bo", segment=1, followed=False)
    same = {"recording": "synthetic", "map": "synthetic", "event": "death", "player": "Ann"}
    tables = {"tracks": pa.concat_tables(tracks), "events": pa.Table.from_pylist([same | e for e in events], EVENTS)}
    found = (
        study_of([Batch(tables)], waypoints=10, similarity="flow", **options).analyses["regions"].bulk["judged_events"]
    )
    return [(row["reason"], row["x"] and round(row["x"])) for row in found.to_pylist()]


def test_an_event_takes_the_best_position_there_is():
    placed = {"x": 7, "y": 8, "z": 0}
    events = [{"time": 2.025, "event": "jump"}, {"time": 30}, {"time": 35}, {"time": 99, "player": "Bo"}]
    events += [{"time": 500, **placed}, {"time": 3, "player": "Door", **placed}, {"time": 3, "player": None, **placed}]
    assert judged(events) == [("used", 648), ("used", 3200), *[("no position", None)] * 2, *[("used", 7)] * 3]


def test_a_player_who_is_out_of_sight_is_not_placed_where_last_seen():
    events = [{"time": 1.2, "player": "Bo"}, {"time": 9, "player": "Bo"}]
    assert judged(events, bo_is_only_seen=True, everyone=True) == [("used", 320), ("no position", None)]
    assert judged(events, bo_is_only_seen=True) == [("other players", 320), ("other players", None)]


def test_one_death_in_two_files_is_one():
    events = [{"time": 5}, {"time": 5.8, "x": 9, "y": 0, "z": 0}, {"time": 8}]
    assert [reason for reason, _ in judged(events)] == ["logged twice", "used", "used"]


@pytest.mark.parametrize("name", ["stands_at_end.csv", "stands_in_middle.csv"])
def test_standing_still_is_play_unless_the_user_says_otherwise(samples, name):
    path = samples / "cases/logs" / name
    wanted = json.loads(path.with_name("expected.json").read_text("utf-8"))["files"][name]
    table = results_of(recorded(path), {"tactics": {}})
    assert seconds_in(table) == {"used": pytest.approx(120)}
    nearest = min(
        table("waypoints").to_pylist(), key=lambda one: math.dist((one["x"], one["y"]), wanted["standing_at"])
    )
    assert table("regions")["share"][nearest["region"] - 1].as_py() >= wanted["least_share_of_its_region"]
    assert "stood still" not in str(table("findings")["sentence"].to_pylist())

    table = results_of(recorded(path), {"tactics": {}}, idle_seconds=10)
    assert seconds_in(table)["idling"] == pytest.approx(wanted["standing_seconds"], abs=1)
    whole_match = table("phases").filter(pc.field("phase") == "whole match")
    assert total(whole_match, "seconds") == pytest.approx(120 - wanted["standing_seconds"], abs=1)


@pytest.mark.parametrize("is_logged", [True, False])
def test_one_long_stand_that_makes_a_figure_is_named(is_logged):
    lap = line((0, 0, 0), (2000, 0, 0), (2000, 2000, 0), (0, 2000, 0), (0, 0, 0))
    rows = track(np.vstack([lap, [lap[-1]] * 12_000, lap]))
    rows = rows if is_logged else pa.concat_tables([rows[: len(lap)], rows[-len(lap) + 1 :]])
    said = " ".join(study_of([Batch({"tracks": rows})], waypoints=15).analyses["regions"].findings)
    assert "Ann stood still for 10.0 minutes" in said


def test_a_stand_of_one_who_is_in_several_recordings_names_its_own():
    lap = line((0, 0, 0), (2000, 0, 0), (2000, 2000, 0), (0, 2000, 0), (0, 0, 0))
    idle = track(np.vstack([lap, [lap[-1]] * 12_000, lap]), recording="monday")
    batches = [Batch({"tracks": rows}) for rows in (idle, track(lap, recording="tuesday"))]
    said = " ".join(study_of(batches, waypoints=15).analyses["regions"].findings)
    assert ", in monday. That one stand" in said


def test_a_whole_match_has_every_death_and_the_score_by_club(samples, registry):
    name = "spirit_falcons_dust2"  # it went to overtime
    wanted = json.loads((samples / "series.expected.json").read_text("utf-8"))[name]
    stored, run = run_study("tactics", list((samples / "series").glob(f"{name}_*")), registry, **QUICK)
    deaths = sum(player["deaths"] for player in wanted["players"].values())
    ledger = ledger_of(stored, run)
    assert (ledger["death"], ledger["round_end"]) == ({"used": deaths}, {"used": wanted["rounds"]})
    assert [total(stored.table(run, table), "deaths") for table in ("regions", "places", "fight_regions")] == [
        deaths
    ] * 3
    played = stored.table(run, "playback_events", event="score").to_pylist()
    assert {row["squad"]: row["value"] for row in played} == wanted["score"]
    assert {row["player"]: row["squad"] for row in stored.table(run, "squads").to_pylist()} == {
        player: own["squad"] for player, own in wanted["players"].items()
    }
    last_lead = stored.table(run, "moments", kind="lead")["sentence"][-1].as_py()
    assert last_lead.startswith(f"The lead goes to {max(wanted['score'], key=wanted['score'].get)}, ")


def test_without_clubs_names_the_score_follows_those_who_play_together(samples):
    match = recorded(*(samples / "series").glob("furia_vitality_nuke_*"), columns="squad=")
    final = {row["squad"]: row["value"] for row in results_of(match, {})("scores").to_pylist()}
    assert final == {"apEX's squad": 13, "FalleN's squad": 2}


def test_a_census_adds_up(tmp_path, registry):
    rows = [(f"c{n}", 1 + n * 7 % 60, f"G{n % 6}") for n in range(300)]
    rows += [("small", 5, "Tiny"), ("high", 90, "G1"), ("alone", 5, None), ("alone too", 6, None), ("odd", None, "G1")]
    path = save(
        tmp_path / "census.csv", dict(zip(["character", "level", "guild"], zip(*rows, strict=True), strict=True))
    )
    ledger = ledger_of(*run_study("guilds", path, registry, k=2, settings={"max_level": 60, "min_size": 5}))
    assert ledger == {
        "rows": {
            "used": 300,
            "in a guild of under 5 characters": 1,
            "above level 60": 1,
            "in no guild": 2,
            "without a whole level of 1 or more": 1,
        }
    }


def test_saves_that_overlap_add_up(wow, tmp_path, registry):
    save_file = max(wow.rglob("*.lua"), key=lambda path: path.stat().st_size)
    (tmp_path / "later.lua").write_bytes(save_file.read_bytes() + b"\n")
    rows = ledger_of(*run_study("guilds", [save_file, tmp_path / "later.lua"], registry, k=2))["rows"]
    once = len(playfield.read(save_file))
    assert (rows["also in another file"], rows.total()) == (once, 2 * once)


def test_a_table_adds_up_and_its_durations_are_numbers(samples, tmp_path, registry):
    text = (samples / "cases/logs/players_mm_ss.csv").read_text()
    (tmp_path / "a.csv").write_text(f"{text}Nobody,,,,\nTotal,1,2,3,\n")
    stored, run = run_study("archetypes", tmp_path / "a.csv", registry, k=2)
    assert ledger_of(stored, run) == {"rows": {"used": 60, "with no number at all": 1, "of totals": 1}}
    assert total(stored.table(run, "rows"), "value.time_alive") == 101_453
