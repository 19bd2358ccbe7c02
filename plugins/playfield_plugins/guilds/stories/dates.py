"""When the level cap rose, and when each guild lived. Times are days from the first observation."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from playfield import Study
from playfield_plugins.guilds.histograms.timeline import DAY
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.threads import map_ahead

_STRAYS = 0.002  # of the sightings above a cap, the share that may be misdated
_MANY_GUILDS = 50_000  # so many that some are last seen on every day
_STRAY_GUILDS = 0.1  # before a rise, guilds above the cap are at most this many times as common as overall
_LEAST_HELD = 0.1  # of the census's span, for which a cap must have held


class Lives(NamedTuple):
    """An entry for each analysed guild; NaN if it was never seen with a time."""

    first: Floats
    last: Floats
    centre: Floats
    """Where its sightings' mean time lies, from first (0) to last (1): ½ if steady, ⅔ if it grew evenly."""
    sightings: Floats


def cap_rises(model: GuildModel, lives: Lives, span: float) -> dict[int, float]:
    """For each cap that held at first, the day from which characters are seen above it."""
    values = model.study.state.values
    if not (caps := [cap for cap in values["caps"] if cap < values["edges"][-1] - 1]):
        return {}
    if len(model.analysed) >= _MANY_GUILDS:
        days = [_rise_by_guilds(model, lives, cap) for cap in caps]
    else:
        days = _rises_by_rows(model.study, caps, int(span) + 1)
    return {cap: day for cap, day in zip(caps, days, strict=True) if day >= _LEAST_HELD * span}


def _rises_by_rows(study: Study, caps: list[int], days: int) -> list[float]:
    def above(rows: pa.Table) -> Floats:
        rows = rows.drop_null()
        day = (rows["time"].cast(pa.int64()).to_numpy() - study.state.values["start"]) // DAY
        return np.array([np.bincount(day[rows["level"].to_numpy() > cap], minlength=days) for cap in caps], float)

    so_far = np.cumsum(sum(map_ahead(above, study.data.batches("census", ["time", "level"]))), axis=1)
    return [float(np.argmax(seen > _STRAYS * seen[-1])) for seen in so_far]


def _rise_by_guilds(model: GuildModel, lives: Lives, cap: int) -> float:
    """The day from which the guilds that are last seen have had members above the cap. It reads no rows."""
    cells, timed = model.cells, np.isfinite(lives.last)
    above = cells.counts @ (model.bins["from_level"].to_numpy() > cap).astype(cells.counts.dtype)
    passed = (np.bincount(cells.guild, above, cells.guilds) > 0)[model.analysed][timed]
    lacking = np.bincount(lives.last[timed].astype(np.intp), _STRAY_GUILDS * passed.mean() - passed)
    return float(lacking.cumsum().argmax() + 1)


def lives_of(model: GuildModel, span: float) -> Lives:
    start, cells = model.study.state.values["start"], model.cells
    first, last = (
        (model.guilds[name].cast(pa.int64()).cast(pa.float64(), safe=False).to_numpy() - start) / DAY
        for name in ("first_seen", "last_seen")
    )
    bounds = np.array([0, *(np.array(model.timeline.cuts) - start) / DAY, span])
    timed = cells.slice < len(bounds) - 1
    guild, piece, counts = cells.guild[timed], cells.slice[timed], model.cell_sightings[timed]
    middles = (np.maximum(bounds[piece], first[guild]) + np.minimum(bounds[piece + 1], last[guild])) / 2
    sightings = np.bincount(guild, counts, len(first))
    mean = np.bincount(guild, counts * middles, len(first)) / sightings.clip(1)
    centre = (mean - first) / (last - first).clip(1)
    return Lives(*(np.asarray(column[model.analysed], float) for column in (first, last, centre, sightings)))
