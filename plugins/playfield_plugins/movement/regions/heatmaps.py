"""Presence, deaths, pickups and other events, floor by floor."""

from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Result, Study
from playfield_plugins.movement.regions.events import event_counts
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.movement.waypoints.motion import Motion
from playfield_plugins.movement.waypoints.selection import over_kept
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.rows import positions_in

_CELLS_ACROSS = 64
_MOST_FLOORS = 4
_STOREY_SECONDS = 0.4  # floors are at least this far apart, at running speed


def heatmaps(study: Study) -> Result:
    layout, known = Layout.of(study.features), study.state.values["survey"]
    cuts = floor_cuts(layout.positions[:, 2], layout.seconds, _STOREY_SECONDS * known["speed"])
    side = max(np.ptp(layout.positions[:, :2], axis=0).max(), 1e-9) / (_CELLS_ACROSS - 6)
    corner = layout.positions[:, :2].min(axis=0) - 3 * side
    grids = {name: np.zeros((len(cuts) + 1, _CELLS_ACROSS, _CELLS_ACROSS)) for name in ("seconds", "deaths", "pickups")}

    def cells_of(points: Floats) -> tuple[Indexes, Indexes, Indexes]:
        x, y = ((points[:, :2] - corner) // side).clip(0, _CELLS_ACROSS - 1).astype(int).T
        return np.searchsorted(cuts, points[:, 2]), x, y

    def centres(floor: Indexes, x: Indexes, y: Indexes) -> dict[str, Any]:
        return {"floor": floor + 1, "x": corner[0] + (x + 0.5) * side, "y": corner[1] + (y + 0.5) * side}

    def presence(motion: Motion, kept: Flags) -> Floats:
        cells = np.ravel_multi_index(cells_of(motion.position[kept]), grids["seconds"].shape)
        return np.bincount(cells, motion.seconds[kept], grids["seconds"].size).astype(float)

    for seconds in over_kept(presence, study):
        grids["seconds"] += seconds.reshape(grids["seconds"].shape)
    events = study.analyses["regions"].bulk["region_events"]
    places = positions_in(events)
    for kind in ("death", "pickup"):
        np.add.at(grids[f"{kind}s"], cells_of(places[np.asarray(pc.equal(events["event"], kind))]), 1.0)
    others = pa.table({"event": events["event"], **centres(*cells_of(places))})
    others = others.filter(~pc.field("event").isin(["death", "pickup"])).group_by(
        others.column_names, use_threads=False
    )
    counts = event_counts(events, study.analyses["regions"].tables["regions"])

    cells = np.nonzero(np.sum(list(grids.values()), axis=0))
    floors = {"floor": np.arange(len(cuts) + 1) + 1, "from_z": [None, *cuts], "to_z": [*cuts, None]}
    floors = {
        name: pa.array(values, pa.int64() if name == "floor" else pa.float64()) for name, values in floors.items()
    }
    return Result(
        tables={
            "floors": pa.table(floors | {name: grid.sum(axis=(1, 2)) for name, grid in grids.items()}),
            "event_counts": counts,
        },
        bulk={
            "heat": pa.table(centres(*cells) | {name: grid[cells] for name, grid in grids.items()}),
            "event_heat": others.aggregate([([], "count_all")]).rename_columns({"count_all": "count"}),
        },
        values={"cell_side": side},
    )


def floor_cuts(heights: Floats, seconds: Floats, storey: float) -> list[float]:
    """The heights between floors: the valleys between the heights at which most time is spent."""
    if not np.ptp(heights) > storey > 0:
        return []
    levels = np.linspace(heights.min(), heights.max(), 200)
    density = np.exp(-0.5 * ((levels[:, None] - heights) / (storey / 4)) ** 2) @ seconds
    is_peak = (density >= np.append(density[1:], 0)) & (density >= np.append(0, density[:-1]))
    peaks: list[int] = []
    for peak in np.argsort(-density):
        is_clear = all(abs(levels[peak] - levels[other]) >= storey for other in peaks)
        if is_peak[peak] and is_clear and density[peak] >= 0.06 * seconds.sum() and len(peaks) < _MOST_FLOORS:
            peaks.append(peak)
    return [float(levels[low + density[low:high].argmin()]) for low, high in pairwise(sorted(peaks))]
