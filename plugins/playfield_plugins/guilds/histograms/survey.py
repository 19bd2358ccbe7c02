"""A first look at a census: its span, its levels and their caps, and how evenly it was scanned."""

from collections import Counter
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from playfield import Dataset, InputError, Result
from playfield.words import counted
from playfield_plugins.guilds.histograms.params import HIGHEST_LEVEL, HistogramParams
from playfield_plugins.guilds.histograms.timeline import DAY, timeline
from playfield_plugins.numerics.arrays import Indexes
from playfield_plugins.numerics.threads import map_ahead

_KNOWN_CAPS = (60, 70, 80, 85, 90, 100, 110, 120)
_MANY_ROWS = 20_000_000


def survey(data: Dataset, params: HistogramParams, earlier: Result | None = None) -> Result:
    """With an `earlier` state, its bins and scale are kept."""
    levels, days, extremes = np.zeros(HIGHEST_LEVEL + 2, np.int64), Counter[int](), []
    for of_level, of_day, span in map_ahead(_counted, data.batches("census", ["time", "level"])):
        levels += of_level
        days.update(of_day)
        extremes += span
    if not levels[: HIGHEST_LEVEL + 1].any():
        raise InputError(
            "The input holds no observations" + (f" up to level {HIGHEST_LEVEL}." if levels.any() else ".")
        )
    top = params.max_level or int(np.flatnonzero(levels[:-1])[-1])
    caps = sorted({cap for cap in params.caps if 0 < cap <= top}) if params.caps is not None else _caps(levels, top)
    edges = sorted({1, *range(params.band, top + 1, params.band), *caps, *(cap + 1 for cap in caps), top + 1})
    shape: dict[str, Any] = {"edges": edges, "caps": caps, "scale": params.scale}
    shape = {name: earlier.values[name] for name in shape} if earlier else shape
    start, end = (min(extremes), max(extremes)) if extremes else (None, None)
    # Memory grows with bins times periods, so a huge census at full detail gets longer periods.
    cut = timeline(start, end, params, few_periods=levels.sum() > _MANY_ROWS and len(shape["edges"]) > 30)

    warnings = _gap_warnings(sorted(days))
    if too_high := int(levels[shape["edges"][-1] :].sum()):
        warnings.append(f"Left out {counted(too_high, 'observation')} above level {shape['edges'][-1] - 1}.")
    if 0 < (untimed := int(levels.sum()) - days.total()) < levels.sum():
        warnings.append(f"{counted(untimed, 'observation')} without a time count only in the window `all`.")
    if start is None and params.windows:
        warnings.append("The data has no times, so there is only one window.")
    scanned = {"day": np.array(sorted(days), "datetime64[D]"), "observations": [days[day] for day in sorted(days)]}
    return Result(
        tables={"scans": pa.table(scanned)} if days else {},
        values=shape | {"timeline": asdict(cut), "start": start, "end": end, "observations": int(levels.sum())},
        warnings=warnings,
    )


def _counted(rows: pa.Table) -> tuple[Indexes, dict[int, int], list[int]]:
    """The rows at each level and on each day, and the first and last time."""
    levels = np.bincount(rows["level"].to_numpy().clip(max=HIGHEST_LEVEL + 1), minlength=HIGHEST_LEVEL + 2)
    if not len(times := rows["time"].drop_null().cast(pa.int64()).to_numpy()):
        return levels, {}, []
    first, last = int(times.min()), int(times.max())
    days = np.bincount(times // DAY - first // DAY)
    return levels, {first // DAY + int(day): int(days[day]) for day in np.flatnonzero(days)}, [first, last]


def bin_table(edges: list[int], caps: list[int]) -> pa.Table:
    spans = [(low, above - 1) for low, above in pairwise(edges)]
    rows: list[dict[str, Any]] = [
        {"bin": str(low) if low == high else f"{low}-{high}", "from_level": low, "to_level": high, "cap": low in caps}
        for low, high in spans
    ]
    return pa.Table.from_pylist(rows)


def _caps(levels: NDArray[np.int64], top: int) -> list[int]:
    """Characters pile up at a cap. The date does not give it: private and Classic servers have old caps."""

    def piles_up(level: int) -> bool:
        return bool(levels[level] >= 20 and levels[level] > 3 * np.median(levels[max(level - 5, 0) : level]))

    former = [cap for cap in _KNOWN_CAPS if cap < top and piles_up(cap)]
    return [*former, top] if top in _KNOWN_CAPS or (top > 5 and piles_up(top)) else former


def _gap_warnings(days: list[int]) -> list[str]:
    gaps = np.diff(days) - 1
    if not len(gaps) or gaps.max() < max(3, 3 * np.median(gaps + 1)):
        return []
    after = np.datetime64(days[gaps.argmax()], "D")
    return [
        f"Scanning has gaps: nothing was seen on {gaps.sum():,} of {days[-1] - days[0] + 1:,} days, the longest gap "
        f"being {gaps.max():,} days after {after}. A guild that is absent then need not have disbanded."
    ]
