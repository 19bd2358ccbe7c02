"""Finding the three sizes that a UT99 demo does not state, by which make its bunches end on their last bit.

A range of values reads the same bits, so a coarse grid will do; among equals the middle one is taken.
Each class is searched once, on a sample, so the time grows in step with the file.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from playfield_plugins.unreal import wire
from playfield_plugins.unreal.classes import table_of
from playfield_plugins.unreal.headers import Bits
from playfield_plugins.unreal.wire import Longs, Sizes, Table

Candidate = TypeVar("Candidate")

_FIRST_GUESS_AT_NAMES = 8192
_MOST_OPENINGS, _SAMPLE_BUNCHES = 1500, 200


def _grid(low: int, high: int) -> list[int]:
    return [2**k + step * 2**k // 32 for k in range(low, high + 1) for step in range(1, 33)]


def _best(candidates: Sequence[Candidate], score: Callable[[Candidate], float]) -> Candidate:
    scores = np.array([score(candidate) for candidate in candidates])
    tied = np.flatnonzero(scores == scores.max())
    return candidates[int(tied[len(tied) // 2])]


def _sample(rows: Longs, size: int) -> Longs:
    """The first rows, where links are made, and others spread over the rest."""
    return np.vstack([rows[: size // 5], rows[size // 5 :: len(rows) // size + 1]])


@dataclass(frozen=True)
class Stream:
    data: bytes
    words: Longs
    bunches: Longs
    generation: int

    def read(self, bunches: Longs, table: Table, sizes: Sizes) -> Longs:
        found = np.empty((len(bunches), wire.FINDINGS + 3), np.int64)
        wire.read_bunches(self.words, bunches, table, sizes, found)
        return found

    def bits(self, start: int, end: int) -> Bits:
        return Bits(int.from_bytes(self.data[start // 8 : end // 8 + 1], "little") >> start % 8, end - start)

    def objects(self) -> int:
        """Opening bunches start with an entry of the packages and three believable floats."""
        openings = _sample(
            self.bunches[(self.bunches[:, wire.OPENS] == 1) & (self.bunches[:, wire.ACTOR] >= 0)], _MOST_OPENINGS
        )
        record = table_of("PlayerReplicationInfo", self.generation)

        def score(objects: int) -> float:
            found = self.read(openings, record, Sizes(objects, _FIRST_GUESS_AT_NAMES, len(record.finding)))
            clean, has_fields = (
                found[:, wire.OUTCOME] == wire.CLEAN,
                (found[:, wire.HIDDEN : wire.FINDINGS] != wire.ABSENT).any(axis=1),
            )
            points = (
                1
                + (clean & ~has_fields)
                + found[:, wire.X : wire.Z + 1].any(axis=1)
                + 5 * (clean & (found[:, wire.NAME] > 0))
            )
            return float(points[found[:, wire.CLASS] >= 0].sum())

        return _best(_grid(12, 17), score)

    def classes(self, objects: int) -> Iterator[Longs]:
        """For each class of actor that was made during play, the numbers of its bunches."""
        actor = self.bunches[:, wire.ACTOR]
        openings = np.flatnonzero(actor == np.arange(len(actor)))
        class_of = np.full(len(actor) + 1, -1)
        found = self.read(self.bunches[openings], table_of("Actor", self.generation), Sizes(objects, 2, 64))
        class_of[openings] = found[:, wire.CLASS].clip(-1)
        order = np.argsort(class_of[actor], kind="stable")
        order = order[class_of[actor][order] >= 0]
        yield from filter(len, np.split(order, np.flatnonzero(np.diff(class_of[actor][order])) + 1))

    def as_records(self, rows: Longs, objects: int) -> Longs | None:
        """The class's bunches read as players' records, if any then gives a name."""
        table, sample = table_of("PlayerReplicationInfo", self.generation), _sample(self.bunches[rows], _SAMPLE_BUNCHES)

        def score(fields: int) -> float:
            found = self.read(sample, table, Sizes(objects, _FIRST_GUESS_AT_NAMES, fields))
            named = (sample[:, wire.OPENS] == 1) & (found[:, wire.NAME] > 0) & (found[:, wire.OUTCOME] != wire.OVERRUN)
            return float(named.any() * (5 * named.sum() + np.sum(found[:, wire.OUTCOME] == wire.CLEAN)))

        fields = _best(range(len(table.finding), 129), score)
        return (
            self.read(self.bunches[rows], table, Sizes(objects, _FIRST_GUESS_AT_NAMES, fields))
            if score(fields)
            else None
        )

    def as_bodies(self, rows: Longs, objects: int, names: int | None, fields: int | None) -> Longs | None:
        """The class's bunches read as a bot's or a human's body, if they then link to anything."""
        bot, human = (table_of(name, self.generation) for name in ("Pawn", "PlayerPawn"))
        sample = _sample(self.bunches[rows], _SAMPLE_BUNCHES)
        counts = [fields] if fields else [*range(len(bot.finding), 129), *range(len(human.finding), 257)]

        def read(bunches: Longs, sizes: Sizes) -> Longs:
            return self.read(bunches, human if sizes.fields >= len(human.finding) else bot, sizes)

        def score(sizes: Sizes) -> float:
            found = read(sample, sizes)
            clean = found[:, wire.OUTCOME] == wire.CLEAN
            return float(clean.sum() + 0.5 * np.any(clean & (found[:, wire.RECORD] > 0)))

        sizes = _best([Sizes(objects, names or _FIRST_GUESS_AT_NAMES, count) for count in counts], score)
        if score(sizes) < 0.3 * len(sample):
            return None
        if not names:
            sizes = _best([sizes._replace(names=count) for count in _grid(11, 16)], score)
            sizes = _best([sizes._replace(fields=count) for count in counts], score)
        found = read(self.bunches[rows], sizes)
        return found if (found[:, wire.RECORD] > 0).any() else None
