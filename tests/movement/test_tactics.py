"""The claims of tactics on synthetic play, and its tables against what others say of real matches."""

import csv
import json
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import playfield
from playfield_plugins.movement.tactics.analysis import tactical_play
from playfield_plugins.movement.tactics.fights import fights
from playfield_plugins.movement.tactics.items import item_control
from playfield_plugins.movement.tactics.moments import moments
from playfield_plugins.movement.tactics.phases import phases
from playfield_plugins.movement.tactics.rotations import rotations
from playfield_plugins.movement.tactics.setups import setups
from playfield_plugins.movement.tactics.ways import usual_ways
from support.in_memory import recorded, study_of
from support.studies import run_study
from support.tactics import PLANS, claims, contest, duel, event, path, play_of, playtest, rounds, study_of_file
from support.walks import circuit

ITEMS = {"red armour": "armor_red", "yellow armour": "armor_yellow", "mega health": "health_mega"}
# Of those on each scoreboard, the players who were in sight throughout.
COMPLETE = {
    "quake/cpl2002_proq3dm6.dm_67": {"ZeRo4"},
    "quake/cpma_proq3dm6.dm_68": {"magic/Nike"},
    "quake/cpma_pukka_a.dm_68": {"myT"},
    "quake/cpma_pukka_b.dm_68": {"myT"},
    "quake/osp_proq3dm6.dm_68": set(),
    "quake/ql_ctf.dm_90": {"mejtisson", "deltapi", "hated_one", "henkkq"},
    "quake/ql_duel.dm_91": {"Zorak", "toxjq"},
    "matches/quake/cpma_2v2_timeout.dm_68": {"myT"},
    "matches/quake/ql_duel_timeout.dm_73": {"mejtisson"},
}
# Read off the playtest's picture.
ROOMS = {
    "spawn": (0, 10, 0, 10),
    "courtyard": (18, 40, -4, 18),
    "bridge": (48, 64, 4, 8),
    "armoury": (40, 54, 28, 40),
    "sewer": (24, 64, -24, -18),
    "generator": (72, 88, -2, 14),
    "exit": (96, 104, 2, 10),
}


@pytest.fixture(scope="module")
def real(samples):
    return cache(lambda name: tactical_play(study_of_file(samples / name), "auto", None))


def rows(result, name):
    return (result.tables | result.bulk)[name].to_pylist()


def match_of(samples, name):
    return json.loads((samples / f"matches/quake/{name.rpartition('/')[2]}.match.json").read_text())


@pytest.mark.parametrize(
    ("analyse", "planted", "words"),
    [
        (phases, lambda r: duel(r, camps=True), "last third of the match, Ann"),
        (fights, lambda r: duel(r, stronghold=True), "When standing in room 4, Bob won"),
        (setups, lambda r: rounds(r, PLANS), "fall into 3 set-ups"),
        (usual_ways, lambda r: playtest(r, ((8, 1, 1), (3, 5, 2))), "The ways differ"),
        (item_control, lambda r: contest(r, 0.85), "controlled by Ann"),
    ],
)
def test_each_claim_names_what_was_planted_and_gives_its_size(analyse, planted, words):
    (found,) = [one for one in analyse(planted(np.random.default_rng(0)), 0).findings if words in one]
    assert found.supported
    assert found.low <= found.effect <= found.high
    assert found.low * found.high > 0


def test_each_round_is_put_with_those_of_its_plan():
    result = setups(rounds(np.random.default_rng(0), PLANS), 0)
    assert len({(row["setup"], row["round"] % 3) for row in rows(result, "setup_rounds")}) == 3
    assert [(row["rounds"], row["from_seconds"], row["to_seconds"]) for row in rows(result, "setups")] == [
        (8, 5, 10)
    ] * 3


def test_a_deadly_way_is_not_taken_for_an_unpopular_one():
    result = usual_ways(playtest(np.random.default_rng(0), [(1e6, 1, 1)]), 0)
    (way,) = rows(result, "ways")
    assert (way["sequence"], way["count"]) == ("room 0 → room 1 → room 2 → room 5 → room 6", 72)
    assert 25 < way["finished"] < 47


