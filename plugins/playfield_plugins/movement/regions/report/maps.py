"""The regions on the level: in 3-D, from above, and floor by floor."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from playfield import View
from playfield.charts import INK, Spec, colour
from playfield.words import counted
from playfield_plugins.movement.level.report.labels import Labels, badge, caption
from playfield_plugins.movement.level.report.slabs import slabs
from playfield_plugins.movement.regions.report.arrows import HOVER, Arrow
from playfield_plugins.movement.regions.report.camera import scene_around
from playfield_plugins.movement.regions.report.plans import Plan, partitions, storeys
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.rows import positions_in

_MOST_TRAIL_POINTS, _MOST_TRIANGLES = 5000, 30_000  # on the whole page
_FEWEST_TRIANGLES = 3000
_MOST_ARROWS = 16
_BARE_FLOOR = "#b4bbc6"
_LIT = {
    "flatshading": True,
    "lighting": {"ambient": 0.62, "diffuse": 0.45, "specular": 0, "fresnel": 0, "facenormalsepsilon": 0},
    "lightposition": {"x": 2e4, "y": 1e5, "z": 0},
}


def context(view: View) -> dict[str, Any]:
    level = RegionMap(view)
    origin = view.table("floor_summary")["origin"][0].as_py() if "floor_summary" in view.tables else "tracks"
    floors = [(storey, level.of_storey(storey)) for storey in storeys(view)]
    return {
        "in_3d": level.in_3d(),
        "from_above": level.from_above(),
        "level": level,
        "origin": origin,
        "floors": floors,
    }


class RegionMap:
    def __init__(self, view: View) -> None:
        self._view, self._plan = view, Plan(view)
        regions = view.table("regions").to_pylist()
        self._size = float(np.ptp(self._plan.positions, axis=0).max())
        self._names = {row["region"]: view.plain(row["name"]) for row in regions}
        self._titles = {region: f"{region} · {name}" for region, name in self._names.items()}
        self._hubs = {row["region"]: np.array([row[axis] for axis in "xyz"]) for row in regions} | self._plan.hubs()
        self.methods = partitions(view, "method_regions", "method") if "method_regions" in view.tables else {}
        self._others = list(self.methods.values())[1:]
        traffic = view.table("traffic").to_pylist()
        self.routes = len(traffic)
        self.arrows = [self._arrow(route, traffic[0]["count"]) for route in traffic[:_MOST_ARROWS]]

    def in_3d(self) -> str:
        """The floor is cut into pieces on which no method has a border, so that switching only recolours them."""
        meshes, regions_by_method = self._pieces()
        trails = self._view.table("trails").slice(0, _MOST_TRAIL_POINTS // self._view.parts)
        tracks = {"type": "scatter3d", "mode": "lines", "name": "tracks", "hoverinfo": "skip", "opacity": 0.22}
        tracks |= {"line": {"color": INK, "width": 1}} | _axes(_lines(trails), "xyz")
        looks = [_looks(regions, {} if i else self._titles) for i, regions in enumerate(regions_by_method)]
        floor = [
            _mesh(*mesh, fill, text) | _LIT
            for mesh, fill, text in zip(meshes, looks[0]["color"], looks[0]["text"], strict=True)
        ]
        arrows = [_mesh(*arrow.solid(self._size), INK, arrow.text) for arrow in self.arrows]

        names = [caption(name) | _axes(at, "xyz") for name, at in self._names_in_3d()]
        labels = [
            [*names, *(badge(region) | _axes(hub + HOVER * self._size, "xyz") for region, hub in hubs.items())]
            for hubs in (self._hubs, *map(self._plan.hubs, self._others))
        ]
        switches = [
            [
                {key: [*values, *(arrow[key] for arrow in arrows)] for key, values in look.items()}
                | {"visible": [True] * len(floor) + [i == 0] * len(arrows)},
                {"scene.annotations": labels[i]},
                list(range(1, 1 + len(floor) + len(arrows))),
            ]
            for i, look in enumerate(looks)
        ]
        extent = np.vstack([*(corners for corners, _ in meshes), *(a.curve(self._size, 0.35) for a in self.arrows)])
        scene = scene_around(np.vstack([extent, self._plan.positions]), 1.6) | {"annotations": labels[0]}
        layout = {"scene": scene, "showlegend": False, "hovermode": "closest", "margin": dict.fromkeys("lrtb", 0)}
        return self._view.figure("regions-3d", [tracks, *floor, *arrows], layout | self._menu(switches), 640)

    def from_above(self) -> str:
        plan, height = self._plan, 720
        arrows = [
            {"type": "scatter", "mode": "lines", "fill": "toself", "fillcolor": INK, "hoveron": "fills"}
            | {
                "line": {"color": "rgba(255,255,255,0.7)", "width": arrow.weight},
                "text": arrow.text,
                "hoverinfo": "text",
            }
            | _axes(arrow.outline(self._size), "xy")
            for arrow in self.arrows
        ]
        main = plan.labels(height)
        for region, hub in self._hubs.items():
            main.region(region, hub, hovertext=self._names[region])
        for arrow in self.arrows:
            main.avoid(arrow.curve(self._size, 0, 60), 1 + 4 * arrow.weight)
        labels = [_named(plan, placed) for placed in (main, *(plan.numbered(height, o, 16) for o in self._others))]

        floors = [plan.regions(names=self._titles), *map(plan.regions, self._others)]
        details = plan.details()
        owners = [*(i for i, floor in enumerate(floors) for _ in floor), *[None] * len(details), *[0] * len(arrows)]
        switches = [
            [{"visible": [owner in (i, None) for owner in owners]}, {"annotations": annotations}]
            for i, annotations in enumerate(labels)
        ]
        floor = [trace | {"visible": i == 0} for i, traces in enumerate(floors) for trace in traces]
        layout = {"annotations": labels[0]} | self._menu(switches)
        return plan.figure("regions-top", [*details, *arrows], height, floor, **layout)

    def of_storey(self, storey: Spec) -> str:
        plan, height = Plan(self._view, storey), 400
        labels = _named(plan, plan.numbered(height, size=13))
        return plan.figure(
            "regions-floor", plan.details(), height, plan.regions(names=self._titles), annotations=labels
        )

    def _pieces(self) -> tuple[list[tuple[Floats, NDArray[np.intp]]], list[list[int]]]:
        """Meshes, coarse enough for the page, and each one's region by each method."""
        ground, most = self._plan.level, max(_MOST_TRIANGLES // self._view.parts, _FEWEST_TRIANGLES)
        while True:
            regions = [ground.numbers("region"), *(ground.spread(self._plan.positions, o) for o in self._others)]
            kinds, piece = np.unique(np.column_stack(regions), axis=0, return_inverse=True)
            meshes = list(slabs(ground, piece.ravel()).values())
            if sum(len(triangles) for _, triangles in meshes) <= most or np.ptp(ground.squares, axis=0).max() < 32:
                return meshes, kinds.T.tolist()
            ground = ground.coarser()

    def _names_in_3d(self) -> list[tuple[str, Floats]]:
        """The view turns, so only names that are far from all other labels are safe from overlapping."""
        taken, kept = list(self._hubs.values()), []
        for name, at in self._plan.level.names():
            if "dead zone" in name or np.linalg.norm((np.array(taken) - at)[:, :2], axis=1).min() > 0.14 * self._size:
                taken.append(at)
                kept.append((name, at))
        return kept

    def _menu(self, switches: list[list[Any]]) -> Spec:
        """A button for each method, with the arguments of `Plotly.update` that show it."""
        if not self._others:
            return {}
        buttons = [
            {"label": self._view.plain(method), "method": "update", "args": arguments}
            for method, arguments in zip(self.methods, switches, strict=True)
        ]
        place = {"type": "buttons", "direction": "right", "x": 0, "xanchor": "left", "y": 1, "yanchor": "bottom"}
        return {"updatemenus": [place | {"buttons": buttons}]}

    def _arrow(self, route: dict[str, Any], busiest: int) -> Arrow:
        source, target = route["source"], route["target"]
        text = f"{self._names[source]} → {self._names[target]}<br>{counted(route['count'], 'move')}"
        text += f", {route['teleports']:,} by teleporter" if route["teleports"] else ""
        arrow = Arrow(self._hubs[source], self._hubs[target], route["count"] / busiest, text)
        return arrow.around([hub for region, hub in self._hubs.items() if region not in (source, target)], self._size)


def _named(plan: Plan, labels: Labels) -> list[Spec]:
    for name, at in plan.ground.names():
        labels.name(name, at)
    return labels.annotations


def _looks(regions: list[int], titles: dict[int, str]) -> dict[str, list[str]]:
    return {
        "color": [colour(region) if region else _BARE_FLOOR for region in regions],
        "text": [titles.get(region, f"region {region}") if region else "hardly used" for region in regions],
    }


def _mesh(corners: Floats, triangles: NDArray[np.intp], fill: str, text: str) -> Spec:
    look = {"type": "mesh3d", "color": fill, "text": text, "hoverinfo": "text"}
    return look | _axes(corners, "xyz") | _axes(triangles, "ijk")


def _axes(points: NDArray[Any], names: str) -> Spec:
    return dict(zip(names, points.T, strict=False))


def _lines(trails: pa.Table) -> Floats:
    """With NaN wherever the line breaks."""
    return np.insert(positions_in(trails), np.flatnonzero(np.asarray(trails["starts"])), np.nan, axis=0)
