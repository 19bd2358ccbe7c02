"""The major items that spawn in each region."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield_plugins.movement.item_names import LANDMARKS
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.graphs import Labels

_SAME_SPOT = 0.05  # of the level's diagonal
# Dead players drop items anywhere, so an item spawns only where it is picked up again and again.
_LEAST_SHARE = 0.15  # of its pickups
_LEAST_PICKUPS = 3
_LEAST_PICKUPS_IF_RARE = 2
_RARE = 6  # pickups in all


def landmarks(located: pa.Table, waypoints: Floats, regions: Labels) -> list[list[str]]:
    """For each region, their names, the most telling first. All the events tell, also those that do not count."""
    found: list[list[str]] = [[] for _ in range(regions.max() + 1)]
    placed = located.select(["item", "waypoint"]).drop_null()
    for item, name in LANDMARKS.items():
        picked_up_at = placed.filter(pc.field("item") == item)["waypoint"].to_numpy()
        pickups = np.bincount(picked_up_at, minlength=len(waypoints))
        for region in set(_spawns(pickups, waypoints, regions)):
            found[region].append(name)
    return found


def _spawns(pickups: Indexes, waypoints: Floats, regions: Labels) -> Iterator[int]:
    """The region of each spot where one item spawns, given its pickups at each waypoint."""
    total = pickups.sum()
    least = max(_LEAST_PICKUPS_IF_RARE if total <= _RARE else _LEAST_PICKUPS, _LEAST_SHARE * total)
    radius = _SAME_SPOT * np.linalg.norm(np.ptp(waypoints, axis=0))
    left = pickups.copy()
    while left.any():
        spot = np.linalg.norm(waypoints - waypoints[left.argmax()], axis=1) <= radius
        if left[spot].sum() >= least:
            yield int(np.bincount(regions[spot], left[spot]).argmax())
        left[spot] = 0
