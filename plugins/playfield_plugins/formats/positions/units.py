"""The unit of a time column that holds numbers: by its name, by its size, or by how fast it runs."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from playfield.tables import Table, normal, unit_of
from playfield_plugins.formats.positions.vocabulary import VOCABULARY, words_in

SECONDS_IN = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60, "days": 86_400}
SHORTEST_STEP_IN_MS = 4  # a finer step is taken as seconds: nobody logs over 250 rows a second

_UNIT_WORDS = {
    "s": "s sec secs seconds",
    "ms": "ms msec millis milliseconds",
    "us": "us µs usec micros microseconds",
    "ns": "ns nanos nanoseconds",
    "min": "min minutes",
}
_UNIT_NAMES = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}


class _Range(NamedTuple):
    low: float
    high: float

    def holds(self, value: float) -> bool:
        return self.low < value < self.high


# What each kind of clock shows in these decades.
_DOTNET_TICKS = _Range(6.2e17, 6.6e17)
_WINDOWS_FILE_TIME = _Range(1.2e17, 1.5e17)
_UNIX_SECONDS = _Range(9e8, 3e9)
_SPREADSHEET_DAYS = _Range(25_569, 80_000)
_THIS_CENTURYS_DAYS = _Range(36_526, 55_000)
_TICK_SECONDS = 1e-7  # of both .NET and Windows

_LONGEST_UNIX_STEP = 10_000  # a larger one is of a finer unit, whose count only happens to look like Unix seconds
_STEP_IN_DAYS = _Range(0, 9e-4)  # up to about a minute and a quarter
_SPAN_IN_DAYS = _Range(0, 60)
_TOO_FINE_FOR_SECONDS = _Range(0, 5e-4)

# What is believable of play, in seconds.
_LONGEST_STEP = 600
_SHORTEST_PLAY = 2
_LONGEST_PLAY = 86_400

# In the column's own unit.
_USUAL_MILLISECONDS = (16, 17, 20, 33, 50, 100, 200, 250, 500)
_LIKELY_STEP_IN_MS = 8
_SHORTEST_STEP_IN_US = 1000 * SHORTEST_STEP_IN_MS
_SHORTEST_STEP_IN_NS = 1000 * _SHORTEST_STEP_IN_US
_LONG_FOR_SECONDS = 30_000  # over eight hours, or half a minute of milliseconds

_LEAST_TICK_RATE = 2


@dataclass(frozen=True)
class Unit:
    seconds: float
    said: str
    """How the column is understood, such as `milliseconds`."""
    doubt: str = ""
    """A warning, if another reading is possible."""
    at_1970: float = 0
    """What a clock showed then, if it counts from another date."""


_OF_DOTNET = Unit(_TICK_SECONDS, ".NET ticks", at_1970=621_355_968_000_000_000)  # from the year 1
_OF_WINDOWS = Unit(_TICK_SECONDS, "Windows file time", at_1970=116_444_736_000_000_000)  # from 1601
_OF_SPREADSHEETS = Unit(SECONDS_IN["days"], "spreadsheet days", at_1970=25_569)  # from 30 December 1899


@dataclass(frozen=True)
class Pace:
    """What a sample of tracks shows of their time, in the column's own unit. Events alone have a step of 0."""

    size: float
    step: float
    span: float
    is_smooth: bool

    def guess(self, unit: str, other: str) -> Unit:
        seconds = SECONDS_IN[unit]
        step = self.step * seconds
        span = self.span * seconds
        effect = f"a row every {step:.3g} s for {span:,.1f} s"
        doubt = f"rises by {self.step:g} a row, so it is taken as {_UNIT_NAMES[unit]}: {effect}."
        return Unit(seconds, unit, f"{doubt} If not, use --set time_unit={other}.")


def is_a_believable_wait(seconds: float) -> bool:
    """Between a track's rows."""
    return _TOO_FINE_FOR_SECONDS.high <= seconds <= _LONGEST_STEP


def given_unit(name: str, times: pa.ChunkedArray) -> Unit:
    if name == "days" and len(times) and _SPREADSHEET_DAYS.holds(np.median(times)):
        return _OF_SPREADSHEETS
    return Unit(SECONDS_IN[name], name)


def unit_by_name(heading: str) -> Unit | None:
    last_word = unit_of(heading) or "".join(words_in(heading)[-1:])
    if normal(heading) in ("timems", "timestampms"):
        last_word = "ms"
    for unit, words in _UNIT_WORDS.items():
        if last_word in words.split():
            return Unit(SECONDS_IN[unit], unit)
    return None


