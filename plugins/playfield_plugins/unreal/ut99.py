"""From a UT99 demo to tracks. A player is a body that links to a named record; projectiles have no such link."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from playfield import EVENTS, TRACKS, Batch, Dataset, Recording
from playfield_plugins.common.arrays import Floats
from playfield_plugins.common.people import Stay, distinct_names
from playfield_plugins.common.tracks import breaks, track_table
from playfield_plugins.unreal import wire
from playfield_plugins.unreal.inference import Stream
from playfield_plugins.unreal.wire import Longs

_ENGINE_GUID = "D18A7B9211D38F04100067B9F6F8975A"
_TEAMS = np.array(["red", "blue", "green", "gold", "free"], object)
_LONGEST_STEP = 250  # and more in a slow frame
_CLEAN_ENOUGH, _HARDLY_CLEAN = 0.9, 0.5


@dataclass(frozen=True)
class Actor:
    rows: Longs
    """The numbers of its bunches."""
    found: Longs

    def latest(self, finding: int, default: int, at: Longs | None = None) -> Longs:
        """The value that held at each of its own bunches, or at the given ones."""
        sent = np.flatnonzero((self.found[:, finding] != wire.ABSENT) & (self.found[:, wire.OUTCOME] != wire.OVERRUN))
        values = np.append(default, self.found[sent, finding])
        return np.asarray(values[np.searchsorted(self.rows[sent], self.rows if at is None else at, "right")])


@dataclass(frozen=True)
class Demo:
    stream: Stream
    time: Floats
    """Of each bunch."""
    map: str
    by_client: bool
    records: dict[int, Actor]
    bodies: list[tuple[Actor, int]]
    """Each with the key of its record."""
    warnings: list[str]


def read_demo(
    recording: Recording, objects: int | None, names: int | None, fields: int | None
) -> tuple[Batch, dict[str, Any]]:
    demo = decode(recording, objects, names, fields)
    players = dict(
        zip(demo.records, distinct_names([_stay(demo, actor) for actor in demo.records.values()]), strict=True)
    )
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


def decode(
    recording: Recording, objects: int | None = None, names: int | None = None, fields: int | None = None
) -> Demo:
    stream, welcome, warnings = _open(recording)
    objects, records, bodies = objects or stream.objects(), dict[int, Actor](), []
    classes = list(stream.classes(objects))
    for rows in classes:
        if (found := stream.as_records(rows, objects)) is not None:
            records |= {int(a.rows[0]): a for a in _actors(stream, rows, found) if _text(stream, a, 0).isprintable()}
    holders = _holders(stream)
    for rows in (rows for rows in classes if len(rows) > stream.bunches[rows, wire.OPENS].sum() and records):
        if (found := stream.as_bodies(rows, objects, names, fields)) is not None:
            actors = list(_actors(stream, rows, found))
            linked = [(a, key) for a in actors if (key := _record_of(a, holders, records)) is not None]
            clean = np.mean(found[:, wire.OUTCOME] == wire.CLEAN)
            # By chance a few of many projectiles may seem linked, but most of a class of bodies are.
            if len(linked) >= len(actors) * (0.2 if clean >= _CLEAN_ENOUGH else 0.8) and clean >= _HARDLY_CLEAN:
                bodies += linked
    time = np.nan_to_num(stream.bunches[:, wire.TIME].astype(np.uint32).view(np.float32), posinf=0, neginf=0).astype(
        float
    )
    used = {key: records[key] for key in sorted({key for _, key in bodies})}
    level = found_level[1].lower() if (found_level := re.search(r"LEVEL=(\S+)", welcome)) else "unknown"
    return Demo(
        stream, time, level, "CLIENTDEMO" in welcome, used, sorted(bodies, key=lambda b: b[0].rows[0]), warnings
    )


def body_positions(body: Actor) -> tuple[Longs, Floats]:
    """Which of its bunches place it, and where: exactly as it opens, and in whole units afterwards."""
    placed = (body.found[:, wire.PLACED] > 0) & (body.found[:, wire.OUTCOME] != wire.OVERRUN)
    own = np.flatnonzero(placed | (np.arange(len(placed)) == 0))
    position = body.found[own, wire.X : wire.Z + 1].astype(float)
    if body.found[0, wire.PLACED] < 0:
        position[0] = body.found[0, wire.X : wire.Z + 1].astype(np.uint32).view(np.float32)
    return own, position


def _open(recording: Recording) -> tuple[Stream, str, list[str]]:
    data = recording.read_bytes()
    words = np.ndarray((len(data) + 1,), "<i8", buffer=data + bytes(8), strides=(1,))
    count, ending, offset = wire.split_bunches(words, np.empty((0, 8), np.int64), np.full(1024, -1))
    bunches = np.empty((count, 8), np.int64)
    wire.split_bunches(words, bunches, np.full(1024, -1))
    stream, lines = Stream(data, words, bunches, 0), []
    for start, end in bunches[bunches[:, wire.CHANNEL] == 0][:1000, wire.START :].tolist():
        bits = stream.bits(start, end)
        with suppress(EOFError):
            while bits.left:
                lines.append(bits.text())
    text = "\n".join(lines)
    if not (engine := re.search(r"GUID=(\w+) PKG=Engine .*?GEN=(\d{1,9})", text)) or "WELCOME" not in text:
        raise recording.error(f"the demo is cut off or damaged at byte {offset:,}, before its level starts")
    if engine[1] != _ENGINE_GUID:
        raise recording.error("a demo of another Unreal Engine game, whose classes differ from UT99's")
    if (bunches[:, wire.TIME] >> 31).any():
        if bunches[len(bunches) // 2, wire.TIME] >> 31:
            raise recording.error("its times are in an unknown form; it may be from a version before 451")
        bunches, ending = bunches[: np.argmax(bunches[:, wire.TIME] >> 31 > 0)], wire.DAMAGED
        offset = int(bunches[-1, wire.END]) // 8 if len(bunches) else 0
    problem = {wire.CUT_OFF: "cut off", wire.DAMAGED: "damaged"}.get(ending)
    warnings = [f"is {problem} at byte {offset:,} of {len(data):,}. What came before was read."] if problem else []
    return replace(stream, bunches=bunches, generation=int(engine[2])), text[text.index("WELCOME") :], warnings


def _actors(stream: Stream, rows: Longs, found: Longs) -> Iterator[Actor]:
    order = np.argsort(stream.bunches[rows, wire.ACTOR], kind="stable")
    for own in np.split(order, np.flatnonzero(stream.bunches[rows[order], wire.OPENS])[1:]):
        yield Actor(rows[own], found[own])


def _text(stream: Stream, actor: Actor, bunch: int) -> str:
    """The name in one of a record's bunches; a line break, which no name has, if there is none."""
    if actor.found[bunch, wire.NAME] > 0 and actor.found[bunch, wire.OUTCOME] != wire.OVERRUN:
        with suppress(EOFError):
            text = stream.bits(
                int(actor.found[bunch, wire.NAME]), int(stream.bunches[actor.rows[bunch], wire.END])
            ).text()
            return text.replace("\N{NO-BREAK SPACE}", " ")
    return "\n"


