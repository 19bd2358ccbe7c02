"""From the stored play to the `Play` in memory, in one pass."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import InputError, Study
from playfield.words import listed
from playfield_plugins.movement.columns import REAL, TEXT, column_as, places_of
from playfield_plugins.movement.play.labels import Labels
from playfield_plugins.movement.play.motion import SECONDS, Motion
from playfield_plugins.movement.play.play import NO_GROUP, NO_PLACE, NO_TEAM, Play
from playfield_plugins.movement.play.resampling import over_play, resampled
from playfield_plugins.movement.play.results import RESULT_COLUMNS, Results, results_for, with_results
from playfield_plugins.movement.play.selection import Selection
from playfield_plugins.movement.stretches import changes, numbered, previous
from playfield_plugins.numerics.arrays import Indexes
from playfield_plugins.numerics.filtering import spellings_of

BY_SET = "set"
HARMLESS_RESTARTS = 0.02  # of the sessions
WAY_ON = (
    "Name the column that tells the runs apart, with --column recording=NAME or --column round=NAME. If there is none, "
    "a `query` in the game file can number them: see 'Tell runs apart' in the manual's page on that file."
)
_HARMLESS_OVERLAP_SECONDS = 5
_TICK = 0.25  # seconds: enough to follow a player from room to room, in under half the memory of the stored play
_NOT_GROUPS = ("map", "segment", "time", "clock", "x", "y", "z")
_MOST_CHOICES_LISTED = 40
_MOST_NAMED = 3
_WHERE_MISSING = {"recording": "", "player": "", "team": NO_TEAM, "group": NO_GROUP, "place": NO_PLACE}


class _Piece(NamedTuple):
    rows: pa.Table
    present: set[tuple[str, str]]
    """Each recording with each of its players."""


def read_play(
    study: Study,
    group_by: str | None = None,
    *,
    with_others: bool = False,
    with_new_ground: bool = False,
    numbers: Sequence[str] = (),
) -> Play:
    """The analysed play, without the samples that last no time, such as the last of each life.

    `with_others`, it is all that was seen meanwhile: those samples too, and those of the players who were not chosen.
    It then also knows the `whole` matches.
    `group_by` is a column in any letter case. With `set` there are no groups yet: see `in_sets`.
    """
    chosen = Selection.of(study)
    if with_new_ground:
        chosen = chosen.with_new_ground()
    play = _read(study, chosen, group_by, with_others, numbers)
    if with_others:
        _refuse_restarts(play)
    if not with_others or not chosen.options.chooses_a_part:
        return play
    return replace(play, part_of=_read(study, chosen.of_whole_matches(), None, with_others, numbers))


def _refuse_restarts(play: Play) -> None:
    """Events and rounds are found by their time, which must then be one moment of a player's play."""
    goes_back = ~changes(play.session) & (np.diff(play.time, prepend=0) < -_HARMLESS_OVERLAP_SECONDS)
    if len(np.unique(play.session[goes_back])) > HARMLESS_RESTARTS * len(np.unique(play.session)):
        names = [play.recording.names[code] for code in np.unique(play.recording.codes[goes_back])]
        recordings = listed(names, _MOST_NAMED)
        raise InputError(f"The clock starts again within {recordings}, so its moments cannot be told apart. {WAY_ON}")


def _read(study: Study, chosen: Selection, group_by: str | None, with_others: bool, numbers: Sequence[str]) -> Play:
    survey = chosen.survey
    column = None if group_by in (None, BY_SET) else column_called(str(group_by), survey.columns)
    results = results_for(study.data, [column] if column else [])

    pieces = list(over_play(study.data, partial(_piece, chosen, with_others, column, results, numbers)))
    rosters = defaultdict(set)
    for piece in pieces:
        for recording, player in piece.present:
            rosters[recording].add(player)
    rows = pa.concat_tables(piece.rows for piece in pieces)
    order = _order(rows)

    def in_order(name: str) -> Any:
        return rows[name].to_numpy()[order]

    return Play(
        recording=Labels.of(rows["recording"], order),
        player=Labels.of(rows["player"], order),
        team=Labels.of(rows["team"], order),
        group=Labels.of(rows["group"], order),
        area=Labels.of(rows["place"], order),
        time=in_order("time"),
        seconds=in_order(SECONDS),
        clock=in_order("clock"),
        round=in_order("round"),
        position=np.column_stack([in_order(axis) for axis in "xyz"]),
        starts=in_order("starts"),
        teleport=in_order("teleport"),
        followed=in_order("followed"),
        chosen=in_order("chosen"),
        speed=survey.speed,
        numbers={name: in_order(name) for name in numbers},
        grouped_by=column or group_by,
        rosters=dict(rosters),
        stoppages=(survey.time_outs, survey.warmups),
    )


