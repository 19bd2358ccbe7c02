"""Presence, deaths and pickups, floor by floor."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Result, Study
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.movement.waypoints.selection import kept_motion
from playfield_plugins.numerics.arrays import Floats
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

    def add(name: str, points: Floats, weights: Floats | float) -> None:
        x, y = ((points[:, :2] - corner) // side).clip(0, _CELLS_ACROSS - 1).astype(int).T
        np.add.at(grids[name], (np.searchsorted(cuts, points[:, 2]), x, y), weights)

    for motion, kept in kept_motion(study):
        add("seconds", motion.position[kept], motion.seconds[kept])
    events = study.analyses["regions"].bulk["region_events"].filter(pc.field("x").is_valid())
    for kind in ("death", "pickup"):
        add(f"{kind}s", positions_in(events.filter(pc.field("event") == kind)), 1.0)

    cells = np.nonzero(np.sum(list(grids.values()), axis=0))
    heat = {"floor": cells[0] + 1, "x": corner[0] + (cells[1] + 0.5) * side, "y": corner[1] + (cells[2] + 0.5) * side}
    floors = {"floor": np.arange(len(cuts) + 1) + 1, "from_z": [None, *cuts], "to_z": [*cuts, None]}
    floors = {
        name: pa.array(values, pa.int64() if name == "floor" else pa.float64()) for name, values in floors.items()
    }
    return Result(
        tables={"floors": pa.table(floors | {name: grid.sum(axis=(1, 2)) for name, grid in grids.items()})},
        bulk={"heat": pa.table(heat | {name: grid[cells] for name, grid in grids.items()})},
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
