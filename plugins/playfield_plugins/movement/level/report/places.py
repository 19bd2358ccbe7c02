"""The map of places, dead zones and the level's markers."""

from typing import Any

import numpy as np

from playfield import View
from playfield.charts import INK, Spec, rows_by
from playfield_plugins.movement.level.report.frames import HALF, WHOLE
from playfield_plugins.movement.level.report.outlines import areas
from playfield_plugins.movement.regions.report.marks import area, translucent
from playfield_plugins.movement.regions.report.plans import Plan

# Plotly's name for each kind's symbol, and the character that stands for it in the legend.
_SYMBOLS = {
    "item": ("circle", "●"),
    "spawn": ("square-open", "□"),
    "teleporter": ("diamond-open", "◇"),
    "jump pad": ("triangle-up-open", "△"),
}
_SHADE, _BORDER = "#c98a2b", "rgba(150,110,50,0.8)"


def places_map(view: View) -> dict[str, Any]:
    plan = Plan(view)
    size = WHOLE if plan.frame.is_wide else HALF
    labels = plan.labels(size)
    labels.names(plan.level.names())
    markers = rows_by(view.table("markers"), "kind") if "markers" in view.tables else {}
    symbols = {kind: symbol for kind, symbol in _SYMBOLS.items() if kind in markers}
    traces = [*_places(view, plan), *plan.details(), *(_markers(view, kind, markers[kind]) for kind in symbols)]
    figure = plan.figure("places", traces, size, plan.bare(0.1), annotations=labels.annotations)
    return {"figure": figure, "symbols": symbols, "is_wide": plan.frame.is_wide}


def _places(view: View, plan: Plan) -> list[Spec]:
    """Each as an area, shaded by its share of the time."""
    rows = view.table("places").to_pylist() if "places" in view.tables else []
    shares = {row["place"]: row["share"] for row in rows if row["place"]}
    names, place = np.unique(plan.ground.places, return_inverse=True)
    traces = []
    for number, rings in areas(plan.ground, place).items():
        if (name := str(names[number])) in shares:
            fill = translucent(_SHADE, 0.7 * shares[name] / (max(shares.values()) or 1))
            text = f"{view.plain(name)}: {shares[name]:.0%} of the time"
            traces.append(
                area(rings, fill, _BORDER, 0.8) | {"name": view.plain(name), "text": text, "hoverinfo": "text"}
            )
    return traces


def _markers(view: View, kind: str, rows: Spec) -> Spec:
    marker = {"symbol": _SYMBOLS[kind][0], "color": INK, "size": 4 if kind == "item" else 7, "opacity": 0.55}
    text = [view.plain(f"{kind}: {name}" if name else kind) for name in rows["name"]]
    dots = {"x": rows["x"], "y": rows["y"], "mode": "markers", "marker": marker}
    return dots | {"name": kind, "text": text, "hoverinfo": "text"}
