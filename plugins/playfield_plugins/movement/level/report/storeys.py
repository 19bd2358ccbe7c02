"""The storeys that a level is drawn in, so that no floor hides another."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from playfield.charts import Spec
from playfield_plugins.movement.level.report.ground import Ground, is_between
from playfield_plugins.numerics.arrays import Flags, Floats

_NAMES = {2: ("Lower", "Upper"), 3: ("Lower", "Middle", "Upper"), 4: ("Bottom", "Lower", "Upper", "Top")}
_LEAST_UNCOVERED = 0.04  # of the floor, for a further storey to be worth its figures
_HEIGHTS_TRIED = 100


class Storey(NamedTuple):
    name: str = ""
    from_z: float | None = None
    to_z: float | None = None

    def holds(self, heights: Floats) -> Flags:
        return is_between(heights, self.from_z, self.to_z)


WHOLE_LEVEL = Storey()


def storeys_of(level: Ground, pictures: Sequence[Spec]) -> list[Storey]:
    """From the top: those of an overview's pictures, or else cut where floor lies over floor."""
    if len(pictures) > 1:
        lowest_first = sorted(pictures, key=lambda row: -np.inf if row["from_z"] is None else row["from_z"])
        names = ["Main" if row["floor"] == "default" else row["floor"].capitalize() for row in lowest_first]
        cuts = [row["from_z"] for row in lowest_first[1:]]
    elif cuts := _cuts(level):
        names = list(_NAMES[len(cuts) + 1])
    else:
        return [WHOLE_LEVEL]
    spans = pairwise([None, *cuts, None])
    return [Storey(f"{name} floor", *span) for name, span in zip(names, spans, strict=True)][::-1]


def _cuts(level: Ground) -> list[float]:
    """Each uncovers as much hidden floor as it can, and keeps away from heights at which much floor lies."""
    order = np.lexsort((level.positions[:, 2], *level.squares.T))
    z, is_covered = level.positions[order, 2], ~np.diff(level.squares[order], axis=0).any(axis=1)
    heights = np.linspace(z.max(), z.min(), _HEIGHTS_TRIED)
    uncovers = (z[:-1][is_covered, None] < heights) & (heights < z[1:][is_covered, None] - level.side)
    cut_through = np.array([np.sum(np.abs(z - height) < level.side) for height in heights])
    cuts: list[float] = []
    while len(cuts) + 1 < max(_NAMES):
        best = (uncovers.sum(axis=0) - 0.25 * cut_through).argmax()
        if uncovers[:, best].sum() < _LEAST_UNCOVERED * len(level):
            break
        cuts.append(float(heights[best]))
        uncovers = uncovers[~uncovers[:, best]]
    return sorted(cuts)
