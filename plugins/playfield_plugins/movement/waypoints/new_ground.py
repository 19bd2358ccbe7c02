"""Play where a stored run saw none. Its nearest waypoint may be a room away, so it joins no region."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from playfield import Dataset, Finding, InputError, Result
from playfield.words import counted, minutes
from playfield_plugins.movement.waypoints.cubes import centres_of, cubes_at, totals_by_cube
from playfield_plugins.movement.waypoints.motion import Motion
from playfield_plugins.movement.waypoints.params import WaypointParams
from playfield_plugins.movement.waypoints.selection import KEPT, reasons
from playfield_plugins.movement.waypoints.survey import Survey
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.rows import second_axis, up_axis_in

_CUBE_SECONDS, _MOST_ACROSS = 0.4, 64  # a cube's side at running speed, unless the level is larger
_REACH = 2.3  # cubes from the old ground
_REACH_OF_WAYPOINTS = 2.5  # usual gaps between them, for a run that stored nothing finer
_LEAST_SECONDS, _LEAST_SHARE = 5, 0.01  # less is a jump or a corner, not an area
_WAYS_OUT = "Leave out --from-run to find regions afresh, or add --set keep_new_ground=true to join it to the nearest."


def ground_of(positions: Floats, waypoints: Floats, speed: float) -> Indexes:
    """The cubes that were played in."""
    return totals_by_cube(cubes_at(positions, _side(waypoints, speed)), np.ones(len(positions)))[0]


def with_new_ground(state: Result, stored: Result, data: Dataset, params: WaypointParams) -> Result:
    """`state` has the waypoints of `stored`, and a survey of `data`. It gains the areas that `stored` never saw."""
    waypoints = np.asarray(stored.arrays["waypoints"])
    side = stored.values.get("cube_side") or _side(waypoints, stored.values["survey"]["speed"])
    if "ground" in stored.arrays:
        ground, reach = np.asarray(stored.arrays["ground"]), _REACH
    else:
        ground = cubes_at(waypoints, side)
        gap = np.median(cKDTree(waypoints).query(waypoints, 2)[0][:, 1])
        reach = max(_REACH, _REACH_OF_WAYPOINTS * gap / side)
    # The ground stays the first run's, however many build on it.
    state = replace(state, arrays=stored.arrays, values={**state.values, "cube_side": side})
    if params.keep_new_ground:
        return state
    cubes, seconds = _played(data, Survey(**state.values["survey"]), params, side)
    total, is_far = seconds.sum(), cKDTree(ground).query(cubes)[0] > reach
    area = _areas(cubes[is_far], seconds[is_far], max(_LEAST_SECONDS, _LEAST_SHARE * total))
    if not area.any():
        return state
    cubes, seconds, area = cubes[is_far][area > 0], seconds[is_far][area > 0], area[area > 0]
    if seconds.sum() > 0.95 * total:
        raise InputError(f"Hardly any of this play is where the stored run saw any. Is it the same level? {_WAYS_OUT}")
    places, in_area = dict(zip("xyz", centres_of(cubes, side).T, strict=True)), np.bincount(area, seconds)[1:]
    middles = {axis: np.bincount(area, seconds * along)[1:] / in_area for axis, along in places.items()}
    areas = pa.table({"area": np.arange(len(in_area)) + 1, "seconds": in_area, "share": in_area / total, **middles})
    survey = {**state.values["survey"], "new_ground": cubes.tolist(), "cube_side": side}
    return replace(
        state,
        tables={**state.tables, "new_areas": areas},
        bulk={**state.bulk, "new_ground": pa.table({"area": area, **places, "seconds": seconds})},
        values={**state.values, "survey": survey},
        findings=[*state.findings, _finding(areas, reach * side, up_axis_in(data))],
    )


def _side(waypoints: Floats, speed: float) -> float:
    return float(max(_CUBE_SECONDS * speed, np.ptp(waypoints, axis=0).max() / _MOST_ACROSS))


def _played(data: Dataset, known: Survey, params: WaypointParams, side: float) -> tuple[Indexes, Floats]:
    pieces = []
    for motion in map(Motion, data.batches("tracks")):
        kept = reasons(motion, known, params) == KEPT
        pieces.append(totals_by_cube(cubes_at(motion.position[kept], side), motion.seconds[kept]))
    return totals_by_cube(*map(np.concatenate, zip(*pieces, strict=True)))


def _areas(cubes: Indexes, seconds: Floats, least: float) -> Indexes:
    """Number the groups of nearby cubes from 1, by their time; 0 for those with less than `least`."""
    first, second = cKDTree(cubes).query_pairs(_REACH, output_type="ndarray").T
    near = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(len(cubes),) * 2)
    group = connected_components(near, directed=False)[1]
    totals = np.bincount(group, seconds)
    return np.asarray(np.where(totals >= least, np.argsort(np.argsort(-totals)) + 1, 0)[group])


def _finding(areas: pa.Table, reach: float, up: str) -> Finding:
    largest, total = areas.to_pylist()[0], sum(areas["seconds"].to_pylist())
    where = f"{'the largest ' * (len(areas) > 1)}around x {largest['x']:.4g}, {second_axis(up)} {largest['y']:.4g}"
    return Finding(
        f"{sum(areas['share'].to_pylist()):.0%} of the play is on new ground that the stored run never saw: "
        f"{counted(len(areas), 'area')}, {where}. It is in no region.",
        "new_ground",
        True,
        f"{minutes(total)} were spent over {reach:.3g} units from all play of the stored run, in areas with at least "
        f"{_LEAST_SHARE:.0%} of the time each. {_WAYS_OUT}",
    )
