"""From a level's triangles to the floor that players can reach."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pyarrow as pa
from scipy.sparse.csgraph import connected_components

from playfield import InputError
from playfield_plugins.movement.level.cells import LEAST_SHARE_IN_PLAY, Cells, Floor, Grid
from playfield_plugins.movement.level.footsteps import Footsteps
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.triangles import CORNERS, FLOOR_NORMAL, in_axes, pierced, unit_normals

_FOOT_TOLERANCE = 0.75  # sides, like the next two
_KNEE, _HIGHEST_LIFT = 0.8, 12
_MOST_HEIGHTS = 2000  # at which walls are looked for
_MOST_POINTS = 20_000_000
_TOUCH_SECONDS = 0.3
_SCALES = (1, 100, 0.01, 39.37, 1 / 39.37, 10, 0.1, 1000, 0.001)  # metres, centimetres, inches


@dataclass(frozen=True, eq=False)
class Geometry:
    triangles: Floats
    is_floor: Flags
    lift: float | None

    @classmethod
    def of(cls, faces: pa.Table, lift: float | None) -> "Geometry":
        """In the log's own axes."""
        triangles = np.column_stack([faces[name] for name in CORNERS]).astype(float).reshape(-1, 3, 3)
        return cls(triangles, np.asarray(faces["floor"].fill_null(False)), lift)

    def turned(self, axes: str, scale: float, up: str) -> "Geometry":
        """A mesh with z up, like the tracks. Engines differ in which side of a face is the front, so both count."""
        triangles = in_axes(in_axes(self.triangles, axes), "x,z,y" if up == "y" else "x,y,z") * scale
        return replace(self, triangles=triangles, is_floor=np.abs(unit_normals(triangles)[:, 2]) >= FLOOR_NORMAL)

    def cells(self, grid: Grid) -> Cells:
        i, j, z = _crossings(grid.scaled(self.triangles[self.is_floor]), grid.size)
        return Cells.merged(grid, grid.column(i, j), z * grid.side, gap=1)


@dataclass(frozen=True, eq=False)
class Footing:
    """How the tracks stand on a level's cells."""

    cells: Cells
    lift: float
    share: float

    @classmethod
    def of(cls, level: Geometry, steps: Footsteps) -> "Footing":
        cells = level.cells(steps.grid)
        lift = _usual_lift(cells, steps) if level.lift is None else level.lift
        return cls(cells, lift, steps.share(cells.near(steps.column, steps.z - lift, _FOOT_TOLERANCE) >= 0))


def _usual_lift(cells: Cells, steps: Footsteps) -> float:
    """A log may give the feet, the middle or the eyes."""
    side = steps.grid.side
    found = cells.under(steps.column, steps.z + _FOOT_TOLERANCE * side)
    drops, seconds = (steps.z[found >= 0] - cells.z[found[found >= 0]]) / side, steps.seconds[found >= 0]
    drops, seconds = drops[drops <= _HIGHEST_LIFT], seconds[drops <= _HIGHEST_LIFT]
    if not len(drops):
        return 0.0
    bins = np.round(2 * drops + 2).astype(np.intp)
    usual = bins == np.bincount(bins, seconds).argmax()
    return float(np.quantile(drops[usual], 0.5, weights=seconds[usual], method="inverted_cdf")) * side


def better_placing(mesh: Geometry, steps: Footsteps, least_share: float) -> tuple[str, float] | None:
    """The axes and scale under which a mesh would fit, if any of the usual mix-ups explains why it does not."""
    low, high = np.quantile(steps.paths[:, :2], [0.05, 0.95], axis=0)
    corners = mesh.triangles.reshape(-1, 3)
    box = replace(mesh, triangles=np.array([[corners.min(axis=0), corners.max(axis=0), corners.max(axis=0)]]))
    vertical, best, best_share = "xyz".index(steps.up), None, least_share
    for order, signs, scale in product(
        ("xyz", "xzy", "yxz", "zyx", "zxy", "yzx"), product(("", "-"), repeat=3), _SCALES
    ):
        axes = ",".join(map(str.__add__, signs, order))
        if signs[vertical] or order[vertical] == "x":
            continue
        least, most = np.sort(box.turned(axes, scale, steps.up).triangles[0, :2, :2], axis=0)
        if (least <= low).all() and (most >= high).all() and (most - least).max() <= 5 * (high - low).max():
            share = Footing.of(mesh.turned(axes, scale, steps.up), steps).share
            if share > best_share:
                best, best_share = (axes, scale), share + 0.02  # a later, stranger one must be clearly better
    return best


def reachable_floor(level: Geometry, footing: Footing, steps: Footsteps, entrances: Floats, items: Floats) -> Floor:
    """All that can be walked to, and back from, starting where players spend time or enter the level."""
    cells = footing.cells
    links = cells.links([_open_steps(level, cells, axis) for axis in (0, 1)])
    count, piece = connected_components(links, directed=False)
    seconds = np.bincount(piece, steps.seconds_on(cells, footing.lift), count)

    def pieces_under(points: Floats) -> Flags:
        found = cells.under(cells.grid.columns(points), points[:, 2] + cells.grid.side / 2)
        return np.isin(np.arange(count), piece[found[found >= 0]])

    reachable = (seconds >= LEAST_SHARE_IN_PLAY * seconds.sum()) | pieces_under(entrances)
    kept = (reachable | (seconds >= _TOUCH_SECONDS) | pieces_under(items))[piece]
    links = links[kept][:, kept]
    return Floor(
        cells=cells.only(kept), links=links, origin="geometry", reachable=reachable[piece][kept], lift=footing.lift
    )


def _open_steps(level: Geometry, cells: Cells, axis: int) -> tuple[Indexes, Indexes]:
    """Those steps along an axis that no wall crosses at about the height of the waist."""
    grid, (first, second) = cells.grid, cells.steps(axis)
    base = np.floor(np.median(cells.z) / grid.side) - _MOST_HEIGHTS // 2 + 0.37  # off the round heights of edges
    walls = (grid.scaled(level.triangles[~level.is_floor]) - [0, 0, base])[:, :, [1 - axis, 2, axis]]
    line, height, along = _crossings(walls, (grid.size[1 - axis], _MOST_HEIGHTS))
    before = np.floor(along).clip(0, grid.size[axis]).astype(np.intp)
    blocked = (grid.column(line, before) if axis else grid.column(before, line)) * _MOST_HEIGHTS + height
    waist = np.ceil(np.maximum(cells.z[first], cells.z[second]) / grid.side + _KNEE - base).astype(np.intp)
    is_open = ~np.isin(cells.column[first] * _MOST_HEIGHTS + waist, blocked)
    return first[is_open], second[is_open]


def _crossings(triangles: Floats, size: tuple[int, int]) -> tuple[Indexes, Indexes, Floats]:
    boxes = np.ptp(triangles[:, :, :2].clip(0, size), axis=1).prod(axis=1)
    if boxes.sum() > _MOST_POINTS:
        raise InputError("The level has too many large faces on top of one another. Give its collision mesh instead.")
    first, second, third = map(np.concatenate, zip(*pierced(triangles, size), strict=True))
    return first, second, third


def triangles_in_play(level: Geometry, floor: Floor) -> Floats:
    triangles = level.triangles[level.is_floor]
    middles = triangles.mean(axis=1)
    return triangles[floor.cells.near(floor.cells.grid.columns(middles), middles[:, 2], _FOOT_TOLERANCE) >= 0]
