"""Making two groups comparable when one was scanned earlier within a slice of time, and levels were rising.

The stored counts know only the slice, which may be a quarter long, so this goes back to the rows.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from playfield_plugins.guilds.histograms.cells import Cells
from playfield_plugins.guilds.histograms.grouping import GROUPINGS, groups_of
from playfield_plugins.guilds.histograms.timeline import DAY
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

_MOST_ROWS = 5_000_000
_WEEK = 7 * DAY
_LEAST_OVERLAP = 0.3  # of a slice's sightings; groups that were scanned in turn have no weeks to be matched by


def weekly_counts(model: GuildModel, names: list[str]) -> dict[str, Indexes] | None:
    """Each group's sightings by stretch (a week, or its part in one slice) and bin, unless the rows are too many."""
    values = model.study.state.values
    if values["start"] is None or values["observations"] > _MOST_ROWS:
        return None
    rows = model.study.data.table("census", ["time", "level", "guild", *GROUPINGS])
    assert rows is not None
    rows = rows.filter(pc.field("guild").is_valid() & pc.field("time").is_valid())
    groups = groups_of(pa.table({name: rows[name].cast(pa.string()) for name in GROUPINGS}), model.grouping)
    starts, bins = _stretches(model), len(model.bins)
    stretch = np.searchsorted(starts, rows["time"].cast(pa.int64()).to_numpy(), "right") - 1
    level_bin = np.searchsorted(values["edges"], rows["level"].to_numpy(), "right") - 1
    cell, is_counted = stretch * bins + level_bin, (level_bin >= 0) & (level_bin < bins)
    members = {name: is_counted & np.asarray(pc.equal(groups, name)) for name in names}
    return {
        name: np.bincount(cell[own], minlength=len(starts) * bins).reshape(-1, bins) for name, own in members.items()
    }


def at_equal_times(
    model: GuildModel, cells: Cells, sides: list[Flags], weekly: list[Indexes], random: np.random.Generator
) -> Cells:
    """Each side loses the sightings of the weeks that make up more of its slice than of the other's."""
    slice_of = np.searchsorted(model.timeline.cuts, _stretches(model), "right")
    chances = np.ones((2, model.timeline.slices, len(model.bins)))
    for piece in np.unique(slice_of):
        counts = np.array([own[slice_of == piece] for own in weekly])
        chances[:, piece] = _chances(counts)
    cell = np.repeat(np.arange(len(cells.guild)), np.diff(cells.counts.indptr))
    own = chances[sides[1][cells.guild[cell]].astype(np.intp), cells.slice[cell], cells.counts.indices]
    thinned = random.binomial(cells.counts.data, own).astype(cells.counts.dtype)
    return replace(
        cells, counts=sparse.csr_array((thinned, cells.counts.indices, cells.counts.indptr), cells.counts.shape)
    )


def _chances(counts: Indexes) -> Floats:
    """From counts by side, week and bin: the chance of keeping a sighting, by side and bin."""
    shares = counts.sum(axis=2) / counts.sum(axis=(1, 2)).clip(1)[:, None]
    common = shares.min(axis=0)
    if common.sum() < _LEAST_OVERLAP:
        return np.ones((2, counts.shape[2]))
    dropped = np.einsum("sw,swb->sb", 1 - common / shares.clip(1e-12), counts)
    return np.asarray((1 - dropped / counts.sum(axis=1).clip(1)).clip(0, 1))


def _stretches(model: GuildModel) -> Indexes:
    values = model.study.state.values
    return np.union1d(np.arange(values["start"], values["end"] + 1, _WEEK), np.array(model.timeline.cuts, np.int64))
