"""Finding the three sizes that a UT99 demo does not state, by which make its bunches end on their last bit.

A greater size never reads a value in fewer bits. So each bunch is read rightly over one range of sizes, all these
ranges hold the true size, and the number of bunches read rightly has a single peak, which bisection finds however
narrow it is. Every distinct pattern of fields has a vote, so that a rare one, such as a death, is not outweighed.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from playfield_plugins.formats.unreal import wire
from playfield_plugins.formats.unreal.stream import Actor, Flags, Stream
from playfield_plugins.formats.unreal.wire import Longs, Sizes
from playfield_plugins.numerics.arrays import Floats

RECORD_CLASS = "PlayerReplicationInfo"
BODY_PROBES = (96, 160, 199, 300, 400, 800)  # a count of fields for each way to write the commonest field numbers

_FIRST_GUESS_AT_NAMES = 16384
_MOST_ROUNDS = 4
_MOST_VOTES, _PROBED_BUNCHES = 2000, 200
_TELLING_TEXTS = (
    (RECORD_CLASS, 96, wire.NAME),
    ("GameReplicationInfo", 96, wire.GAME_CLASS),
    ("TeamInfo", 67, wire.TEAM_NAME),
)
_TEXT_POINTS = 5.0  # shifted floats are believable now and then, but shifted text hardly ever
_POINTS = np.array([1, 0.5, 0])  # by outcome: a mod's own field is no fault, but only a clean end is proof


class Given(NamedTuple):
    """The sizes that the user states."""

    objects: int | None = None
    names: int | None = None
    fields: int | None = None


@dataclass(frozen=True)
class Kind:
    """A class of actor, and how to read it."""

    rows: Longs
    is_record: bool
    fields: int


@dataclass(frozen=True)
class Fit:
    stream: Stream
    objects: int
    names: int
    kinds: tuple[Kind, ...] = ()
    """The classes that may be players' records or bodies."""

    def read(self, kind: Kind) -> Actor:
        return self.read_as(self._class_name(kind), kind.rows, kind.fields)

    def messages(self, kind: Kind) -> Iterator[tuple[int, list[int]]]:
        """The bunch and the arguments of each message to a body. A reading keeps a bunch's last one only."""
        read = self.read(kind)
        while (told := read.has(wire.MESSAGE)).any():
            rows, found = read.rows[told], read.found[told]
            yield from zip(rows.tolist(), found[:, wire.SWITCH : wire.SUBJECT + 1].tolist(), strict=True)
            earlier = self.stream.bunches[rows]
            earlier[:, wire.END] = found[:, wire.MESSAGE]
            sizes = Sizes(self.objects, self.names, kind.fields)
            read = Actor(rows, self.stream.read_bunches(earlier, self._class_name(kind), sizes))

    def _class_name(self, kind: Kind) -> str:
        if kind.is_record:
            return RECORD_CLASS
        return "PlayerPawn" if kind.fields >= self.stream.field_count("PlayerPawn") else "Pawn"

    def read_as(self, class_name: str, rows: Longs, fields: int) -> Actor:
        return self.stream.read(rows, class_name, Sizes(self.objects, self.names, fields))

    def at_origin(self, openings: Longs) -> Flags:
        without_fields = self.stream.bunches.take(openings, axis=0)
        without_fields[:, wire.END] = without_fields[:, wire.START]
        found = self.stream.read_bunches(without_fields, "Actor", Sizes(self.objects, self.names, 64))
        return np.asarray(~found[:, wire.X : wire.Z + 1].any(axis=1))

    def classes(self) -> list[Longs]:
        """For each class of actor that was made during play, the numbers of its bunches."""
        actor, openings = self.stream.bunches[:, wire.ACTOR], self.stream.openings
        class_of = np.full(len(actor) + 1, -1)
        class_of[openings] = self.read_as("Actor", openings, 64).found[:, wire.CLASS].clip(-1)
        order = np.argsort(class_of[actor], kind="stable")
        order = order[class_of[actor][order] >= 0]
        return list(filter(len, np.split(order, np.flatnonzero(np.diff(class_of[actor][order])) + 1)))


def fit_sizes(stream: Stream, given: Given) -> Fit:
    """Openings give a first count of objects, which tells the classes apart. Their bunches then correct the counts."""
    fit = Fit(stream, given.objects or 2, given.names or _FIRST_GUESS_AT_NAMES)
    openings = _varied_openings(stream)
    if not given.objects:
        fit = replace(fit, objects=_peak(_grid(2**10, 2**20), lambda n: _opens(replace(fit, objects=n), openings)))
    fit = _refined(replace(fit, kinds=tuple(_kinds(fit, given.fields))), given, openings)
    for _ in range(_MOST_ROUNDS):
        kinds = _kinds(fit, given.fields)
        fit = replace(fit, kinds=tuple(k if given.fields and not k.is_record else _fitted(fit, k) for k in kinds))
        if not any(fit.read(kind).ends(wire.OVERRUN).any() for kind in fit.kinds):
            break
        before, fit = fit, _refined(fit, given, openings)
        if (fit.objects, fit.names) == (before.objects, before.names):
            break
    return fit


def shows_a_pawn(read: Actor) -> Flags:
    """The clean bunches with a field that only a body has."""
    return read.ends(wire.CLEAN) & (read.has(wire.VIEW) | read.has(wire.HEALTH) | read.has(wire.RECORD))


