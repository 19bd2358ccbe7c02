import numpy as np
import pytest

from playfield_plugins.movement.tactics.items import controls
from playfield_plugins.movement.tactics.rotations import is_supported
from playfield_plugins.movement.tactics.wanderers import Moves, repeats
from support.studies import run_study

CIRCUIT = {0: 1, 1: 4, 4: 3, 3: 0}


def claimed(seed, turns_back=True, planned=0.0, laps=False):
    """In a synthetic walk through three by three rooms."""
    random, rooms = np.random.default_rng(seed), [3, 0]
    for step in range(300):
        here = rooms[-1]
        doors = [room for room in range(9) if abs(room // 3 - here // 3) + abs(room % 3 - here % 3) == 1]
        blind = random.choice([room for room in doors if turns_back or room != rooms[-2]])
        rooms.append(CIRCUIT.get(here, blind) if random.random() < planned or (laps and step % 30 < 15) else blind)
    moves = Moves.of(np.zeros(301, int), np.array(rooms[:-1]), np.array(rooms[1:]), np.arange(301) == 0)
    return [repeat.areas for repeat in repeats(moves, 301, seed) if is_supported(repeat)]


@pytest.mark.parametrize("turns_back", [True, False])
def test_a_wanderer_has_no_rotation(turns_back):
    assert sum(bool(claimed(seed, turns_back)) for seed in range(4)) == 0


@pytest.mark.parametrize("plan", [{"planned": 0.7}, {"laps": True}], ids=["leaning", "laps"])
def test_a_planted_circuit_is_found_in_some_walks(plan):
    assert sum(any({*areas} == {*CIRCUIT} for areas in claimed(seed, **plan)) for seed in range(5)) >= 2


def test_an_even_share_is_no_control_and_a_planted_one_is():
    random, even = np.random.default_rng(0), np.full(30, 0.5)
    assert sum(controls(random.random(30) < 0.5, even, 1) for _ in range(400)) <= 20
    assert controls(np.arange(30) % 10 > 0, even, 6)


def test_a_followed_player_equals_the_scoreboard_and_an_unseen_one_is_incomplete(samples, registry):
    stored, run = run_study("tactics", [samples / "quake/cpl2002_proq3dm6.dm_67"], registry)
    rows = [row for row in stored.table(run, "item_control").to_pylist() if row["item"] == "armor_red"]
    found = {row["player"]: (row["pickups"], row["complete"]) for row in rows}
    assert found == {"ZeRo4": (19, True), "socrates": (6, False)}
