"""A plan as plain SVG. It shows at once, and where no script runs, until Plotly draws the same in its place."""

import re
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from playfield.charts import INK, Spec
from playfield_plugins.movement.level.report.frames import Frame, Size
from playfield_plugins.numerics.arrays import Floats

_FINE = 4  # steps in a pixel, so that whole numbers will do
_SVG = Markup('<svg class="still" viewBox="0 0 {:.0f} {:.0f}" stroke-linejoin="round" aria-hidden="true">{}</svg>')
_IMAGE = Markup('<image href="{}" x="{}" y="{}" width="{}" height="{}" opacity="{}" preserveAspectRatio="none"/>')
_PATH = Markup('<path d="{}" fill="{}" stroke="{}" stroke-width="{:.3g}" stroke-dasharray="{}" opacity="{}"/>')
_BADGE = Markup(
    '<g transform="translate({} {}) scale({})" fill="#fff"><rect x="-13" y="-13" width="26" height="26" fill="{}" '
    'stroke="#fff"/><text y="5" text-anchor="middle" font-size="14" font-weight="bold">{}</text></g>'
)


def still(traces: Sequence[Spec], layout: Spec, frame: Frame, size: Size) -> Markup:
    """Of the layout's picture, of traces that are lines or areas, and of the regions' numbers."""
    step = frame.pixel(size) / _FINE

    def placed(x: Floats | float, y: Floats | float) -> Floats:
        below_the_top = y - frame.low[1] if frame.y_runs_down else frame.high[1] - y
        return np.asarray(np.rint(np.array([x - frame.low[0], below_the_top]).T / step))

    shapes = []
    for image in layout["images"]:
        box = [*placed(image["x"], image["y"]), round(image["sizex"] / step), round(image["sizey"] / step)]
        shapes.append(_IMAGE.format(image["source"], *box, image["opacity"]))
    shapes += [_path(trace, placed(trace["x"], trace["y"])) for trace in traces if trace.get("visible", True)]
    for label in layout["annotations"]:
        if "bgcolor" in label:
            number = re.sub(r"\D", "", label["text"])
            shapes.append(_BADGE.format(*placed(label["x"], label["y"]), _FINE, label["bgcolor"], number))
    return _SVG.format(*(frame.high - frame.low) / step, Markup().join(shapes))


def _path(trace: Spec, points: Floats) -> Markup:
    steps = " ".join("M" if np.isnan(x) else f"{x:.0f} {y:.0f}" for x, y in points.tolist())
    line = trace["line"]
    fill, stroke = (paint.replace(INK, "currentColor") for paint in (trace.get("fillcolor", "none"), line["color"]))
    dashes = 3 * _FINE if line.get("dash") == "dot" else 0
    return _PATH.format(steps and f"M{steps}", fill, stroke, _FINE * line["width"], dashes, trace.get("opacity", 1))