def in_sets(play: Play, second_set: Collection[str], names: tuple[str, str] = ("first set", "second set")) -> Play:
    """If it is to be grouped by `set`: with the recordings of the second as one group, and the rest as the other."""
    if play.grouped_by != BY_SET:
        return play
    sets = [names[recording in second_set] for recording in play.recording.names]
    return replace(play, group=Labels.named(play.recording.codes, sets))


def column_called(name: str, columns: list[str]) -> str:
    choices = [column for column in columns if column not in _NOT_GROUPS]
    choices += [column for column in RESULT_COLUMNS if column != "round_time" and not spellings_of(column, columns)]
    found = spellings_of(name, choices)
    if not found:
        raise InputError(
            f"The play cannot be compared by {name!r}. Choose from: {listed(choices, _MOST_CHOICES_LISTED)}. "
            "A table's other columns are read only if named with --keep."
        )
    return found[0]


def _piece(
    chosen: Selection, with_others: bool, group_by: str | None, results: Results, numbers: Sequence[str], rows: pa.Table
) -> _Piece:
    motion = Motion(rows)
    is_chosen = chosen.kept(motion)
    is_held = chosen.of_anybody().kept(motion) if with_others else is_chosen
    starts = ~motion.continues | ~previous(is_held) | changes(is_chosen)
    columns = {
        **_texts(with_results(rows, results), group_by),
        **{name: rows[name] for name in ("segment", "time", "x", "y", "z", SECONDS)},
        **{name: column_as(rows, name, REAL) for name in ("clock", *numbers)},
        "round": column_as(rows, "round", pa.int32()).fill_null(0),
        "teleport": motion.flag("teleport"),
        "followed": motion.flag("followed"),
        "chosen": is_chosen,
        "held": is_held,
        "path": numbered(starts & is_held),
    }
    thinned = resampled(pa.table(columns), _TICK)
    is_wanted = pc.field("held")
    if not with_others:
        is_wanted &= pc.field(SECONDS) > 0
    present = zip(motion.per_segment("recording"), motion.per_segment("player"), strict=True)
    return _Piece(_compact(thinned.filter(is_wanted), numbers), set(present))


def _texts(rows: pa.Table, group_by: str | None) -> dict[str, pa.Array]:
    """Each file may spell the groups' column in its own letter case, or lack it."""
    spellings = spellings_of(group_by, rows.column_names) if group_by else []
    return {
        "recording": column_as(rows, "recording", TEXT),
        "player": column_as(rows, "player", TEXT),
        "team": column_as(rows, "team", TEXT),
        "group": column_as(rows, next(iter(spellings), None), TEXT),
        "place": places_of(rows),
    }


def _compact(rows: pa.Table, more: Sequence[str]) -> pa.Table:
    """With no more than `Play` needs, and each text stored once."""
    numbers = ("time", SECONDS, "clock", "round", "x", "y", "z", "teleport", "followed", "chosen", *more)
    columns = {name: rows[name] for name in numbers}
    for name, missing in _WHERE_MISSING.items():
        columns[name] = rows[name].fill_null(missing).combine_chunks().dictionary_encode()
    columns["starts"] = changes(rows["path"].to_numpy())
    return pa.table(columns)


def _order(rows: pa.Table) -> Indexes:
    """By recording, player and time, with each path in one piece."""
    starts = rows["starts"].to_numpy()
    firsts = np.flatnonzero(starts)
    recording = Labels.of(rows["recording"], firsts)
    player = Labels.of(rows["player"], firsts)
    paths_in_order = np.lexsort((rows["time"].to_numpy()[firsts], player.codes, recording.codes))
    place_of_path = np.argsort(paths_in_order)
    return np.argsort(place_of_path[numbered(starts)], kind="stable")
