"""Bots, `--where`, and events without a time. All tracks are synthetic."""

import numpy as np
import pyarrow as pa
import pytest

from playfield import EVENTS, Batch
from playfield_plugins.movement.workflows import MovementParams
from support.in_memory import Results, study_of
from support.logs import save, walk
from support.studies import run_study
from support.tracks import line, track

SAME = {"recording": "synthetic", "map": "synthetic", "event": "death"}


def match(*events, are_bots=(False, True)):
    """Ann and Bo each run for 10 s, and lose a point of health with each sample."""
    tracks = []
    for number, (player, is_a_bot) in enumerate(zip(("Ann", "Bo"), are_bots, strict=True)):
        rows = track(line((0, 500 * number, 0), (3200, 500 * number, 0)), player=player, segment=number)
        rows = rows.append_column("bot", pa.repeat(is_a_bot, len(rows)))
        tracks.append(rows.append_column("health", [200.0 - np.arange(len(rows))]))
    return Batch(
        {"tracks": pa.concat_tables(tracks), "events": pa.Table.from_pylist([SAME | one for one in events], EVENTS)}
    )


def studied(batch, analyses=None, **options):
    return Results(study_of([batch], waypoints=10, k=2, method="kmeans", similarity="flow", **options), analyses)


def ledger(results, what):
    both = {**results.study.features.ledger, **results.study.analyses["regions"].ledger}
    return {reason: round(count, 2) for (own, reason), count in both.items() if own == what and count}


def test_bots_are_left_out_but_still_kill_and_are_seen():
    batch = match({"time": 5, "player": "Ann", "killer": "Bo"}, {"time": 6, "player": "Bo", "killer": "Ann"})
    results = studied(batch, {"tactics": {}, "playback": {}})
    assert ledger(results, "seconds") == {"used": 10, "bots": 10}
    assert ledger(results, "death") == {"used": 1, "bots": 1}
    assert results("players")["player"].to_pylist() == ["Ann"]
    assert results("fights").select(["killer", "killer_y"]).to_pylist()[0] == {"killer": "Bo", "killer_y": 500}
    assert set(results("playback_tracks")["player"].to_pylist()) == {"Ann", "Bo"}


@pytest.mark.parametrize(
    ("options", "seconds"),
    [
        ({"bots": True}, {"used": 20}),
        ({"player": "bo"}, {"used": 10, "other players": 10}),
        ({"where": "BOT=true"}, {"used": 10, "play that --where excludes": 10}),
        ({"where": ["Health>100", "player!=bo"]}, {"used": 5, "play that --where excludes": 15}),
    ],
    ids=str,
)
def test_what_the_options_keep(options, seconds):
    assert ledger(studied(match(), **options), "seconds") == seconds


@pytest.mark.parametrize("where", [["player!=Cy"], ["player=Cy", "player=Ann"]], ids=str)
def test_a_player_who_may_be_on_another_map_is_only_a_warning(where):
    results = studied(match(), where=where)
    assert ledger(results, "seconds")["used"] == 10
    assert "no player 'Cy'. Choose from: 'Ann' and 'Bo'" in results.warnings


def test_play_that_is_all_bots_is_studied_with_a_warning():
    results = studied(match({"time": 5, "player": "Ann"}, are_bots=(True, True)))
    assert (ledger(results, "seconds"), ledger(results, "death")) == ({"used": 20}, {"used": 1})
    assert "All of this play is bots'" in results.warnings


def test_events_without_a_time_count_where_they_lie():
    there = {"x": 3000, "y": 0, "z": 0}
    events = [{"player": "Ann", "killer": "Bo", **there}, {"player": "Ann", **there}, there, {"player": "Ann"}]
    events += [{"player": "Bo", **there}, {"player": "Ann", "time": 1}, {"event": "round_end"}]
    events += [{"event": "pickup", "item": "item_quad", "player": "Ann", **there}]
    results = studied(match(*events), {name: {} for name in ("heatmaps", "tactics", "playback", "places")}, bots=True)
    assert ledger(results, "death") == {"used": 5, "no position": 1}
    assert sorted(results("regions")["deaths"].to_pylist()) == [1, 4]
    assert sum(results("fight_regions")["deaths"].to_pylist()) == 5
    assert results("playback_events")["time"].to_pylist() == [1]
    assert ledger(studied(match(*events)), "death")["bots"] == 1


@pytest.mark.usefixtures("undrawn")
def test_bounds_stay_numbers_among_stand_ins(tmp_path, registry):
    log = walk(400, player="a", Gold=np.arange(400) * 10, Coach=["Zqxwvj"] * 300 + ["Kim"] * 100)
    options = {"where": ["gold>=1000", "COACH=zqxwvj"], "waypoints": 10, "k": 2, "settings": {"splits": 0}}
    stored, run = run_study("regions", save(tmp_path / "a.csv", log), registry, anonymise=True, **options)
    assert stored.table(run, "ledger", what="rows", reason="used")["count"].to_pylist() == [200]
    recorded = str([step.parameters for step in stored.steps(run)])
    assert "gold>=1000" in recorded
    assert "zqxwvj" not in recorded.lower()


def test_a_list_of_sizes_is_as_good_as_its_text():
    assert MovementParams(k=[3, 5]) == MovementParams(k="3,5")
