"""When the level cap rose, and when each guild lived. Times are days from the first observation."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from playfield import Study
from playfield_plugins.guilds.histograms.cells import row_sums
from playfield_plugins.guilds.histograms.timeline import DAY
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.threads import map_ahead

_STRAYS = 0.002  # of the sightings above a cap, the share that may be misdated
_LEAST_HELD = 0.1  # of the census's span, for which a cap must have held


class Lives(NamedTuple):
    """An entry for each analysed guild; NaN if it was never seen with a time."""

    first: Floats
    last: Floats
    centre: Floats
    """Where its sightings' mean time lies, from first (0) to last (1): ½ if steady, ⅔ if it grew evenly."""
    sightings: Floats


def cap_rises(study: Study, span: float) -> dict[int, float]:
    """For each cap that held at first, the day from which characters are seen above it."""
    values, days = study.state.values, int(span) + 1
    caps = [cap for cap in values["caps"] if cap < values["edges"][-1] - 1]

    def above(rows: pa.Table) -> Floats:
        rows = rows.drop_null()
        day, level = (rows["time"].cast(pa.int64()).to_numpy() - values["start"]) // DAY, rows["level"].to_numpy()
        return np.array([np.bincount(day[level > cap], minlength=days) for cap in caps], float)

    if not caps:
        return {}
    so_far = np.cumsum(sum(map_ahead(above, study.data.batches("census", ["time", "level"]))), axis=1)
    rises = {cap: float(np.argmax(seen > _STRAYS * seen[-1])) for cap, seen in zip(caps, so_far, strict=True)}
    return {cap: day for cap, day in rises.items() if day >= _LEAST_HELD * span}


def lives_of(model: GuildModel, span: float) -> Lives:
    start, cells = model.study.state.values["start"], model.cells
    first, last = (
        (model.guilds[name].cast(pa.int64()).cast(pa.float64(), safe=False).to_numpy() - start) / DAY
        for name in ("first_seen", "last_seen")
    )
    bounds = np.array([0, *(np.array(model.timeline.cuts) - start) / DAY, span])
    timed = cells.slice < len(bounds) - 1
    guild, piece, counts = cells.guild[timed], cells.slice[timed], row_sums(cells.counts)[timed]
    middles = (np.maximum(bounds[piece], first[guild]) + np.minimum(bounds[piece + 1], last[guild])) / 2
    sightings = np.bincount(guild, counts, len(first))
    mean = np.bincount(guild, counts * middles, len(first)) / sightings.clip(1)
    centre = (mean - first) / (last - first).clip(1)
    return Lives(*(np.asarray(column[model.analysed], float) for column in (first, last, centre, sightings)))
