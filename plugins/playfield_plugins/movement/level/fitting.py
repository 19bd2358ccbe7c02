"""Laying a level under the tracks, and saying so if it does not fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Dataset
from playfield_plugins.movement.level.cells import Floor
from playfield_plugins.movement.level.footsteps import Footsteps, walked_floor
from playfield_plugins.movement.level.geometry import (
    Footing,
    Geometry,
    better_placing,
    reachable_floor,
    triangles_in_play,
)
from playfield_plugins.movement.level.markers import markers_in
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.rows import positions_in
from playfield_plugins.numerics.triangles import CORNERS

_GOOD_SHARE, _LEAST_SHARE = 0.85, 0.6
_LEAST_ABOVE_CHANCE = 0.35  # of the way from chance to all; a sketch may leave out corridors
_MOST_TIMES_WIDER = 20
_MOST_STORED_TRIANGLES = 50_000
_MIRRORINGS = {(0,): "LEFT and RIGHT", (1,): "BOTTOM and TOP", (0, 1): "LEFT and RIGHT, and BOTTOM and TOP"}
_INSTEAD = "The walked floor is used instead, and no dead zones are looked for."


@dataclass(frozen=True, eq=False)
class Fitted:
    floor: Floor
    on_floor: float | None = None
    """The share of the time on the ground that was on the level's floor."""
    problem: str | None = None
    tables: dict[str, pa.Table] = field(default_factory=dict)


def ground_extent(level: Dataset, up: str) -> Floats | None:
    """The lowest and highest x and y of what the level shows."""
    if pictures := level.table("level_pictures"):
        edges = [pictures[name].to_numpy() for name in ("left", "bottom", "right", "top")]
        return np.array([np.min(edges[:2], axis=1), np.max(edges[2:], axis=1)])
    faces = _solid_faces(level)
    if not faces:
        return None
    is_mesh = faces["floor"].null_count > 0
    faces = faces if is_mesh or not pc.any(faces["floor"]).as_py() else faces.filter(faces["floor"])
    axes = [
        np.concatenate([faces[axis + corner] for corner in "123"]) for axis in ("xz" if is_mesh and up == "y" else "xy")
    ]
    return np.array([np.min(axes, axis=1), np.max(axes, axis=1)], float)


def _solid_faces(level: Dataset) -> pa.Table | None:
    faces = level.table("level_faces")
    return None if faces is None else faces.filter(~pc.field("scenery"))


def fit_level(level: Dataset, steps: Footsteps, game_types: Sequence[str] = ()) -> Fitted:
    if pictures := level.table("level_pictures"):
        return _fit_pictures(pictures.drop_columns("map"), steps)
    if (about := level.table("level")) is None:
        return Fitted(walked_floor(steps))
    faces = _solid_faces(level)
    if faces:
        return _fit_geometry(Geometry.of(faces, about["lift"][0].as_py()), markers_in(level, game_types), steps)
    return Fitted(walked_floor(steps), 0.0, f"The level has no solid faces. {_INSTEAD}")


def _fit_geometry(given: Geometry, markers: pa.Table | None, steps: Footsteps) -> Fitted:
    is_mesh = given.lift is None
    level = given.turned("x,y,z", 1, steps.up) if is_mesh else given
    footing = Footing.of(level, steps)
    wider = np.ptp(level.triangles.reshape(-1, 3)[:, :2], axis=0).max() / (
        np.ptp(steps.paths[:, :2], axis=0).max() or 1
    )
    stands = f"players stand on its floor for {footing.share:.0%} of their time on the ground"
    is_too_wide = is_mesh and wider > _MOST_TIMES_WIDER
    if (
        is_mesh
        and (footing.share < _GOOD_SHARE or is_too_wide)
        and (better := better_placing(given, steps, _GOOD_SHARE))
    ):
        fault = f"it is {wider:,.0f} times as wide as the play" if is_too_wide else stands
        problem = f"The level does not fit the tracks: {fault}. {_advice(*better)} {_INSTEAD}"
        return Fitted(walked_floor(steps), footing.share, problem)
    if footing.share < _LEAST_SHARE:
        causes = "map or version, or have other axes or units" if is_mesh else "map or version, and its places be wrong"
        problem = f"The level does not fit the tracks: {stands}. It may be of another {causes}. {_INSTEAD}"
        return Fitted(walked_floor(steps), footing.share, problem)

    floor = reachable_floor(level, footing, steps, *_entrances_and_items(markers))
    triangles = triangles_in_play(level, floor).reshape(-1, 9).astype(np.float32)
    tables = {"markers": markers.drop_columns("map")} if markers else {}
    if len(triangles) <= _MOST_STORED_TRIANGLES:
        tables["floor_triangles"] = pa.table(dict(zip(CORNERS, triangles.T, strict=True)))
    if footing.share >= _GOOD_SHARE:
        return Fitted(floor, footing.share, None, tables)
    doubt = (
        f"The level fits the tracks only in part: {stands}. It may be another version, or lack floor that moves. "
        "No dead zones are looked for."
    )
    return Fitted(floor, footing.share, doubt, tables)


