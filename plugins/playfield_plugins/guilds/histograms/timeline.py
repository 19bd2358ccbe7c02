"""Cutting time into slices, from which both the cumulative windows and the calendar periods are put together."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from playfield import InputError
from playfield_plugins.guilds.histograms.params import PERIODS, HistogramParams, days_in
from playfield_plugins.numerics.arrays import Indexes

DAY = 86_400_000  # milliseconds
_PAPER_WINDOWS = ("90d", "180d", "1y", "2y", "3y", "4y")
_MOST_PERIODS = 1000
PERIOD_DAYS = dict(zip(PERIODS, (1, 7, 30.4, 91.3, 365.25), strict=True))


@dataclass(frozen=True)
class Timeline:
    cuts: list[int]
    """Slice i ends before cuts[i]. Then comes the slice after the last cut, then that of rows without a time."""
    windows: dict[str, list[int]]
    """Each with its first slice and the one after its last."""
    periods: dict[str, list[int]]
    period: str | None

    @property
    def slices(self) -> int:
        return len(self.cuts) + 2

    def period_of_slices(self) -> Indexes:
        """Rows without a time are one past the last period."""
        firsts = [*(first for first, _ in self.periods.values()), self.slices - 1]
        return np.searchsorted(firsts, np.arange(self.slices), "right") - 1


def timeline(start: int | None, end: int | None, params: HistogramParams, few_periods: bool) -> Timeline:
    if start is None or end is None:
        return Timeline([], {"all": [0, 2]}, {}, None)
    by_calendar = params.windows[0] if params.windows and params.windows[0] in PERIODS else None
    days = (end - start) / DAY
    fitting = (name for name, length in PERIOD_DAYS.items() if days / length <= (5 if few_periods else 17))
    period = by_calendar or params.period or next(fitting, "year")
    if days / PERIOD_DAYS[period] > _MOST_PERIODS:
        raise InputError(f"The data spans over {_MOST_PERIODS} {period}s. Choose a longer period, or check its dates.")
    starts = _period_starts(start, end, period)
    ends: dict[str, float] = {}
    for name in () if by_calendar else params.windows or _fitted_windows(days):
        ends[name] = start + days_in(name) * DAY
        if ends[name] > end:  # any further window would hold just the same
            break
    cuts = sorted({*list(starts.values())[1:], *(round(at) for at in ends.values() if at <= end)})

    def slice_from(moment: float) -> int:
        return len(cuts) + 1 if moment > end else int(np.searchsorted(cuts, round(moment), "right"))

    bounds = [*map(slice_from, starts.values()), len(cuts) + 1]
    periods = {name: bounds[index : index + 2] for index, name in enumerate(starts)}
    windows = {name: [0, slice_from(at) + (name == "all")] for name, at in ends.items()}
    return Timeline(cuts, periods if by_calendar else windows, periods, period)


def _fitted_windows(days: float) -> list[str]:
    """The paper's, or for a shorter span the same proportions of it."""
    if days > 3.5 * 365:
        return [*_PAPER_WINDOWS, "all"]
    length, unit = (days, "d") if days >= 1 else (days * 24, "h")
    counts = sorted({round(length * share) for share in (1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4)})
    return [*(f"{count}{unit}" for count in counts if 0 < count <= length), "all"]


def _period_starts(start: int, end: int, period: str) -> dict[str, int]:
    unit, step = {"day": ("D", 1), "week": ("D", 7), "month": ("M", 1), "quarter": ("M", 3), "year": ("Y", 1)}[period]
    first, last = (int(n) for n in np.array([start, end], "datetime64[ms]").astype(f"datetime64[{unit}]").astype(int))
    first -= (first + 3) % 7 if period == "week" else first % step  # 1970 began on a Thursday
    starts: Any = np.arange(first, last + 1, step).astype(f"datetime64[{unit}]")
    names = [f"{name[:4]} Q{int(name[5:]) // 3 + 1}" if period == "quarter" else name for name in map(str, starts)]
    return dict(zip(names, starts.astype("datetime64[ms]").astype(np.int64).tolist(), strict=True))
