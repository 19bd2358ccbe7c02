"""Events that were logged more than once, or that only seem so."""

import numpy as np
import pyarrow as pa

from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

_DETAILS = ("x", "killer", "cause")  # the most useful first
_MINUTE = 60
_LEAST_TIMES = 5  # fewer may be whole minutes by chance


def are_whole_minutes(times: Floats) -> bool:
    """As a spreadsheet cuts them when it saves dates."""
    distinct = np.unique(times[np.isfinite(times)]).round(3)
    return len(distinct) >= _LEAST_TIMES and not (distinct % _MINUTE).any()


def are_repeats(events: pa.Table, whose: Indexes, within_seconds: float) -> Flags:
    """Of the events of one `whose` that follow each other so closely, all but the one that tells most."""
    time = events["time"].to_numpy()
    order = np.lexsort((time, whose))
    is_again = np.diff(whose[order]) == 0
    is_again &= np.diff(time[order]) <= within_seconds
    if not is_again.any():
        return np.zeros(len(events), bool)
    occasion = np.empty(len(events), np.intp)
    occasion[order] = np.append(0, np.cumsum(~is_again))
    details = [events[name] for name in _DETAILS if name in events.column_names]
    lacks = [np.asarray(column.is_null(nan_is_null=True)) for column in details]
    best_first = np.lexsort((time, *lacks[::-1], occasion))
    repeats = np.empty(len(events), bool)
    repeats[best_first] = np.diff(occasion[best_first], prepend=-1) == 0
    return repeats
