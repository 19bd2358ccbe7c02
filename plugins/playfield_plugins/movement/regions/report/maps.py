"""The regions on the level in 3-D."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from playfield import View
from playfield.charts import INK, Spec, colour
from playfield_plugins.movement.level.report.ground import Ground
from playfield_plugins.movement.level.report.labels import badge, caption
from playfield_plugins.movement.level.report.slabs import slabs
from playfield_plugins.movement.regions.report.arrows import HOVER
from playfield_plugins.movement.regions.report.camera import scene_around
from playfield_plugins.movement.regions.report.overview import Traffic, menu, methods_of, titles_of
from playfield_plugins.movement.regions.report.plans import Plan
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.rows import positions_in

_MOST_TRAIL_POINTS, _MOST_TRIANGLES = 5000, 30_000  # on the whole page
_FEWEST_TRIANGLES = 3000
_HEIGHT, _SHAPE = 580, 1.8
_WIDTH_FOR_NAMES = 640  # pixels
_BARE_FLOOR = "#b4bbc6"
_LIT = {
    "flatshading": True,
    "lighting": {"ambient": 0.62, "diffuse": 0.45, "specular": 0, "fresnel": 0, "facenormalsepsilon": 0},
}
_LIGHT = {"x": 2e4, "y": 1e5, "z": 0}
_MIRRORED_LIGHT = {"x": -2e4, "y": -1e5, "z": 0}  # Plotly turns the normals of a mirrored scene round


def context(view: View) -> dict[str, Any]:
    """The floor is cut into pieces on which no method has a border, so that switching only recolours them."""
    plan, methods = Plan(view), methods_of(view)
    traffic, others = Traffic(view, plan), list(methods.values())[1:]
    size = float(np.ptp(plan.positions, axis=0).max())
    meshes, regions_by_method = _pieces(plan, others, max(_MOST_TRIANGLES // view.parts, _FEWEST_TRIANGLES))
    lit = _LIT | {"lightposition": _MIRRORED_LIGHT if plan.frame.y_runs_down else _LIGHT}
    looks = [_looks(regions, {} if i else titles_of(view)) for i, regions in enumerate(regions_by_method)]
    floor = [
        _mesh(*mesh, fill, text) | lit
        for mesh, fill, text in zip(meshes, looks[0]["color"], looks[0]["text"], strict=True)
    ]
    arrows = [_mesh(*arrow.solid(size), INK, arrow.text) for arrow in traffic.arrows]
    labels = [_labels(plan.level, hubs, size) for hubs in (traffic.hubs, *map(plan.hubs, others))]
    switches = [
        [
            {key: [*values, *(arrow[key] for arrow in arrows)] for key, values in look.items()}
            | {"visible": [True] * len(floor) + [i == 0] * len(arrows)},
            {"scene.annotations": labels[i]},
            list(range(1, 1 + len(floor) + len(arrows))),
        ]
        for i, look in enumerate(looks)
    ]
    extent = [*(corners for corners, _ in meshes), *(arrow.curve(size, 0.35) for arrow in traffic.arrows)]
    scene = scene_around(np.vstack([*extent, plan.positions]), _SHAPE, plan.frame.y_runs_down)
    scene["annotations"] = labels[0]
    layout = {"scene": scene, "showlegend": False, "hovermode": "closest", "margin": dict.fromkeys("lrtb", 0)}
    tracks = _tracks(view.table("trails").slice(0, _MOST_TRAIL_POINTS // view.parts))
    return {
        "figure": view.figure("regions-3d", [tracks, *floor, *arrows], layout | menu([*methods], switches), _HEIGHT)
    }


def _pieces(plan: Plan, others: list[list[int]], most: int) -> tuple[list[tuple[Floats, Indexes]], list[list[int]]]:
    """Meshes of at most so many triangles, and each one's region by each method."""
    ground = plan.level
    while True:
        regions = [ground.numbers("region"), *(ground.spread(plan.positions, other) for other in others)]
        kinds, piece = np.unique(np.column_stack(regions), axis=0, return_inverse=True)
        meshes = list(slabs(ground, piece.ravel()).values())
        if sum(len(triangles) for _, triangles in meshes) <= most or np.ptp(ground.squares, axis=0).max() < 32:
            return meshes, kinds.T.tolist()
        ground = ground.coarser()


def _labels(level: Ground, hubs: dict[int, Floats], size: float) -> list[Spec]:
    """The view turns, so only names that are far from all other labels are safe from overlapping."""
    taken, names = list(hubs.values()), []
    for name in level.names():
        if name.is_dead_zone or np.linalg.norm((np.array(taken) - name.at)[:, :2], axis=1).min() > 0.14 * size:
            taken.append(name.at)
            names.append(caption(name.text) | _axes(name.at, "xyz") | {"fromScale": _WIDTH_FOR_NAMES})
    return [*names, *(badge(region, 14) | _axes(hub + HOVER * size, "xyz") for region, hub in hubs.items())]


def _looks(regions: list[int], titles: dict[int, str]) -> dict[str, list[str]]:
    return {
        "color": [colour(region) if region else _BARE_FLOOR for region in regions],
        "text": [titles.get(region, f"region {region}") if region else "in no region" for region in regions],
    }


def _mesh(corners: Floats, triangles: Indexes, fill: str, text: str) -> Spec:
    look = {"type": "mesh3d", "color": fill, "text": text, "hoverinfo": "text"}
    return look | _axes(corners, "xyz") | _axes(triangles, "ijk")


def _tracks(trails: pa.Table) -> Spec:
    points = np.insert(positions_in(trails), np.flatnonzero(np.asarray(trails["starts"])), np.nan, axis=0)
    look = {"type": "scatter3d", "mode": "lines", "name": "tracks", "hoverinfo": "skip", "opacity": 0.22}
    return look | {"line": {"color": INK, "width": 1}} | _axes(points, "xyz")


def _axes(points: NDArray[Any], names: str) -> Spec:
    return dict(zip(names, points.T, strict=False))
