"""Sessions: endings, funnels, survival and profiles, against expected values and the simulator's truth."""

import json
import re
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import playfield
from playfield.engine.pseudonyms import Pseudonyms
from playfield_plugins.movement.sessions import SyntheticGame
from playfield_plugins.movement.sessions.visits import _roles
from playfield_plugins.numerics.survival import kaplan_meier, median_of
from support.browser import PHONE, assert_all_drawn
from support.in_memory import Results, context_from, playtest, recorded, study_of
from support.playtests import held
from support.studies import run_study

QUICK = {"waypoints": 12, "similarity": "flow", "everyone": True}
DAY = 86_400


def results_of(batches, context=None, **params):
    return Results(study_of(batches, context=context, **QUICK), {"sessions": params, "players": {}})


def stay(match, player, day, seconds, *events, bot=False):
    """Eastwards at a metre a second, through places of 20 m, with a sample every 5 s."""
    same = {"match": match, "player": player, "bot": bot}
    moments = [(second, "position") for second in range(0, seconds + 1, 5)] + list(events)
    return [
        same
        | {"time": 1.9e9 // DAY * DAY + day * DAY + at, "x": float(at), "y": len(player) + at % 3, "event": kind}
        | {"place": "ABCDEFG"[int(at // 20)]}
        for at, kind in moments
    ]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    rows = [
        *stay("m1", "Ann", 0, 60, (12, "Loot"), (63, "KilledByStorm")),
        *stay("m1", "Bo", 0, 100, (50, "Loot"), (101, "Extracted")),
        *stay("m1", "Cyril", 0, 30, (31, "PlayerQuit")),
        *stay("m1", "77", 0, 40, (41, "Death"), bot=True),
        *stay("m2", "Ann", 1, 120, (30, "Death"), (70, "BotKill")),
        *stay("m2", "Dinah", 1, 45),
    ]
    path = tmp_path_factory.mktemp("small") / "log.parquet"
    parquet.write_table(pa.Table.from_pylist(rows), path)
    return recorded(path)


def test_each_session_ends_as_its_log_says_and_else_is_unknown(small):
    rows = results_of([small])("sessions").to_pylist()
    told = ("player", "bot", "seconds", "ending", "cause", "last_place", "kills", "deaths", "pickups")
    assert [tuple(row[name] for name in told) for row in rows] == [
        ("77", True, 41, "died", None, "C", 0, 1, 0),
        ("Ann", False, 63, "died", "KilledByStorm", "D", 0, 1, 1),
        ("Bo", False, 101, "finished", "extracted", "F", 0, 0, 1),
        ("Cyril", False, 31, "left", "playerquit", "B", 0, 0, 0),
        ("Ann", False, 120, "unknown", None, "G", 1, 1, 0),
        ("Dinah", False, 45, "unknown", None, "C", 0, 0, 0),
    ]


def later(rows, seconds):
    return [row | {"time": row["time"] + seconds} for row in rows]


def logged(parent, *files):
    folder = Path(tempfile.mkdtemp(dir=parent))  # what is read is remembered by its path
    for number, rows in enumerate(files):
        parquet.write_table(pa.Table.from_pylist(rows), folder / f"{number}.parquet")
    return [recorded(folder / f"{number}.parquet") for number in range(len(files))]


def lengths_and_endings(table):
    return [(row["player"], row["seconds"], row["ending"]) for row in table("sessions").to_pylist()]


def test_leaving_or_a_long_absence_ends_a_session_within_one_recording(tmp_path):
    backwards = [row | {"x": 60 - row["x"]} for row in stay("m", "Ann", 1, 60)]  # from where she was last seen
    rows = [
        *stay("m", "Ann", 0, 60, (12, "Loot")),
        *backwards,
        *stay("m", "Bo", 0, 30, (31, "session_end")),
        *later(stay("m", "Bo", 0, 100, (101, "Extracted")), 90),
        *stay("m", "Cyril", 0, 30, (31, "Death")),
        *later(stay("m", "Cyril", 0, 40), 120),
    ]
    table = results_of(logged(tmp_path, rows))
    assert lengths_and_endings(table) == [
        *[("Ann", 60, "unknown")] * 2,
        *[("Bo", 31, "left"), ("Bo", 101, "finished")],
        ("Cyril", 160, "unknown"),
    ]
    assert table("sessions")["pickups"].to_pylist() == [1, 0, 0, 0, 0]
    assert table("profiles")["returned"].to_pylist() == [True, False, False]
    assert table.study.state.values["seconds"] == 2 * 60 + 30 + 100 + 30 + 40


def test_a_time_out_however_long_ends_no_session(tmp_path):
    rows = [row | {"place": "A"} for lap in range(9) for row in later(stay("m", "Ann", 0, 95), 100 * lap)]
    paused = [row | {"paused": 20 <= number < 160} for number, row in enumerate(rows)]
    assert lengths_and_endings(results_of(logged(tmp_path, paused))) == [("Ann", 895, "unknown")]


def test_a_session_goes_on_from_one_rotated_file_to_the_next(tmp_path):
    rows = sorted(stay("m", "Ann", 0, 120, (121, "Quit")) + stay("m", "Bo", 0, 100), key=lambda row: row["time"])
    table = results_of(logged(tmp_path, rows[:20], rows[20:]))
    assert lengths_and_endings(table) == [("Ann", 121, "left"), ("Bo", 100, "unknown")]


def test_exports_that_overlap_are_refused_unless_by_very_little(tmp_path):
    days = [stay(f"m{day}", "Ann", day, 120) for day in range(8)]
    whole = [row for rows in days for row in rows]
    with pytest.raises(playfield.InputError, match=r"11% of the play would count twice, from 2030-03-24 00:00 "):
        study_of(logged(tmp_path, whole, days[7]), **QUICK)
    (warning,) = study_of(logged(tmp_path, whole, days[7][:2]), **QUICK).state.warnings
    assert warning.startswith("Under 1% of the play counts twice")
    other_player = [row | {"player": "Bob"} for row in days[7]]
    assert not study_of(logged(tmp_path, whole, other_player), **QUICK).state.warnings


def test_events_cut_to_the_minute_are_all_counted_but_end_no_session(tmp_path):
    rows = [row for day in range(6) for row in stay(f"m{day}", "Ann", day, 100, (60, "Death"))]
    rows.insert(0, rows[-1] | {"x": 90.0})
    batches = logged(tmp_path, rows)
    assert sum(len(batch.tables.get("events", ())) for batch in batches) == 7
    with pytest.raises(playfield.InputError, match="times are whole minutes"):
        results_of(batches)
    timed = [row for day in range(6) for row in stay(f"m{day}", "Ann", day, 120, (120, "Death"))]
    assert set(results_of(logged(tmp_path, timed))("sessions")["ending"].to_pylist()) == {"died"}


def test_cut_deaths_are_refused_even_if_other_endings_still_meet_their_tracks(tmp_path):
    died = [row for day in range(6) for row in stay(f"m{day}", "Ann", day, 100, (60, "Death"))]
    left = [row for day in range(8) for row in stay(f"m{day}", "Bo", day, 120, (120, "Quit"))]
    with pytest.raises(playfield.InputError, match="times are whole minutes"):
        results_of(logged(tmp_path, died + left))


def test_a_log_with_a_sample_each_minute_may_have_its_deaths_on_them(tmp_path):
    rows = [row for day in range(6) for row in stay(f"m{day}", "Ann", day, 135, (15, "Death"))]
    slow = [row | {"time": row["time"] + 11 * (row["time"] % DAY)} for row in rows]
    assert results_of(logged(tmp_path, slow))("sessions")["deaths"].to_pylist() == [1] * 6


@pytest.mark.parametrize("analysis", ["tactics", "rounds"])
def test_no_study_of_moments_takes_a_clock_that_starts_again(tmp_path, analysis):
    first = stay("m", "Ann", 0, 120)
    second = [row | {"y": row["y"] + 500} for row in first]
    with pytest.raises(playfield.InputError, match="clock starts again within .*m, so its moments"):
        Results(study_of(logged(tmp_path, first + second), **QUICK), {analysis: {}})


def test_a_clock_that_starts_again_is_refused_unless_that_is_rare(tmp_path):
    first = stay("m", "Ann", 0, 120)
    second = [row | {"y": row["y"] + 500} for row in first]
    with pytest.raises(playfield.InputError, match="clock starts again within 1 session, in .*m\\. "):
        results_of(logged(tmp_path, first + second))
    others = [row for day in range(1, 60) for row in stay(f"m{day}", "Ann", day, 120)]
    (warning,) = results_of(logged(tmp_path, first + second + others)).study.analyses["sessions"].warnings
    assert "clock starts again within 1 session," in warning


def test_the_manuals_query_tells_appended_runs_apart(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/reference/game-file.md").read_text()
    (query,) = re.findall(r"Tell runs apart.*`(.*)`", manual)
    runs = [stay("", "Ann", 0, seconds, (seconds + 1, "Quit")) for seconds in (120, 60, 90)]
    lines = [f"{row['time'] % DAY},{row['x']},{row['y']},{row['event']}" for run in runs for row in run]
    (tmp_path / "log.csv").write_text("\n".join(["time,x,y,event", *lines]))
    (tmp_path / "playfield.toml").write_text(f'[[read]]\nfiles = "*.csv"\ntime_unit = "s"\nquery = "{query}"')
    game = tmp_path / "playfield.toml"
    tables = {name: playfield.read(tmp_path / "log.csv", name, game=game) for name in ("tracks", "events")}
    sessions = results_of([playfield.Batch(tables)])("sessions")
    assert sessions["seconds"].to_pylist() == [121, 61, 91]


def test_survival_censors_the_unknown_and_leaves_out_bots(small):
    table = results_of([small])
    assert table.study.analyses["sessions"].metrics == {"median_session_seconds": 101}
    curve = table("session_survival").to_pydict()
    found = dict(zip(curve["seconds"], curve["surviving"], strict=True))
    assert (found[31], found[63], found[101]) == pytest.approx((4 / 5, 4 / 5 * 2 / 3, 4 / 5 * 2 / 3 / 2))
    assert median_of(kaplan_meier(np.array([1.0, 2, 3]), np.array([True, False, False]), "days")) is None


def test_a_funnel_counts_its_steps_in_turn(small):
    rows = results_of([small], funnel="spawn, b, pickup, exit")("funnel").to_pylist()
    assert [tuple(row.values()) for row in rows] == [
        ("spawn", 5, 1, 0),
        ("b", 5, 1, 20),
        ("pickup", 1, 0.2, 50),
        ("exit", 1, 0.2, 101),
    ]
    with pytest.raises(playfield.InputError, match=r"step 'Brigde' is no place or event.*'A'.*'pickup'"):
        results_of([small], funnel="start,Brigde")


def test_only_those_who_had_the_chance_can_have_returned(small):
    profiles = {row["player"]: row for row in results_of([small])("profiles").to_pylist()}
    assert {name: row["returned"] for name, row in profiles.items()} == {
        "77": None,
        "Ann": True,
        "Bo": False,
        "Cyril": False,
        "Dinah": None,
    }
    ann = profiles["Ann"]
    assert (ann["sessions"], ann["days"], ann["minutes"], ann["deaths_per_minute"]) == pytest.approx(
        (2, 2, 3.05, 1 / 1.05)
    )
    assert sum(value for name, value in ann.items() if name.startswith("share_")) == pytest.approx(1)


def test_the_journeys_have_their_sessions_and_deaths(samples, tmp_path, registry, command, undrawn):
    journeys = samples / "cases/logs/journeys"
    expected = json.loads((journeys.parent / "expected.json").read_text(encoding="utf-8"))["files"]["journeys"]
    command("init", journeys)
    stored, run = run_study(
        "sessions", journeys, registry, waypoints=12, similarity="flow", game=tmp_path / "playfield.toml"
    )
    rows = stored.table(run, "sessions").to_pylist()
    people = [row for row in rows if not row["bot"]]
    assert (len(rows), len(people)) == (expected["files"], expected["human_sessions"])
    assert [row["ending"] for row in rows].count("died") == expected["deaths"]
    assert sum(row["deaths"] for row in people) == expected["human_deaths"]
    assert sum(row["pickups"] for row in rows) == expected["pickups"]
    assert {row["ending"] for row in rows} == {"died", "unknown"}


def test_the_playtests_bridge_and_that_build_2_eased_it(samples):
    zones = context_from(samples / "cases/claims/playtest_zones.csv")
    bridge, eased = held(results_of(playtest(samples, 1, 2), zones, by="Build").study.analyses["players"])[:2]
    assert bridge.startswith("45 lives ended in Bridge")
    assert eased.startswith("The drop-off in Bridge eased in Build 0.2")


def test_the_report_of_a_synthetic_game(tmp_path, registry, browser):
    batches = SyntheticGame(players=120, maps=2).generate()
    parquet.write_table(
        pa.concat_tables(one.tables["log"] for one in batches if "log" in one.tables), tmp_path / "a.parquet"
    )
    stored, run = run_study("sessions", tmp_path / "a.parquet", registry, report=True, waypoints=20, similarity="flow")
    findings = stored.table(run, "findings", topic="drop_off").to_pylist()
    assert [row["supported"] and "in Bridge" in row["sentence"] for row in findings] == [True, True]
    assert not [warning for warning in stored.run(run).warnings if "section" in warning]
    with browser.open(stored.run(run).report, PHONE, "#part=synthetic%20mill", webgl=False) as page:
        assert_all_drawn(page)
        assert "Deaths for each minute there" in page.inner_text("article:not([hidden])")


def test_the_maps_that_players_were_dealt_make_no_kinds_of_player(tmp_path, registry, undrawn):
    logs = [one.tables["log"] for one in SyntheticGame(players=150, maps=3).generate() if "log" in one.tables]
    parquet.write_table(pa.concat_tables(logs), tmp_path / "a.parquet")
    stored, run = run_study("sessions", tmp_path / "a.parquet", registry, waypoints=20, similarity="flow")
    assert "share_synthetic mill_Bridge" in stored.table(run, "profiles").column_names
    stored, run = run_study("archetypes", "run:latest/profiles", registry, k=3, outcome="returned")
    assert all(name.endswith("_per_minute") for name in stored.table(run, "columns")["bin"].to_pylist())
    assert stored.table(run, "findings", topic="archetype")["supported"].to_pylist() == [False]


@pytest.mark.parametrize("choice", [{"where": ["place=E"]}, {"time": "80-"}])
def test_a_choice_of_play_takes_whole_sessions_and_tests_no_ending(tmp_path, choice):
    rows = [
        *stay("m1", "Ann", 0, 100, (12, "Loot"), (101, "Extracted")),
        *stay("m1", "Bo", 0, 120, (121, "Death")),
        *stay("m1", "Cy", 0, 30, (31, "Quit")),
        *stay("m2", "Ann", 1, 30),
    ]
    table = Results(
        study_of(logged(tmp_path, rows), **QUICK | {"waypoints": 4}, k=2, **choice), {"sessions": {}, "players": {}}
    )
    assert lengths_and_endings(table) == [("Ann", 101, "finished"), ("Bo", 121, "died")]
    assert table("sessions")["pickups"].to_pylist() == [1, 0]
    assert table("profiles")["returned"].to_pylist() == [True, False]
    said = table("findings")["sentence"].to_pylist()
    assert sum("had to last a while" in text for text in said) == 2
    assert "to its end, 3.7 minutes in all." in " ".join(said)


def test_no_name_of_an_ending_is_hidden_by_anonymising():
    names = "RageQuit Disconnected logged_out SessionEnded app_closed Extracted MatchOver Escaped EnemyKilled Damaged"
    spellings = [*names.lower().split(), "left", "finished"]
    assert None not in _roles(pa.array(spellings)).to_pylist()
    assert [name for name in spellings if Pseudonyms(b"secret").of("Event", name) != name] == []
