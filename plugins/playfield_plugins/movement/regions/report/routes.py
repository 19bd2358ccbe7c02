"""Routes and choke points on a plan."""

from typing import Any

import numpy as np

from playfield import View
from playfield.charts import INK, Spec
from playfield_plugins.movement.level.report.frames import HALF, WHOLE
from playfield_plugins.movement.regions.report.plans import Plan

_ROWS_SHOWN = 8


def context(view: View) -> dict[str, Any]:
    found: dict[str, Any] = {
        name: view.table(name).to_pylist()[:_ROWS_SHOWN] if name in view.tables else []
        for name in ("routes", "choke_points")
    }
    plan = Plan(view)
    decimals = max(3 - int(np.log10(np.ptp(plan.positions, axis=0).max())), 0)
    figure = _figure(plan, found["routes"], found["choke_points"])
    return found | {"decimals": decimals, "figure": figure, "is_wide": plan.frame.is_wide}


def _figure(plan: Plan, routes: list[Spec], choke_points: list[Spec]) -> str:
    starts, ends, chokes = (
        np.array([[row[f"{prefix}x"], row[f"{prefix}y"]] for row in rows]).reshape(-1, 2)
        for rows, prefix in ((routes, ""), (routes, "to_"), (choke_points, ""))
    )
    size = WHOLE if plan.frame.is_wide else HALF
    labels = plan.labels(size)
    labels.avoid(np.linspace(starts, ends, 30).reshape(-1, 2), 2)
    labels.avoid(chokes, 6)
    for region, hub in plan.hubs().items():
        labels.region(region, hub, 11)
    for letter, start in zip("ABCDEFGH", starts, strict=False):
        labels.tag(letter, start, {"font": {"color": "white", "size": 12}, "bgcolor": "rgb(74,88,108)"})
    for number, at in enumerate(chokes, 1):
        look = {"font": {"color": "#111111", "size": 12}, "bgcolor": "#fdfdfd", "bordercolor": INK, "standoff": 6}
        labels.tag(f"c{number}", at, look)
    line = {"axref": "x", "ayref": "y", "text": "", "arrowcolor": INK, "arrowhead": 2, "arrowwidth": 1.8}
    arrows = [line | {"ax": a[0], "ay": a[1], "x": b[0], "y": b[1]} for a, b in zip(starts, ends, strict=True)]
    dots = [
        {"x": at[:, 0], "y": at[:, 1], "mode": "markers", "name": name, "hoverinfo": "x+y"}
        | {"marker": {"color": INK, "symbol": symbol, "size": width, "line": {"width": 2, "color": INK}}}
        for name, at, symbol, width in (
            ("route starts", starts, "circle", 4),
            ("choke points", chokes, "circle-open", 12),
        )
    ]
    floor = [*plan.regions(strength=0.3), *plan.details()]
    return plan.figure("routes", dots, size, floor, annotations=[*arrows, *labels.annotations])
