"""A region's hub, where its number and its arrows go: well inside it, near its middle, and away from the others."""

from collections.abc import Iterable

import numpy as np
from scipy.spatial import KDTree

from playfield_plugins.movement.ground.report.ground import Ground, level_distances
from playfield_plugins.numerics.arrays import Floats, Indexes

_MOST_SPOTS_TRIED = 300
# A spot is well inside if its region fills a circle of the larger of these radii.
_INSIDE_SIDES = 3.1
_INSIDE_SHARE = 0.03  # of the level's width
_CLEAR_SHARE = 0.035  # of the level's width: the room that a number takes
_CROWDING_COST = 3  # beside that of being as far from the middle


def hubs_of(
    ground: Ground, regions: Indexes, width: float, least_share: float, clear_of: Iterable[Floats] = ()
) -> dict[int, Floats]:
    """`regions` has each cell's. Those with less than `least_share` of the floor get none."""
    present, cells = np.unique(regions[regions > 0], return_counts=True)
    present = present[cells >= least_share * cells.sum()]
    apart = 0.5 * width / max(len(present), 1) ** 0.5
    reach = max(_INSIDE_SIDES * ground.side, _INSIDE_SHARE * width)

    hubs: dict[int, Floats] = {}
    for region in present.tolist():
        own = ground.positions[regions == region]
        spots = own[:: len(own) // _MOST_SPOTS_TRIED + 1]
        from_above = KDTree(own[:, :2])
        around = from_above.query_ball_point(spots[:, :2], reach, return_length=True)
        cost = level_distances(spots, own.mean(axis=0)) - apart * around / around.max()
        for hub in hubs.values():
            cost += _CROWDING_COST * (apart - level_distances(spots, hub)).clip(0)
        for point in clear_of:
            cost += width * (np.hypot(*(spots[:, :2] - point).T) < _CLEAR_SHARE * width)
        hubs[region] = spots[cost.argmin()]
    return hubs
