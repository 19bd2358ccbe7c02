"""A level's deaths, pickups, captures and scores as one table, in order of time."""

from typing import Any

import numpy as np
import pyarrow as pa

from playfield_plugins.formats.quake3.events import deaths, pickups
from playfield_plugins.formats.quake3.levels import Level
from playfield_plugins.formats.quake3.matches import MatchState
from playfield_plugins.formats.quake3.samples import Ints, Samples, positions
from playfield_plugins.formats.quake3.scores import Scores
from playfield_plugins.formats.quake3.wire import CLIENTS
from playfield_plugins.formats.tracks import event_table


def events_of(level: Level, state: MatchState, samples: Samples, scores: list[Scores], recording: str) -> pa.Table:
    died, picked = deaths(level), pickups(level, samples)
    captures = [feat for match in scores for feat in match.captures]
    feats = captures + [feat for match in scores for feat in match.changes]
    feat_snapshots, feat_clients = np.array([feat[:2] for feat in feats], np.int32).reshape(-1, 2).T
    sizes = [len(died), len(picked.item), len(captures), len(feats) - len(captures)]
    kind = np.repeat(["death", "pickup", "capture", "score"], sizes)
    snapshots = np.concatenate([died["snapshot"], picked.snapshot, feat_snapshots])
    clients = np.concatenate([died["other"], picked.client, feat_clients])

    places = np.concatenate([positions(died), picked.place, samples.position_of(feat_clients, feat_snapshots)])
    unsaid = (kind == "death") & ~places.any(axis=1)  # CPMA sends (0, 0, 0)
    places[unsaid] = samples.position_of(clients[unsaid], snapshots[unsaid])
    places[(kind == "score") | ~np.isfinite(places).all(axis=1)] = np.nan

    # A victim is named as of the snapshot before: someone who leaves dies as the next person may take the slot.
    named_at = np.where(kind == "death", snapshots - 1, snapshots).clip(0)
    teams = _of_clients(level, level.roster.teams, clients, named_at)
    stated_teams = [None] * (len(teams) - len(feats)) + [feat.team for feat in feats]
    no_deaths, no_pickups, no_feats = [None] * len(died), [None] * len(picked.item), [None] * len(feats)
    in_play = _last_in_play(state, snapshots)
    table = event_table(
        level.time[snapshots] / 1000,
        places,
        recording=recording,
        map=level.map,
        player=_of_clients(level, level.roster.names, clients, named_at),
        event=kind.tolist(),
        item=no_deaths + [level.game.name_of("item", item) for item in picked.item.tolist()] + no_feats,
        cause=[level.game.name_of("cause", cause) for cause in died["parameter"].tolist()] + no_pickups + no_feats,
        killer=_of_clients(level, level.roster.names, died["other2"], died["snapshot"]) + no_pickups + no_feats,
        warmup=state.warmup[in_play] & np.isin(kind, ("death", "pickup")),
        clock=state.clock[in_play],
        round=state.rounds_at(in_play),
        team=[stated or own for stated, own in zip(stated_teams, teams, strict=True)],
        value=no_deaths + no_pickups + [feat.value for feat in feats],
    )
    return table.take(np.argsort(snapshots, kind="stable"))


def _last_in_play(state: MatchState, snapshots: Ints) -> Ints:
    """What ends a round is seen in the first snapshot after it, but belongs to it."""
    before = (snapshots - 1).clip(0)
    return np.where(state.warmup[snapshots] & ~state.warmup[before], before, snapshots)


def _of_clients(level: Level, values: list[Any], clients: Ints, snapshots: Ints) -> list[Any]:
    """From one of the roster's lists; nothing for a number that is no client's."""
    entries = level.roster.entries(clients, snapshots).tolist()
    return [
        values[entry] if client < CLIENTS else None for client, entry in zip(clients.tolist(), entries, strict=True)
    ]
