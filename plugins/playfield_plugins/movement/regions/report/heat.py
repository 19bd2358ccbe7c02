"""Heatmaps, floor by floor."""

from typing import Any

import numpy as np

from playfield import View
from playfield.charts import Spec
from playfield.words import counted
from playfield_plugins.movement.level.report.frames import HALF, THIRD
from playfield_plugins.movement.level.report.ground import Ground
from playfield_plugins.movement.level.report.storeys import Storey
from playfield_plugins.movement.regions.report.marks import HEAT, glow, heatmap
from playfield_plugins.movement.regions.report.plans import Plan
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.rows import positions_in

_MOST_KINDS_DRAWN, _MOST_KINDS_LISTED = 6, 30  # besides deaths and pickups
_SPOTS_KEPT_CLEAR = 12  # of the regions' numbers
_USUAL_KINDS = ("death", "pickup")


def context(view: View) -> dict[str, Any]:
    counts = _counts_by_kind(view)
    heat = _Heat(view, [*_USUAL_KINDS, *[kind for kind in counts if kind not in _USUAL_KINDS][:_MOST_KINDS_DRAWN]])
    return {
        "heat": heat,
        "floors": [(storey, heat.figures(storey)) for storey in heat.storeys],
        "shades": ", ".join(f"{shade} {stop:.0%}" for stop, shade in HEAT),
        "counts": dict(list(counts.items())[:_MOST_KINDS_LISTED]),
        "kinds": len(counts),
    }


class _Heat:
    """All floors share their scales."""

    def __init__(self, view: View, kinds: list[str]) -> None:
        self._view, whole, squares = view, Plan(view), view.table("heat")
        self.side, self.storeys = view.values["cell_side"], whole.storeys()
        self.top = float(f"{np.quantile(squares['seconds'], 0.99) or 1:.2g}")
        self._centres = np.column_stack([squares["x"], squares["y"]])
        seconds = squares["seconds"].to_numpy() * _shares(view, whole.level, self.storeys)
        self._seconds = dict(zip(self.storeys, seconds, strict=True))
        self._events = _positions_by_kind(view, whole.positions, kinds)
        self.size = HALF if whole.frame.is_wide or len(self._events) < 2 else THIRD
        self.card = whole.frame.card(self.size)

    def figures(self, storey: Storey) -> dict[str, str]:
        """By caption."""
        plan, seconds = Plan(self._view, storey), self._seconds[storey]
        details, hubs = plan.details(), plan.hubs()
        presence = [*details, self._presence(seconds)]
        figures: dict[str, str] = {
            f"presence, {seconds.sum() / 60:,.1f} min": plan.figure("presence", presence, self.size, plan.stencil())
        }
        tinted = [*plan.regions(strength=0.14), *details]
        for kind, positions in self._events.items():
            if not len(here := positions[storey.holds(positions[:, 2])]):
                continue
            name = f"{kind}s" if kind in _USUAL_KINDS else "events"
            caption = counted(len(here), kind) if kind in _USUAL_KINDS else f"{kind}: {len(here):,}"
            (spots, counts), labels = self._pooled(here), plan.labels(self.size)
            labels.avoid(spots[np.argsort(-counts)[:_SPOTS_KEPT_CLEAR]], 5)
            for region, hub in hubs.items():
                labels.region(region, hub, 11)
            dots = glow(spots, counts, self._pooled(positions)[1].max(), name, ",d", 10)
            figures[caption] = plan.figure(name, [dots], self.size, tinted, annotations=labels.annotations)
        return figures

    def _presence(self, seconds: Floats) -> Spec:
        seconds = seconds.round(2)
        shades = {"zmin": 0, "zmax": self.top, "colorscale": HEAT, "zsmooth": "best"}
        hover = {"hovertemplate": "%{z:,.1f} s at %{x:.4~r}, %{y:.4~r}<extra></extra>"}
        return heatmap(self._centres[seconds > 0], seconds[seconds > 0], self.side, "seconds", 0.0) | shades | hover

    def _pooled(self, positions: Floats) -> tuple[Floats, Floats]:
        """The mean position and the number of the events in each square."""
        across, up = positions[:, :2].T // self.side
        _, square, counts = np.unique(across + 1j * up, return_inverse=True, return_counts=True)  # quicker than rows
        sums = [np.bincount(square, along) for along in positions[:, :2].T]
        return np.column_stack(sums) / counts[:, None], counts.astype(float)


def _shares(view: View, level: Ground, storeys: list[Storey]) -> Floats:
    """Each storey's share of each row of `heat`, which has only coarse heights: as the floor there was walked."""
    squares, side = view.table("heat"), view.values["cell_side"]
    cuts = view.table("floors")["to_z"].drop_null().to_numpy()
    rows = np.column_stack([squares["floor"].to_numpy() - 1, squares["x"], squares["y"]])
    cells = np.column_stack([np.searchsorted(cuts, level.positions[:, 2]), level.positions[:, :2]])
    keys = ((np.vstack([rows, cells]) - [0, *rows[0, 1:]]) / [1, side, side]).round().astype(np.int64)
    key = np.unique(keys @ [1 << 40, 1 << 20, 1], return_inverse=True)[1]
    of_row, of_cell = key[: len(rows)], key[len(rows) :]
    walked = 1e-3 + (level.cells["seconds"].to_numpy() if "seconds" in level.cells.column_names else 1)
    weights = []
    for storey in storeys:
        own = walked * storey.holds(level.positions[:, 2])
        at_that_height = np.bincount(keys[len(rows) :, 0], own, len(cuts) + 1)[keys[: len(rows), 0]]
        weights.append(np.bincount(of_cell, own, len(key))[of_row] + 1e-12 * (at_that_height + 1))
    return np.asarray(weights / np.sum(weights, axis=0))


def _positions_by_kind(view: View, waypoints: Floats, kinds: list[str]) -> dict[str, Floats]:
    """An event without a position of its own is where its player was. Runs of 0.1.0 do not say where that is."""
    events = view.table("region_events")
    positions = positions_in(events)
    if "waypoint" in events.column_names:
        positions = np.where(np.isnan(positions), waypoints[events["waypoint"].to_numpy()], positions)
    kind_of = np.where(np.isnan(positions).any(axis=1), "", np.asarray(events["event"]))
    return {kind: positions[kind_of == kind] for kind in kinds if kind in kind_of}


def _counts_by_kind(view: View) -> dict[str, dict[int, int]]:
    """Each kind's count in each region, the commonest kind first. Older runs have none."""
    counts: dict[str, dict[int, int]] = {}
    for row in view.table("event_counts").to_pylist() if "event_counts" in view.tables else ():
        counts.setdefault(row["event"], {})[row["region"]] = row["count"]
    return dict(sorted(counts.items(), key=lambda item: -sum(item[1].values())))
