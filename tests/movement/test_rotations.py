"""Rotations and usual ways. The walks are synthetic; a benchmark has the rates over many more of them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from playfield import Batch
from playfield_plugins.movement.tactics.doors import Doors, Moves
from playfield_plugins.movement.tactics.rotations import rotations
from support.in_memory import analysed, study_of
from support.tactics import PLANNED, SQUARE, WANDERING, claims, is_lap, path, play_of, room_walk, rotations_in
from support.tracks import line, track
from support.walks import empty_room


@pytest.mark.parametrize("walk", [name for name in WANDERING if "1,000" not in name])
def test_a_wanderer_has_no_rotation(walk):
    assert rotations_in(WANDERING[walk](np.random.default_rng(0)), 0) == []


@pytest.mark.parametrize("walk", [name for name in PLANNED if "100 moves" not in name])
def test_a_planted_circuit_is_found(walk):
    circuit, players = PLANNED[walk]
    assert any(is_lap(areas, circuit) for areas in rotations_in(players(np.random.default_rng(0)), 0))


def test_the_regions_of_an_empty_room_give_no_rotation():
    study = study_of([Batch({"tracks": empty_room(0, 20)})], waypoints=30)
    result = analysed(study, "tactics")
    assert result.tables["rotations"]["count"][0].as_py() >= 5
    assert claims(result) == []


def test_a_rotation_is_counted_timed_and_drawn_along_the_way_taken():
    """Through the middles of named rooms 1,000 wide, at 320 units a second."""
    rooms = room_walk(np.random.default_rng(0), circuit=SQUARE, keeps_to_it=lambda _: 0.7)
    points = line(*[(1000 * (room % 3), 1000 * (room // 3), 0) for room in rooms], step=0.25)
    places = [f"room {room:.0f}" for room in np.rint(points / 1000) @ (1, 3, 0)]
    tracks = track(points, step=0.25).append_column("place", pa.array(places))
    result = analysed(study_of([Batch({"tracks": tracks})], waypoints=20), "tactics")
    best = result.tables["rotations"].to_pylist()[0]
    lap = [int(name[-1]) for name in best["sequence"].split(" → ")]
    assert is_lap(lap, SQUARE)
    assert best["count"] == sum(rooms[n : n + 5] == lap for n in range(len(rooms))) > 2 * best["expected"]
    assert best["seconds"] == pytest.approx(4000 / 320, abs=0.3)
    assert best["sequence"] in claims(result)[0]
    drawn = [[row[axis] for axis in "xyz"] for row in result.bulk["rotation_paths"].to_pylist() if row["rotation"] == 1]
    first = round(best["time"] / 0.25)
    assert len(drawn) > 50
    assert drawn == pytest.approx(points[first : first + len(drawn)], abs=0.01)


@pytest.mark.parametrize(("circling", "whose"), [(1, {"P0"}), (4, {"P0", "P1", "P2", "P3", "everyone"})])
def test_one_players_rotation_is_not_everybodys(circling, whose):
    random = np.random.default_rng(0)
    walks = [room_walk(random, circuit=SQUARE, keeps_to_it=lambda _, n=n: 0.9 * (n < circling)) for n in range(4)]
    play = play_of([path(rooms, f"P{n}", stay=2) for n, rooms in enumerate(walks)])
    assert {row["player"] for row in rotations(play, 0).tables["rotations"].to_pylist() if row["supported"]} == whose


def test_no_evidence_of_a_rotation_rests_on_everybodys_moves():
    walks = [room_walk(np.random.default_rng(seed)) for seed in range(2)]
    opponents = [path(rooms, f"P{n}", stay=2, team=f"T{n}") for n, rooms in enumerate(walks)]
    (finding,) = rotations(play_of(opponents), 0).findings
    assert not finding.supported
    assert finding.units == sum(len(rooms) - 1 for rooms in walks)


def test_laps_that_show_no_other_door_are_counted_but_prove_nothing():
    laps = path([*SQUARE] * 20)
    alone = rotations(play_of([laps]), 0)
    assert alone.tables["rotations"]["count"].to_pylist() == [19]
    assert not alone.findings[0].supported
    assert "no place was seen to offer a choice" in alone.findings[0]

    both = play_of([laps, path(room_walk(np.random.default_rng(0), 150), "Bob")])
    beside = rotations(replace(both, chosen=both.player.codes == 0), 0)
    assert set(beside.tables["rotations"]["player"].to_pylist()) == {"Ann"}
    assert "19 times" in claims(beside)[0]


def test_a_door_opens_both_ways_unless_it_is_a_drop_or_a_teleporter():
    source, target = np.array([0, 1, 2]), np.array([1, 2, 0])
    doors = Doors.of(Moves(0 * source, source, target, source == 0, leap=source == 2))
    assert [*zip(doors.source, doors.target, strict=True)] == [(0, 1), (1, 0), (1, 2), (2, 0), (2, 1)]


@pytest.mark.parametrize("way_back", ["drop", "teleporter"])
def test_a_level_that_forces_the_direction_gives_no_rotation(way_back):
    """On level ground, twelve lives that all go round the same way are one."""
    flat = play_of([path([0, 1, 2] * 8, start=200 * life, stay=8) for life in range(12)])
    room = flat.area.codes
    forced = {
        "drop": replace(flat, position=np.column_stack([room, 0 * room, -5 * room])),
        "teleporter": replace(flat, teleport=np.diff(room, prepend=0) < 0),
    }
    assert claims(rotations(flat, 0))
    assert not claims(rotations(forced[way_back], 0))


def test_only_so_many_moves_are_tested_but_all_are_counted(monkeypatch):
    monkeypatch.setattr("playfield_plugins.movement.tactics.repeats._MOST_MOVES", 50)
    laps = rotations(play_of([path([*SQUARE] * 50)]), 0).tables["rotations"].to_pylist()[0]
    assert laps["count"] == 49
    assert laps["expected"] == pytest.approx(49 / 2, rel=0.25)
