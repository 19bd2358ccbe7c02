"""Who is compared, and each one's play on a common clock, so that tick rates do not matter."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from playfield import InputError
from playfield.words import listed
from playfield_plugins.movement.styles import StyleParams
from playfield_plugins.movement.waypoints.stoppages import Stoppages, seconds_stopped
from playfield_plugins.numerics.arrays import Flags, Indexes
from playfield_plugins.numerics.graphs import Graph, graph_of

TICK = 0.25  # seconds
# The same names that `playfield.engine.pseudonyms` leaves as they are.
_DEFAULT_NAME = re.compile(r"((unnamed ?)?player ?\d{0,3}|client \d+|unknown|\d{1,3})( \(\d+\))?", re.IGNORECASE)


@dataclass(frozen=True)
class Subject:
    name: str
    waypoint: Indexes
    """Where they were at each tick."""
    continues: Flags
    recordings: int
    partial: bool
    """Seen only while in someone else's sight, which leans the record towards that player's places."""

    @property
    def minutes(self) -> float:
        return len(self.waypoint) * TICK / 60

    def moves(self, waypoints: int) -> Graph:
        arrivals = np.flatnonzero(self.continues & (self.waypoint != np.roll(self.waypoint, 1)))
        return graph_of(self.waypoint[arrivals - 1], self.waypoint[arrivals], 1, waypoints)


def subjects(visits: pa.Table, params: StyleParams, stoppages: Sequence[Stoppages] = ()) -> list[Subject]:
    """Those with the most play first."""
    keys = ["recording", "player", "team"]
    stints = (
        visits.append_column("row", [np.arange(len(visits))])
        .group_by(keys, use_threads=False)
        .aggregate([("row", "list")])
    )
    rows_of: dict[str, list[Indexes]] = {}
    for name, rows in zip(_names(stints.select(keys).to_pylist(), params), stints["row_list"], strict=True):
        if name is not None:
            rows_of.setdefault(name, []).append(rows.values.to_numpy())
    lengths = visits.group_by("recording").aggregate([("time", "min"), ("time", "max")]).to_pylist()
    length_of = {}
    for row in lengths:
        recording, start, end = row["recording"], row["time_min"], row["time_max"]
        length_of[recording] = end - start - sum(seconds_stopped(kind, recording, start, end) for kind in stoppages)
    found = [_subject(name, visits.take(np.sort(np.concatenate(rows))), length_of) for name, rows in rows_of.items()]
    return sorted(found, key=lambda subject: -subject.minutes)


def _names(stints: list[dict[str, str]], params: StyleParams) -> list[str | None]:
    if params.by == "set":
        return ["second set" if stint["recording"] in params.second_set else "first set" for stint in stints]
    if params.by != "player":
        return [stint[params.by] for stint in stints]
    several = len({stint["recording"] for stint in stints}) > 1
    # Anyone may go by a default name, so it stands for one person only within one recording.
    names = [
        f"{stint['player']} in {stint['recording']}"
        if several and _DEFAULT_NAME.fullmatch(stint["player"])
        else stint["player"]
        for stint in stints
    ]
    known = {*names, *(stint["player"] for stint in stints)}
    if missing := [name for name in params.aliases if name not in known]:
        raise InputError(
            f"There is no player {missing[0]!r}. Choose from: {listed(list(map(repr, sorted(set(names)))), 40)}."
        )
    return [
        params.aliases.get(name, params.aliases.get(stint["player"], name))
        for name, stint in zip(names, stints, strict=True)
    ]


def _subject(name: str, visits: pa.Table, length_of: dict[str, float]) -> Subject:
    seconds, walk = visits["seconds"].to_numpy(), np.cumsum(~np.asarray(visits["moved"]))
    visit = np.searchsorted(np.cumsum(seconds), np.arange(TICK / 2, seconds.sum(), TICK)).clip(max=len(seconds) - 1)
    people = visits.group_by(["recording", "player"]).aggregate([])["recording"].to_pylist()
    followed = seconds @ np.asarray(visits["followed"]) >= 0.9 * seconds.sum()
    partial = not followed and seconds.sum() < 0.8 * sum(length_of[recording] for recording in people)
    continues = np.append(False, np.diff(walk[visit]) == 0)[: len(visit)]
    return Subject(name, visits["waypoint"].to_numpy()[visit], continues, len(set(people)), bool(partial))
