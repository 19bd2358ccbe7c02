"""Every sighting of a player in a level, whether followed or merely seen, living or not."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playfield_plugins.formats.quake3 import wire
from playfield_plugins.formats.quake3.decoder import Records
from playfield_plugins.formats.quake3.levels import Level
from playfield_plugins.numerics.arrays import Flags, Floats
from playfield_plugins.numerics.compiled import helper, kernel

Ints = NDArray[np.integer[Any]]

ALIVE, DEAD, SPECTATOR, INTERMISSION = range(4)
_DEAD_FLAG, _TELEPORT_FLAG, _WATCHING_FLAG = 1, 4, 4096
_OSP_SHIFT, _OSP_SHIFT_PER_CLIENT = np.array([677, 411, 243]), np.array([7, 12, 2])


def followed_states(players: Records) -> Ints:
    """The state of the followed player in each snapshot.

    `move_type` alone will not do: in Quake Live it reads "spectator" while a living player is watched.
    """
    states = np.empty(len(players), np.int8)
    _fill_states(players, states)
    return states


@kernel
def _fill_states(players: Records, states: Ints) -> None:
    for snapshot, player in enumerate(players):
        move_type = player["move_type"]
        if move_type == 5 or move_type == 6:
            states[snapshot] = INTERMISSION
        elif player["team"] == 3 or (move_type == 2 and not player["move_flags"] & _WATCHING_FLAG):
            states[snapshot] = SPECTATOR
        else:
            states[snapshot] = DEAD if np.int16(player["health"]) <= 0 or move_type == 3 else ALIVE


def is_player(entities: Records) -> Flags:
    """A corpse has the same type as a player, and its owner's client number, but a higher entity number."""
    return np.asarray((entities["type"] == wire.PLAYER_TYPE) & (entities["number"] < wire.CLIENTS))


def positions(records: Records) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):  # damage can leave signalling NaNs
        return np.column_stack([records[axis].astype(np.float64) for axis in "xyz"])


@dataclass(frozen=True)
class Samples:
    """Sorted by client, then snapshot."""

    client: Ints
    snapshot: Ints
    position: NDArray[np.float64]
    followed: Flags
    alive: Flags
    teleport_bit: Flags

    @cached_property
    def _keys(self) -> NDArray[np.int64]:
        return _key(self.client, self.snapshot)

    def find(self, clients: Ints, snapshots: Ints) -> NDArray[np.intp]:
        """The index of each client's sample in each snapshot, or -1."""
        wanted = _key(clients, snapshots)
        if not len(self._keys):
            return np.full(len(wanted), -1)
        found = np.searchsorted(self._keys, wanted).clip(max=len(self._keys) - 1)
        return np.where(self._keys[found] == wanted, found, -1)

    def first_from(self, clients: Ints, snapshots: Ints) -> NDArray[np.intp]:
        """The index of the first sample that does not come before each client at each snapshot."""
        return np.searchsorted(self._keys, _key(clients, snapshots))

    def position_of(self, clients: Ints, snapshots: Ints) -> NDArray[np.float64]:
        """NaN for a client who is not in that snapshot."""
        found = self.find(clients, snapshots)
        places = np.full((len(found), 3), np.nan)
        places[found >= 0] = self.position[found[found >= 0]]
        return places


def _key(clients: Ints, snapshots: Ints) -> NDArray[np.int64]:
    return (np.asarray(clients, np.int64) << 32) + snapshots


def samples_of(level: Level) -> Samples:
    players, entities, states = level.players, level.entities, followed_states(level.players)
    ends, most = np.zeros(wire.CLIENTS + 1, np.int64), len(players) + len(entities)
    places, numbers, flags = np.empty((3, most)), np.empty((2, most), np.int64), np.empty((3, most), bool)
    _gather(players, states, entities, ends, numbers, places, flags)
    client, snapshot = numbers[:, : ends[-1]]
    followed, alive, teleport_bit = flags[:, : ends[-1]]
    position = places[:, : ends[-1]].T
    if level.shifted.any():
        shifted = level.shifted[snapshot] & ~followed
        position[shifted] += _OSP_SHIFT - np.outer(client[shifted], _OSP_SHIFT_PER_CLIENT)
    return Samples(client, snapshot, position, followed, alive, teleport_bit)


@kernel
def _gather(
    players: Records, states: Ints, entities: Records, ends: Ints, numbers: Ints, places: Floats, flags: Flags
) -> None:
    """A counting sort by client: the first turn counts the samples, and the second fills them in."""
    for turn in range(2):
        row = 0
        for snapshot, own in enumerate(players):
            followed = own["client"] if states[snapshot] <= DEAD and 0 <= own["client"] < wire.CLIENTS else -1
            if followed >= 0:
                _add(turn, own, followed, snapshot, True, states[snapshot] == ALIVE, ends, numbers, places, flags)
            while row < len(entities) and entities[row]["snapshot"] <= snapshot:
                seen, row = entities[row], row + 1
                is_other = seen["type"] == wire.PLAYER_TYPE and followed != seen["number"] < wire.CLIENTS
                if is_other and states[snapshot] != INTERMISSION:
                    alive = seen["flags"] & _DEAD_FLAG == 0
                    _add(turn, seen, seen["number"], snapshot, False, alive, ends, numbers, places, flags)
        for client in range(0 if turn else wire.CLIENTS):
            ends[client + 1] += ends[client]


@helper
def _add(
    turn: int,
    record: Any,
    client: int,
    snapshot: int,
    followed: bool,
    alive: bool,
    ends: Ints,
    numbers: Ints,
    places: Floats,
    flags: Flags,
) -> None:
    place = ends[client]
    ends[client + 1 - turn] += 1
    if turn:
        numbers[0, place], numbers[1, place] = client, snapshot
        x, y, z = np.float64(record["x"]), np.float64(record["y"]), np.float64(record["z"])
        places[0, place], places[1, place], places[2, place] = x, y, z
        flags[0, place], flags[1, place] = followed, alive and math.isfinite(x + y + z)
        flags[2, place] = record["flags"] & _TELEPORT_FLAG != 0
