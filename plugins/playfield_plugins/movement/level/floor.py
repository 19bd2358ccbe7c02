"""The floor of a map in the one form that figures draw, whatever it came from."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.spatial import KDTree

from playfield import Result, Study
from playfield_plugins.movement.level.cells import Floor, Grid, grown
from playfield_plugins.movement.level.dead_zones import DeadZones, find_dead_zones
from playfield_plugins.movement.level.fitting import Fitted, fit_level, ground_extent
from playfield_plugins.movement.level.footsteps import Footsteps, seen_footsteps, walked_floor
from playfield_plugins.movement.level.markers import game_types_played, marker_warnings
from playfield_plugins.movement.level.places import known_places, places_of
from playfield_plugins.movement.waypoints.survey import Survey
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.rows import positions_in, up_axis_in, with_up_axis

_REGION_REACH = 8  # cells from the nearest footstep; floor beyond is in no region
_PLACE_REACH = 4


def analyse_floor(study: Study) -> Result:
    waypoints, known = study.analyses["regions"].tables["waypoints"], Survey(**study.state.values["survey"])
    played = np.vstack([positions_in(rows) for rows in (waypoints, study.state.bulk.get("new_ground")) if rows])
    steps = seen_footsteps(study, _grid(study, played, known.speed), known.speed)
    game_types = game_types_played(study)
    fitted = fit_level(study.context.data, steps, game_types) if len(steps.column) else Fitted(walked_floor(steps))
    floor, seconds = fitted.floor, steps.seconds_on(fitted.floor.cells, fitted.floor.lift)
    standing = floor.cells.positions + np.array([0, 0, floor.lift])
    places = _places(study, standing, steps, game_types)
    is_tested = floor.origin != "tracks" and not fitted.problem
    dead = find_dead_zones(floor, seconds, places, steps) if is_tested else DeadZones(np.zeros(len(seconds), np.intp))
    is_near_play = grown((seconds > 0) | (floor.origin == "tracks"), floor.links, _REGION_REACH)
    is_new = grown(known.on_new_ground(standing), floor.links, _REGION_REACH, within=seconds == 0)
    in_a_region = is_near_play & ~is_new & (dead.zone_of_cell == 0)
    cells = {
        **dict(zip("xyz", floor.cells.positions.T, strict=True)),
        "region": pa.array(
            waypoints["region"].to_numpy()[nearest(standing, positions_in(waypoints))], pa.int32(), mask=~in_a_region
        ),
        "place": places,
        "seconds": seconds.astype(np.float32),
        "reachable": floor.reachable,
        "dead_zone": pa.array(dead.zone_of_cell, pa.int32(), mask=dead.zone_of_cell == 0),
        "wall_x": floor.walls(0),
        "wall_y": floor.walls(1),
    }
    small = {name: rows for name, rows in fitted.tables.items() if name == "markers"}
    return Result(
        tables={"floor_summary": _summary(fitted, floor), **small, **({"dead_zones": dead.table} if is_tested else {})},
        bulk={"floor_cells": pa.table(cells)}
        | {name: rows for name, rows in fitted.tables.items() if name not in small},
        findings=dead.findings,
        warnings=[fitted.problem] if fitted.problem else marker_warnings(study.context.data, game_types),
    )


def _grid(study: Study, waypoints: Floats, speed: float) -> Grid:
    """Over the play and as much of the level as lies near it. Waypoints are moved little by a stray sample."""
    low, high = waypoints[:, :2].min(axis=0), waypoints[:, :2].max(axis=0)
    width = (high - low).max()
    low, high = low - 0.15 * width, high + 0.15 * width
    if (level := ground_extent(study.context.data, up_axis_in(study.data))) is not None:
        low, high = level[0].clip(low - width, low), level[1].clip(high, high + width)
    return Grid.over(low, high, speed)


def _places(study: Study, standing: Floats, steps: Footsteps, game_types: list[str]) -> pa.Array:
    """By the level's or the zones' own rule. Names that only the tracks have spread to the floor around them."""
    rows = with_up_axis(pa.table(dict(zip("xyz", standing.T, strict=True))), steps.up)
    if game_types:
        rows = rows.append_column("game_type", pa.repeat(game_types[0], len(rows)))
    is_own = steps.place.is_valid().to_numpy(False) & ~np.asarray(pc.is_in(steps.place, known_places(study)))
    if is_own.any():
        trodden = np.column_stack([steps.grid.centres(steps.column), steps.z])[is_own]
        distance, found = KDTree(trodden).query(standing, distance_upper_bound=_PLACE_REACH * steps.grid.side)
        rows = rows.append_column("place", steps.place.filter(is_own).take(pa.array(found, mask=np.isinf(distance))))
    return places_of(study.context.labelled(rows))


def _summary(fitted: Fitted, floor: Floor) -> pa.Table:
    side = floor.cells.grid.side
    has_level = fitted.on_floor is not None or bool(fitted.tables)
    return pa.table(
        {
            "origin": [floor.origin],
            "side": [side],
            "lift": [float(floor.lift)],
            "area": [float(floor.reachable.sum() * side**2)],
            "on_floor": pa.array([fitted.on_floor], pa.float64()),
            "fits": pa.array([not fitted.problem if has_level else None], pa.bool_()),
        }
    )
