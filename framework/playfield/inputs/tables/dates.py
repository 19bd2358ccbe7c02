"""Dates and times of day as people write them. Times with a zone become UTC; others stay as they are."""

import re
from collections.abc import Callable
from datetime import date
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

DAY = 86_400.0
ORDERS = ("day-first", "month-first")

# How each month's name starts in English, German, French and Spanish.
_MONTHS = (
    "jan|jän|ene", "feb|f[ée]v", "mar|mär|mrz", "apr|avr|abr", "ma[iy]", "jun|juin",
    "jul|juil", "aug|ao[uû]|ago", "sep", "o[ck]t", "nov", "d[eé][cz]|dic",
)  # fmt: skip
_PARTS = r"(?i)^(?P<date>.*?)(?:[ T_&,]|at)*(?P<clock>\b\d{1,2}:\d{1,2}.*|T\d\d:\d\d.*|\d{1,2} ?[ap]m)?$"
_CLOCK = re.compile(
    r"T?(\d+)(?::(\d+))?(?::(\d+(?:[.,]\d*)?))?\s*(?:([ap])\.?m\.?|uhr)?\s*(?:z|utc|gmt)?\s*(?:([-+])(\d\d?):?(\d\d)?)?",
    re.IGNORECASE,
)


def split(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The date and the time of day, either of which may be empty."""
    parts = pc.extract_regex(cells, _PARTS)
    return pc.struct_field(parts, "date"), pc.struct_field(parts, "clock")


@lru_cache(maxsize=1 << 16)
def parse_time(text: str, order: str | None = None) -> float:
    """Seconds from 1970 to a date with an optional time of day and zone, or NaN.

    Without `order`, which is `day-first` or `month-first`, a date that could mean two days is NaN too.
    """
    days, clocks = split(pa.array([text]))
    readings = {midnight(days[0].as_py(), each) for each in ([order] if order else ORDERS)}
    readings = {seconds for seconds in readings if not np.isnan(seconds)}
    return readings.pop() + since_midnight(clocks[0].as_py()) if len(readings) == 1 else np.nan


def parse_each(cells: pa.Array, parse: Callable[[str], float]) -> NDArray[np.float64]:
    """A number for each text, with `parse` called once for each distinct one. NaN for null."""
    coded = pc.dictionary_encode(cells)
    parsed = np.array([*map(parse, coded.dictionary.to_pylist()), np.nan], float)
    return np.asarray(parsed[coded.indices.fill_null(-1).to_numpy()])


@lru_cache(maxsize=1 << 16)
def midnight(text: str, order: str) -> float:
    """Seconds from 1970 to the start of the day, or NaN."""
    numbers, words = re.findall(r"\d+", text), re.findall(r"[^\W\d_]{3,}", text.lower())
    named = [month for word in words for month, start in enumerate(_MONTHS, 1) if re.match(start, word)]
    if len(numbers) == 1 and len(numbers[0]) == 8:
        numbers = [numbers[0][:4], numbers[0][4:6], numbers[0][6:]]
    if named and len(numbers) == 2:
        (year, day), month = numbers if len(numbers[0]) == 4 else numbers[::-1], str(named[-1])
    elif len(numbers) != 3:
        return np.nan
    elif len(numbers[0]) == 4:
        year, month, day = numbers
    else:
        day, month, year = numbers if order == "day-first" else (numbers[1], numbers[0], numbers[2])
    try:
        full_year = int(year) + (0 if len(year) > 2 else 2000 if int(year) < 70 else 1900)
        return (date(full_year, int(month), int(day)) - date(1970, 1, 1)).days * DAY if len(year) in (2, 4) else np.nan
    except (ValueError, OverflowError):
        return np.nan


@lru_cache(maxsize=1 << 17)
def since_midnight(text: str) -> float:
    if not (found := _CLOCK.fullmatch(text.strip())):
        return np.nan if text else 0.0
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = found.groups("0")
    hour = float(hours) % 12 + 12 * (half.lower() == "p") if half != "0" else float(hours)
    second, zone = float(seconds.replace(",", ".")), int(zone_hours) * 60 + int(zone_minutes)
    if hour > 24 or float(minutes) > 59 or second > 61:
        return np.nan
    return (hour * 60 + float(minutes) + (zone if sign == "-" else -zone)) * 60 + second


def from_numbers(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    """Spreadsheet days, YYYYMMDD, or Unix time in seconds down to nanoseconds; NaN for anything else."""
    seconds = np.where((numbers > 25_569) & (numbers < 80_000), np.round((numbers - 25_569) * DAY), np.nan)
    for per_second in (1, 1e3, 1e6, 1e9):
        seconds = np.where((numbers > 3e8 * per_second) & (numbers < 5e9 * per_second), numbers / per_second, seconds)
    if (compact := (numbers > 19_700_000) & (numbers < 21_000_000)).any():
        seconds[compact] = parse_each(
            pa.array(numbers[compact].astype(np.int64)).cast(pa.string()), lambda t: midnight(t, "")
        )
    return seconds
