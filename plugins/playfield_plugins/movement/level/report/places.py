"""The map of places, dead zones and the level's markers."""

from playfield import View
from playfield.charts import INK, Spec, rows_by
from playfield_plugins.movement.regions.report.plans import Plan

_SYMBOLS = {"item": "circle", "spawn": "square-open", "teleporter": "diamond-open", "jump pad": "triangle-up-open"}
_HEIGHT = 560


def places_map(view: View) -> str:
    plan = Plan(view)
    labels = plan.labels(_HEIGHT)
    for name, at in plan.level.names():
        labels.name(name, at)
    markers = rows_by(view.table("markers"), "kind") if "markers" in view.tables else {}
    traces = [_markers(view, kind, markers[kind]) for kind in _SYMBOLS if kind in markers]
    floor = [trace | {"showlegend": False} for trace in (*plan.regions(strength=0.25), *plan.details())]
    return plan.figure("places", traces, _HEIGHT, floor, annotations=labels.annotations, showlegend=bool(traces))


def _markers(view: View, kind: str, rows: Spec) -> Spec:
    marker = {"symbol": _SYMBOLS[kind], "color": INK, "size": 5 if kind == "item" else 8, "opacity": 0.65}
    text = [view.plain(f"{kind}: {name}" if name else kind) for name in rows["name"]]
    dots = {"x": rows["x"], "y": rows["y"], "mode": "markers", "marker": marker}
    return dots | {"name": kind, "text": text, "hoverinfo": "text"}