def _refined(fit: Fit, given: Given, openings: Longs) -> Fit:
    voters = [_voters(fit, kind) for kind in fit.kinds]

    def votes(trial: Fit) -> float:
        return sum(_votes(trial, kind) for kind in voters)

    def all_votes(trial: Fit) -> float:
        return votes(trial) + _opens(trial, openings)

    if not given.names:
        fit = replace(fit, names=_peak(_grid(2**9, 2**19), lambda n: votes(replace(fit, names=n)), fit.names))
    if not given.objects:
        nearby = _grid(fit.objects // 2 + 1, fit.objects * 2)
        fit = replace(fit, objects=_peak(nearby, lambda n: all_votes(replace(fit, objects=n)), fit.objects))
    return fit


def _kinds(fit: Fit, body_fields: int | None) -> Iterable[Kind]:
    """The classes that may be records or bodies, with a rough count of their fields."""
    for rows in fit.classes():
        actors = fit.stream.bunches[rows, wire.OPENS].sum()
        if fields := _record_fields(fit, rows):
            yield Kind(rows, True, fields)
        elif actors < len(rows):
            sample, probes = _spread(rows, _PROBED_BUNCHES), [body_fields] if body_fields else BODY_PROBES
            moves = {count: _moves(fit.read(Kind(sample, False, count))) for count in probes}
            kind = Kind(rows, False, max(moves, key=moves.__getitem__))
            if moves[kind.fields] >= 0.1 and shows_a_pawn(fit.read(kind)).sum() >= 0.3 * actors:
                yield kind


def _moves(read: Actor) -> float:
    return float(np.mean(read.ends(wire.CLEAN) & read.has(wire.PLACED)))


def _record_fields(fit: Fit, rows: Longs) -> int | None:
    """A count of fields with which the class's actors give names, if they open at the origin as records do."""
    if not fit.at_origin(rows[:1]).all():
        return None
    for fields in (96, 128, 160):
        read = fit.read_as(RECORD_CLASS, rows[:_MOST_VOTES], fields)
        if any(name for _, name in fit.stream.texts(read, wire.NAME)):
            return fields
    return None


def _fitted(fit: Fit, kind: Kind) -> Kind:
    """With the best count of fields between the same two powers of two as its rough one."""
    most = 1 << (kind.fields - 1).bit_length()
    fewest = max(most // 2 + 1, fit.stream.field_count(RECORD_CLASS if kind.is_record else "Pawn"))
    voters = _voters(fit, kind)
    counts = _grid(min(fewest, most), most)
    return replace(kind, fields=_peak(counts, lambda n: _votes(fit, replace(voters, fields=n)), kind.fields))


def _voters(fit: Fit, kind: Kind) -> Kind:
    """One bunch of each pattern. Misread bunches all differ, and must not crowd out the others."""
    read = fit.read(kind)
    first = np.sort(np.unique(read.found[:, wire.PATTERN], return_index=True)[1])
    clean = read.ends(wire.CLEAN)[first]
    chosen = [_spread(first[clean], _MOST_VOTES * 3 // 4), _spread(first[~clean], _MOST_VOTES // 4)]
    return replace(kind, rows=kind.rows[np.concatenate(chosen)])


def _votes(fit: Fit, kind: Kind) -> float:
    return _total(_POINTS[fit.read(kind).found[:, wire.OUTCOME]])


def _varied_openings(stream: Stream) -> Longs:
    """A few of each class, which the first bits tell apart whatever the sizes, so that a lone player has a vote."""
    start, end = stream.bunches[stream.openings, wire.START :].T
    first_bits = stream.words[start // 8] >> start % 8 & 0x1FFF
    _, first = np.unique(first_bits * 4 + (end - start) % 4, return_index=True)
    return _spread(stream.openings[np.sort(first)], _MOST_VOTES)


def _opens(fit: Fit, openings: Longs) -> float:
    """An opening has three believable floats after its class. Zeros prove little, unless a known text follows."""
    believable = fit.read_as("Actor", openings, 64).found[:, wire.CLASS] >= 0
    at_origin = believable & fit.at_origin(openings)
    telling = [
        row
        for class_name, fields, finding in _TELLING_TEXTS
        for row, text in fit.stream.texts(fit.read_as(class_name, openings[at_origin], fields), finding)
        if text
    ]
    return _total((believable & ~at_origin) + _TEXT_POINTS * np.isin(openings, telling))


def _total(points: Floats) -> float:
    """Each voter weighs a little differently, so two sizes tie only if they read the same bunches rightly."""
    return float(points @ _weights()[: len(points)])


@cache
def _weights() -> Floats:
    return 1 + np.random.default_rng(0).random(_MOST_VOTES) / 1000


def _spread(rows: Longs, most: int) -> Longs:
    return rows[:: len(rows) // most + 1]


def _grid(low: int, high: int) -> list[int]:
    """Six steps to each doubling."""
    return [round(size) for size in np.geomspace(low, high, 2 + round(6 * np.log2(high / low)))]


def _peak(grid: Iterable[int], score: Callable[[int], float], present: int | None = None) -> int:
    """The middle of the best range, whose edges are found by halving the steps of the grid beside it.

    The present size stays if none is better.
    """
    scores = {size: score(size) for size in {*grid, *([present] if present else [])}}
    while True:
        best = max(scores.values())
        edges = [
            (low + high) // 2
            for low, high in pairwise(sorted(scores))
            if high - low > 1 and (scores[low] == best) != (scores[high] == best)
        ]
        if not edges:
            if present and scores[present] == best:
                return present
            tied = [size for size in scores if scores[size] == best]
            middle = (min(tied) + max(tied)) // 2
            return middle if score(middle) == best else min(tied)
        scores |= {size: score(size) for size in edges}
