"""How long things last, when some are still going as the data ends."""

import numpy as np
import pyarrow as pa

from playfield_plugins.numerics.arrays import Flags, Floats

ABSENCE_SECONDS = 600  # a player who is silent for so long has gone, even if they come back to the same spot
_POINTS = 60  # of a stored curve
_HALF = 0.5 + 1e-12  # a product of shares that is exactly a half may be rounded up


def kaplan_meier(lengths: Floats, ended: Flags, unit: str) -> pa.Table:
    """The distinct lengths from 0, under the name of their `unit`; the share `surviving` each; and those `at_risk`."""
    from scipy.stats import CensoredData, ecdf

    times = np.unique(np.append(0, lengths))
    surviving = ecdf(CensoredData.right_censored(lengths, ~ended)).sf.evaluate(times)
    at_risk = len(lengths) - np.searchsorted(np.sort(lengths), times)
    return pa.table({unit: times, "surviving": surviving, "at_risk": at_risk})


def thinned(curve: pa.Table) -> pa.Table:
    times = curve[0].to_numpy()
    evenly = np.linspace(0, times[-1], _POINTS)
    return curve.take(np.unique(np.searchsorted(times, evenly, "right") - 1))


def median_of(curve: pa.Table) -> float | None:
    """None if more than half outlast the data."""
    is_past_half = curve["surviving"].to_numpy() <= _HALF
    if not is_past_half.any():
        return None
    return float(curve[0].to_numpy()[is_past_half.argmax()])
