"""A division of the level that takes no random start, so that a verdict on it is the same under every seed."""

import numpy as np

from playfield_plugins.numerics.arrays import Floats, Indexes

_ZONES = 12
_STRETCHED = np.array([1, 1, 2])  # storeys lie closer than rooms do


def zones(positions: Floats, speed: float) -> Indexes:
    """Halve the zone with the most play times length across its longest side, unless a second's run crosses it."""
    zone = np.zeros(len(positions), int)
    boxes = [_box(positions)]
    while len(boxes) < _ZONES:
        sides = np.array([(high - low) * _STRETCHED for low, high in boxes])
        worth = np.bincount(zone) * sides.max(axis=1) * (sides.max(axis=1) > speed)
        if not worth.any():
            break
        widest = int(worth.argmax())
        axis = sides[widest].argmax()
        zone[(zone == widest) & (positions[:, axis] > boxes[widest][:, axis].mean())] = len(boxes)
        boxes[widest] = _box(positions[zone == widest])
        boxes.append(_box(positions[zone == len(boxes)]))
    return zone


def _box(positions: Floats) -> Floats:
    """The lowest and highest corner, without stray samples."""
    return np.asarray(np.quantile(positions, [0.02, 0.98], axis=0))