def test_the_shares_of_each_phase():
    """Ann leads from 30 s, dies at 60 s, is back at 63 s, and is behind from 70 s."""
    paths = [path([0, 1], stay=30), path([2, 0], start=63, stay=[10, 17]), path([5], "Bob", stay=90)]
    events = [event("score", 30, "Ann", value=1), event("death", 60, "Ann"), event("score", 70, "Bob", value=2)]
    found = {}
    for row in rows(phases(play_of(paths, events)), "phases"):
        if row["player"] == "Ann":
            found.setdefault(row["phase"], {})[int(row["region"][-1])] = row["seconds"]
    assert found == {
        "whole match": {0: 47, 1: 30, 2: 10},
        "opening": {0: 30},
        "end": {0: 17, 2: 10},
        "tied": {0: 30},
        "ahead": {1: 30, 2: 7},
        "behind": {0: 17, 2: 3},
        "after a death": {2: 10},
    }


def test_fights_and_moments_of_a_small_match():
    """From room 1, Ann kills four of blue in room 2. Then Bob kills her from there, she falls, and he plants."""
    victims = ["Bob", "Cy", "Di", "Bob"]
    paths = [path([1], team="red", stay=60), *(path([2], who, team="blue", stay=60) for who in {*victims})]
    events = [event("death", 10 + 2 * n, who, killer="Ann", cause="rail", team="blue") for n, who in enumerate(victims)]
    events += [event("death", time, "Ann", killer=who, team="red") for time, who in ((30, "Bob"), (40, "Ann"))]
    play = play_of(paths, [*events, event("plant", 50, "Bob")])
    assert [[*row.values()] for row in rows(fights(play), "fight_regions")] == [
        ["room 2", 4, "rail", 4, "room 1", 4, None, None, None],
        ["room 1", 2, None, None, "room 2", 1, "team red", 4, 2],
    ]
    assert [[*row.values()] for row in rows(fights(play), "fight_results")] == [
        ["room 1", "team red", 4, 2],
        ["room 2", "team blue", 1, 4],
    ]
    assert {(row["clock"], row["sentence"]) for row in rows(moments(play), "moments")} == {
        (10, "The first kill: Ann on Bob."),
        (10, "Ann starts a streak of 4 kills."),
        (10, "There are 4 deaths in team blue within 6 s."),
        (50, "Bob plants the bomb."),
    }


def test_a_killer_is_where_the_sample_of_that_very_moment_has_them():
    paths = [path([1, 3], stay=10), path([2], "Bob", stay=20)]
    play = play_of(paths, [event("death", time, "Bob", killer="Ann") for time in (0, 10)])
    assert [row["killer_region"] for row in rows(fights(play), "fights")] == ["room 1", "room 3"]


def test_a_stronghold_is_where_the_winner_stood():
    """From room 7, Ann shoots Bob in room 1 every time. In room 4 she loses two fights in three."""
    ann, bob = np.tile(np.repeat([7, 4], 30), 18), np.tile(np.repeat([1, 4], 30), 18)
    events = [event("death", 60 * n + 10.5, "Bob", killer="Ann") for n in range(18)]
    events += [
        event("death", 60 * n + 40.5, "Ann" if n % 3 else "Bob", killer="Bob" if n % 3 else "Ann") for n in range(18)
    ]
    held = claims(fights(play_of([path(ann), path(bob, "Bob")], events)))
    assert "When standing in room 7, Ann won 18 of 18 fights; elsewhere, 6 of 18. That is 67 points more (" in str(held)
    assert "room 1" not in str(held)


def test_tracks_alone_say_what_is_left_out():
    play = play_of([path([0], stay=3)])
    said = " ".join(text for part in (item_control, fights, phases, moments) for text in part(play).findings)
    assert all(lack in said for lack in ("no pickups", "no deaths", "no scores", "No moments"))
    assert not rotations(play, 0).findings[0].supported


