"""Simulated players with no plan.

A wanderer walks each real path again: from the same first door, for as many moves, and turning back as often as that
player. Only the way on is blind. Paths that end at the level's exit are walked as one, starting over at each arrival,
since luck decides their length. There are two kinds of wanderer, since a level can fool either:

- One takes all doors alike. That is right where rooms are plain, whatever one-way doors and spawns do to the traffic.
- One takes each way through an area as often as people came through it the other way. That allows for doors that are
  wide, or close together, which favour both directions equally.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playfield_plugins.movement.tactics.doors import Doors, Moves
from playfield_plugins.numerics.arrays import Floats, Indexes

WANDERERS = 199
_LEG = 500  # moves; the legs of a longer path are walked side by side
_DOOR_PRIOR = 3  # the passes that each door is granted before any is seen, unless it had fewer crossings
_FADING = 8  # passes seen, at which that grant is halved, lest it hide how much wider one door is
_PASS_WEIGHT = 0.5  # under 1, since what chance adds to one direction it takes from the other
_TURN_PRIOR = 2  # moves; what a player's habit of turning back weighs beside the rate at one door
_FIT_SWEEPS, _MOST_TURNS = 40, 0.95


def wanderings(moves: Moves, doors: Doors, seed: int) -> Iterator[Indexes]:
    """For each kind, the doors taken: the real ones, then a row for each wanderer."""
    random = np.random.default_rng(seed)
    could_turn, turned = _turns(moves, doors)
    habit = _habit_of_turning(doors, could_turn, turned)
    alike = np.broadcast_to(_shares(doors.leads_on.astype(float)), (WANDERERS, *doors.exits.shape))
    yield _walk(moves, doors, habit, alike, random)
    # A door's chances to turn are those of both its directions. Else turning back whenever one is going the wrong way
    # round, which is what keeping to a circuit means, would pass for a habit.
    could_turn = np.where(doors.is_level, (could_turn + could_turn[:, doors.opposite]) / 2, could_turn)
    by_door = ((turned + _TURN_PRIOR * habit) / (could_turn + _TURN_PRIOR)).clip(max=_MOST_TURNS)
    yield _walk(moves, doors, by_door, _as_the_other_way(moves, doors, random), random)


def _turns(moves: Moves, doors: Doors) -> tuple[Floats, Floats]:
    """By player and door: how often another move followed, and how often that led straight back."""
    before = np.flatnonzero(~moves.first) - 1
    cells, counts = (moves.player[before], doors.taken[before]), np.zeros((2, moves.player.max() + 1, len(doors)))
    np.add.at(counts[0], cells, 1)
    np.add.at(counts[1], cells, doors.taken[before + 1] == doors.opposite[doors.taken[before]])
    return counts[0], counts[1]


def _habit_of_turning(doors: Doors, could_turn: Floats, turned: Floats) -> Floats:
    """The chance by player and door, if the way back counts as a fixed number of doors for each player."""
    others = doors.leads_on.sum(axis=1)
    is_choice = (doors.opposite >= 0) & (others > 0)
    turns, weight = (turned * is_choice).sum(axis=1, keepdims=True), np.ones((len(turned), 1))
    for _ in range(_FIT_SWEEPS):
        chance = is_choice * weight / (weight + others.clip(1))
        weight *= turns / (could_turn * chance).sum(axis=1, keepdims=True).clip(1e-12)
    return np.asarray(chance)


def _as_the_other_way(moves: Moves, doors: Doors, random: np.random.Generator) -> Floats:
    """The chance of each way on. Each wanderer draws its own, the more freely the fewer passes there are to go by.

    A way through a door that is not level has none.
    """
    exits, size = doors.exits, (WANDERERS, *doors.exits.shape)
    is_level = doors.leads_on & doors.is_level[:, None] & doors.is_level[exits]
    other_way = doors.passes(moves.first)[doors.opposite[exits], doors.column(doors.opposite)[:, None] * is_level]
    crossings = np.bincount(doors.taken, minlength=len(doors))
    crossings += crossings[doors.opposite] * doors.is_level
    prior = crossings.clip(max=_DOOR_PRIOR)[exits] * doors.leads_on
    blind = _shares(random.gamma(prior, size=size))
    seen = _PASS_WEIGHT * other_way * is_level
    faded = prior / (1 + seen.sum(axis=1, keepdims=True) / _FADING)
    informed = _shares(random.gamma((faded + seen) * is_level, size=size))
    return np.where(is_level, informed * (blind * is_level).sum(axis=-1, keepdims=True), blind)


def _shares(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True).clip(1e-300))


def _walk(moves: Moves, doors: Doors, turning: Floats, ways_on: Floats, random: np.random.Generator) -> Indexes:
    walks: NDArray[Any] = np.tile(doors.taken.astype(np.int32), (1 + WANDERERS, 1))
    simulated, wanderer = walks[1:], np.arange(WANDERERS)[:, None]
    firsts, ways = np.flatnonzero(moves.first), doors.leads_on.sum(axis=1)
    if not doors.has_forks:  # the only choice is which way to set out
        behind = doors.opposite[doors.taken[firsts]]
        other = np.where(doors.leads_on, doors.exits, -1).max(axis=1)[behind]
        takes_other = (random.random((WANDERERS, len(firsts))) < 0.5) & (behind >= 0) & (other >= 0)
        simulated[:, firsts] = np.where(takes_other, other, simulated[:, firsts])
    began, fresh = firsts[np.cumsum(moves.first) - 1], doors.fresh_starts(moves.first)
    step = (np.arange(len(fresh)) - np.flatnonzero(fresh)[np.cumsum(fresh) - 1]) % _LEG
    thresholds = ways_on.cumsum(axis=-1)[..., :-1]
    for number in range(1, step.max() + 1):
        now = np.flatnonzero(step == number)
        door = simulated[:, now - 1]
        turn, pick = random.random((2, *door.shape))
        column = sum((thresholds[wanderer, door, n] <= pick for n in range(thresholds.shape[-1])), 0 * door)
        turns = (turn < turning[moves.player[now], door]) | (ways[door] == 0)
        following = np.where(turns, doors.opposite[door], doors.exits[door, column])
        simulated[:, now] = np.where(following < 0, doors.taken[began[now]], following)
    return walks
