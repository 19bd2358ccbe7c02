"""The shapes of traffic arrows. Each bends to its right, so that the two directions of a route lie apart."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from playfield_plugins.numerics.arrays import Floats

_UP = np.array([0.0, 0.0, 1.0])
_BENDS, _SHORTENINGS = (1, 0.4, 1.7, 2.5, 3.4), (1, 1.5, 2)
_POINTS = 40
_HEAD, _GAP, _LABEL_GAP = 0.025, 0.02, 0.036  # of the figure's size
HOVER = 0.025 * _UP  # of the level's size: in 3-D, arrows and numbers float clear of steps and low roofs


@dataclass(frozen=True)
class Arrow:
    start: Floats
    end: Floats
    weight: float
    """From 0 to 1, as a share of the busiest route."""
    text: str
    bend: float = 1
    short: float = 1
    """How far before the label it ends, as a multiple of the usual."""

    def curve(self, size: float, lift: float, points: int = 25) -> Floats:
        """Points along the arrow, stopping short of both labels. `size` is that of the figure, in the level's units."""
        way = (self.end - self.start) * [1, 1, lift > 0]
        length = max(float(np.linalg.norm(way)), 1e-6 * size)
        right = np.array([way[1] + 1e-6 * size, -way[0], 0])
        right /= np.linalg.norm(right)
        bend = right * self.bend * (0.1 * length + 0.015 * size) + _UP * lift * length
        first, last = (min(0.04 * size * times / length, 0.3) for times in (1, self.short))
        along = np.linspace(first, 1 - last, points)[:, None]
        start = self.start + 0.007 * size * right + HOVER * size * (lift > 0)
        return np.asarray(start + along * way + 2 * along * (1 - along) * bend)

    def outline(self, size: float) -> Floats:
        """A flat polygon, as seen from above."""
        half_width = size * (0.0013 + 0.0045 * self.weight)
        shaft, tip = _cut_back(self.curve(size, 0)[:, :2], 0.014 * size + 2.2 * half_width)
        heading = np.gradient(shaft, axis=0)
        aside = heading[:, ::-1] * [1, -1] / np.linalg.norm(heading, axis=1, keepdims=True).clip(1e-12)
        barb = aside[-1] * (0.005 * size + 1.4 * half_width)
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


def kept_apart(arrows: list[Arrow], labels: Floats, size: float) -> list[Arrow]:
    """Each in turn bent and shortened as little as keeps it off the labels and the other arrows, seen from above.

    Shafts may have to cross, so it is the heads that count most. A second round lets the first arrows give way too.
    """
    choices = [
        [replace(one, bend=bend, short=short) for short, bend in product(_SHORTENINGS, _BENDS)] for one in arrows
    ]
    curves = [np.array([choice.curve(size, 0, _POINTS)[:, :2] for choice in own]) / size for own in choices]
    to_go = [np.linalg.norm(own - own[:, -1:], axis=2) for own in curves]
    weights = [np.where(left < _HEAD, 8.0, 1.0) * left[:, :1] for left in to_go]
    awkwardness = np.array([0.03 * abs(bend - 1) + 0.05 * short for short, bend in product(_SHORTENINGS, _BENDS)])
    chosen: dict[int, int] = {}
    for arrow in 2 * [*range(len(arrows))]:
        points = curves[arrow].reshape(-1, 2)
        crowding = 20 * (_LABEL_GAP - cdist(points, labels[:, :2] / size)).clip(0).sum(axis=1)
        for other in chosen.keys() - {arrow}:
            crowding += (_GAP - cdist(points, curves[other][chosen[other]])).clip(0) @ weights[other][chosen[other]]
        costs = (crowding.reshape(weights[arrow].shape) * weights[arrow]).sum(axis=1)
        chosen[arrow] = int((costs + awkwardness).argmin())
    return [own[chosen[arrow]] for arrow, own in enumerate(choices)]


def _cut_back(curve: Floats, head: float) -> tuple[Floats, Floats]:
    """The curve without room for the head, and the tip."""
    to_go = np.linalg.norm(curve - curve[-1], axis=1)
    return curve[: max(int((to_go >= head).sum()), 2)], curve[-1]