def _holders(stream: Stream) -> dict[int, Longs]:
    """For each channel, the bunches that opened it."""
    openings = np.flatnonzero(stream.bunches[:, wire.OPENS])
    channels = stream.bunches[openings, wire.CHANNEL]
    return {int(channel): openings[channels == channel] for channel in np.unique(channels)}


def _record_of(body: Actor, holders: dict[int, Longs], records: dict[int, Actor]) -> int | None:
    links = np.flatnonzero((body.found[:, wire.RECORD] > 0) & (body.found[:, wire.OUTCOME] != wire.OVERRUN))
    for link in links[:20]:
        opened = holders.get(int(body.found[link, wire.RECORD]), links[:0])
        for holder in opened[opened <= body.rows[link]][-1:].tolist():
            if holder in records and holder != body.rows[0]:
                return int(holder)
    return None


def _stay(demo: Demo, record: Actor) -> Stay:
    last = record.rows[-1] if demo.stream.bunches[record.rows[-1], wire.CLOSES] else -1
    stay, named = (
        Stay("Player", demo.time[record.rows[0]], demo.time[last]),
        np.flatnonzero(record.found[:, wire.NAME] > 0),
    )
    for bunch, seconds in zip(named, np.diff(demo.time[record.rows[named]], append=stay.end), strict=True):
        if (name := _text(demo.stream, record, int(bunch))).isprintable():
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
