"""The analysed play on a common clock, so that tick rates do not matter, with the group that each moment is in."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import InputError, Study
from playfield.words import listed
from playfield_plugins.movement.level.places import places_of
from playfield_plugins.movement.waypoints.motion import Motion
from playfield_plugins.movement.waypoints.selection import kept_batches
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.rows import positions_in

TICK = 0.25  # seconds
SETS = ("first set", "second set")
_PHASE = 0.37  # of a tick, so that no tick falls on a sample's round time, where rounding would decide
_NOT_GROUPS = ("map", "segment", "time", "clock", "x", "y", "z")


class Stint(NamedTuple):
    """One player's time in one group in one recording."""

    recording: str
    player: str
    group: str | None


@dataclass(frozen=True)
class Play:
    """One row for each sample during which a tick falls. No row depends on the seed, except for its waypoint."""

    by: str
    """The column that gives the groups, as the tracks spell it; or `set`."""
    stints: list[Stint]
    present: set[tuple[str, str]]
    """Each recording with each of its players, whether they were analysed or not."""
    places: list[str | None]
    stint: Indexes
    time: Floats
    ticks: Indexes
    position: Floats
    waypoint: Indexes
    continues: Flags
    """Whether the player came here from the row before, within one group."""
    followed: Flags
    place: Indexes
    """Among `places`."""

    @classmethod
    def of(cls, study: Study, by: str, second_set: Collection[str] = (), with_new_ground: bool = False) -> "Play":
        """`by` is a column of the tracks in any letter case, or `set` for the recordings in and out of `second_set`."""
        is_sets = by == "set"
        column = "recording" if is_sets else _column_called(study, by)
        numbers: dict[Stint, int] = {}
        waypoints = positions_in(study.features.rows)
        pieces, present, places = [], set[tuple[str, str]](), dict[str | None, int]()
        for motion, kept in kept_batches(study, with_new_ground):
            pieces.append(_rows(motion, kept, column, numbers, places, waypoints))
            present.update(zip(motion.per_segment("recording"), motion.per_segment("player"), strict=True))
        if not numbers:
            raise InputError("There is too little play to compare.")
        stints = [stint._replace(group=SETS[stint.recording in second_set]) if is_sets else stint for stint in numbers]
        columns = map(np.concatenate, zip(*pieces, strict=True))
        return cls("set" if is_sets else column, stints, present, list(places), *columns)

    def spans(self, number: Indexes) -> tuple[Floats, Floats]:
        """The first and last time of the rows with each number."""
        first, last = np.full(number.max() + 1, np.inf), np.full(number.max() + 1, -np.inf)
        np.minimum.at(first, number, self.time)
        np.maximum.at(last, number, self.time)
        return first, last

    @cached_property
    def recording(self) -> Indexes:
        """Each row's recording, numbered in order of name."""
        return np.asarray(np.unique([stint.recording for stint in self.stints], return_inverse=True)[1][self.stint])


def _column_called(study: Study, name: str) -> str:
    """The exact name if there is one, else the name in any letter case."""
    known: dict[str, None] = {}
    for rows in study.data.batches("tracks"):
        known |= dict.fromkeys(column for column in rows.column_names if column not in _NOT_GROUPS)
        if name in known:
            return name
    if alike := [column for column in known if column.casefold() == name.casefold()]:
        return alike[0]
    raise InputError(
        f"The play cannot be compared by {name!r}. Choose from: {listed(list(known), 40)}. "
        "A table's other columns are read only if named with --keep."
    )


def _rows(
    motion: Motion,
    kept: Flags,
    column: str,
    numbers: dict[Stint, int],
    places: dict[str | None, int],
    waypoints: Floats,
) -> tuple[Indexes, Floats, Indexes, Floats, Indexes, Flags, Flags, Indexes]:
    """New stints and places are numbered on the way."""
    first_tick, next_tick = (np.ceil(time / TICK - _PHASE) for time in (motion.time, motion.time + motion.seconds))
    rows = np.flatnonzero(kept & (next_tick > first_tick))
    stint = np.zeros(len(rows), np.intp)
    for key, own in _stints(motion.rows, rows, column):
        stint[own] = numbers.setdefault(key, len(numbers))
    walk = np.cumsum(~(motion.continues & np.roll(kept, 1)))[rows]
    continues = (np.diff(walk, prepend=-1) == 0) & (np.diff(stint, prepend=-1) == 0)
    position, ticks = motion.position[rows], (next_tick - first_tick)[rows].astype(np.intp)
    waypoint = nearest(position, waypoints).astype(np.intp) if len(rows) else rows
    named = pc.dictionary_encode(places_of(motion.rows).take(rows), "encode")
    codes = np.array([places.setdefault(name, len(places)) for name in named.dictionary.to_pylist()], np.intp)
    place = codes[named.indices.to_numpy()]
    return stint, motion.time[rows], ticks, position, waypoint, continues, motion.flag("followed")[rows], place


def _stints(tracks: pa.Table, rows: Indexes, column: str) -> Iterator[tuple[Stint, Indexes]]:
    """Each stint, with its places among `rows`. Its group is None where the column is empty or missing."""
    spellings = [name for name in tracks.column_names if name.casefold() == column.casefold()]
    if spellings:
        groups = pc.cast(tracks[column if column in spellings else spellings[0]].take(rows), pa.string())
    else:
        groups = pa.nulls(len(rows), pa.string())
    keys = tracks.select(["recording", "player"]).take(rows).append_column("group", groups)
    numbered = keys.append_column("row", [np.arange(len(rows))])
    found = numbered.group_by(keys.column_names, use_threads=False).aggregate([("row", "list")])
    for key, own in zip(found.select(keys.column_names).to_pylist(), found["row_list"], strict=True):
        yield Stint(**key), own.values.to_numpy()
