"""The columns that are worked out for studies that choose or compare by them: `squad`, `won`, `round_time`, `day`."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from playfield import Dataset, InputError
from playfield_plugins.movement.columns import REAL, TEXT, column_as
from playfield_plugins.movement.play.rounds import Round, rounds_of
from playfield_plugins.movement.stretches import changes, grouped, numbered
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.filtering import spellings_of
from playfield_plugins.numerics.hashing import text_keys

RESULT_COLUMNS = ("squad", "won", "round_time", "day")
EARLIEST_DATE = 3e8  # 1979; a smaller time counts from the start of the game or the match
_DAY = 86_400
_WON = {True: "true", False: "false", None: None}  # as text, since `--where` takes an empty flag for false


class Schedule(TypedDict):
    """The rounds of one recording."""

    starts: list[float]
    numbers: list[int]


class _Column(Schedule):
    cells: dict[str, list[str | None]]
    """By player, one for each round."""


Results = dict[str, dict[str, _Column]]
"""By column and recording. It is plain JSON."""


def results_for(data: Dataset, columns: Sequence[str]) -> Results:
    """Of those columns that are results. If none is, the data is not looked at."""
    results = known_results(data, columns)
    winners = (cell for one in results.get("won", {}).values() for cells in one["cells"].values() for cell in cells)
    if "won" in results and not any(winners):
        _refuse_unless_logged(data, columns)
    return results


def known_results(data: Dataset, columns: Sequence[str]) -> Results:
    """The same, but empty where nothing is known."""
    wanted = sorted({column.casefold() for column in columns}.intersection(RESULT_COLUMNS))
    rounds = rounds_of(data) if set(wanted) - {"day"} else []
    results: Results = {name: {} for name in wanted}
    for recording, group in groupby(rounds, key=lambda played: played.recording):
        own = list(group)
        for name in set(wanted) - {"day"}:
            results[name][recording] = _column(name, own)
    return results


def with_results(rows: pa.Table, results: Results) -> pa.Table:
    """Samples or events. What the log itself says in such a column stands."""
    for name, by_recording in results.items():
        logged = spellings_of(name, rows.column_names)
        if not logged:
            rows = rows.append_column(name, _WAYS.get(name, _cells)(rows, by_recording))
        elif name == "squad" and rows[logged[0]].null_count:
            filled = pc.coalesce(column_as(rows, logged[0], TEXT), _cells(rows, by_recording))
            rows = rows.set_column(rows.column_names.index(logged[0]), logged[0], filled)
    return rows


def _refuse_unless_logged(data: Dataset, columns: Sequence[str]) -> None:
    spellings = [column for column in columns if column.casefold() == "won"]
    if not any(rows.num_columns for rows in data.batches("tracks", ["won", *spellings])):
        raise InputError(
            "No recording tells who won. That takes `round_end` events that name the winner, "
            "changes of score, or a column `won`."
        )


def _column(name: str, rounds: Sequence[Round]) -> _Column:
    cells: dict[str, list[str | None]] = {}
    for place, played in enumerate(rounds if name != "round_time" else ()):
        for side in played.sides:
            for player in sorted(side.players):
                own = cells.setdefault(player, [None] * len(rounds))
                own[place] = side.squad if name == "squad" else _WON[side.won]
    return _Column(**schedule_of(rounds), cells=cells)


def schedule_of(rounds: Sequence[Round]) -> Schedule:
    return Schedule(starts=[played.start for played in rounds], numbers=[played.number for played in rounds])


def _cells(rows: pa.Table, by_recording: Mapping[str, _Column]) -> pa.Array:
    time = np.asarray(column_as(rows, "time", REAL))
    number = np.asarray(column_as(rows, "round", REAL))
    cells: Any = np.full(len(rows), None, object)
    for own in grouped(np.arange(len(rows)), text_keys(rows["recording"], rows["player"])):
        column = by_recording.get(rows["recording"][own[0]].as_py())
        player = rows["player"][own[0]].as_py()
        if column and player in column["cells"]:
            choices = np.array([*column["cells"][player], None], object)
            cells[own] = choices[round_of(column, time[own], number[own])]
    return pa.array(cells, TEXT)


def _round_times(rows: pa.Table, by_recording: Mapping[str, _Column]) -> pa.Array:
    """Seconds since the round went live."""
    time = np.asarray(column_as(rows, "time", REAL))
    number = np.asarray(column_as(rows, "round", REAL))
    seconds = np.full(len(rows), np.nan)
    for own in grouped(np.arange(len(rows)), text_keys(rows["recording"])):
        column = by_recording.get(rows["recording"][own[0]].as_py())
        if column:
            starts = np.array([*column["starts"], np.nan])
            seconds[own] = time[own] - starts[round_of(column, time[own], number[own])]
    return pa.array(seconds, from_pandas=True)


def _days(rows: pa.Table, _: object) -> pa.Array:
    """The date in UTC, where the times have one."""
    day = day_numbers(np.asarray(column_as(rows, "time", REAL)))
    starts = changes(day)
    dates = pa.array(day[starts], pa.date32(), mask=day[starts] == 0)
    return dates.cast(TEXT).take(numbered(starts)) if day.any() else pa.nulls(len(rows), TEXT)


def day_numbers(time: Floats) -> NDArray[np.int32]:
    """From 1970; 0 where the time has no date."""
    return np.where(time >= EARLIEST_DATE, time / _DAY, 0).astype(np.int32)


_WAYS = {"round_time": _round_times, "day": _days}


def round_of(schedule: Schedule, time: Floats, number: Floats) -> Indexes:
    """By its number, since the clock may restart with each; or else the last to have begun, and -1 for none."""
    place = np.searchsorted(schedule["starts"], time, "right") - 1
    if len(schedule["starts"]) > 1:
        place[np.isnan(time)] = -1
    numbers = schedule["numbers"]
    if len(set(numbers)) == len(numbers):
        for own_place, own_number in enumerate(numbers):
            place[number == own_number] = own_place
    return place
