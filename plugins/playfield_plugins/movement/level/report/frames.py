"""The part of the ground that a figure shows, and the room that it has on the page."""

from dataclasses import dataclass
from typing import NamedTuple

from playfield import View
from playfield_plugins.numerics.arrays import Floats


class Size(NamedTuple):
    """The most pixels that a figure gets on a wide page."""

    width: int
    height: int


COVER, WHOLE, HALF, THIRD, SMALL = Size(660, 520), Size(1150, 600), Size(560, 620), Size(370, 460), Size(200, 260)
_PHONE = Size(340, 520)


def y_runs_down(view: View) -> bool:
    return bool(view.values.get("y_runs_down"))


@dataclass(frozen=True, eq=False)
class Frame:
    low: Floats
    high: Floats
    y_runs_down: bool = False
    """As Unreal's and Godot's levels are seen from above."""

    @property
    def bottom_and_top(self) -> list[float]:
        return [self.high[1], self.low[1]] if self.y_runs_down else [self.low[1], self.high[1]]

    @property
    def shape(self) -> float:
        """Its width over its height."""
        across, along = self.high - self.low
        return float(across / along)

    @property
    def is_wide(self) -> bool:
        """So that nothing should stand beside it."""
        return self.shape > 1.3

    def pixel(self, size: Size) -> float:
        """One pixel's length in the level."""
        return float(((self.high - self.low) / size).max())

    def card(self, size: Size) -> int:
        """The least width for each of several figures in a row. More of a long level fit side by side."""
        return round(max(0.8 * min(size.width, size.height * self.shape), 160))

    def phone_pixel(self, size: Size) -> float:
        return max(self.pixel(size), self.pixel(_PHONE))
