"""Deaths and item pickups. An event lingers for several snapshots, so only its first showing counts."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playfield_plugins.formats.quake3.decoder import Records
from playfield_plugins.formats.quake3.levels import Level
from playfield_plugins.formats.quake3.samples import Ints, Samples, is_player, positions
from playfield_plugins.formats.quake3.wire import CLIENTS

_EVENT_NUMBER = 255  # the bits above it count, so that two equal events in a row differ
_LINGERS_MS = 1000
_WITHIN_REACH = 128  # units from a pickup to the player who made it
_CLEARLY_NEARER = 15  # units, half a player's width
_NAMES_ITS_PLAYER = 16  # a flag of an event entity


class Pickups(NamedTuple):
    snapshot: Ints
    client: Ints  # CLIENTS or more if unknown
    item: Ints
    place: NDArray[np.float64]


def obituaries(level: Level) -> Records:
    """As sent: `other` is the victim, `other2` the killer and `parameter` the cause."""
    return level.events(level.protocol.obituary_event)


def deaths(level: Level) -> Records:
    found = obituaries(level)
    return found.compress(found["other"] < CLIENTS)


def pickups(level: Level, samples: Samples) -> Pickups:
    """From all four of the ways in which an event can travel."""
    pickup, players = level.protocol.pickup_event, level.players
    same_client = np.flatnonzero(players["client"][1:] == players["client"][:-1]) + 1
    found: list[tuple[NDArray[np.integer], ...]] = []

    external = players["event"][same_client]
    at = same_client[(external != players["event"][same_client - 1]) & (external & _EVENT_NUMBER == pickup)]
    found.append((at, players["client"][at], players["parameter"][at]))

    queued = (players["queued"][same_client] - players["queued"][same_client - 1]).astype(np.int16)
    for age in (2, 1):
        at = same_client[queued >= age]
        odd = (players["queued"][at] - age) & 1 == 1
        event, item = (
            np.where(odd, players[f"{name}_1"][at], players[f"{name}_0"][at])
            for name in ("queue_event", "queue_parameter")
        )
        keep = event & _EVENT_NUMBER == pickup
        found.append((at[keep], players["client"][at[keep]], item[keep]))

    carried = _new_in_player_entities(level)
    found.append((carried["snapshot"], carried["number"], carried["parameter"]))
    snapshot, client, item = (np.concatenate(column).astype(np.int32) for column in zip(*found, strict=True))
    by_players = Pickups(snapshot, client, item, samples.position_of(client, snapshot))
    both: list[Any] = [by_players, _in_event_entities(level, samples)]
    return Pickups(*(np.concatenate(column) for column in zip(*both, strict=True)))


def _in_event_entities(level: Level, samples: Samples) -> Pickups:
    """These give the place. OSP and CPMA leave out the player, who is then the one that is clearly nearest."""
    events = level.events(level.protocol.pickup_event)
    places, everyone = positions(events), np.tile(np.arange(CLIENTS, dtype=np.int32), len(events))
    players = samples.position_of(everyone, events["snapshot"].repeat(CLIENTS)).reshape(-1, CLIENTS, 3)
    distances = np.nan_to_num(np.linalg.norm(players - places[:, None], axis=2), nan=np.inf)
    least, next_least = np.sort(distances, axis=1)[:, :2].T
    is_clear = (least <= _WITHIN_REACH) & (next_least >= least + _CLEARLY_NEARER)
    nearest = np.where(is_clear, distances.argmin(axis=1), CLIENTS)
    client = np.where(events["flags"] & _NAMES_ITS_PLAYER, events["other"], nearest)
    return Pickups(events["snapshot"], client.astype(np.int32), events["parameter"], places)


def _new_in_player_entities(level: Level) -> Records:
    """Pickups that a player's entity did not show when it was last in sight."""
    entities = level.entities
    rows = np.flatnonzero(is_player(entities))
    rows = rows[np.argsort(entities["number"][rows].astype(np.uint8), kind="stable")]
    showing = np.flatnonzero(entities["event"][rows] & _EVENT_NUMBER == level.protocol.pickup_event)
    now, before = entities[rows[showing]], entities[rows[showing - 1]]
    waited = level.players["time"][now["snapshot"]] - level.players["time"][before["snapshot"]]
    repeated = (showing > 0) & (now["number"] == before["number"]) & (now["event"] == before["event"])
    just_followed = level.players["client"][(now["snapshot"] - 1).clip(0)] == now["number"]
    return np.compress(~(repeated & (waited <= _LINGERS_MS)) & ~just_followed, now)
