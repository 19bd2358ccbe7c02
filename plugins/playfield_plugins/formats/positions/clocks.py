"""A log's time column: how it is written, and in which unit."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import InputError
from playfield.tables import Chunk, Table, normal, parse_each, unit_of
from playfield_plugins.formats.positions.vocabulary import VOCABULARY, words_in
from playfield_plugins.numerics.arrays import Floats

SECONDS_IN = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60, "days": 86_400}
_UNIT_WORDS = {"s": "s sec secs seconds", "ms": "ms msec millis milliseconds", "us": "us µs usec micros microseconds"}
_UNIT_WORDS |= {"ns": "ns nanos nanoseconds", "min": "min minutes"}
_STOPWATCH = r"^(-?\d+ days?,? )?\d+:[\d:.,]+$"
_TIME_OF_DAY = r"([01]?\d|2[0-3]):[0-5]\d:[0-5]\d"
_DAY, _NO_DATE = 86_400, "1970-01-01"
_EARLIER_ROWS_SECONDS = 6 * 3600  # by which a long file's later rows, of other players, may begin before its first
_COMPACT = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)[-_T]?([0-2]\d)([0-5]\d)([0-5]\d)[._]?(\d{3})?$"
_DOTTED = r"^(\d{4})[-._](\d\d)[-._](\d\d)[-_ ](\d\d)[-._](\d\d)[-._](\d\d)(?:[:.](\d{3}))?$"  # as Unreal writes
_USUAL_MILLISECONDS = (16, 17, 20, 33, 50, 100, 200, 250, 500)
_LONGEST_STEP, _SHORTEST_PLAY, _LONGEST_PLAY = 600, 2, 86_400  # seconds that are believable


@dataclass(frozen=True)
class Unit:
    seconds: float
    said: str
    """How the column is understood, such as `milliseconds`."""
    doubt: str = ""
    """A warning, if another reading is possible."""


@dataclass(frozen=True)
class Pace:
    """What a sample of tracks shows of their time, in the column's own unit."""

    size: float
    step: float
    span: float
    is_smooth: bool


