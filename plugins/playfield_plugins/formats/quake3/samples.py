"""Every sighting of a player in a level, whether followed or merely seen, living or not."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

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
    players, entities, states = level.players, level.entities, followed_states(level.players)
    followed_client = np.where((states <= DEAD) & (players["client"] < wire.CLIENTS), players["client"], -1)
    own, seen = np.flatnonzero(followed_client >= 0), np.flatnonzero(is_player(entities))
    seen_in, seen_client = entities["snapshot"][seen], entities["number"][seen]
    is_other = (seen_client != followed_client[seen_in]) & (states != INTERMISSION)[seen_in]
    others = seen[is_other]

    client = np.concatenate([followed_client[own], seen_client[is_other]])
    snapshot = np.concatenate([own.astype(np.int32), seen_in[is_other]])
    order = np.argsort(snapshot, kind="stable")  # two sorted runs, and then bytes: both take linear time
    order = order[np.argsort(client.astype(np.uint8)[order], kind="stable")]
    client, snapshot, followed = client[order], snapshot[order], order < len(own)

    def field(name: str) -> NDArray[Any]:
        return np.concatenate([players[name][own], entities[name][others]])[order]

    with np.errstate(invalid="ignore"):  # damage can leave signalling NaNs
        position = np.array([field(axis) for axis in "xyz"], np.float64).T
    if level.shifted.any():
        shifted = level.shifted[snapshot] & ~followed
        position[shifted] += _OSP_SHIFT - np.outer(client[shifted], _OSP_SHIFT_PER_CLIENT)
    flags = field("flags")
    alive = np.where(followed, (states == ALIVE)[snapshot], flags & _DEAD_FLAG == 0)
    is_finite = np.isfinite(position[:, 0] + position[:, 1] + position[:, 2])
    return Samples(client, snapshot, position, followed, alive & is_finite, flags & _TELEPORT_FLAG != 0)
