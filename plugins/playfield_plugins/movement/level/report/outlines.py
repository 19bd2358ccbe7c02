"""The floor from above, as polygons and lines. NaN parts one ring or line from the next."""

from functools import lru_cache
from typing import Any

import numpy as np
import shapely

from playfield_plugins.movement.level.cells import CLIMB
from playfield_plugins.movement.level.report.ground import Ground, runs
from playfield_plugins.numerics.arrays import Floats, Indexes

_SMOOTHING = 1.2  # sides: enough to turn a staircase of cells into a slanted wall
_LEAST_LEDGE, _LEAST_WALL = 6, 2  # sides long
_REMEMBERED = 32  # a report draws the same few outlines many times


def areas(ground: Ground, labels: Indexes) -> dict[int, Floats]:
    """The rings around the cells of each label. Neighbours share their border, and holes run the other way round."""
    return _traced(ground, labels.astype(np.intp).tobytes())[0]


def rim(ground: Ground, labels: Indexes) -> Floats:
    """The rings around all those areas together."""
    return _traced(ground, labels.astype(np.intp).tobytes())[1]


@lru_cache(_REMEMBERED)
def _traced(ground: Ground, packed_labels: bytes) -> tuple[dict[int, Floats], Floats]:
    if not len(ground):
        return {}, np.empty((0, 2))
    (i, j), labels = ground.squares.T, np.frombuffer(packed_labels, np.intp)
    first, last = runs(np.column_stack([labels, i]), j)
    strips = shapely.box(i[first], j[first], i[last] + 1, j[last] + 1)
    present = np.unique(labels).tolist()
    shapes = [shapely.union_all(strips[labels[first] == label]) for label in present]
    smooth = shapely.coverage_simplify(shapely.segmentize(shapes, 1.001), _SMOOTHING)
    *each, whole = (
        _joined(shapely.get_rings(shapely.get_parts(shape))) * ground.side
        for shape in shapely.orient_polygons([*smooth, shapely.union_all(shapely.make_valid(smooth))])
    )
    return dict(zip(present, each, strict=True)), whole


@lru_cache(_REMEMBERED)
def ledges(ground: Ground) -> Floats:
    """Where the floor drops by more than can be walked up."""
    if not len(ground):
        return np.empty((0, 2))
    corner = ground.squares.min(axis=0)
    heights = np.full(np.ptp(ground.squares, axis=0) + 1, np.nan)
    heights[*(ground.squares - corner).T] = ground.positions[:, 2]
    drops = [np.abs(np.diff(heights, axis=axis)) > 1.5 * CLIMB * ground.side for axis in (0, 1)]
    return _along_edges([np.argwhere(drop) + corner for drop in drops], _LEAST_LEDGE) * ground.side


@lru_cache(_REMEMBERED)
def walls(ground: Ground) -> Floats:
    """Those with floor on both sides, which its rim does not show. Older runs stored none."""
    if "wall_x" not in ground.cells.column_names:
        return np.empty((0, 2))
    before = [ground.squares[np.asarray(ground.cells[f"wall_{axis}"], bool)] for axis in "xy"]
    return _along_edges(before, _LEAST_WALL) * ground.side


def _along_edges(before: list[Indexes], least_length: float) -> Floats:
    """Lines along the far edges in x of the first squares, and in y of the second."""
    steps = np.eye(2, dtype=int)
    edges = np.vstack([np.stack([squares + steps[axis], squares + 1], axis=1) for axis, squares in enumerate(before)])
    if not len(edges):
        return np.empty((0, 2))
    lines = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(shapely.linestrings(edges))))
    return _joined(shapely.simplify(lines[shapely.length(lines) >= least_length], 0.9))


def _joined(lines: Any) -> Floats:
    points, line = shapely.get_coordinates(lines, return_index=True)
    return np.insert(np.asarray(points, np.float64), np.flatnonzero(np.diff(line)) + 1, np.nan, axis=0)
