"""The level drawn from its tracks: in 3-D and from above."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from playfield import View
from playfield.charts import Spec, colour
from playfield.words import counted
from playfield_plugins.movement.regions.report.arrows import Arrow
from playfield_plugins.movement.regions.report.camera import scene_around
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.rows import positions_in

_MOST_TRAIL_POINTS = 60_000  # on the whole page
_MOST_ARROWS = 24
_ARROW = "#3a4657"


def context(view: View) -> dict[str, Any]:
    level = RegionMap(view)
    return {"in_3d": level.in_3d(), "from_above": level.from_above(), "level": level}


class RegionMap:
    def __init__(self, view: View) -> None:
        self._view = view
        waypoints = view.table("waypoints")
        self._regions = view.table("regions").to_pylist()
        self._positions = positions_in(waypoints)
        self._labels = waypoints["region"].to_numpy()
        self._seconds = waypoints["seconds"].to_numpy()
        self._trails = view.table("trails").slice(0, _MOST_TRAIL_POINTS // view.parts)
        self._size = float(np.ptp(self._positions, axis=0).max())
        self._names = {row["region"]: view.plain(row["name"]) for row in self._regions}
        self._hubs = self._place_hubs()
        traffic = view.table("traffic").to_pylist()
        self.routes = len(traffic)
        self.arrows = [self._arrow(route, traffic[0]["count"]) for route in traffic[:_MOST_ARROWS]]

    def in_3d(self) -> str:
        traces = [trace for region in self._names for trace in self._region_traces(region, "xyz")]
        for arrow in self.arrows:
            corners, triangles = arrow.solid(self._size)
            traces.append(
                {"type": "mesh3d", "color": _ARROW, "text": arrow.text, "hoverinfo": "text"}
                | {"lighting": {"ambient": 0.9, "diffuse": 0.8, "specular": 0.6}}
                | _axes(corners, "xyz")
                | _axes(triangles, "ijk")
            )
        extent = np.vstack(
            [self._positions, positions_in(self._trails), *(a.curve(self._size, 0.35) for a in self.arrows)]
        )
        scene = scene_around(extent, 1.6) | {"annotations": [self._label(region, "xyz") for region in self._names]}
        return self._view.figure("regions-3d", traces, {"scene": scene, **_BARE}, 640)

    def from_above(self) -> str:
        lowest_first = sorted(self._names, key=lambda region: self._hubs[region][2])
        traces = [trace for region in lowest_first for trace in self._region_traces(region, "xy")]
        traces += [
            {"type": "scatter", "mode": "lines", "fill": "toself", "fillcolor": _ARROW, "hoveron": "fills"}
            | {"line": {"color": "white", "width": 1}, "text": arrow.text, "hoverinfo": "text"}
            | _axes(arrow.outline(self._size), "xy")
            for arrow in self.arrows
        ]
        axis = {"zeroline": False, "gridcolor": "#eef0f4", "tickfont": {"color": "#8a94a1", "size": 11}}
        layout = _BARE | {
            "xaxis": axis | {"title": {"text": "x (east)"}, "automargin": True},
            "yaxis": axis | {"title": {"text": "y (north)"}, "automargin": True, "scaleanchor": "x"},
            "annotations": [self._label(region, "xy") for region in self._names],
        }
        return self._view.figure("regions-top", traces, layout, 720)

    def _region_traces(self, region: int, axes: str) -> list[Spec]:
        """Its tracks as faint lines, and its waypoints as dots sized by the time spent there."""
        kind, members = ("scatter3d" if axes == "xyz" else "scatter"), np.flatnonzero(self._labels == region)
        sizes = (4 + 4.5 * np.sqrt(self._seconds[members] / self._seconds.mean())).clip(max=16)
        sizes *= min(1.0, (400 / len(self._labels)) ** 0.3)
        tracks = {"mode": "lines", "hoverinfo": "skip", "opacity": 0.5}
        tracks["line"] = {"color": colour(region), "width": 2 if axes == "xyz" else 1}
        dots = {
            "mode": "markers",
            "marker": {"color": colour(region), "size": sizes, "opacity": 1, "line": {"color": "white", "width": 0.5}},
            "text": f"{region} · {self._names[region]}",
            "customdata": self._seconds[members],
            "hovertemplate": "%{text}<br>%{customdata:.1f} s at ("
            + ", ".join(f"%{{{axis}:.4~r}}" for axis in axes)
            + ")<extra></extra>",
        }
        return [
            {"type": kind} | tracks | _axes(_lines(self._trails, self._labels == region), axes),
            {"type": kind} | dots | _axes(self._positions[members], axes),
        ]

    def _place_hubs(self) -> dict[int, Floats]:
        """A waypoint near each region's middle, kept clear of the other hubs as seen from above."""
        hubs: dict[int, Floats] = {}
        for row in self._regions:
            own = self._positions[self._labels == row["region"]]
            cost = np.linalg.norm(own - [row[axis] for axis in "xyz"], axis=1)
            for hub in hubs.values():
                cost += 3 * (
                    0.5 * self._size / len(self._regions) ** 0.5 - np.linalg.norm((own - hub)[:, :2], axis=1)
                ).clip(0)
            hubs[row["region"]] = own[cost.argmin()]
        return hubs

    def _arrow(self, route: dict[str, Any], busiest: int) -> Arrow:
        source, target = route["source"], route["target"]
        text = f"{self._names[source]} → {self._names[target]}<br>{counted(route['count'], 'move')}"
        text += f", {route['teleports']:,} by teleporter" if route["teleports"] else ""
        return Arrow(self._hubs[source], self._hubs[target], route["count"] / busiest, text)

    def _label(self, region: int, axes: str) -> Spec:
        return dict(zip(axes, self._hubs[region], strict=False)) | {
            "text": f"<b>\N{NO-BREAK SPACE}{region}\N{NO-BREAK SPACE}</b>",
            "hovertext": self._names[region],
            "showarrow": False,
            "font": {"color": "white", "size": 18, "shadow": "0 0 3px rgba(0,0,0,0.55)"},
            "bgcolor": colour(region),
            "bordercolor": "white",
            "borderwidth": 2,
            "borderpad": 3,
        }


_BARE: Spec = {"showlegend": False, "hovermode": "closest", "margin": dict.fromkeys("lrtb", 0)}


def _axes(points: NDArray[Any], names: str) -> Spec:
    return dict(zip(names, points.T, strict=False))


def _lines(trails: pa.Table, in_region: NDArray[np.bool_]) -> Floats:
    """The steps that set out from the region's waypoints, with NaN wherever the line breaks."""
    leads_on = np.append(~np.asarray(trails["starts"])[1:], False)[: len(trails)]
    sets_out = in_region[trails["waypoint"].to_numpy()] & leads_on
    drawn = np.flatnonzero(sets_out | np.roll(sets_out, 1))
    return np.insert(positions_in(trails)[drawn], np.flatnonzero(~sets_out[drawn]) + 1, np.nan, axis=0)
