"""Where players had ground under their feet, told from the tracks alone."""

from bisect import insort
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from playfield import Study
from playfield_plugins.movement.level.cells import AROUND, Cells, Floor, Grid
from playfield_plugins.movement.level.places import places_of
from playfield_plugins.movement.waypoints.motion import Motion
from playfield_plugins.movement.waypoints.selection import over_kept
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.rows import up_axis
from playfield_plugins.numerics.triangles import ranges

_TICK_SECONDS = 0.1  # faster samples are thinned out, or rounding would pass for acceleration
_FALLING = 0.8  # running speeds a second: a third of Quake's gravity
_LONGEST_HOP_SECONDS, _LONGEST_HOP_SIDES = 1.05, 40
_STOREY = 2.0  # sides
_PATH_SECONDS = 0.5
_MOST_PATH_POINTS = 200_000
_KEYS = ["column", "height", "place"]


@dataclass(frozen=True, eq=False)
class Footsteps:
    """The time on the ground, pooled in small boxes."""

    grid: Grid
    column: Indexes
    z: Floats
    seconds: Floats
    place: pa.Array
    paths: Floats
    """A position for each half second, up to a day's worth, of batches that the files' order does not decide."""
    played: float
    """All the seconds of play, in the air too."""
    up: str

    def share(self, flags: Flags) -> float:
        return float(self.seconds[flags].sum() / (self.seconds.sum() or 1))

    def seconds_on(self, cells: Cells, lift: float) -> Floats:
        found = cells.near(self.column, self.z - lift, _STOREY)
        return np.bincount(found[found >= 0], self.seconds[found >= 0], len(cells)).astype(float)


class Trodden(NamedTuple):
    """One batch's part of the `Footsteps`."""

    boxes: pa.Table
    path: Floats
    played: float
    up: str


def seen_footsteps(study: Study, grid: Grid, speed: float) -> Footsteps:
    """Of the analysed play and any new ground. Unless the user chose a part, other players in sight count too."""
    is_all = not any(study.featurizer.params.model_dump(include={"player", "team", "time", "clock", "where"}).values())

    def seen(motion: Motion, kept: Flags) -> Trodden:
        in_sight = ~(motion.flag("followed") | motion.flag("warmup") | motion.flag("paused"))
        return trodden_by(motion, kept | (in_sight & is_all), grid, speed)

    return footsteps_of(over_kept(seen, study, with_new_ground=True), grid)


def trodden_by(motion: Motion, counts: Flags, grid: Grid, speed: float) -> Trodden:
    points, seconds, sample = _on_the_ground(motion, counts, grid.side, speed)
    boxes = {"column": grid.columns(points), "height": np.round(2 * points[:, 2] / grid.side) + 0.0}
    rows = pa.table(
        boxes | {"place": places_of(motion.rows).take(sample), "seconds": seconds, "z": points[:, 2] * seconds}
    )
    clock = np.cumsum(motion.seconds[counts])
    moments = np.arange(0, clock.max(initial=0), _PATH_SECONDS)[:_MOST_PATH_POINTS]
    path = motion.position[np.flatnonzero(counts)[np.searchsorted(clock, moments)]]
    return Trodden(_pooled([rows]), path, float(motion.seconds[counts].sum()), up_axis(motion.rows))


def footsteps_of(batches: Iterable[Trodden], grid: Grid) -> Footsteps:
    pools, paths, played, up = list[pa.Table](), list[Floats](), 0.0, "z"
    for batch in batches:
        pools = [*pools, batch.boxes] if len(pools) < 16 else [_pooled([*pools, batch.boxes])]
        insort(paths, batch.path, key=np.ndarray.tobytes)
        while sum(map(len, paths[:-1])) >= _MOST_PATH_POINTS:
            paths.pop()
        played, up = played + batch.played, batch.up
    pool = _pooled(pools).sort_by([(name, "ascending") for name in _KEYS]).combine_chunks()
    pool = pool.filter(pa.array(pool["column"].to_numpy() >= 0))
    column, seconds, z = (pool[name].to_numpy() for name in ("column", "seconds", "z"))
    return Footsteps(grid, column, z / seconds, seconds, pool["place"].combine_chunks(), np.vstack(paths), played, up)


