"""Which measures are of use, and the scale of each."""

import re
from math import ceil
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from playfield import InputError, Result
from playfield.words import listed
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.tabular.archetypes.layout import Layout
from playfield_plugins.tabular.archetypes.measures import Measures, in_order

_FEWEST_ROWS = 5
_SURVEYED = 50_000  # values, for a column's median and tails
_TAIL = 0.01  # of the values, at either end
_REACH = 3  # an outlier lies this many times the range between the tails beyond it
_FEWEST_FOR_OUTLIERS = 20  # values
_SKEWED = 1.0  # the skewness from which a column is logged
_FEWEST_FOR_LOGS = 20  # distinct values; flags and small counts stay as they are
_LARGEST = 1e150  # squares must stay finite
_ROUNDING = 1e-15  # a column that varies by less, beside its size, is constant
_FEWEST_SERIALS = 10  # fewer whole numbers may follow each other by chance
_LONG_IDENTIFIER = 1e14  # such as Steam's; no measure is so large in every row
_IDENTIFIERS = "identifiers"
_DATE_WORD = re.compile(r"(?i)date|timestamp|joined|created|registered|(first|last).?(seen|login|played)|[_ ]at$")
_DATES_AS_NUMBERS = ((29_000, 55_000), (3e8, 2.6e9), (3e11, 2.6e12))  # 1980 to 2050: in a spreadsheet, in s, in ms


class Scale(NamedTuple):
    """A row of the table `columns`. The matrix holds (value - origin) / unit, after any logarithm."""

    bin: str
    mean: float
    deviation: float
    median: float
    low: float
    high: float
    """Values beyond these are outliers."""
    least: float
    greatest: float
    """Of the other values; outliers are set to these."""
    origin: float
    unit: float
    knee: float = 0.0
    """A skewed column is logged, as log(1 + (value - least) / knee). 0 for any other."""
    log_mean: float = 0.0

    def to_matrix(self, values: Floats) -> Floats:
        bent = _logged((values - self.least) / self.knee) if self.knee else values
        return (bent - self.origin) / self.unit

    def from_matrix(self, points: Floats) -> Floats:
        bent = points * self.unit + self.origin
        return np.where(bent > 0, np.expm1(bent), bent) * self.knee + self.least if self.knee else bent

    def deviations(self, points: Floats) -> Floats:
        """From the mean, in standard deviations; for a logged column, both are those of its logarithm."""
        bent = points * self.unit + self.origin
        return (bent - self.log_mean) / self.unit if self.knee else (bent - self.mean) / self.deviation


def survey(batches: list[pa.Table], scale: str, clips: bool, logs: bool) -> Result:
    count = sum(map(len, batches))
    if count < _FEWEST_ROWS:
        raise InputError(f"Archetypes need at least {_FEWEST_ROWS} rows of numbers, but there are {count}.")
    batches = in_order(batches)
    layout = Layout.of(batches[0])
    measures = list(map(Measures, batches))
    scales = []
    unused = {_IDENTIFIERS: list(layout.identifiers), "not numbers": layout.texts}
    unused["marked as no measure"] = layout.not_measures
    for heading in _headings(measures):
        values = np.concatenate([batch.values(heading) for batch in measures], dtype=float)
        filled = values[~np.isnan(values)] if np.isnan(values.sum()) else values
        reason = _why_unfit(heading, filled, count, layout.chosen)
        if reason:
            unused.setdefault(reason, []).append(heading)
        else:
            scales.append(_scale_of(heading, filled, scale, clips, logs))

    reasons = [f"{listed(names)} ({reason})" for reason, names in unused.items() if names]
    left_out = [f"These columns are not features: {'; '.join(reasons)}."] if reasons else []
    if len(scales) < 2:
        raise InputError(" ".join(["Archetypes need two columns of numbers that vary.", *left_out]))
    columns = pa.Table.from_pylist([one._asdict() for one in scales])
    return Result(tables={"columns": columns}, values={"scale": scale}, findings=left_out)


def _headings(batches: list[Measures]) -> list[str]:
    """The first batch's, then those that others have besides."""
    first = batches[0]
    further = [heading for batch in batches[1:] for heading in batch.headings if not first.has(heading)]
    return list(dict.fromkeys(first.headings + further))


