"""Deaths and item pickups. An event lingers for several snapshots, so only its first showing counts."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from playfield import EVENTS
from playfield_plugins.quake3.decoder import Records
from playfield_plugins.quake3.levels import Level
from playfield_plugins.quake3.samples import Ints, Samples, is_player, positions
from playfield_plugins.quake3.wire import CLIENTS

_EVENT_NUMBER = 255  # the bits above it count, so that two equal events in a row differ
_LINGERS_MS = 1000
_WITHIN_REACH = 128  # units from a pickup to the player who made it


class Pickups(NamedTuple):
    snapshot: Ints
    client: Ints  # CLIENTS or more if unknown
    item: Ints
    place: NDArray[np.float64]


def obituaries(level: Level) -> Records:
    """As sent: `other` is the victim, `other2` the killer and `parameter` the cause."""
    return level.entities.compress(level.entities["type"] == level.protocol.event_base + level.protocol.obituary_event)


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
    """These give the place, but OSP and CPMA leave out the player, so take the nearest one."""
    events = level.entities[level.entities["type"] == level.protocol.event_base + level.protocol.pickup_event]
    places, everyone = positions(events), np.tile(np.arange(CLIENTS, dtype=np.int32), len(events))
    players = samples.position_of(everyone, events["snapshot"].repeat(CLIENTS)).reshape(-1, CLIENTS, 3)
    distances = np.nan_to_num(np.linalg.norm(players - places[:, None], axis=2), nan=np.inf)
    nearest = np.where(distances.min(axis=1) <= _WITHIN_REACH, distances.argmin(axis=1), CLIENTS)
    return Pickups(events["snapshot"], nearest.astype(np.int32), events["parameter"], places)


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


def event_table(level: Level, samples: Samples, recording: str) -> pa.Table:
    died, picked = deaths(level), pickups(level, samples)
    death_places = positions(died)
    unsaid = ~death_places.any(axis=1)  # CPMA sends (0, 0, 0)
    death_places[unsaid] = samples.position_of(died["other"][unsaid], died["snapshot"][unsaid])
    places = np.concatenate([death_places, picked.place])
    snapshots = np.concatenate([died["snapshot"], picked.snapshot])

    def names(clients: Ints, at: Ints) -> list[str | None]:
        entries = level.roster.entries(clients, at).tolist()
        return [level.roster.names[e] if c < CLIENTS else None for c, e in zip(clients, entries, strict=True)]

    items, causes = level.protocol.names("item"), level.protocol.names("death_cause")
    no_deaths, no_pickups = [None] * len(died), [None] * len(picked.item)
    columns = {
        "recording": [recording] * len(snapshots),
        "map": [level.map] * len(snapshots),
        "player": _victims(level, died) + names(picked.client, picked.snapshot),
        "event": ["death"] * len(died) + ["pickup"] * len(picked.item),
        "time": level.players["time"][snapshots] / 1000,
        **{axis: pa.array(places[:, i], mask=~np.isfinite(places).all(axis=1)) for i, axis in enumerate("xyz")},
        "item": no_deaths + [items.get(item, f"item_{item}") for item in picked.item.tolist()],
        "cause": [causes.get(cause, f"cause_{cause}") for cause in died["parameter"].tolist()] + no_pickups,
        "killer": names(died["other2"], died["snapshot"]) + no_pickups,
        "warmup": level.warmup[snapshots],
    }
    return pa.table(columns, schema=EVENTS).take(np.argsort(snapshots, kind="stable"))


def _victims(level: Level, died: Records) -> list[str]:
    """Named as of the snapshot before: someone who leaves dies as the next person may take the slot."""
    entries = level.roster.entries(died["other"], (died["snapshot"] - 1).clip(0))
    return [level.roster.names[entry] for entry in entries.tolist()]
