"""A 3-D scene at true proportions, with a camera that just takes all of it in."""

from typing import Any

import numpy as np

from playfield_plugins.numerics.arrays import Floats

_HALF_HEIGHT = 0.94 * np.tan(np.pi / 8)  # of Plotly's field of view, less a margin


def scene_around(points: Floats, shape: float, y_runs_down: bool) -> dict[str, Any]:
    """Look down on the long side of the points. `shape` is the figure's width over its height."""
    margin = 0.02 * np.ptp(points, axis=0).max()
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    scale = 2 / np.linalg.norm(high - low)
    box, scaled = (high - low) * scale, (points - (low + high) / 2) * scale

    if y_runs_down:  # the camera is placed in the box as it is drawn
        scaled[:, 1] *= -1
        low[1], high[1] = high[1], low[1]
    back = np.array([0.25, -0.75, 0.75] if box[0] >= box[1] else [0.75, 0.25, 0.75])
    right = np.cross([0, 0, 1], back)
    frame = np.array([axis / np.linalg.norm(axis) for axis in (right, np.cross(back, right), back)])
    seen, slopes = scaled @ frame.T, _HALF_HEIGHT * np.array([shape, 1])
    # For each of the view's four sides, how far out a camera at distance 0 would have to be.
    far_side = (seen[:, :2] + seen[:, 2:] * slopes).max(axis=0)
    near_side = (seen[:, :2] - seen[:, 2:] * slopes).min(axis=0)
    centre = (far_side + near_side) / 2 @ frame[:2]
    eye = centre + ((far_side - near_side) / (2 * slopes)).max() * frame[2]
    return {
        "aspectmode": "manual",
        "aspectratio": _by_axis(box),
        "camera": {"eye": _by_axis(eye), "center": _by_axis(centre)},
        "dragmode": "turntable",
    } | {
        f"{axis}axis": {"range": [start, end], "visible": False, "showspikes": False}
        for axis, start, end in zip("xyz", low, high, strict=True)
    }


def _by_axis(vector: Floats) -> dict[str, float]:
    return dict(zip("xyz", vector.tolist(), strict=True))