def unit_by_size(pace: Pace) -> Unit | None:
    """Counts from an epoch, which only one unit puts in these decades."""
    if _DOTNET_TICKS.holds(pace.size):
        return _OF_DOTNET
    if _WINDOWS_FILE_TIME.holds(pace.size):
        return _OF_WINDOWS
    for unit in _UNIT_NAMES:
        is_believable = unit != "s" or pace.step < _LONGEST_UNIX_STEP
        if _UNIX_SECONDS.holds(pace.size * SECONDS_IN[unit]) and is_believable:
            return Unit(SECONDS_IN[unit], f"Unix time in {unit}")
    if _SPREADSHEET_DAYS.holds(pace.size) and _STEP_IN_DAYS.holds(pace.step):
        return _OF_SPREADSHEETS
    return None


def units_by_pace(pace: Pace) -> list[Unit]:
    """The one unit that gives a believable rate and length; or two, if the data cannot decide."""
    if not pace.step:
        return [_unit_of_events(pace)]
    if _TOO_FINE_FOR_SECONDS.holds(pace.step):
        return [pace.guess("s", "days")]
    if pace.step < SHORTEST_STEP_IN_MS:
        return [Unit(1, "s")]
    if pace.step >= _SHORTEST_STEP_IN_NS:
        return [pace.guess("ns", "us")]
    if _is_too_slow_for_milliseconds(pace):
        return [pace.guess("us", "ms")]
    return _seconds_or_milliseconds(pace)


def _unit_of_events(pace: Pace) -> Unit:
    remedy = "If not, use --set time_unit=s."
    if pace.span > _LONGEST_PLAY:
        return Unit(SECONDS_IN["ms"], "ms", f"spans {pace.span:,.0f}, so it is taken as milliseconds. {remedy}")
    if _THIS_CENTURYS_DAYS.holds(pace.size) and _SPAN_IN_DAYS.holds(pace.span):
        doubt = f"lies within {pace.span:.3g} of {pace.size:,.0f}, so it is taken as spreadsheet days."
        return replace(_OF_SPREADSHEETS, doubt=f"{doubt} {remedy}")
    return Unit(1, "s")


def _is_too_slow_for_milliseconds(pace: Pace) -> bool:
    """Nobody moves smoothly between rows that are many seconds apart."""
    if pace.step > 1000 * _LONGEST_STEP:
        return True
    is_whole_seconds = pace.step % 1000 == 0
    return pace.step >= _SHORTEST_STEP_IN_US and pace.is_smooth and not is_whole_seconds


def _seconds_or_milliseconds(pace: Pace) -> list[Unit]:
    seconds = pace.guess("s", "ms")
    milliseconds = pace.guess("ms", "s")
    is_a_usual_step = pace.step in _USUAL_MILLISECONDS
    if pace.step > _LONGEST_STEP or pace.span > _LONGEST_PLAY:
        return [milliseconds]
    if pace.span < 1000 * _SHORTEST_PLAY:
        return [milliseconds if is_a_usual_step else seconds]
    if pace.step < _LIKELY_STEP_IN_MS:
        return [seconds, milliseconds] if pace.is_smooth else [seconds]
    if pace.is_smooth or is_a_usual_step or pace.span > _LONG_FOR_SECONDS:
        return [milliseconds]
    return [seconds, milliseconds]


def tick_rate(table: Table) -> float | None:
    """Ticks for each unit of time, if the table has both and they keep step."""
    found = VOCABULARY.match(table.header, {})
    if "tick" not in found or "time" not in found:
        return None
    chunk = next(table.peek({"tick": found["tick"], "time": found["time"]}), None)
    if chunk is None:
        return None
    tick = table.numbers(chunk.cells["tick"].cast(pa.string()))
    time = table.numbers(chunk.cells["time"].cast(pa.string()))
    has_both = np.isfinite(tick + time)
    tick = tick[has_both]
    time = time[has_both]
    if len(time) < 2 or not np.ptp(time) or not np.ptp(tick):
        return None
    rate = np.ptp(tick) / np.ptp(time)
    keep_step = np.ptp(tick - rate * time) < 1
    return round(float(rate), 2) if keep_step and rate >= _LEAST_TICK_RATE else None
