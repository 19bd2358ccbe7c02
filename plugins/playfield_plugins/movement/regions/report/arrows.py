"""The shapes of traffic arrows. Each bends to its right, so that the two directions of a route lie apart."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from playfield_plugins.numerics.arrays import Floats

_UP = np.array([0.0, 0.0, 1.0])
HOVER = 0.025 * _UP  # of the level's size: in 3-D, arrows and numbers float clear of steps and low roofs


@dataclass(frozen=True)
class Arrow:
    start: Floats
    end: Floats
    weight: float
    """From 0 to 1, as a share of the busiest route."""
    text: str
    bend: float = 1

    def around(self, labels: list[Floats], size: float) -> "Arrow":
        """Bent as little as keeps it off other regions' labels."""

        def clearance(arrow: Arrow) -> float:
            curve = arrow.curve(size, 0)[:, :2]
            return min([0.045 * size, *(float(np.linalg.norm(curve - at[:2], axis=1).min()) for at in labels)])

        return max((replace(self, bend=bend) for bend in (1, 0.5, 1.6, 2.2, 3)), key=clearance)

    def curve(self, size: float, lift: float, points: int = 25) -> Floats:
        """Points along the arrow, stopping short of both labels. `size` is that of the level."""
        way = (self.end - self.start) * [1, 1, lift > 0]
        length = max(float(np.linalg.norm(way)), 1e-6 * size)
        right = np.cross(way, _UP) + np.array([1e-6 * size, 0, 0])
        bend = right / np.linalg.norm(right) * self.bend * (0.1 * length + 0.025 * size) + _UP * lift * length
        margin = min(0.035 * size / length, 0.25)
        along = np.linspace(margin, 1 - margin, points)[:, None]
        start = self.start + HOVER * size * (lift > 0)
        return np.asarray(start + along * way + 2 * along * (1 - along) * bend)

    def outline(self, size: float) -> Floats:
        """A flat polygon, as seen from above."""
        half_width = size * (0.001 + 0.0055 * self.weight)
        shaft, tip = _cut_back(self.curve(size, 0)[:, :2], 0.014 * size + 2.2 * half_width)
        heading = np.gradient(shaft, axis=0)
        aside = heading[:, ::-1] * [1, -1] / np.linalg.norm(heading, axis=1, keepdims=True).clip(1e-12)
        barb = aside[-1] * (0.005 * size + 1.6 * half_width)
        right, left = shaft + aside * half_width, shaft - aside * half_width
        return np.vstack([right, shaft[-1] + barb, tip, shaft[-1] - barb, left[::-1], right[0]])

    def solid(self, size: float) -> tuple[Floats, NDArray[np.intp]]:
        """The corners and triangles of a tube that ends in a cone."""
        radius, sides = size * (0.0007 + 0.0033 * self.weight), 6
        shaft, tip = _cut_back(self.curve(size, 0.35, 18), 0.014 * size + 3 * radius)
        spine = np.vstack([shaft, shaft[-1], tip])
        radii = np.array([*[radius] * len(shaft), 0.003 * size + 1.9 * radius, 0])
        heading = np.vstack([np.gradient(shaft, axis=0), *[tip - shaft[-1]] * 2])
        first = np.cross(heading, _UP + 1e-3)
        second = np.cross(heading, first)
        first, second = (v / np.linalg.norm(v, axis=1, keepdims=True).clip(1e-12) for v in (first, second))
        angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None]
        rings = first[:, None] * np.cos(angles) + second[:, None] * np.sin(angles)
        corners = (spine[:, None] + radii[:, None, None] * rings).reshape(-1, 3)
        here = np.arange(len(corners) - sides)
        beside = here - here % sides + (here + 1) % sides
        halves = [(here, beside, here + sides), (beside, beside + sides, here + sides)]
        return corners, np.hstack(halves).T


def _cut_back(curve: Floats, head: float) -> tuple[Floats, Floats]:
    """The curve without room for the head, and the tip."""
    to_go = np.linalg.norm(curve - curve[-1], axis=1)
    return curve[: max(int((to_go >= head).sum()), 2)], curve[-1]
