"""Logs whose clock starts again with each round, and other things that one file of a set tells about the rest."""

import numpy as np
import pyarrow.compute as pc
import pytest

from support.logs import read, save, walk

SAMPLES = {1: 300, 2: 200, 3: 250}  # ten a second
DEATHS = {"time": [25.0, 15.0, 15.0], "round": [1, 2, 3], "player": ["Ann"] * 3, "event": ["Death"] * 3}
STARTS = [0, 32, 54]


def rounds(player="Ann", shorter_by=0, **more):
    return [walk(count - shorter_by, seed=n, player=player, round=n, **more) for n, count in SAMPLES.items()]


def starts_of(tracks):
    return tracks.group_by("round").aggregate([("time", "min")]).sort_by("round")["time_min"].to_pylist()


@pytest.mark.parametrize("by", [None, "time"])
@pytest.mark.parametrize("in_one_file", [True, False])
def test_rounds_are_put_one_after_another_with_their_events(tmp_path, by, in_one_file):
    if in_one_file:
        save(tmp_path / "log.csv", *rounds(), DEATHS, by=by)
    else:
        save(tmp_path / "positions.csv", *rounds(), by=by)
        save(tmp_path / "events.csv", DEATHS)
    tracks, said = read(tmp_path)
    assert (starts_of(tracks), "one after another" in said) == (STARTS, True)
    assert sorted(read(tmp_path, "events")[0]["time"].to_pylist()) == [25, 47, 69]


def test_players_in_files_of_their_own_stay_in_step(tmp_path):
    save(tmp_path / "ann.csv", *rounds(match="m"))
    save(tmp_path / "bo.csv", *rounds("Bo", shorter_by=100, match="m"))
    tracks = read(tmp_path)[0]
    assert [starts_of(tracks.filter(pc.field("player") == name)) for name in ("Ann", "Bo")] == [STARTS] * 2


def test_events_without_their_round_lose_their_time(tmp_path):
    save(tmp_path / "positions.csv", *rounds())
    save(tmp_path / "events.csv", {name: cells for name, cells in DEATHS.items() if name != "round"})
    events, said = read(tmp_path, "events")
    assert (events["time"].to_pylist(), "--column round=NAME" in said) == ([None] * 3, True)


@pytest.mark.parametrize("numbers", [[1, 2, 3, 4], [1, 2, 1, 2]])
def test_a_clock_that_runs_on_is_left_alone(tmp_path, numbers):
    tracks, said = read(save(tmp_path / "log.csv", walk(400, player="Ann", round=np.repeat(numbers, 100))))
    assert (max(tracks["time"].to_pylist()), said) == (pytest.approx(39.9), "")


@pytest.mark.parametrize("heading", ["game", "run", "attempt"])
def test_the_column_that_untangles_tracks_also_places_their_events(tmp_path, heading):
    save(tmp_path / "positions.csv", *(walk(seed=n, player="Ann", **{heading: n}) for n in range(3)), by="time")
    save(tmp_path / "events.csv", {"time": [5, 5], heading: [0, 2], "player": ["Ann"] * 2, "event": ["Pickup"] * 2})
    assert read(tmp_path, "events")[0]["recording"].to_pylist() == ["positions.csv 0", "positions.csv 2"]
