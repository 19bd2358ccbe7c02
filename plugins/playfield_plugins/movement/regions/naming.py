"""What to call a region: after the best item that is picked up there, or else after where it lies."""

from collections import Counter

import numpy as np
import pyarrow.compute as pc

from playfield import Dataset
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.graphs import Labels
from playfield_plugins.numerics.rows import positions_in

# Items that players name places after, the most telling first.
_LANDMARKS = {
    "flag_red": "red flag",
    "flag_blue": "blue flag",
    "armor_red": "red armour",
    "health_mega": "mega health",
    "quad_damage": "quad damage",
    "battle_suit": "battle suit",
    "weapon_railgun": "railgun",
    "weapon_bfg": "BFG",
    "armor_yellow": "yellow armour",
    "weapon_rocket_launcher": "rocket launcher",
    "weapon_lightning_gun": "lightning gun",
    "weapon_grenade_launcher": "grenade launcher",
    "weapon_plasma_gun": "plasma gun",
    "weapon_shotgun": "shotgun",
    "armor_green": "green armour",
}
_COMPASS = ("east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east")


def landmarks(data: Dataset, layout: Layout, regions: Labels) -> list[list[str]]:
    """For each region, the major items that spawn in it.

    Dead players drop items anywhere, so an item counts only where it is picked up again and again.
    """
    pickups: Counter[tuple[str, int]] = Counter()
    if events := data.table("events", ["item", "x", "y", "z"]):
        placed = events.filter(pc.field("item").isin(list(_LANDMARKS)) & pc.field("x").is_valid())
        waypoints = nearest(positions_in(placed), layout.positions)
        pickups.update(zip(placed["item"].to_pylist(), waypoints.tolist(), strict=True))
    found: list[list[str]] = [[] for _ in range(regions.max() + 1)]
    close = 0.05 * np.linalg.norm(np.ptp(layout.positions, axis=0))
    for item, name in _LANDMARKS.items():
        counts = np.array([pickups[item, waypoint] for waypoint in range(len(regions))])
        least = max(2 if counts.sum() <= 6 else 3, 0.15 * counts.sum())
        while counts.any():
            spot = np.linalg.norm(layout.positions - layout.positions[counts.argmax()], axis=1) <= close
            region = np.bincount(regions[spot], counts[spot]).argmax()
            if counts[spot].sum() >= least and name not in found[region]:
                found[region].append(name)
            counts[spot] = 0
    return found


def whereabouts(layout: Layout, regions: Labels) -> list[str]:
    """Such as `upper north-east`. North is at the top of the plan."""
    low, high = np.quantile(layout.positions, [0.02, 0.98], axis=0)
    reach = max(*(high - low)[:2], 1e-12) / 2
    has_floors = high[2] - low[2] > 0.15 * reach
    places = []
    for region in range(regions.max() + 1):
        east, north, up = layout.centre(regions == region) - (low + high) / 2
        north = -north if layout.y_runs_down else north
        direction = _COMPASS[round(np.arctan2(north, east) / np.pi * 4) % 8]
        height = up / (high[2] - low[2]) if has_floors else 0
        storey = "upper " if height > 0.15 else "lower " if height < -0.15 else ""
        places.append(storey + (direction if np.hypot(east, north) > 0.25 * reach else "centre"))
    return places


def region_names(items: list[list[str]], places: list[str]) -> list[str]:
    """The best landmark that no other region has; failing that, a shared one with the place; or the place."""
    holders = Counter(item for found in items for item in found)
    names = []
    for found, place in zip(items, places, strict=True):
        own = [item for item in found if holders[item] == 1]
        shared = [f"{place.split()[-1]} {item}" for item in found]
        names.append([*own, *shared, place][0])
    names = [name if names.count(name) == 1 else place for name, place in zip(names, places, strict=True)]
    return [
        _lettered(name, names[:index].count(name)) if names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]


def _lettered(name: str, copy: int) -> str:
    """Letters, since a number would be taken for the region's own."""
    return f"{name} {chr(ord('A') + copy % 26) * (copy // 26 + 1)}"
