"""Logs in the shapes that studios write: each is read rightly, or refused with its cause. All are synthetic."""

import json
import zipfile
from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import playfield
from support.logs import read, save, walk


@pytest.fixture(scope="module")
def logs(samples):
    return samples / "cases/logs"


@pytest.fixture(scope="module")
def expected(logs):
    return json.loads((logs / "expected.json").read_text(encoding="utf-8"))["files"]


def kinds_in(path, **settings):
    return Counter(read(path, "events", **settings)[0]["event"].to_pylist())


def seconds_in(tracks):
    return float(np.sum(np.diff(tracks["time"]) * (np.diff(tracks["segment"]) == 0)))


MEASURES = {
    "samples": lambda tracks, _: len(tracks),
    "players": lambda tracks, _: len(tracks["player"].unique()),
    "seconds": lambda tracks, _: np.ptp(tracks["time"]),
    "player_seconds": lambda tracks, _: seconds_in(tracks),
    "segments": lambda tracks, _: len(tracks["segment"].unique()),
    "recordings": lambda tracks, _: len(tracks["recording"].unique()),
    "matches": lambda tracks, _: len(tracks["recording"].unique()),
    "names": lambda tracks, _: sorted(tracks["player"].unique().to_pylist()),
    "start": lambda tracks, _: pc.min(tracks["time"]).as_py(),
    "events": lambda _, kinds: kinds().total(),
    "deaths": lambda _, kinds: kinds()["death"],
    "pickups": lambda _, kinds: kinds()["pickup"],
    "event_counts": lambda _, kinds: kinds(),
}
AS_MEASURED = {
    "names": sorted,
    "start": lambda text: datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp(),
    "event_counts": lambda counts: {name.lower(): count for name, count in counts.items()},
}
SETTINGS = {
    "shift_jis.csv": {"encoding": "shift_jis"},
    "cp1250.csv": {"encoding": "cp1250"},
    "frames.jsonl.gz": {"list": "player_data"},
}
READABLE = """journeys late_deaths.csv one_hertz no_events one_damage_row midnight.csv origin_placeholder.csv
dead_still_logged.csv event_name.csv event_name_nested.jsonl.gz zone_name.csv pm_ja.csv.gz pm_ko.csv.gz pm_zh.csv.gz
stands_at_end.csv stands_in_middle.csv"""


@pytest.mark.parametrize("name", [*READABLE.split(), *SETTINGS])
def test_a_log_gives_its_right_values(logs, expected, name):
    settings = SETTINGS.get(name, {})
    tracks = read(logs / name, **settings)[0]
    wanted = {key: AS_MEASURED.get(key, float)(value) for key, value in expected[name].items() if key in MEASURES}
    assert len(wanted) >= 3
    assert {key: MEASURES[key](tracks, lambda: kinds_in(logs / name)) for key in wanted} == wanted


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("timeline.json.gz", r"(?s)list=info\.frames  # 16 rows.*list=info\.frames\.events  # 330 rows"),
        ("match_details.json.gz", r"(?s)list=kills  # 51 rows.*list=kills\.playerLocations  # 319 rows"),
        ("frames.jsonl.gz", r"(?s)'ball_data\.x'.*list=player_data  # 1,806 rows"),
        ("wide.csv", "each row holds the positions of 10 players.*a row for each player"),
        ("shift_jis.csv", "line 2 is not .* --set encoding=NAME"),
        ("cp1250.csv", "line 2 is not .* --set encoding=NAME"),
    ],
)
def test_a_log_that_cannot_be_read_yet_is_refused_with_its_cause(logs, name, cause):
    with pytest.raises(playfield.InputError, match=cause):
        read(logs / name)


def test_the_chosen_list_of_kills_has_the_victims_places(logs, expected):
    deaths = read(logs / "match_details.json.gz", "events", list="kills", columns={"time": "gameTime"})[0]
    wanted = expected["match_details.json.gz"]
    assert (len(deaths), len(deaths["player"].unique())) == (wanted["deaths"], wanted["players"])
    assert deaths.select(["time", "x", "y"]).to_pylist()[0] == pytest.approx(wanted["first_death"])


