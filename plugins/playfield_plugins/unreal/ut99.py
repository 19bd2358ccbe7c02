"""The players in a UT99 demo: bodies that link to a named record. Projectiles have no such link."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from playfield import Recording
from playfield_plugins.common.arrays import Floats
from playfield_plugins.unreal import wire
from playfield_plugins.unreal.inference import Stream
from playfield_plugins.unreal.wire import Longs

_ENGINE_GUID = "D18A7B9211D38F04100067B9F6F8975A"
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


def decode(
    recording: Recording, objects: int | None = None, names: int | None = None, fields: int | None = None
) -> Demo:
    stream, welcome, warnings = _open(recording)
    objects, records, bodies = objects or stream.objects(), dict[int, Actor](), []
    classes = list(stream.classes(objects))
    for rows in classes:
        if (found := stream.as_records(rows, objects)) is not None:
            records |= {int(a.rows[0]): a for a in _actors(stream, rows, found) if name_in(stream, a, 0).isprintable()}
    holders = _holders(stream)
    for rows in (rows for rows in classes if len(rows) > stream.bunches[rows, wire.OPENS].sum() and records):
        if (found := stream.as_bodies(rows, objects, names, fields)) is not None:
            actors = list(_actors(stream, rows, found))
            linked = [(a, key) for a in actors if (key := _record_of(a, holders, records)) is not None]
            clean = np.mean(found[:, wire.OUTCOME] == wire.CLEAN)
            # By chance a few of many projectiles may seem linked, but most of a class of bodies are.
            if len(linked) >= len(actors) * (0.2 if clean >= _CLEAN_ENOUGH else 0.8) and clean >= _HARDLY_CLEAN:
                bodies += linked
    stamps = stream.bunches[:, wire.TIME].astype(np.uint32).view(np.float32)
    time = np.nan_to_num(stamps, posinf=0, neginf=0).astype(float)
    used = {key: records[key] for key in sorted({key for _, key in bodies})}
    level = found_level[1].lower() if (found_level := re.search(r"LEVEL=(\S+)", welcome)) else "unknown"
    bodies.sort(key=lambda body: body[0].rows[0])
    return Demo(stream, time, level, "CLIENTDEMO" in welcome, used, bodies, warnings)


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


def name_in(stream: Stream, actor: Actor, bunch: int) -> str:
    """The name in one of a record's bunches; a line break, which no name has, if there is none."""
    if actor.found[bunch, wire.NAME] > 0 and actor.found[bunch, wire.OUTCOME] != wire.OVERRUN:
        with suppress(EOFError):
            start, end = actor.found[bunch, wire.NAME], stream.bunches[actor.rows[bunch], wire.END]
            return stream.bits(int(start), int(end)).text().replace("\N{NO-BREAK SPACE}", " ")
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
