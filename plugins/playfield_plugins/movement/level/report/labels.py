"""Labels that keep clear of each other and of what is drawn, however small the figure is shown."""

from collections.abc import Sequence

import numpy as np

from playfield import View
from playfield.charts import INK, Spec, colour
from playfield_plugins.movement.level.report.frames import Frame, Size
from playfield_plugins.movement.level.report.ground import Name
from playfield_plugins.numerics.arrays import Floats

_WAYS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (0.7, 0.7), (-0.7, 0.7), (0.7, -0.7), (-0.7, -0.7)])
_SHIFTS = np.vstack([(0, 0), *(_WAYS * pixels for pixels in (14, 24, 36, 50, 66, 84))])
_NEAR, _BESIDE = _SHIFTS[: 1 + 3 * len(_WAYS)], _SHIFTS[1 + len(_WAYS) :]
_ZOOMS = (1, 2, 4)


def badge(region: int, size: int = 16) -> Spec:
    """An annotation that looks like the region's badge in the text."""
    return {
        "text": f"<b>\N{NO-BREAK SPACE}{region}\N{NO-BREAK SPACE}</b>",
        "showarrow": False,
        "font": {"color": "white", "size": size, "shadow": "0 0 3px rgba(0,0,0,0.55)"},
        "bgcolor": colour(region),
        "bordercolor": "white",
        "borderwidth": size / 10,
        "borderpad": size // 6,
    }


def caption(name: str) -> Spec:
    """An annotation for a place's name, readable on any colour."""
    font = {"color": INK, "size": 12, "shadow": "auto"}
    return {"text": View.plain(name).replace("\n", "<br>"), "showarrow": False, "font": font}


class Labels:
    """The annotations of one figure, placed in the order in which they are added.

    Numbers and tags are placed for a phone, so they lie apart on any screen. A name gets `fromScale`, the pixels
    to a unit of the level from which it has room; the page shows it from there on, as on a street map.
    """

    def __init__(self, frame: Frame, size: Size) -> None:
        self.annotations: list[Spec] = []
        self._frame, self._pixel, self._phone_pixel = frame, frame.pixel(size), frame.phone_pixel(size)
        self._middles = np.empty((0, 2))  # of the boxes that are taken, in the level's units
        self._halves = np.empty((0, 2))  # of their sizes, in pixels

    def avoid(self, points: Floats, radius: float = 4) -> None:
        self._take(points[:, :2], np.full((len(points), 2), radius))

    def region(self, region: int, at: Floats, size: int = 16, **more: str) -> None:
        half = np.array([0.35 * size * len(str(region)) + 0.65 * size, size])
        self._put(badge(region, size) | more, self._room(at, half, self._phone_pixel, _SHIFTS), half)

    def tag(self, text: str, at: Floats, look: Spec) -> None:
        """Beside the point, with a line to it."""
        half = np.array([4.0 * len(text) + 5, 11])
        middle = self._room(at, half, self._phone_pixel, _BESIDE)
        self._take(middle, half)
        ends = {"x": at[0], "y": at[1], "ax": middle[0], "ay": middle[1], "axref": "x", "ayref": "y"}
        line = {"arrowhead": 0, "arrowwidth": 1, "arrowcolor": INK}
        self.annotations.append(ends | line | {"text": text, "borderpad": 2} | look)

    def names(self, names: Sequence[Name]) -> None:
        """Those without room near by wait for the reader to zoom in."""
        for zoom in _ZOOMS:
            names = [name for name in names if not self._name(name, self._pixel / zoom)]

    def _name(self, name: Name, pixel: float) -> bool:
        """Whether it found room."""
        lines = name.text.split("\n")
        half = np.array([3.6 * max(map(len, lines)) + 2, 8.5 * len(lines)])
        middle = self._room(name.at, half, pixel, _NEAR)
        with np.errstate(divide="ignore"):
            clear_from = ((half + self._halves) / np.abs(middle - self._middles)).min(axis=1).max(initial=0)
        if clear_from * pixel > 1:
            return False
        inside_from = (half / np.minimum(middle - self._frame.low, self._frame.high - middle)).max()
        from_scale = 0.97 * max(clear_from, inside_from)
        shown = {"fromScale": float(f"{from_scale:.3g}"), "visible": bool(from_scale * self._pixel <= 1)}
        self._put(caption(name.text) | shown, middle, half)
        return True

    def _room(self, at: Floats, half: Floats, pixel: float, shifts: Floats) -> Floats:
        """The middle of the nearest box that covers nothing, or else of the one that covers least."""
        middles = (at[:2] + shifts * pixel).clip(self._frame.low + half * pixel, self._frame.high - half * pixel)
        overlaps = half + self._halves - np.abs(middles[:, None] - self._middles) / pixel
        covered = overlaps.clip(0).prod(axis=2) @ self._halves.prod(axis=1)  # rather a line than another label
        return np.asarray(middles[covered.argmin()])

    def _put(self, label: Spec, middle: Floats, half: Floats) -> None:
        self._take(middle, half)
        self.annotations.append(label | {"x": middle[0], "y": middle[1]})

    def _take(self, middles: Floats, halves: Floats) -> None:
        self._middles, self._halves = np.vstack([self._middles, middles]), np.vstack([self._halves, halves])
