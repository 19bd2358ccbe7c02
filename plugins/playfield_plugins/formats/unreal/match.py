"""The state of a UT99 match: its game type, start and end, time-outs and teams."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playfield_plugins.formats.unreal import wire
from playfield_plugins.formats.unreal.stream import Actor, Flags
from playfield_plugins.formats.unreal.ut99 import Demo
from playfield_plugins.formats.unreal.wire import Longs
from playfield_plugins.numerics.arrays import Floats

TEAMS = ("red", "blue", "green", "gold")

_LEVEL_CHANNEL = 1
_SUBCLASS_FIELDS = (96, 128, 160)  # one count for each way in which a subclass can number the standard fields


@dataclass(frozen=True)
class Match:
    game_type: str | None
    """None if the game's settings could not be read."""
    has_teams: bool
    teams: dict[str, Actor]
    start: float
    """In the demo's time, so negative if the recording began later; NaN if unknown."""
    end: float
    time_outs: Floats
    """A start and an end in each row."""

    def state(self, time: Floats) -> dict[str, Any]:
        """The columns that tracks and events share."""
        warmup = (time < self.start) | (time > self.end)
        return {"clock": np.where(warmup, np.nan, self.clock(time)), "round": None, "warmup": warmup}

    def clock(self, time: Floats) -> Floats:
        clock = time - self.start
        for begins, ends in self.time_outs.clip(self.start):
            clock -= time.clip(begins, ends) - begins
        return clock

    def paused(self, time: Floats) -> Flags:
        return np.asarray(np.searchsorted(self.time_outs.ravel(), time, "right") % 2 == 1)

    def team_of(self, record: Actor, rows: Longs) -> NDArray[np.object_]:
        """A deathmatch numbers its players' colours too, but those are no teams."""
        number = record.latest(wire.TEAM, 255, rows.clip(record.rows[0]))
        names = np.array([*TEAMS, None] if self.has_teams else [None], object)
        return np.asarray(names[number.clip(0, len(names) - 1)])


def match_of(demo: Demo) -> Match:
    stream, fit = demo.stream, demo.fit
    abstract = [rows for rows in fit.classes() if fit.at_origin(rows[:1]).all()]
    game = next(filter(None, (_as_game(demo, rows) for rows in abstract)), None)
    if game is None:
        return Match(None, False, {}, np.nan, np.inf, _time_outs(demo))
    titles = [text for finding in (wire.GAME_NAME, wire.GAME_CLASS) for _, text in stream.texts(game, finding) if text]
    has_teams = bool(game.latest(wire.TEAM_GAME, 0)[-1])
    return Match(
        game_type=titles[0],
        has_teams=has_teams,
        teams={name: team for rows in abstract if has_teams for name, team in _as_teams(demo, rows).items()},
        start=_start(demo, game),
        end=next((float(stream.time[row]) for row, verdict in stream.texts(game, wire.ENDED) if verdict), np.inf),
        time_outs=_time_outs(demo),
    )


def _as_game(demo: Demo, rows: Longs) -> Actor | None:
    """The game's settings are the one actor that names a class, as in Botpack.CTFGame."""
    for fields in (*_SUBCLASS_FIELDS, demo.stream.field_count("GameReplicationInfo")):
        game = demo.fit.read_as("GameReplicationInfo", rows, fields)
        if any(re.fullmatch(r"[^.\s]+\.\w+", text or "") for _, text in demo.stream.texts(game, wire.GAME_CLASS)):
            return game
    return None


def _as_teams(demo: Demo, rows: Longs) -> dict[str, Actor]:
    """Teams all have a name and different small numbers."""
    for fields in (demo.stream.field_count("TeamInfo"), *_SUBCLASS_FIELDS):
        teams = list(demo.stream.actors(demo.fit.read_as("TeamInfo", rows, fields)))
        numbers = [int(team.latest(wire.TEAM_NUMBER, 0)[-1]) for team in teams]
        named = all(any(name for _, name in demo.stream.texts(team, wire.TEAM_NAME)) for team in teams)
        if named and len(set(numbers)) == len(numbers) > 1 and max(numbers) < len(TEAMS):
            return {TEAMS[number]: team for number, team in sorted(zip(numbers, teams, strict=True))}
    return {}


def _start(demo: Demo, game: Actor) -> float:
    """When waiting players are let in, or else by the seconds that had passed as the recording began."""
    time, records = demo.stream.time, demo.records.values()
    let_in = [time[row] for r in records for row in r.rows[1:][np.diff(r.latest(wire.WAITING, 0)) < 0]]
    lives_lost = [(time[row], row == r.rows[0]) for r in records for row in r.sent(wire.DEATHS)[0]]
    if let_in and not any(when < min(let_in) for when, _ in lives_lost):  # else a latecomer was let in
        return float(min(let_in))
    if any(record.latest(wire.WAITING, 0).all() for record in records) and not lives_lost:
        return np.inf
    opened = float(time[game.rows[0]])
    elapsed, remaining = (int(game.latest(finding, 0)[0]) for finding in (wire.ELAPSED, wire.REMAINING))
    if elapsed and not remaining:
        return opened - elapsed
    # Under a time limit the game only counts down, from a number of minutes that is not among the standard fields.
    is_under_way = remaining % 60 or any(earlier for _, earlier in lives_lost)
    return np.nan if is_under_way else min(opened, float(time[0]))


def _time_outs(demo: Demo) -> Floats:
    """The level names whoever has paused the game."""
    stream = demo.stream
    rows = np.flatnonzero(stream.bunches[:, wire.CHANNEL] == _LEVEL_CHANNEL)
    bunches = stream.bunches[rows]
    # The level is entry 0 of the packages, and has no position.
    bunches[:, wire.START] += bunches[:, wire.OPENS] * (1 + (demo.fit.objects - 1).bit_length())
    bunches[:, wire.OPENS] = 0
    sizes = wire.Sizes(demo.fit.objects, demo.fit.names, stream.field_count("LevelInfo"))
    changes: list[float] = []
    for row, pauser in stream.texts(Actor(rows, stream.read_bunches(bunches, "LevelInfo", sizes)), wire.PAUSER):
        if pauser is not None and bool(pauser) != len(changes) % 2:
            changes.append(stream.time[row])
    if len(changes) % 2:
        changes.append(stream.time[-1])
    return np.reshape(changes, (-1, 2))
