"""Dates and times of day as people write them. Times with a zone become UTC; others stay as they are."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser
from numpy.typing import NDArray

from playfield.inputs.tables.numbers import as_floats

DAY = 86_400.0
ORDERS = ("day-first", "month-first")
SHARED_ZONES = {"CST": "US Central time", "IST": "Indian time"}  # what each is taken for

_HOURS_EAST = {
    "HST": -10, "AKST": -9, "AKDT": -8, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5,
    "EDT": -4, "BRT": -3, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2, "EEST": 3,
    "MSK": 3, "IST": 5.5, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9, "ACST": 9.5, "ACDT": 10.5, "AEST": 10,
    "AEDT": 11, "NZST": 12, "NZDT": 13,
}  # fmt: skip
# How each month's name starts in English, German, French and Spanish.
_MONTHS = (
    "jan|jän|ene", "feb|f[ée]v", "mar(?!di|tes)|mär|mrz", "apr|avr|abr", "ma[iy]", "jun|juin",
    "jul|juil", "aug|ao[uû]|ago", "sep", "o[ck]t", "nov", "d[eé][cz]|dic",
)  # fmt: skip
_AROUND_THE_HOUR = r"^(?P<hour>[^:]*\d):(?P<minutes>[0-5]?\d)(?::(?P<seconds>[0-6]?\d(?:[.,]\d*)?))?(?P<rest>\D.*)?$"


class _Words(parser.parserinfo):  # type: ignore[misc]
    def month(self, name: str) -> int | None:
        return next((month for month, start in enumerate(_MONTHS, 1) if re.match(start, name.lower())), None)

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if century_specified or year > 99 else year + (2000 if year < 70 else 1900)


_WORDS = _Words()


@lru_cache(maxsize=1 << 16)
def parse_time(text: str, order: str | None = None) -> float:
    """Seconds from 1970 to a date with an optional time of day and zone, or NaN.

    Without `order`, which is `day-first` or `month-first`, a date that could mean two days is NaN too.
    """
    readings = {_parsed(text, each) for each in ([order] if order else ORDERS)} - {None}
    return seconds if len(readings) == 1 and (seconds := readings.pop()) is not None else np.nan


def parse_each(cells: pa.Array, parse: Callable[[str], float]) -> NDArray[np.float64]:
    """A number for each text, with `parse` called once for each distinct one. NaN for null."""
    coded = pc.dictionary_encode(cells)
    parsed = np.array([*map(parse, coded.dictionary.to_pylist()), np.nan], float)
    return np.asarray(parsed[coded.indices.fill_null(-1).to_numpy()])


def in_both_orders(cells: pa.Array) -> list[NDArray[np.float64]]:
    """dateutil is slow, so it sees each hour once, and the minutes and seconds are added to that."""
    coded = pc.dictionary_encode(cells.fill_null(""))
    hour, minutes, seconds, rest = pc.extract_regex(coded.dictionary, _AROUND_THE_HOUR).flatten()
    hours = pc.coalesce(pc.binary_join_element_wise(hour, rest, ":00"), coded.dictionary)
    seconds = pc.utf8_lpad(pc.replace_substring(seconds, ",", "."), 1, "0")
    past = np.nan_to_num(60 * as_floats(minutes) + as_floats(seconds))
    return [(parse_each(hours, partial(parse_time, order=o)) + past)[coded.indices.to_numpy()] for o in ORDERS]


def from_numbers(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    """Spreadsheet days, YYYYMMDD, or Unix time in seconds down to nanoseconds; NaN for anything else."""
    seconds = np.where((numbers > 25_569) & (numbers < 80_000), np.round((numbers - 25_569) * DAY), np.nan)
    for per_second in (1, 1e3, 1e6, 1e9):
        seconds = np.where((numbers > 3e8 * per_second) & (numbers < 5e9 * per_second), numbers / per_second, seconds)
    if (compact := (numbers > 19_700_000) & (numbers < 21_000_000)).any():
        seconds[compact] = parse_each(pa.array(numbers[compact].astype(np.int64)).cast(pa.string()), parse_time)
    return seconds


def _parsed(text: str, order: str) -> float | None:
    if len(text) > 100 or re.fullmatch(r"(?!(19|20)\d{6}$)[-+]?\d*[.,]?\d*", text):  # a number, but for YYYYMMDD
        return None
    text = re.sub(r"(?i)(utc|gmt)(?=[-+])", "", text)  # dateutil takes GMT+1 as POSIX does, for an hour behind
    text = re.sub(r"(?<=\d)\.(?= )|(?<=\d)[_,](?=\d)", " ", text)
    leading = None if any(map(_WORDS.month, re.findall(r"[^\W\d]+", text))) else re.match(r"\D*(\d\d?)\D", text)
    parse = partial(parser.parser(_WORDS).parse, text, fuzzy=True, tzinfos=_offset)
    try:
        # What the text leaves out comes from the default, and then differs.
        moment, again = (parse(datetime(n, n, n), dayfirst=bool(leading) and order == "day-first") for n in (1, 3))
        if moment != again or (leading and int(leading[1]) != (moment.day if order == "day-first" else moment.month)):
            return None
        return float((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())
    except (ValueError, ArithmeticError):
        return None


def _offset(zone: str | None, stated: int | None) -> int | None:
    if zone and stated is None and zone not in _HOURS_EAST:
        raise ValueError(zone)
    return int(3600 * _HOURS_EAST[zone]) if zone and stated is None else stated
