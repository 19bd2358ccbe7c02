"""Logs of any engine: each guess is checked against the data, and events find their tracks. All are synthetic."""

import gzip
import json
import os
import shlex
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import playfield
from playfield_plugins.formats.positions import PositionTable, sorting
from playfield_plugins.formats.positions.kinds import kind_of
from playfield_plugins.formats.positions.params import PositionParams
from playfield_plugins.formats.positions.spellings import Spellings
from support.logs import read, save, walk
from support.studies import run_study

pytestmark = pytest.mark.filterwarnings("ignore::playfield.PlayfieldWarning")

QUICK = {"k": 2, "waypoints": 12, "method": "kmeans", "settings": {"splits": 0}}


def measures(tracks):
    return {
        "samples": len(tracks),
        "players": len(tracks["player"].unique()),
        "maps": len(tracks["map"].unique()),
        "seconds": round(float(np.ptp(tracks["time"])), 1),
        "warmup": pc.sum(tracks["warmup"]).as_py(),
        "heights": round(float(np.ptp(tracks["z"])), 1),
    }


TWO_PLAYERS = {"seconds": 31.6, "players": 2, "samples": 1200}
CASES = {
    "player_steam_id.json": {"players": 3},
    "player_display_name.tsv": {"players": 3},
    "player_index.csv": {"players": 2},
    "player_participant.csv": {"players": 4, "seconds": 1740.3},
    "map_id.csv": {"maps": 2, "samples": 120},
    "partitioned": {"maps": 2},
    "xp_level_as_map.csv": {"maps": 1},
    "warmup_period.csv": {"warmup": 20, "samples": 60},
    "height_column.csv": {"heights": 775.8},
    "z_for_one_player.csv": {"players": 3, "samples": 180},
    "axis_per_file": {"heights": 1.5},
    "time_compact.csv": {"seconds": 120},
    "time_hh_mm_ss_ms.csv": TWO_PLAYERS,
    "time_excel_days.csv": TWO_PLAYERS,
    "time_dotnet_ticks.csv": TWO_PLAYERS,
    "pandas_timedelta.csv": TWO_PLAYERS,
    "sparse_seconds.csv": {"seconds": 1051.5},
    "seconds_typed_as_ms.parquet": {"seconds": 300},
}


@pytest.mark.parametrize("name", CASES)
def test_shapes_of_real_tables(samples, name):
    found = measures(read(samples / "cases/tables" / name)[0])
    assert {measure: found[measure] for measure in CASES[name]} == pytest.approx(CASES[name], abs=0.11)


@pytest.mark.parametrize(
    ("name", "readings", "settings", "seconds"),
    [
        ("time_ms_200hz.csv", ["--set time_unit=s", "--set time_unit=ms"], {"time_unit": "ms"}, 3),
        (
            "semicolon_space.csv",
            ["--column 'x=RL Position X'", "--column 'x=Game Position X'"],
            {"columns": {axis: f"Game Position {axis}" for axis in "xyz"}},
            2,
        ),
    ],
)
def test_what_the_data_cannot_decide_is_refused_with_each_reading(samples, name, readings, settings, seconds):
    with pytest.raises(playfield.InputError) as refusal:
        read(samples / "cases/tables" / name)
    assert all(f"\n  {reading}" in str(refusal.value) for reading in readings)
    assert measures(read(samples / "cases/tables" / name, **settings)[0])["seconds"] == seconds


def test_each_reading_is_printed_as_a_command_that_works(samples, cli, command):
    _, *lines, offer = cli("inspect", samples / "cases/tables/time_ms_200hz.csv", status=1).stderr.splitlines()
    seconds, milliseconds = (shlex.split(line, comments=True) for line in lines)
    assert (seconds[0], seconds[-1]) == ("playfield", "time_unit=s")
    assert shlex.split(offer.partition("run: ")[2]) == ["playfield", "init", seconds[2]]
    assert "time: ms" in command(*milliseconds[1:])