@pytest.mark.parametrize(
    ("item", "gaps", "waits"),
    [
        ("armor_red", [29, 31, 40, 35], [4, 6, 15, 10]),
        ("Medkit", [10.25, 10.5, 11, 14], [0.25, 0.5, 1, 4]),
        ("health_mega", [24, 40, 56, 31], [None] * 4),
    ],
)
def test_a_wait_is_told_only_where_the_timer_shows(item, gaps, waits):
    events = [event("pickup", time, "Ann", item=item, x=0, y=0, z=0) for time in np.cumsum([0, *gaps]).tolist()]
    assert [
        row["wait"] for row in rows(item_control(play_of([path([0], stay=200)], events)), "item_pickups")[1:]
    ] == waits


@pytest.mark.parametrize("name", COMPLETE)
def test_complete_counts_equal_the_servers_scoreboard(name, real, samples):
    result, complete = item_control(real(name)), set()
    for player, expected in match_of(samples, name)["scoreboard_pickups"].items():
        own = [row for row in rows(result, "item_control") if row["player"].endswith(player)]
        counts = Counter({row["item"]: row["pickups"] for row in own})
        if own[0]["complete"]:
            complete.add(player)
            assert {item: counts[ITEMS[item]] for item in expected} == expected
        if player == "socrates":
            assert (counts["armor_red"], expected["red armour"]) == (6, 13)
    assert complete == COMPLETE[name]
    assert not claims(result)
    assert "by socrates" not in str(result.findings)
    assert ("not always in sight" in result.findings[0]) == (name != "quake/ql_duel.dm_91")


def test_a_duels_changes_of_lead_are_those_of_its_scores(real, samples):
    match, found = match_of(samples, "ql_duel.dm_91"), rows(moments(real("quake/ql_duel.dm_91")), "moments")
    expected = [(ms - match["start_ms"]) / 1000 for ms, *score in match["scores"] if score in ([1, 0], [5, 4])]
    assert [row["clock"] for row in found if row["kind"] == "lead"] == pytest.approx(expected, abs=0.5)


def test_every_capture_is_a_moment(real, samples):
    match, found = match_of(samples, "ql_ctf.dm_90"), rows(moments(real("quake/ql_ctf.dm_90")), "moments")
    expected = [ms / 1000 for ms, *score in match["scores"] if ms > match["start_ms"] and any(score)]
    assert [row["time"] for row in found if row["kind"] == "capture"] == pytest.approx(expected, abs=1)


def test_deaths_in_ut99_are_those_of_the_engines_log(real, samples):
    with (samples / "matches/ut99/mixed_dm_gothic_server.deaths.csv").open() as file:
        logged = sorted(csv.DictReader(file), key=lambda row: (row["player"], float(row["time"])))
    result = fights(real("matches/ut99/mixed_dm_gothic_server.dem"))
    found = sorted(rows(result, "fights"), key=lambda row: (row["player"], row["time"]))
    assert [row["player"] for row in found] == [row["player"] for row in logged]
    apart = [[one[axis] - float(other[axis]) for axis in "xyz"] for one, other in zip(found, logged, strict=True)]
    assert np.quantile(np.linalg.norm(apart, axis=1), 0.9) < 60
    assert sum(row["deaths"] for row in rows(result, "fight_regions")) == 84


def test_counter_strike_agrees_with_the_exporters_lists(real, samples):
    expected = json.loads((samples / "counter-strike/de_nuke.parquet.expected.json").read_text())
    play = real("counter-strike/de_nuke.parquet")
    grouped = setups(play, 0)
    into_round = rows(grouped, "setups")[0]["from_seconds"]
    for team in ("ct", "t"):
        own = [row for row in rows(grouped, "setup_rounds") if row["team"] == team]
        assert [row["round"] for row in own] == [row["roundNumber"] for row in expected["rounds"]]
        assert [64 * (row["time"] - into_round) for row in own] == pytest.approx(
            [row["freezeEndTick"] for row in expected["rounds"]], abs=16
        )
    last_tick = expected["rounds"][-1]["endTick"]  # the table may have no row after it to show a death by
    died = Counter(player for tick, player, *_ in expected["deaths"] if tick < last_tick)
    found = Counter(row["player"] for row in rows(fights(play), "fights"))
    assert died <= found <= Counter(player for _, player, *_ in expected["deaths"])
    seconds = Counter()
    for row in rows(phases(play), "phases"):
        seconds[row["region"]] += row["seconds"] * (row["kind"] == "team" and row["phase"].endswith(" s"))
    assert {place: seconds[place] for place in expected["seconds_by_place"]} == pytest.approx(
        expected["seconds_by_place"], rel=0.02, abs=1
    )