def test_a_list_within_each_row_is_no_second_table(tmp_path):
    rows = [row | {"bag": [{"item": "key"}, {"item": "rope"}]} for row in walk(30, player="Ann").to_pylist()]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    (tmp_path / "b.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert [len(read(tmp_path / name)[0]) for name in ("a.json", "b.jsonl")] == [30, 30]


def test_a_field_that_first_comes_late_in_json_lines_is_read(tmp_path):
    rows = walk(2000, player="Ann").to_pylist()
    rows.append(rows[-1] | {"data": {"eventName": "DoorOpened"}})
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert kinds_in(tmp_path / "a.jsonl") == {"dooropened": 1}


def test_a_season_is_no_date(logs):
    census, said = read(logs / "season_as_date.csv")
    assert (len(census), census["time"].null_count, len(census["guild"].unique())) == (60, 60, 3)
    assert "'date' holds no dates, such as 'Season 3 main 2021'" in said


def test_a_warning_about_many_files_comes_once_with_their_count(logs):
    said = read(logs / "journeys")[1]
    assert said.count("January 1970") == 1
    assert "9 files, such as " in said


def test_warnings_that_differ_only_in_their_figures_come_once(tmp_path):
    for number in range(1, 8):
        save(tmp_path / f"{number}.csv", walk(seed=number, x=[None] * number + list(range(1, 201 - number))))
    said = read(tmp_path)[1]
    assert said.count("without a finite position") == 1
    assert "for 7 files in all" in said


MIDNIGHT = [datetime(2025, 5, 17, 23, 59) + timedelta(seconds=second) for second in range(121)]


@pytest.mark.parametrize(
    "spellings",
    [
        {"Date": "%d.%m.%Y", "Time": "%H:%M:%S"},
        {"date": "%m/%d/%Y", "time": "%I:%M:%S %p"},
        {"time": "%H:%M:%S.%f"},
        {"time": "%I:%M:%S %p"},
        {"time": "%d %B %Y, %H:%M:%S Europe/Paris"},
        {"time": "%Y-%m-%dT%H:%M:%S+02:00[Europe/Paris]"},
    ],
    ids=str,
)
def test_two_minutes_over_midnight_stay_two_minutes(tmp_path, spellings):
    times = {name: [moment.strftime(spelling) for moment in MIDNIGHT] for name, spelling in spellings.items()}
    rows = walk(len(MIDNIGHT))
    tracks = read(save(tmp_path / "a.csv", times | {"x": rows["x"], "y": rows["y"]}))[0]
    assert np.diff(tracks["time"]).tolist() == [1] * 120
    assert tracks["x"] == rows["x"]
    assert "Paris" not in spellings.get("time", "") or tracks["time"][0].as_py() % 86_400 == 22 * 3600 - 60


@pytest.mark.parametrize("word", ["Mars/Olympus", "XQT", "teatime"])
def test_an_unknown_word_in_a_time_is_named(tmp_path, word):
    times = [f"{moment} {word}" for moment in MIDNIGHT]
    with pytest.raises(playfield.InputError, match=f"{word}' is no time"):
        read(save(tmp_path / "a.csv", walk(len(times), time=times)))


def test_a_player_who_walks_through_the_origin_or_starts_there_is_really_there(tmp_path):
    x = np.array([0, 0, 1, 2, 3, 2, 1, 0, -1, -2, -3, -4, -5, -6, 0, 0, -9, -10, -11, 0], float)
    tracks, said = read(save(tmp_path / "a.csv", {"time": np.arange(20.0), "x": x, "y": x / 2}))
    assert tracks["time"].to_pylist() == [*range(14), 16, 17, 18]
    assert "3 rows with a placeholder" in said


def life_and_death():
    """Ann dies at 10 s and lies there until 15 s. She then comes back elsewhere."""
    rows = walk(250, player="Ann").to_pydict()
    for axis in "xy":
        rows[axis][101:150] = [rows[axis][100]] * 49
        rows[axis][150:] = [value + 500 for value in rows[axis][150:]]
    return rows, (np.arange(250) > 100) & (np.arange(250) < 150)


@pytest.mark.parametrize(
    ("column", "living", "dead"), [("HP", 55, -3), ("is_dead", "False", "True"), ("state", "Running", "Dead")]
)
def test_the_dead_are_not_playing_however_the_log_says_so(tmp_path, column, living, dead):
    rows, is_dead = life_and_death()
    path = save(tmp_path / "a.csv", rows | {column: np.where(is_dead, dead, living)})
    assert (len(read(path)[0]), kinds_in(path)) == (201, {"death": 1})


@pytest.mark.parametrize("in_a_file_of_its_own", [False, True])
def test_a_body_that_is_logged_after_its_death_event_is_not_playing(tmp_path, in_a_file_of_its_own):
    rows, death = life_and_death()[0], {"time": [10.02], "player": ["Ann"], "event": ["Death"]}
    if in_a_file_of_its_own:
        save(tmp_path / "positions.csv", rows)
        save(tmp_path / "events.csv", death)
    else:
        save(tmp_path / "log.csv", rows, death, by="time")
    assert seconds_in(read(tmp_path)[0]) == pytest.approx(19.9)


@pytest.mark.parametrize(
    ("wait", "away", "respawn_x"), [(0.1, 1, 10), (0.1, 3, 0), (0.2, 4.8, 30), (1, 1, 12), (1, 3, 0), (5, 5, 30)]
)
@pytest.mark.parametrize("logged_after", [-0.15, 0, 0.5])
def test_no_step_joins_two_lives(tmp_path, wait, away, logged_after, respawn_x):
    """Ann runs back and forth along x, dies at its start, and comes back there or a few seconds' run away."""
    seconds = np.arange(0, 60 + wait / 2, wait)
    x = 5 * np.abs((seconds + 15) % 30 - 15)
    time = np.append(seconds, seconds + 60 + away)
    rows = {"time": time, "player": ["Ann"] * len(time), "x": np.append(x, x + respawn_x), "y": np.ones(len(time))}
    died = 60 + (logged_after if wait < 1 else abs(logged_after))
    save(tmp_path / "log.csv", rows, {"time": [died], "player": ["Ann"], "event": ["Death"]}, by="time")
    tracks = read(tmp_path)[0]
    assert tracks["segment"].to_pylist() == [int(moment > 60.5) for moment in tracks["time"].to_pylist()]
    assert seconds_in(tracks) == pytest.approx(120, abs=0.5)


def test_health_that_is_always_0_kills_nobody(tmp_path):
    tracks, said = read(save(tmp_path / "a.csv", walk(health=0)))
    assert (len(tracks), "'health' would leave hardly anybody alive" in said) == (200, True)


def test_a_death_that_is_logged_twice_is_one_and_keeps_its_details(tmp_path):
    rows = {
        "time": [5, 5.02, 5, 9.0],
        "player": ["Ann", "Ann", "Bo", "Ann"],
        "event": ["Died", "Killed", "Died", "Died"],
    }
    events = read(save(tmp_path / "a.csv", rows | {"killer": [None, "Cy", None, None]}), "events")[0]
    assert events.select(["player", "killer"]).to_pydict() == {
        "player": ["Ann", "Bo", "Ann"],
        "killer": ["Cy", None, None],
    }


def test_a_doubtful_spelling_of_death_is_named(tmp_path):
    path = save(tmp_path / "a.csv", {"time": [1, 9], "player": ["Ann", "Bo"], "event": ["HunterDied", "EnemyKilled"]})
    said = read(path, "events")[1]
    assert "--set death='HunterDied'" in said
    assert "EnemyKilled" not in said


@pytest.fixture(scope="module")
def samples_and_events(logs):
    some = read(logs / "one_damage_row/positions.csv.gz")[0].select(["time", "player", "x", "y", "z"])
    return some, read(logs / "one_damage_row", "events")[0].select([*some.column_names, "event"])


@pytest.mark.parametrize("kind", ["Damage", "Move", "Run", "Idle", "Jump", "Shot"])
@pytest.mark.parametrize("count", [1, 30])
def test_one_more_kind_of_event_makes_no_tracks(logs, samples_and_events, tmp_path, kind, count):
    positions = logs / "one_damage_row/positions.csv.gz"
    some, events = samples_and_events
    more = some.take(np.random.default_rng(0).choice(len(some), count, replace=False))
    path = save(tmp_path / "events.csv", events, more.append_column("event", pa.repeat(kind, count)), by="time")
    assert len(read([positions, path])[0]) == 2402
    assert kinds_in([positions, path]).total() == 73 + count


def test_an_archive_of_json_tables_with_empty_ones_can_be_inspected(tmp_path, command):
    kill = {"tick": 64, "round": 1, "victim": "Ann", "killer": "Bo", "x": 1, "y": 2}
    with zipfile.ZipFile(tmp_path / "match.zip", "w") as archive:
        archive.writestr("kills.json", json.dumps([kill]))
        archive.writestr("damages.json", json.dumps([dict.fromkeys(kill)]))
    assert "death" in command("inspect", "match.zip")
