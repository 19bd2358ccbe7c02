"""A UT99 demo as bunches of bits, and the actors that they belong to."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from playfield import Recording
from playfield_plugins.formats.unreal import wire
from playfield_plugins.formats.unreal.classes import table_of
from playfield_plugins.formats.unreal.headers import Bits
from playfield_plugins.formats.unreal.wire import Longs, Sizes
from playfield_plugins.numerics.arrays import Floats

Flags = NDArray[np.bool_]

_ENGINE_GUID = "D18A7B9211D38F04100067B9F6F8975A"


def as_floats(patterns: Longs) -> Floats:
    return np.nan_to_num(patterns.astype(np.uint32).view(np.float32), posinf=0, neginf=0).astype(float)


@dataclass(frozen=True)
class Actor:
    """The bunches of an actor, or of a whole class, as they were read."""

    rows: Longs
    """The numbers of its bunches."""
    found: Longs

    def ends(self, outcome: int) -> Flags:
        return np.asarray(self.found[:, wire.OUTCOME] == outcome)

    def has(self, finding: int) -> Flags:
        """Which bunches hold the finding. One that ran past its end holds nothing."""
        return np.asarray((self.found[:, finding] != wire.ABSENT) & ~self.ends(wire.OVERRUN))

    def sent(self, finding: int) -> tuple[Longs, Longs]:
        """The numbers of the bunches that hold the finding, and its values."""
        has = self.has(finding)
        return self.rows[has], self.found[has, finding]

    def latest(self, finding: int, default: int, at: Longs | None = None) -> Longs:
        """The value that held at each of its own bunches, or at the given ones."""
        rows, values = self.sent(finding)
        return np.asarray(np.append(default, values)[np.searchsorted(rows, self.rows if at is None else at, "right")])


@dataclass(frozen=True)
class Stream:
    data: bytes
    words: Longs
    bunches: Longs
    generation: int

    @cached_property
    def time(self) -> Floats:
        """Of each bunch."""
        return as_floats(self.bunches[:, wire.TIME])

    @cached_property
    def openings(self) -> Longs:
        """The bunches that open an actor."""
        return np.flatnonzero(self.bunches[:, wire.ACTOR] == np.arange(len(self.bunches)))

    @cached_property
    def _openings_by_channel(self) -> dict[int, Longs]:
        channels = self.bunches[self.openings, wire.CHANNEL]
        return {int(channel): self.openings[channels == channel] for channel in np.unique(channels)}

    def holder(self, channel: int, row: int) -> int:
        """The actor that was last opened on a channel by the time of a bunch, or -1."""
        opened = self._openings_by_channel.get(channel, self.openings[:0])
        earlier = np.searchsorted(opened, row, "right")
        return int(opened[earlier - 1]) if earlier else -1

    def field_count(self, class_name: str) -> int:
        return len(table_of(class_name, self.generation).finding)

    def read(self, rows: Longs, class_name: str, sizes: Sizes) -> Actor:
        return Actor(rows, self.read_bunches(self.bunches.take(rows, axis=0), class_name, sizes))

    def read_bunches(self, bunches: Longs, class_name: str, sizes: Sizes) -> Longs:
        found = np.empty((len(bunches), wire.FINDINGS + 3), np.int64)
        wire.read_bunches(self.words, bunches, table_of(class_name, self.generation), sizes, found)
        return found

    def actors(self, of_class: Actor) -> Iterator[Actor]:
        order = np.argsort(self.bunches[of_class.rows, wire.ACTOR], kind="stable")
        for own in np.split(order, np.flatnonzero(self.bunches[of_class.rows[order], wire.OPENS])[1:]):
            yield Actor(of_class.rows[own], of_class.found[own])

    def until(self, actor: Actor) -> float:
        """When the actor was closed, or the demo ends."""
        return float(self.time[actor.rows[-1] if self.bunches[actor.rows[-1], wire.CLOSES] else -1])

    def bits(self, start: int, end: int) -> Bits:
        return Bits(int.from_bytes(self.data[start // 8 : end // 8 + 1], "little") >> start % 8, end - start)

    def texts(self, actor: Actor, finding: int) -> Iterator[tuple[int, str | None]]:
        """Each value of a text field with the number of its bunch; None for one that is not text."""
        for row, start in zip(*actor.sent(finding), strict=True):
            yield int(row), self.bits(int(start), int(self.bunches[row, wire.END])).proper_text()


def open_stream(recording: Recording) -> tuple[Stream, str, list[str]]:
    """Also gives the server's welcome, and warnings."""
    data = recording.read_bytes()
    words = np.ndarray((len(data) + 1,), "<i8", buffer=data + bytes(8), strides=(1,))
    count, broken, ending, offset = wire.split_bunches(words, np.empty((0, 8), np.int64), np.full(1024, -1))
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
    if sum(line.startswith("WELCOME") for line in lines) > 1:
        raise recording.error("it starts a level more than once, as demos that were joined do. Give each by itself")
    if (bunches[:, wire.TIME] >> 31).any():
        if (bunches[[0, len(bunches) // 2], wire.TIME] >> 31).any():
            raise recording.error("its times are in an unknown form; it may be from a version before 451")
        bunches, ending = bunches[: np.argmax(bunches[:, wire.TIME] >> 31 > 0)], wire.DAMAGED
        offset = int(bunches[-1, wire.END]) // 8
    problem = {wire.CUT_OFF: "cut off", wire.DAMAGED: "damaged"}.get(ending)
    warnings = [f"is {problem} at byte {offset:,} of {len(data):,}. What came before was read."] if problem else []
    if broken:
        warnings.append(
            f"{broken:,} of its packets could not be read to the end, so positions may be missing or wrong."
        )
    return replace(stream, bunches=bunches, generation=int(engine[2])), text[text.index("WELCOME") :], warnings