def test_the_way_from_the_defenders_spawn_to_a_site_is_a_rotation(real):
    found = claims(rotations(real("counter-strike/de_nuke.parquet"), 0))
    assert "team ct: CTSpawn → Outside → Hell → Heaven → Rafters → BombsiteA" in found[0]


def test_the_playtests_ways(samples):
    """Build 2 was drawn with chances of 50, 35 and 15%. Counted from the positions, its 72 runs fell 33, 24 and 15."""
    builds = [samples / "cases/playtest" / build for build in ("build1", "build2")]
    tracks = pa.concat_tables(recorded(build, keep="Build").tables["tracks"] for build in builds)
    starts = np.diff(tracks["segment"], prepend=-1) != 0
    tracks = tracks.set_column(tracks.column_names.index("segment"), "segment", [np.cumsum(starts)])
    x, y = tracks["x"].to_numpy(), tracks["y"].to_numpy()
    inside = [(x >= left) & (x <= right) & (y >= low) & (y <= high) for left, right, low, high in ROOMS.values()]
    tracks = tracks.append_column("place", [np.select(inside, list(ROOMS), "")])
    play = tactical_play(study_of([playfield.Batch({"tracks": tracks})], waypoints=15), "auto", "Build")
    result, way = usual_ways(play, 0), "spawn → courtyard → {} → generator → exit".format
    found = {(row["group"], row["sequence"]): (row["count"], row["finished"]) for row in rows(result, "ways")}
    assert found == {
        ("0.1", way("armoury")): (0, 0),
        ("0.1", way("bridge")): (63, 63 - 30),
        ("0.1", way("sewer")): (9, 9),
        ("0.2", way("armoury")): (33, 33),
        ("0.2", way("bridge")): (24, 24 - 15),
        ("0.2", way("sewer")): (15, 15),
    }
    usual, unlike = claims(result)
    assert usual.startswith(f"The usual way is {way('bridge')}, in 87 of 144 runs: 60% (")
    assert unlike.startswith(f"The ways differ: {way('bridge')} takes 88% of the runs in 0.1, and 33% in 0.2.")
    assert way("bridge") in claims(rotations(replace(play, chosen=play.group.codes == 0), 0))[0]


def test_the_steps_of_regions_are_reused(registry, tmp_path):
    parquet.write_table(circuit(0, laps=3), tmp_path / "laps.parquet")
    options = {"method": "kmeans", "waypoints": 12, "k": 3, "settings": {"splits": 0}}
    run_study("regions", tmp_path / "laps.parquet", registry, **options)
    stored, run = run_study("tactics", tmp_path / "laps.parquet", registry, **options)
    assert [step.plugin for step in stored.steps(run) if not step.reused] == ["tactics", "playback"]


def test_item_control_has_an_axis_for_each_match(bots, registry, tmp_path):
    for name in ("tracks", "events"):
        rows = playfield.read(bots, name).drop_columns("recording")
        for match in ("first", "second"):
            parquet.write_table(
                rows.append_column("match", [[match] * len(rows)]), tmp_path / f"{match}_{name}.parquet"
            )
    files = sorted(tmp_path.glob("*.parquet"))
    stored, run = run_study("tactics", files, registry, waypoints=20, similarity="flow", settings={"splits": 0})
    timelines = [figure for name, figure in stored.figures(run).items() if name.startswith("item-pickups")]
    first, second = (sum(len(trace.x) for trace in figure.data) for figure in timelines)
    assert first == second == len(stored.table(run, "item_pickups")) / 2