class Clock:
    """Reads the column's cells as numbers. Its first cells settle how the rest are read."""

    def __init__(self, table: Table, chunk: Chunk, unit_given: bool) -> None:
        self._table, self._form, self._fraction = table, "number", 0
        self._is_time_of_day = False
        self._notes: dict[str, str] = {}
        first = _cells(chunk)
        self.unit: Unit | None = None
        """Set if the way that the cells are written leaves no doubt of it."""
        if pa.types.is_timestamp(first.type):
            self._settle_timestamps(first, unit_given)
        elif pa.types.is_temporal(first.type):
            self._form = "moment" if pa.types.is_date(first.type) else "duration"
            self._is_time_of_day = pa.types.is_time(first.type)
        else:
            self._settle_text(table.text(first[:: len(first) // 500 + 1]).drop_null(), unit_given)
        if self._form not in ("number", "count"):
            self.unit = Unit(1, "a clock" if self._form in ("stopwatch", "duration") else "a date and time")
        self.has_dates = self._is_time_of_day and "date" in chunk.cells and self._are_dates(chunk.cells["date"])
        """Whether the column `date` tells each row's day."""
        self._day_starts = 0.0
        if self._is_time_of_day and not self.has_dates:
            self._day_starts = _start_of_the_day(self._read(first, _NO_DATE))

    @property
    def notes(self) -> list[str]:
        return list(self._notes.values())

    def read(self, chunk: Chunk) -> Floats:
        time = self._with_days(chunk)
        if (is_unread := np.isnan(time)).any() and self._form != "number":
            for text in self._table.text(_cells(chunk).filter(is_unread)).drop_null()[:1].to_pylist():
                self._notes.setdefault("unread", f"{text[:60]!r} is no time, or has a word or zone that is not known.")
        return time

    def _with_days(self, chunk: Chunk) -> Floats:
        if self.has_dates:
            days = self._table.moments(chunk.cells["date"], "date") // _DAY
            dates = pa.array(np.nan_to_num(days).astype(np.int32), mask=np.isnan(days)).cast(pa.date32())
            return self._read(_cells(chunk), dates.cast(pa.string())) + (self._form != "worded") * days * _DAY
        time = self._read(_cells(chunk), _NO_DATE)
        if self._day_starts and (is_next_day := time < self._day_starts).any():
            self._notes["midnight"] = "its times of day have no date, and are taken to run past midnight."
            return np.asarray(time + _DAY * is_next_day)
        return time

    def _are_dates(self, cells: pa.Array) -> bool:
        """Where the day and the month cannot be told apart, the time of day alone still orders the rows."""
        try:
            return bool(np.isfinite(self._table.moments(cells, "date")).mean() > 0.5)
        except InputError:
            return False

    def _read(self, cells: pa.Array, dates: pa.Array | str) -> Floats:
        table = self._table
        if self._form == "worded":
            return table.moments(pc.binary_join_element_wise(dates, table.text(cells), " "), "time")
        if self._form == "number" or pa.types.is_duration(cells.type):
            return table.numbers(cells)
        if self._form == "count":
            return table.numbers(cells.cast(pa.int64()))
        if pa.types.is_time(cells.type):
            return table.numbers(cells.cast(pa.time64("ns")).cast(pa.int64())) / 1e9
        if self._form == "stopwatch":
            return parse_each(table.text(cells), self._stopwatch)
        if self._form != "moment":
            cells = pc.replace_substring_regex(table.text(cells), self._form, r"\1-\2-\3 \4:\5:\6.\7")
            cells = pc.utf8_rtrim(cells, ".")
        return table.moments(cells, "time")

    def _settle_timestamps(self, cells: pa.Array, unit_given: bool) -> None:
        """Unix seconds that were stored as milliseconds all fall in January 1970."""
        count = pc.max(cells.cast(pa.int64())).as_py() or 0
        is_mistyped = cells.type.unit != "s" and 1e9 < count < 3e9 and pc.min(cells.cast(pa.int64())).as_py() > 1e9
        self._form = "count" if unit_given or is_mistyped else "moment"
        if is_mistyped and not unit_given:
            doubt = f"is typed as {cells.type.unit} but falls in January 1970, so it is taken as Unix seconds."
            self.unit = Unit(1, "Unix seconds", f"{doubt} If not, use --set time_unit={cells.type.unit}.")

    def _settle_text(self, some: pa.Array, unit_given: bool) -> None:
        def mostly(pattern: str) -> bool:
            return bool((pc.mean(pc.match_substring_regex(some, pattern)).as_py() or 0) > 0.5)

        if not unit_given and mostly(_COMPACT):
            self._form = _COMPACT
        elif not mostly(r"[:/]|\d[-._]\d+[-._]\d"):
            return
        elif mostly(_DOTTED):
            self._form = _DOTTED
        elif mostly(_STOPWATCH):
            self._form = "stopwatch"
            self._is_time_of_day = mostly(rf"^{_TIME_OF_DAY}([:.,]\d+)?$")
            fields = [text.split(":") for text in some.to_pylist() if re.fullmatch(r"\d+(:\d+){2,3}", text)]
            if any(len(parts) == 4 or len(parts[-1]) > 2 or int(parts[-1]) > 60 for parts in fields):
                self._fraction = 10 ** max(len(parts[-1]) for parts in fields)
        elif mostly(rf"^\D*{_TIME_OF_DAY}([.,]\d+)?(\D+|[ -+]+\d\d:?\d\d)?$"):  # with p.m., or a zone
            self._form = "worded"
            self._is_time_of_day = True
        elif np.isfinite(self._table.numbers(some)).mean() <= 0.5:
            self._form = "moment"

    def _stopwatch(self, text: str) -> float:
        """Such as `12:34.5`, `1:02:03`, `1:02:03:450` or `0 days 01:02:03`."""
        *days, clock = re.split(" days?,? ", text.replace(",", ".").replace(". ", " "))
        try:
            parts = [float(part) for part in clock.split(":")]
            seconds = parts.pop() / self._fraction if self._fraction else 0
            seconds += sum(part * 60**place for place, part in enumerate(parts[::-1]))
            return float(seconds + 86_400 * sum(map(int, days)))
        except (ValueError, OverflowError):
            return np.nan


def _cells(chunk: Chunk) -> pa.Array:
    return chunk.cells["time" if "time" in chunk.cells else "tick"]


def _start_of_the_day(times: Floats) -> float:
    """Some hours before play resumes after its longest pause. Times of day before that belong to the next day."""
    times = np.unique(times[np.isfinite(times)])
    if not len(times):
        return 0.0
    pauses = np.diff(times, prepend=times[-1] - _DAY)
    return max(float(times[pauses.argmax()] - min(pauses.max() / 2, _EARLIER_ROWS_SECONDS)), 0.0)


def unit_by_name(heading: str) -> Unit | None:
    last = unit_of(heading) or "".join(words_in(heading)[-1:])
    last = "ms" if normal(heading) in ("timems", "timestampms") else last
    return next((Unit(SECONDS_IN[unit], unit) for unit, words in _UNIT_WORDS.items() if last in words.split()), None)


def unit_by_size(pace: Pace) -> Unit | None:
    """Counts from an epoch, which only one unit puts in these decades."""
    if 6.2e17 < pace.size < 6.6e17:
        return Unit(1e-7, ".NET ticks")
    if 1.2e17 < pace.size < 1.5e17:
        return Unit(1e-7, "Windows file time")
    for unit in ("s", "ms", "us", "ns"):
        if 9e8 < pace.size * SECONDS_IN[unit] < 3e9 and (unit != "s" or pace.step < 10_000):
            return Unit(SECONDS_IN[unit], f"Unix time in {unit}")
    if 25_569 < pace.size < 80_000 and 0 < pace.step < 9e-4:
        return Unit(86_400, "spreadsheet days")
    return None


def units_by_pace(pace: Pace) -> list[Unit]:
    """The one unit that gives a believable rate and length; or two, if the data cannot decide."""

    def guess(unit: str, other: str) -> Unit:
        name = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}[unit]
        seconds = SECONDS_IN[unit]
        effect = f"a row every {pace.step * seconds:.3g} s for {pace.span * seconds:,.1f} s"
        doubt = f"rises by {pace.step:g} a row, so it is taken as {name}: {effect}."
        return Unit(seconds, unit, f"{doubt} If not, use --set time_unit={other}.")

    if not pace.step and pace.span > _LONGEST_PLAY:
        return [
            Unit(1e-3, "ms", f"spans {pace.span:,.0f}, so it is taken as milliseconds. If not, use --set time_unit=s.")
        ]
    if not pace.step and 36_526 < pace.size < 55_000 and 0 < pace.span < 60:  # within two months of this century
        doubt = f"lies within {pace.span:.3g} of {pace.size:,.0f}, so it is taken as spreadsheet days."
        return [Unit(86_400, "spreadsheet days", f"{doubt} If not, use --set time_unit=s.")]
    if 0 < pace.step < 5e-4:
        return [guess("s", "days or min")]
    if pace.step < 4:
        return [Unit(1, "s")]
    if pace.step > 1000 * _LONGEST_STEP:
        return [guess("ns" if pace.step >= 4e6 else "us", "us" if pace.step >= 4e6 else "ms")]
    if pace.step >= 4000 and pace.is_smooth and pace.step % 1000:  # nobody moves smoothly between rows so far apart
        return [guess("us", "ms")]
    if pace.step > _LONGEST_STEP or pace.span > _LONGEST_PLAY:
        return [guess("ms", "s")]
    if pace.span < 1000 * _SHORTEST_PLAY:
        return [guess("ms", "s") if pace.step in _USUAL_MILLISECONDS else guess("s", "ms")]
    if pace.step < 8 and not pace.is_smooth:
        return [guess("s", "ms")]
    if pace.step >= 8 and (pace.is_smooth or pace.step in _USUAL_MILLISECONDS or pace.span > 30_000):
        return [guess("ms", "s")]
    return [guess("s", "ms"), guess("ms", "s")]


def tick_rate(table: Table) -> float | None:
    """Ticks for each unit of time, if the table has both and they keep step."""
    both = {name: place for name, place in VOCABULARY.match(table.header, {}).items() if name in ("tick", "time")}
    if len(both) < 2 or (chunk := next(table.peek(both), None)) is None:
        return None
    tick, time = (table.numbers(chunk.cells[name].cast(pa.string())) for name in ("tick", "time"))
    tick, time = (values[np.isfinite(tick + time)] for values in (tick, time))
    if len(time) < 2 or not np.ptp(time) or not np.ptp(tick):
        return None
    rate = np.ptp(tick) / np.ptp(time)
    return round(float(rate), 2) if rate >= 2 and np.ptp(tick - rate * time) < 1 else None