def _why_unfit(heading: str, filled: Floats, count: int, is_chosen: bool) -> str | None:
    """A column that the user chose is refused only if it cannot be used at all."""
    if len(filled) < (1 if is_chosen else count / 2):
        return "mostly empty"
    least = filled.min()
    greatest = filled.max()
    if max(-least, greatest) > _LARGEST:
        return f"values beyond {_LARGEST:g}"
    if greatest - least <= _ROUNDING * abs(greatest):
        return "constant"
    if is_chosen:
        return None
    if _is_all_but_constant(filled):
        return "the same in all but a few rows"
    could_be_dates = any(start < least and greatest < end for start, end in _DATES_AS_NUMBERS)
    if could_be_dates and _DATE_WORD.search(heading):
        return "dates"
    is_serial = len(filled) >= _FEWEST_SERIALS and greatest - least == len(filled) - 1
    if (is_serial or least > _LONG_IDENTIFIER) and _are_distinct_whole_numbers(filled):
        return _IDENTIFIERS
    return None


def _is_all_but_constant(filled: Floats) -> bool:
    """Scaled, those few would be so far out as to take an archetype."""
    usual = np.median(filled[: 2 * _FEWEST_ROWS])
    others = np.count_nonzero(filled != usual)
    return bool(others < _FEWEST_ROWS and others <= _TAIL * len(filled))


def _are_distinct_whole_numbers(values: Floats) -> bool:
    are_whole = bool((values % 1 == 0).all())
    return are_whole and len(np.unique(values)) == len(values)


def _scale_of(heading: str, filled: Floats, scale: str, clips: bool, logs: bool) -> Scale:
    some = np.sort(filled[:: ceil(len(filled) / _SURVEYED)])
    low, high = _fences(some) if clips else (-np.inf, np.inf)
    least = filled.min()
    greatest = filled.max()
    if least < low or greatest > high:
        ordinary = filled[(filled >= low) & (filled <= high)]
        least = ordinary.min()
        greatest = ordinary.max()
        filled = filled.clip(least, greatest)
    mean, deviation = _moments(filled)
    knee = _knee(some.clip(least, greatest) - least) if logs and least >= 0 else 0.0
    centre, spread = _moments(_logged((filled - least) / knee)) if knee else (mean, deviation)
    return Scale(
        bin=heading,
        mean=mean,
        deviation=deviation,
        median=float(np.median(some)),
        low=low,
        high=high,
        least=least,
        greatest=greatest,
        origin=centre if scale == "standard" else 0.0,
        unit=1.0 if scale == "none" else spread,
        knee=knee,
        log_mean=centre if knee else 0.0,
    )


def _logged(values: Floats) -> Floats:
    """It goes on straight below 0, where another table's values may lie."""
    return np.asarray(np.log1p(values.clip(0)) + values.clip(max=0))


def _moments(values: Floats) -> tuple[float, float]:
    """The mean and the standard deviation."""
    mean = float(values.mean())
    centred = values - mean
    return mean, float(centred @ centred / (len(values) - 1)) ** 0.5


def _knee(ordered: Floats) -> float:
    """The median, or 0 if there is little skew. A plain logarithm would stretch the least values far apart."""
    if np.count_nonzero(np.diff(ordered)) < _FEWEST_FOR_LOGS or _skewness(ordered) < _SKEWED:
        return 0.0
    return float(np.median(ordered[ordered > 0]))


def _skewness(values: Floats) -> float:
    standard = (values - values.mean()) / (values.std() or 1)
    return float(standard @ standard**2 / len(values))


def _fences(ordered: Floats) -> tuple[float, float]:
    """Beyond which values are outliers. A column of few values, or of nearly all the same, has none."""
    tail = ceil(_TAIL * len(ordered))
    if len(ordered) < _FEWEST_FOR_OUTLIERS or ordered[tail] == ordered[-1 - tail]:
        return -np.inf, np.inf
    lower = ordered[tail]
    upper = ordered[-1 - tail]
    reach = _REACH * (upper - lower)
    return lower - reach, upper + reach