def _pooled(tables: list[pa.Table]) -> pa.Table:
    sums = pa.concat_tables(tables).group_by(_KEYS, use_threads=False).aggregate([("seconds", "sum"), ("z", "sum")])
    return sums.rename_columns({"seconds_sum": "seconds", "z_sum": "z"})


def _on_the_ground(motion: Motion, counts: Flags, side: float, speed: float) -> tuple[Floats, Floats, Indexes]:
    """Points at most a side apart, with their seconds and samples. A hop counts as a straight run."""
    stretch = np.cumsum(~motion.continues | motion.flag("teleport") | ~counts).astype(np.intp)
    is_new = (np.diff(np.floor(motion.time / _TICK_SECONDS + 0.01), prepend=np.nan) != 0) | (
        np.diff(stretch, prepend=0) != 0
    )
    samples = np.flatnonzero(counts & is_new)
    samples = samples[~_airborne(motion.time[samples], motion.position[samples], stretch[samples], speed)]
    following = np.append(samples[1:], samples[-1:])
    start, way = motion.position[samples], motion.position[following] - motion.position[samples]
    seconds = (motion.time[following] - motion.time[samples]) * (stretch[following] == stretch[samples])
    length = np.hypot(way[:, 0], way[:, 1]) / side
    is_run = (seconds > 0) & (seconds <= _LONGEST_HOP_SECONDS) & (length <= _LONGEST_HOP_SIDES)
    is_run &= np.abs(way[:, 2]) / side <= 0.8 * length + 0.5
    seconds = np.where(is_run | (following == samples + 1), seconds, 0).clip(_TICK_SECONDS / 2)
    pieces = np.where(is_run, length + 1, 1).astype(np.intp)
    owner, number = ranges(pieces)
    return start[owner] + way[owner] * (number / pieces[owner])[:, None], (seconds / pieces)[owner], samples[owner]


def _airborne(time: Floats, position: Floats, stretch: Indexes, speed: float) -> Flags:
    """Gaining downward speed at two samples running, which stairs do not cause; or passing steeply through."""
    if len(time) < 3:
        return np.zeros(len(time), bool)
    waited = np.where(np.diff(stretch) == 0, np.diff(time).clip(1e-6), np.nan)
    velocity = np.diff(position, axis=0) / waited[:, None]
    pulled = np.pad(np.diff(velocity[:, 2]) / ((waited[1:] + waited[:-1]) / 2) < -_FALLING * speed, 1)
    is_level = np.abs(velocity[:, 2]) <= 0.8 * np.hypot(velocity[:, 0], velocity[:, 1]) + 0.1 * speed
    is_alone = np.isnan(np.append(waited, np.nan)) & np.isnan(np.append(np.nan, waited))
    has_footing = np.append(is_level, False) | np.append(False, is_level) | is_alone
    is_end = np.isnan(np.append(waited, np.nan) + np.append(np.nan, waited))
    beside_pull = np.roll(pulled, 1) | np.roll(pulled, -1)
    return np.asarray((pulled | is_end) & beside_pull | ~has_footing)


def walked_floor(steps: Footsteps) -> Floor:
    """The cells that were trodden, widened by one, with gaps of up to two more closed."""
    trodden = Cells.merged(steps.grid, steps.column, steps.z, _STOREY, steps.seconds)
    wide = _widened(_widened(trodden))
    is_inner = np.all([wide.at(wide.grid.moved(wide.column, by), wide.z, 1.5 * _STOREY) >= 0 for by in AROUND], axis=0)
    cells = wide.only(is_inner | (trodden.at(wide.column, wide.z, _STOREY) >= 0))
    return Floor(cells=cells, links=cells.links(), origin="tracks", reachable=np.ones(len(cells), bool))


def _widened(cells: Cells) -> Cells:
    columns = np.concatenate([cells.grid.moved(cells.column, offset) for offset in AROUND])
    weights = np.repeat([1000.0, *[1.0] * 8], len(cells))
    return Cells.merged(cells.grid, columns, np.tile(cells.z, len(AROUND)), _STOREY, weights)
