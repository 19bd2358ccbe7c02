"""Labels that keep clear of each other and of what is drawn."""

import numpy as np

from playfield import View
from playfield.charts import INK, Spec, colour
from playfield_plugins.numerics.arrays import Floats

_WAYS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (0.7, 0.7), (-0.7, 0.7), (0.7, -0.7), (-0.7, -0.7)])
_SHIFTS = np.vstack([(0, 0), *(_WAYS * pixels for pixels in (14, 24, 36, 50))])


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
    """The annotations of one figure, placed in the order in which they are added."""

    def __init__(self, pixel: float, low: Floats, high: Floats) -> None:
        """`pixel` is one pixel's length in the level; `low` and `high` are the corners of the frame."""
        self.annotations: list[Spec] = []
        self._pixel, self._low, self._high = pixel, low / pixel, high / pixel
        self._taken = np.empty((0, 4))  # the middle and half the size of each box, in pixels

    def avoid(self, points: Floats, radius: float = 4) -> None:
        boxes = np.column_stack([points[:, :2] / self._pixel, np.full((len(points), 2), radius)])
        self._taken = np.vstack([self._taken, boxes])

    def region(self, region: int, at: Floats, size: int = 16, **more: str) -> None:
        self._put(badge(region, size) | more, self._room(at, np.full(2, 0.85 * size))[0])

    def name(self, name: str, at: Floats) -> None:
        """Left out if there is no room near by."""
        lines = name.split("\n")
        half = np.array([3.4 * max(map(len, lines)) + 2, 8 * len(lines)])
        box, is_clear = self._room(at, half, _SHIFTS[: 1 + 3 * len(_WAYS)])
        if is_clear:
            self._put(caption(name), box)

    def tag(self, text: str, at: Floats, look: Spec) -> None:
        """Beside the point, with a line to it."""
        box, _ = self._room(at, np.array([4.0 * len(text) + 7, 11]), _SHIFTS[1 + len(_WAYS) :])
        self._taken = np.vstack([self._taken, box])
        right, up = box[:2] - at[:2] / self._pixel
        line = {"x": at[0], "y": at[1], "ax": right, "ay": -up, "arrowhead": 0, "arrowwidth": 1, "arrowcolor": INK}
        self.annotations.append(line | {"text": text, "borderpad": 2} | look)

    def _room(self, at: Floats, half: Floats, shifts: Floats = _SHIFTS) -> tuple[Floats, bool]:
        """The nearest box that covers nothing, or else the one that covers least."""
        middles = (at[:2] / self._pixel + shifts).clip(self._low + half, self._high - half)
        overlaps = half + self._taken[:, 2:] - np.abs(middles[:, None] - self._taken[:, :2])
        covered = overlaps.clip(0).prod(axis=2).sum(axis=1)
        return np.append(middles[covered.argmin()], half), bool(covered.min() == 0)

    def _put(self, label: Spec, box: Floats) -> None:
        self._taken = np.vstack([self._taken, box])
        self.annotations.append(label | {"x": box[0] * self._pixel, "y": box[1] * self._pixel})
