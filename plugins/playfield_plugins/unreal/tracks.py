"""From a decoded UT99 demo to tracks and deaths."""

from typing import Any

import numpy as np
import pyarrow as pa

from playfield import EVENTS, TRACKS, Batch, Dataset, Recording
from playfield_plugins.common.people import Stay, distinct_names
from playfield_plugins.common.tracks import breaks, track_table
from playfield_plugins.unreal import wire
from playfield_plugins.unreal.ut99 import Actor, Demo, body_positions, decode, name_in

_TEAMS = np.array(["red", "blue", "green", "gold", "free"], object)
_LONGEST_STEP = 250  # and more in a slow frame


def read_demo(
    recording: Recording, objects: int | None, names: int | None, fields: int | None
) -> tuple[Batch, dict[str, Any]]:
    demo = decode(recording, objects, names, fields)
    stays = [_stay(demo, actor) for actor in demo.records.values()]
    players = dict(zip(demo.records, distinct_names(stays), strict=True))
    batches = [
        _tables(demo, body, demo.records[record], recording.label, players[record]) for body, record in demo.bodies
    ]
    data = Dataset.of(batches)
    tables = {
        name: data.table(name) or schema.empty_table() for name, schema in (("tracks", TRACKS), ("events", EVENTS))
    }
    outcomes = np.concatenate([[wire.CLEAN], *(body.found[:, wire.OUTCOME] for body, _ in demo.bodies)])
    clean, warnings = float(np.mean(outcomes == wire.CLEAN)), demo.warnings
    if not demo.bodies:
        warnings.append("no player was found. A mod may have changed how positions are sent.")
    elif clean < 0.95:
        warnings.append(
            f"only {clean:.0%} of the players' data was read cleanly, so positions may be missing or wrong."
        )
    facts = {
        "format": f"UT99 {'client' if demo.by_client else 'server'} demo",
        "engine_generation": demo.stream.generation,
    }
    return Batch(tables, warnings), facts | {"read_cleanly": round(clean, 4)}


def _stay(demo: Demo, record: Actor) -> Stay:
    last = record.rows[-1] if demo.stream.bunches[record.rows[-1], wire.CLOSES] else -1
    stay = Stay("Player", demo.time[record.rows[0]], demo.time[last])
    named = np.flatnonzero(record.found[:, wire.NAME] > 0)
    for bunch, seconds in zip(named, np.diff(demo.time[record.rows[named]], append=stay.end), strict=True):
        if (name := name_in(demo.stream, record, int(bunch))).isprintable():
            stay.names[name.strip()] += seconds
    return stay


def _tables(demo: Demo, body: Actor, record: Actor, recording: str, player: str) -> Batch:
    is_dead = body.latest(wire.HEALTH, 1).astype(np.int32) <= 0
    absent = (
        is_dead
        | (body.latest(wire.HIDDEN, 0) == 1)
        | (record.latest(wire.SPECTATOR, 0, body.rows.clip(record.rows[0])) == 1)
    )
    own, position = body_positions(body)
    died = np.flatnonzero(is_dead & ~np.roll(is_dead, 1))
    deaths = [
        {"recording": recording, "map": demo.map, "player": player, "event": "death", "warmup": False}
        | {
            "time": demo.time[body.rows[bunch]],
            **dict(zip("xyz", position[np.searchsorted(own, bunch, "right") - 1], strict=True)),
        }
        for bunch in died[died > 0]
    ]
    own, position = own[~absent[own]], position[~absent[own]]
    time = demo.time[body.rows[own]]
    # A still player sends nothing, so a gap is no break.
    starts = breaks(time, position, _LONGEST_STEP + 1500 * np.diff(time).clip(0, 0.2), np.inf)
    starts[1:] |= np.diff(np.cumsum(absent)[own]) > 0
    followed = bool(demo.by_client and (body.found[:, wire.OWNED] != wire.ABSENT).any())
    team = _TEAMS[record.latest(wire.TEAM, 0, body.rows[own].clip(record.rows[0])).clip(0, len(_TEAMS) - 1)]
    tracks = track_table(
        starts, time, position, recording=recording, map=demo.map, player=player, followed=followed, team=team
    )
    return Batch({"tracks": tracks, "events": pa.Table.from_pylist(deaths, EVENTS)})
