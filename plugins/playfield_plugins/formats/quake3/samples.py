"""Every sighting of a player in a level, whether followed or merely seen, living or not."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from playfield_plugins.formats.quake3 import wire
from playfield_plugins.formats.quake3.decoder import Records
from playfield_plugins.formats.quake3.levels import Level
from playfield_plugins.numerics.arrays import Flags

Ints = NDArray[np.int32]

ALIVE, DEAD, SPECTATOR, INTERMISSION = range(4)
_DEAD_FLAG, _TELEPORT_FLAG, _WATCHING_FLAG = 1, 4, 4096
_OSP_SHIFT, _OSP_SHIFT_PER_CLIENT = np.array([677, 411, 243]), np.array([7, 12, 2])


def followed_states(players: Records) -> NDArray[np.int_]:
    """The state of the followed player in each snapshot.

    `move_type` alone will not do: in Quake Live it reads "spectator" while a living player is watched.
    """
    move_type = players["move_type"]
    free_camera = (move_type == 2) & (players["move_flags"] & _WATCHING_FLAG == 0)
    conditions = [
        (move_type == 5) | (move_type == 6),
        (players["team"] == 3) | free_camera,
        (players["health"].astype(np.int16) <= 0) | (move_type == 3),
    ]
    return np.select(conditions, [INTERMISSION, SPECTATOR, DEAD], ALIVE)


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

    def position_of(self, clients: Ints, snapshots: Ints) -> NDArray[np.float64]:
        """NaN for a client who is not in that snapshot."""
        found = self.find(clients, snapshots)
        places = np.full((len(found), 3), np.nan)
        places[found >= 0] = self.position[found[found >= 0]]
        return places


def _key(clients: Ints, snapshots: Ints) -> NDArray[np.int64]:
    return (clients.astype(np.int64) << 32) + snapshots


def samples_of(level: Level) -> Samples:
    states = followed_states(level.players)
    in_play = np.flatnonzero((states <= DEAD) & (level.players["client"] < wire.CLIENTS))
    own = level.players.take(in_play)  # far quicker on records than indexing
    followed_client = np.full(len(states), -1)
    followed_client[in_play] = own["client"]

    snapshot = level.entities["snapshot"]
    is_other = is_player(level.entities) & (level.entities["number"] != followed_client[snapshot])
    others = level.entities.compress(is_other & (states[snapshot] != INTERMISSION))
    their_positions = positions(others)
    shifted = level.shifted[others["snapshot"]]
    their_positions[shifted] += _OSP_SHIFT - np.outer(others["number"][shifted], _OSP_SHIFT_PER_CLIENT)

    client = np.concatenate([own["client"], others["number"]])
    snapshot = np.concatenate([in_play.astype(np.int32), others["snapshot"]])
    order = np.argsort(_key(client, snapshot), kind="stable")
    position = np.concatenate([positions(own), their_positions]).take(order, axis=0)
    alive = np.concatenate([states[in_play] == ALIVE, others["flags"] & _DEAD_FLAG == 0])
    return Samples(
        client=client[order],
        snapshot=snapshot[order],
        position=position,
        followed=order < len(own),
        alive=alive[order] & np.isfinite(position[:, 0] + position[:, 1] + position[:, 2]),
        teleport_bit=np.concatenate([own["flags"], others["flags"]])[order] & _TELEPORT_FLAG != 0,
    )
