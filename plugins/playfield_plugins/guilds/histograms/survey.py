"""A first look at a census: its span, its levels and their caps, and how evenly it was scanned."""

from collections import Counter
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from playfield import Dataset, InputError, Result
from playfield.words import counted
from playfield_plugins.guilds.histograms.caps import ceiling, level_caps
from playfield_plugins.guilds.histograms.params import HIGHEST_LEVEL, HistogramParams
from playfield_plugins.guilds.histograms.timeline import DAY, timeline
from playfield_plugins.numerics.arrays import Indexes
from playfield_plugins.numerics.threads import map_ahead

_MANY_ROWS = 20_000_000


def survey(data: Dataset, params: HistogramParams, earlier: Result | None = None) -> Result:
    """With an `earlier` state, its bins and scale are kept."""
    levels, days, extremes = np.zeros(HIGHEST_LEVEL + 2, np.int64), Counter[int](), []
    for of_level, of_day, ends in map_ahead(_counted, data.batches("census", ["time", "level"])):
        levels += of_level
        days.update(of_day)
        extremes += ends
    if not levels[: HIGHEST_LEVEL + 1].any():
        raise InputError(
            "The input holds no observations" + (f" up to level {HIGHEST_LEVEL}." if levels.any() else ".")
        )
    top = params.max_level or int(np.flatnonzero(levels[:-1])[-1])
    usual = ceiling(levels, top) if params.caps is None else top
    caps = level_caps(levels, usual) if params.caps is None else sorted({cap for cap in params.caps if 0 < cap <= top})
    bands = range(params.band, (usual if params.band > 1 else top) + 1, params.band)  # strays share one band
    edges = sorted({1, *bands, *caps, *(cap + 1 for cap in caps), top + 1})
    shape: dict[str, Any] = {"edges": edges, "caps": caps, "scale": params.scale}
    shape = {name: earlier.values[name] for name in shape} if earlier else shape
    start, end = (min(extremes), max(extremes)) if extremes else (None, None)
    # Memory grows with bins times periods, so a huge census at full detail gets longer periods.
    cut = timeline(start, end, params, few_periods=levels.sum() > _MANY_ROWS and len(shape["edges"]) > 30)

    warnings = _gap_warnings(sorted(days))
    if too_high := int(levels[shape["edges"][-1] :].sum()):
        warnings.append(f"Left out {counted(too_high, 'observation')} above level {shape['edges'][-1] - 1}.")
    if not earlier and (strays := int(levels[usual + 1 : top + 1].sum())):
        warnings.append(
            f"Level {usual} is taken as the highest cap, with only {counted(strays, 'stray observation')} above it, up "
            f"to level {top}. --set max_level={usual} leaves strays out; --set caps=... names the caps."
        )
    if 0 < (untimed := int(levels.sum()) - days.total()) < levels.sum():
        warnings.append(f"{counted(untimed, 'observation')} without a time count only in the window `all`.")
    if start is None and params.windows:
        warnings.append("The data has no times, so there is only one window.")
    scanned = {"day": np.array(sorted(days), "datetime64[D]"), "observations": [days[day] for day in sorted(days)]}
    span = {"timeline": asdict(cut), "start": start, "end": end}
    return Result(
        tables={"scans": pa.table(scanned)} if days else {},
        values=shape | span | {"observations": int(levels.sum()), "too_high": too_high},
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


def _gap_warnings(days: list[int]) -> list[str]:
    gaps = np.diff(days) - 1
    if not len(gaps) or gaps.max() < max(3, 3 * np.median(gaps + 1)):
        return []
    after = np.datetime64(days[gaps.argmax()], "D")
    return [
        f"Scanning has gaps: nothing was seen on {gaps.sum():,} of {days[-1] - days[0] + 1:,} days, the longest gap "
        f"being {gaps.max():,} days after {after}. A guild that is absent then need not have disbanded."
    ]
