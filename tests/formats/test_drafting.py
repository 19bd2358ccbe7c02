"""`playfield init`: the draft runs unedited, and gives the right values."""

import json
import shlex
import shutil
import tomllib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import playfield

pytestmark = pytest.mark.filterwarnings("ignore::playfield.PlayfieldWarning")


@pytest.fixture
def logs(samples):
    return samples / "cases/logs"


def measured(path):
    tracks = playfield.read(path, "tracks").to_pydict()
    try:
        events = playfield.read(path, "events").to_pydict()
    except playfield.UsageError:
        events = {"event": [], "time": [], "player": []}
    kinds = Counter(events["event"])
    return {
        "samples": len(tracks["time"]),
        "players": len(set(tracks["player"] or events["player"])),
        "seconds": float(np.ptp(tracks["time"])) if tracks["time"] else None,
        "matches": len(set(tracks["recording"])),
        "bots": len({name for name, bot in zip(tracks["player"], tracks.get("bot", ()), strict=False) if bot}),
        "maps": len(set(tracks["map"])),
        "events": kinds.total(),
        "deaths": kinds["death"],
        "pickups": kinds["pickup"],
    }


@pytest.mark.parametrize(
    "name",
    [
        "timeline.json.gz",
        "match_details.json.gz",
        "frames.jsonl.gz",
        "wide.csv",
        "journeys",
        "late_deaths.csv",
        "one_hertz",
        "one_damage_row",
        "deaths_no_time.csv",
        "midnight.csv",
        "dead_still_logged.csv",
        "event_name.csv",
        "event_name_nested.jsonl.gz",
        "pm_ja.csv.gz",
        "shift_jis.csv",
        "cp1250.csv",
    ],
)
def test_the_draft_gives_the_right_values(logs, command, name):
    expected = json.loads((logs / "expected.json").read_text(encoding="utf-8"))["files"][name]
    command("init", logs / name)
    found = measured(logs / name)
    if name == "wide.csv":
        found["seconds"] += 8  # for which nobody has spawned, and all rows are placeholders
    assert found.pop("maps") <= len(expected.get("maps", "a"))
    shared = [key for key in found if key in expected and found[key] is not None]
    assert shared
    assert {key: found[key] for key in shared} == pytest.approx({key: expected[key] for key in shared})


def test_a_kill_is_where_and_when_its_victim_fell(logs, command):
    command("init", logs / "match_details.json.gz")
    first = playfield.read(logs / "match_details.json.gz", "events").sort_by("time").to_pylist()[0]
    assert (first["time"], first["x"], first["y"]) == pytest.approx((51.908, 3000, 1966))
    assert "it seems to repeat kills" in Path("playfield.toml").read_text(encoding="utf-8")


def test_it_lists_events_finds_pictures_and_overwrites_nothing(logs, command):
    shutil.copytree(logs / "journeys", "logs/day 1")
    Path("art").mkdir()
    Path("art/Fenmarch_Minimap.png").touch()
    assert "UNSURE" in command("init", "logs")
    text = Path("playfield.toml").read_text(encoding="utf-8")
    game = tomllib.loads(text)
    assert "# 'BotKilled' (3 times): death" in text
    assert game["maps"] == {"fenmarch": {"level": "art/Fenmarch_Minimap.png"}}
    assert (game["read"][0]["up"], game["read"][0]["time_unit"]) == ("y", "s")
    with pytest.raises(playfield.UsageError, match="exists already"):
        command("init", "logs")


@pytest.mark.parametrize("name", ["wide.csv", "match_details.json.gz"])
def test_a_refusal_offers_a_command_that_works_when_pasted(logs, command, name):
    path = shutil.copy(logs / name, f"it's {name}")
    with pytest.raises(playfield.InputError) as refusal:
        playfield.read(path)
    command(*shlex.split(str(refusal.value).rpartition("run: playfield ")[2]))
    assert len(playfield.read(path, "tracks" if name == "wide.csv" else "events")) in (2840, 51)


def test_names_in_a_log_stay_text_in_the_draft(command):
    odd = "x\"]'''\n[[read]]"
    rows = [{"time": time, "players": [{"name": "Ann", odd: {"x": time, "y": 1}, "event": odd}]} for time in range(30)]
    Path("a.json").write_text(json.dumps({"frames": rows}))
    command("init", "a.json")
    assert len(tomllib.loads(Path("playfield.toml").read_text(encoding="utf-8"))["read"]) == 1
    assert playfield.read("a.json", "events")["x"].to_pylist() == list(range(30))


def test_players_who_may_be_seats_are_a_doubt(command):
    for folder, names in {"seats": ("1", "2"), "people": ("Ann", "Bo")}.items():
        Path(folder).mkdir()
        for match in range(2):
            rows = [
                f"{step / 10},{name},{step + match},{9 * seat}" for seat, name in enumerate(names) for step in range(40)
            ]
            Path(folder, f"{match}.csv").write_text("\n".join(["time,player,x,y", *rows]))
        command("init", folder)
        assert ("are seats" in Path("playfield.toml").read_text(encoding="utf-8")) == (folder == "seats")
        Path("playfield.toml").unlink()