@pytest.mark.parametrize("delay", [0, 0.03])
def test_players_are_found_under_any_heading_or_the_table_is_refused(tmp_path, delay):
    walks = [walk(seed=n, time=np.arange(200) * 0.1 + n * delay, wer=f"w{n}", hp=np.arange(200) // 9) for n in range(3)]
    tracks, said = read(save(tmp_path / "a.csv", *walks, by="time"))
    assert Counter(tracks["player"].to_pylist()) == {"w0": 200, "w1": 200, "w2": 200}
    assert "'wer' is taken for the player" in said
    with pytest.raises(playfield.InputError, match=r"its one player .*--column player=NAME"):
        read(save(tmp_path / "b.csv", *(rows.drop_columns("wer") for rows in walks), by="time"))


@pytest.mark.parametrize("seed", range(5))
def test_one_player_stays_one_without_a_word(tmp_path, seed):
    """Also with a clock that is coarser than the samples, and columns that merely change now and then."""
    more = {"weapon": np.arange(400) // 50 % 3, "foot": np.arange(400) % 2}
    for time in (np.arange(400) * 0.1, np.arange(400) // 10):
        tracks, said = read(save(tmp_path / "a.csv", walk(400, seed, time=time, **more)))
        assert (measures(tracks)["players"], said) == (1, "")


def test_a_level_is_a_map_if_tracks_break_with_it(tmp_path):
    levels = [walk(seed=n, time=np.arange(200) * 0.1 + 20 * n, level=n) for n in range(3)]
    assert measures(read(save(tmp_path / "a.csv", *levels))[0])["maps"] == 3
    rising = save(tmp_path / "b.csv", walk(level=np.arange(200) // 50))
    assert measures(read(rising)[0])["maps"] == 1
    assert measures(read(rising, columns="map=level")[0])["maps"] == 4


def test_a_steam_id_stands_in_for_an_empty_name(tmp_path):
    walks = [walk(seed=n, tick=np.arange(200), name=name, steamid=70 + n) for n, name in enumerate(["", "", "Ann"])]
    assert set(read(save(tmp_path / "a.csv", *walks))[0]["player"].to_pylist()) == {"70", "71", "Ann"}
    assert set(read(save(tmp_path / "b.csv", *walks[:2]))[0]["player"].to_pylist()) == {"70", "71"}


@pytest.mark.parametrize(
    "spell",
    ["2024.03.04-15.06.{:02}:250", "202403041506{:02}250", "15:06:{:02}:25", "1 day, 3:06:{:02}.5",
     "3/14/2024 3:06:{:02} PM"],
)  # fmt: skip
def test_spellings_of_time(tmp_path, spell):
    tracks, _ = read(save(tmp_path / "a.csv", walk(60, time=[spell.format(second) for second in range(60)])))
    assert np.diff(tracks["time"]) == pytest.approx(1)


def test_latitude_and_longitude_become_metres(tmp_path):
    """A minute of latitude is 1,853 m on a sphere, and one of longitude half that at 60 degrees."""
    rows = {"time": [0, 1, 2], "lat": [60, 60 + 1 / 60, 60 + 1 / 60], "lon": [10, 10, 10 + 1 / 60], "alt": [5, 6, 7]}
    tracks, said = read(save(tmp_path / "a.csv", rows))
    assert np.hypot(np.diff(tracks["x"]), np.diff(tracks["y"])) == pytest.approx([1853.2, 926.2], abs=0.5)
    assert tracks["z"].to_pylist() == [5, 6, 7]
    assert "projected to metres" in said


def test_spellings_of_a_death():
    deaths = ["Death", "player_died", "OnPlayerDeath", "DIED", "KilledByStorm", "PLAYER_KO", "fall_death", "Killed"]
    others = ["EnemyKilled", "enemy_death", "Kill", "death_screen_shown", "Deathmatch", "Jump"]
    assert {kind_of(spelling) for spelling in deaths} == {"death"}
    assert [kind_of(spelling) for spelling in others] == [spelling.lower() for spelling in others]
    assert Spellings(PositionParams(death="wasted")).kind_of("Wasted") == kind_of("Kill", has_victim=True) == "death"


def test_a_table_of_deaths_is_no_movement(samples, tmp_path):
    kills, _ = read(samples / "cases/tables/kills.json", "events")
    assert len(kills) == 12
    assert [kills[name][0].as_py() for name in ("event", "player", "killer", "x")] == ["death", "2", "1", 258.39]
    spots = dict(zip(("time", "x", "y"), np.random.default_rng(0).uniform(0, 90, (3, 60)), strict=True))
    assert len(read(save(tmp_path / "deaths.csv", spots), "events")[0]) == 60
    assert len(read(tmp_path / "deaths.csv")[0]) == 0
    assert "hardly form paths" in read(save(tmp_path / "b.csv", spots))[1]
    assert len(read(save(tmp_path / "death_valley.csv", walk()))[0]) == 200


@pytest.mark.parametrize(
    ("epoch", "unit", "settings"),
    [
        (datetime(1, 1, 1), 1e-7, {}),
        (datetime(1601, 1, 1), 1e-7, {}),
        (datetime(1899, 12, 30), 86_400, {}),
        (datetime(1899, 12, 30), 86_400, {"time_unit": "days"}),
        (datetime(1970, 1, 1), 1e-3, {}),
    ],
)
def test_a_count_from_any_epoch_gives_the_same_date(tmp_path, epoch, unit, settings):
    start = datetime(2024, 3, 25, 14, 5, 3)
    time = ((start - epoch).total_seconds() + np.arange(200) / 10) / unit
    save(tmp_path / "tracks.csv", walk(time=time, player="Ann"))
    save(tmp_path / "events.csv", {"time": time[[50, 90]], "player": ["Ann"] * 2, "event": ["Pickup"] * 2})
    unix = start.replace(tzinfo=UTC).timestamp()
    assert read(tmp_path, **settings)[0]["time"][0].as_py() == pytest.approx(unix, abs=1e-3)
    assert read(tmp_path, "events", **settings)[0]["time"].to_pylist() == pytest.approx([unix + 5, unix + 9], abs=1e-3)


def test_events_that_a_spreadsheet_dated(tmp_path):
    rows = {"time": [45365.625, 45365.625 + 1 / 1440], "player": ["Ann", "Bo"], "event": ["Death"] * 2}
    events, said = read(save(tmp_path / "a.csv", rows), "events")
    assert (np.diff(events["time"]), "spreadsheet days" in said) == (pytest.approx(60), True)


@pytest.mark.parametrize("plain", ["", "Position", "pulse"])
def test_events_between_positions(tmp_path, plain):
    happened = {"time": [3.05, 9.05], "event": ["Jump", "PlayerDied"], "detail": ["", "lava"], "player": ["Ann"] * 2}
    path = save(tmp_path / "a.csv", walk(event=plain, player="Ann", scene="Keep"), happened, by="time")
    events = read(path, "events")[0].select(["event", "cause", "map"]).to_pydict()
    assert events == {"event": ["jump", "death"], "cause": [None, "lava"], "map": ["keep", "keep"]}
    assert len(read(path)[0]) == 200


def test_events_marked_on_the_samples(tmp_path):
    path = save(tmp_path / "a.csv", walk(action=["walk"] * 90 + ["jump"] + ["walk"] * 89 + ["dead"] * 20))
    assert read(path, "events")[0]["event"].to_pylist() == ["jump", "death"]
    assert len(read(path)[0]) == 200


def test_events_find_their_tracks_by_file_name_then_player_and_time(tmp_path):
    for n, level in enumerate(["Keep", "Moat"]):
        alive = np.arange(200) < 190
        save(tmp_path / f"positions/run{n}.csv", walk(seed=n, step=100, player="Ann", map=level, alive=alive))
        save(tmp_path / f"events/run{n}.csv", {"time": [19000 - n], "player": ["Ann"], "event": ["Death"]})
    save(tmp_path / "z.csv", walk(seed=2, step=100, player="Bo", map="Keep"))
    save(tmp_path / "more.csv", {"time": [500, 600], "player": ["Bo", "Ann"], "event": ["Wave", "Wave"]})
    events, said = read(tmp_path, "events")
    tracks = {(row["player"], row["map"]): row["recording"] for row in read(tmp_path)[0].to_pylist()}
    assert {(e["event"], e["recording"], round(e["time"], 3)) for e in events.to_pylist()} == {
        ("death", tracks["Ann", "keep"], 19),
        ("death", tracks["Ann", "moat"], 18.999),
        ("wave", tracks["Bo", "keep"], 0.5),
        ("wave", "more.csv", 0.6),
    }
    assert len(events) == 4
    assert "1 event could not be matched" in said


def test_a_column_may_be_named_for_the_events_or_the_positions_alone(tmp_path):
    save(tmp_path / "a.csv", walk(player="Ann").rename_columns({"x": "east", "y": "north"}))
    save(tmp_path / "b.csv", {"time": [3], "player": ["Ann"], "was": ["Death"]})
    events, said = read(tmp_path, "events", columns="x=east,y=north,event=was")
    assert (events["recording"].to_pylist(), events["event"].to_pylist(), said) == (["a.csv"], ["death"], "")
    for files in (tmp_path, tmp_path / "a.csv"):
        with pytest.raises(playfield.PlayfieldError, match="column 'wsa'"):
            read(files, columns="x=east,y=north,event=wsa")


def test_a_file_is_read_again_when_its_set_decides_otherwise(tmp_path, registry):
    climb = save(tmp_path / "a.csv", walk(300, z=np.linspace(0, 1, 300)))
    level = walk(3000, seed=1).rename_columns({"y": "z"}).append_column("y", [np.zeros(3000)])
    for files, is_swapped in (([climb], False), ([climb, save(tmp_path / "b.csv", level)], True)):
        stored, run = run_study("regions", files, registry, **QUICK)
        own = stored.table(run, "tracks").filter(pc.field("recording") == "a.csv")
        assert (np.ptp(own["z"]) > 5) == is_swapped


def test_small_files_read_together_give_what_each_gives_alone(tmp_path, registry, monkeypatch):
    marks = ["walk"] * 90 + ["death"] + ["walk"] * 109
    for n in range(110):
        save(tmp_path / f"in/{n}.csv", walk(seed=n, **({"action": marks, "player": "Ann"} if n % 2 else {})))
    jump = walk(seed=1).set_column(1, "x", [walk(seed=1)["x"].to_numpy() + 30 * (np.arange(200) > 99)])
    odd = {
        "jump": [jump],
        "ms": [walk(step=100)],
        "gap": [walk(), {"time": [30], "x": [1.0]}],
        "two": [walk(seed=1), walk(seed=2, time=np.arange(200) * 0.1 + 0.03)],
    }
    for name, tables in odd.items():
        save(tmp_path / f"in/{name}.csv", *tables, by="time")

    def outcome():
        stored, run = run_study("regions", tmp_path / "in", registry, reuse=False, **QUICK)
        tracks = stored.table(run, "tracks").sort_by([("recording", "ascending"), ("time", "ascending")])
        starts = np.diff(tracks["segment"]) * (np.diff(tracks["time"]) > 0)
        deaths = stored.table(run, "events").sort_by("recording")
        return tracks.drop_columns("segment"), starts.tolist(), deaths, sorted(stored.run(run).warnings)

    alone, read_one = [], PositionTable.read
    monkeypatch.setattr(PositionTable, "read", lambda self, file: alone.append(file.name) or read_one(self, file))
    together = outcome()
    assert sorted(alone) == ["gap.csv", "ms.csv", "two.csv"]
    assert (sum(together[1]), len(together[2])) == (1, 55)
    assert any("two.csv: its one player jumps back and forth" in warning for warning in together[3])
    monkeypatch.setattr(PositionTable, "read_together", lambda *_: ())
    assert outcome() == together


def test_files_read_together_keep_their_accents_under_a_named_encoding(tmp_path):
    paths = [save(tmp_path / f"{n}.csv", walk(seed=n, player="Zoë")) for n in range(6)]
    for path in paths:
        path.write_bytes(path.read_text(encoding="utf-8").encode("cp1252"))
    ((_, batches),) = PositionTable(encoding="cp1252").read_together([playfield.Recording(path) for path in paths])
    assert set(batches[0].tables["tracks"]["player"].to_pylist()) == {"Zoë"}


def test_the_playtest(samples, registry, tmp_path):
    stored, run = run_study(
        "regions", samples / "cases/playtest", registry, waypoints=60, keep="Build", settings={"splits": 0}
    )
    assert set(stored.table(run, "tracks")["Build"].to_pylist()) == {"0.1", "0.2"}
    deaths = stored.table(run, "region_events").filter(pc.field("event") == "death")
    waypoints = stored.table(run, "waypoints").take(deaths["waypoint"])
    assert len(deaths) == 45
    for rows in (deaths, waypoints):
        assert all(48 < row["x"] < 64 and 4 < row["y"] < 8 for row in rows.to_pylist())
    (zones := tmp_path / "zones.csv").write_text("name,x_min,x_max,z_min,z_max\nBridge,48,64,4,8\n")
    options = {"waypoints": 60, "where": "Build=0.2", "zones": zones, "settings": {"splits": 0}}
    stored, run = run_study("regions", samples / "cases/playtest", registry, **options)
    assert "The named place with the most deaths is Bridge: 15 of 15." in stored.findings(run)
    counts = stored.table(run, "event_counts").group_by("event").aggregate([("count", "sum")])
    assert dict(zip(*counts.to_pydict().values(), strict=True)) == {"death": 15, "pickup": 57}


def test_other_events_are_counted_and_drawn_and_stay_text(tmp_path, registry):
    save(tmp_path / "in/a.csv", walk(600, **{"<i>hp": 1}, team="red"))
    save(tmp_path / "in/a_events.csv", {"time": [5, 5.5, 40], "player": ["a"] * 3, "event": ["<b>Stuck"] * 3})
    stored, run = run_study("regions", tmp_path / "in", registry, k=2, waypoints=12, report=True)
    assert sum(stored.table(run, "event_counts")["count"].to_pylist()) == 3
    page = stored.run(run).report.read_text(encoding="utf-8")
    assert "&lt;b&gt;stuck</label>" in page
    assert "<b>stuck" not in page
    assert "--keep &#39;&lt;i&gt;hp&#39;" in page
    with pytest.raises(playfield.InputError, match="no team 'blue'. Choose from: 'red'"):
        run_study("regions", tmp_path / "in", registry, where="team=blue")
    with pytest.raises(playfield.UsageError, match="No table has a column 'Biuld'"):
        run_study("regions", tmp_path / "in", registry, keep="Biuld")


def test_inspect_and_convert(tmp_path, command):
    path = save(tmp_path / "a.csv", walk(step=100, Build="1.10", level=np.arange(200) // 50, room="Hall"))
    (found,) = json.loads(command("inspect", path, "--json"))
    assert {row["column"]: (row["read_as"], row["to_change"]) for row in found["understood"]}.items() >= {
        "time": ("time: ms", "--set time_unit=UNIT"),
        "Build": ("ignored", "--keep Build"),
        "level": ("ignored: it changes along an unbroken track", "--keep level"),
    }.items()
    command("convert", path, "--keep", "Build", "-o", tmp_path / "b.parquet")
    again = read(tmp_path / "b.parquet", keep="Build")[0]
    assert (again["Build"][0].as_py(), again["place"][0].as_py()) == ("1.10", "Hall")


@pytest.mark.parametrize("long_stretch", [1, 10_000])
@pytest.mark.parametrize("order", ["time", "x", None])
def test_sorting_on_disk_gives_the_same_rows(tmp_path, monkeypatch, order, long_stretch):
    from pyarrow import parquet

    rows = pa.concat_tables([walk(3000 if n == 4 else 150, n, player=f"p{n}") for n in range(12)])
    parquet.write_table(rows.sort_by(order) if order else rows, tmp_path / "a.parquet")
    whole = read(tmp_path / "a.parquet")[0]
    monkeypatch.setattr(sorting, "ROWS_IN_MEMORY", 1024)
    monkeypatch.setattr(sorting, "_LONG_STRETCH", long_stretch)
    monkeypatch.setattr("playfield.inputs.tables.grid.ROWS_PER_CHUNK", 700)
    pieces = read(tmp_path / "a.parquet")[0]
    assert pieces.drop_columns("segment") == whole.drop_columns("segment")
    short = pieces.filter(pc.field("player") != "p4")
    assert (len(short["segment"].unique()), len(pieces["segment"].unique()) > 12) == (11, True)
    monkeypatch.setattr(sorting, "MOST_ROWS", 4000)
    with pytest.raises(playfield.InputError, match="over 4,000 rows, the limit"):
        read(tmp_path / "a.parquet")


READ_UNDER_A_CAP = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from pathlib import Path
from playfield import InputError, Recording
from playfield_plugins.formats.positions import PositionTable, sorting
sorting.MOST_ROWS = int(sys.argv[2])
try:
    print(sum(len(batch.tables["tracks"]) for batch in PositionTable().read(Recording(Path(sys.argv[1])))))
except InputError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs limits on memory")
@pytest.mark.parametrize(
    ("limit", "outcome"), [(sorting.MOST_ROWS, "10000000"), (9_000_000, "the limit for one table")]
)
def test_a_small_archive_of_very_many_rows_under_a_cap_on_memory(tmp_path, limit, outcome):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"time,x,y,z\n" + b"1.5,2,3,4\n" * 10_000_000, 1))
    arguments = [sys.executable, "-c", READ_UNDER_A_CAP, tmp_path / "a.csv.gz", str(limit)]
    done = subprocess.run(arguments, capture_output=True, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    assert outcome in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("kinds", "keep", "bots"),
    [
        (("Player", "AI"), (), {False, True}),
        (("Mage", "Rogue"), (), None),
        ((0, 1), (), None),
        (("Player", "AI"), "PlayerType", None),
    ],
)
def test_a_type_of_player_marks_bots_only_by_a_word_for_them(tmp_path, kinds, keep, bots):
    walks = [walk(seed=number, player=f"p{number}", PlayerType=kind) for number, kind in enumerate(kinds)]
    tracks, said = read(save(tmp_path / "a.csv", *walks), keep=keep)
    assert (set(tracks["bot"].to_pylist()) if "bot" in tracks.column_names else None) == bots
    assert "PlayerType" not in said