def _advice(axes: str, scale: float) -> str:
    changes = {"axes": f"--set mesh_axes={axes}"} if axes != "x,y,z" else {}
    changes |= {"scale": f"--set mesh_scale={scale:.4g}"} if scale != 1 else {}
    return f"It has the wrong {' and '.join(changes)}: as it was read, it would fit with {' '.join(changes.values())}."


def _entrances_and_items(markers: pa.Table | None) -> tuple[Floats, Floats]:
    if markers is None:
        return np.empty((0, 3)), np.empty((0, 3))
    spawns, items, ways = (markers.filter(pc.field("kind") == kind) for kind in ("spawn", "item", "teleporter"))
    exits = ways.select(["to_x", "to_y", "to_z"]).drop_null().rename_columns(list("xyz"))
    return np.vstack([positions_in(spawns), positions_in(exits)]), positions_in(items)


def _fit_pictures(pictures: pa.Table, steps: Footsteps) -> Fitted:
    from playfield_plugins.movement.level.pictures import Sheet, pictured_floor, share_on_floor
    from playfield_plugins.movement.level.scenery import without_scenery

    sheets, walked = [Sheet.of(row) for row in pictures.to_pylist()], walked_floor(steps)
    share, tables = share_on_floor(sheets, steps), {"pictures": pictures}
    shows_floor = all(sheet.is_floor is not None for sheet in sheets)
    if fault := _picture_fault(sheets, steps, share, shows_floor):
        return Fitted(walked, share, f"The picture does not fit the tracks: {fault} {_INSTEAD}", tables)
    if not shows_floor:
        return Fitted(walked, tables=tables)
    floor = pictured_floor([without_scenery(sheet, steps) for sheet in sheets], walked.cells)
    return Fitted(floor, share, None, tables)


def _picture_fault(sheets: list[Any], steps: Footsteps, share: float, shows_floor: bool) -> str | None:
    from playfield_plugins.movement.level.pictures import share_by_chance, share_on_floor

    inside = float(np.any([sheet.holds(steps.paths) for sheet in sheets], axis=0).mean())
    if inside < _GOOD_SHARE:
        (left, bottom), (right, top) = steps.paths[:, :2].min(axis=0), steps.paths[:, :2].max(axis=0)
        spans = ",".join(f"{edge:.4g}" for edge in (left, right, bottom, top))
        return f"{1 - inside:.0%} of the play is outside its bounds. The play itself spans {spans}."
    if not shows_floor:
        return None
    stands = f"players are on its floor for {share:.0%} of the time"
    best, edges = max((share_on_floor(sheets, steps, axes), edges) for axes, edges in _MIRRORINGS.items())
    chance = share_by_chance(sheets, steps)
    if best > max(share + 0.1, chance + _LEAST_ABOVE_CHANCE * (1 - chance)):
        return f"{stands}, and would be for {best:.0%} if it were mirrored. Try swapping {edges} in --bounds."
    if share < min(chance + _LEAST_ABOVE_CHANCE * (1 - chance), 0.95):
        return f"{stands}, where chance gives {chance:.0%}. It may be of another map, or have other bounds."
    return None
