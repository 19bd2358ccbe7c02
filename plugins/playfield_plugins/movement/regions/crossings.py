"""Each move across a border, with the unit of play in which it was made."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from playfield_plugins.movement.stretches import totals
from playfield_plugins.movement.waypoints.units import units_of
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes


@dataclass(frozen=True)
class Crossings:
    source: Indexes
    """A waypoint, as is the target."""
    target: Indexes
    on_foot: Flags
    unit: Indexes
    minutes: Floats
    """Of play, in each unit."""
    noun: str

    @classmethod
    def of(cls, stays: pa.Table) -> "Crossings":
        units = units_of(stays["recording"], stays["time"])
        minutes = totals(units.of_row, stays["seconds"]) / 60
        arrivals = np.asarray(stays["moved"]) & np.asarray(stays["enters"])
        return cls(
            source=stays["source"].to_numpy()[arrivals],
            target=stays["waypoint"].to_numpy()[arrivals],
            on_foot=~np.asarray(stays["teleport"])[arrivals],
            unit=units.of_row[arrivals],
            minutes=minutes,
            noun=units.noun,
        )

    def by_unit(self, chosen: Flags) -> Floats:
        return totals(self.unit, chosen, len(self.minutes))
