"""The floor from above, as polygons and lines. NaN parts one ring or line from the next."""

from typing import Any

import numpy as np
import shapely

from playfield_plugins.movement.level.cells import CLIMB
from playfield_plugins.movement.level.report.ground import Ground, runs
from playfield_plugins.numerics.arrays import Floats, Indexes

_SMOOTHING = 1.2  # sides: enough to turn a staircase of cells into a slanted wall
_LEAST_LEDGE = 4  # sides long


def areas(ground: Ground, labels: Indexes) -> dict[int, Floats]:
    """The rings around the cells of each label. Neighbours share their border, and holes run the other way round."""
    if not len(ground):
        return {}
    i, j = ground.squares.T
    first, last = runs(np.column_stack([labels, i]), j)
    strips = shapely.box(i[first], j[first], i[last] + 1, j[last] + 1)
    present = np.unique(labels).tolist()
    shapes = [shapely.union_all(strips[labels[first] == label]) for label in present]
    smooth = shapely.orient_polygons(shapely.coverage_simplify(shapely.segmentize(shapes, 1.001), _SMOOTHING))
    return {
        label: _joined(shapely.get_rings(shapely.get_parts(shape))) * ground.side
        for label, shape in zip(present, smooth, strict=True)
    }


def ledges(ground: Ground) -> Floats:
    """Where the floor drops by more than can be walked up."""
    if not len(ground):
        return np.empty((0, 2))
    corner = ground.squares.min(axis=0)
    heights = np.full(np.ptp(ground.squares, axis=0) + 1, np.nan)
    heights[*(ground.squares - corner).T] = ground.positions[:, 2]
    edges = []
    for axis, step in enumerate(np.eye(2, dtype=int)):
        before = np.argwhere(np.abs(np.diff(heights, axis=axis)) > 1.5 * CLIMB * ground.side) + corner
        edges.append(np.stack([before + step, before + 1], axis=1))
    lines = shapely.get_parts(shapely.line_merge(shapely.MultiLineString(np.vstack(edges).tolist())))
    return _joined(shapely.simplify(lines[shapely.length(lines) >= _LEAST_LEDGE], 0.9)) * ground.side


def _joined(lines: Any) -> Floats:
    points, line = shapely.get_coordinates(lines, return_index=True)
    return np.insert(np.asarray(points, np.float64), np.flatnonzero(np.diff(line)) + 1, np.nan, axis=0)
