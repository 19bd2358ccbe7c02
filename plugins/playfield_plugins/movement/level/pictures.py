"""From pictures of a level to its floor: whatever is not transparent or background."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree

from playfield_plugins.movement.level.cells import Cells, Floor, Grid
from playfield_plugins.movement.level.footsteps import Footsteps
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

SAME_COLOUR = 16  # of 255, in each channel
_LEAST_RIM_SHARE = 0.5
_PIXELS_ACROSS = 512


@dataclass(frozen=True, eq=False)
class Sheet:
    """One picture."""

    low: Floats
    high: Floats
    """The corners of the space that it shows."""
    colours: NDArray[np.int16]
    """By x, y and channel."""
    is_floor: Flags | None
    """By x and y. None for a picture that does not set floor apart, such as a screenshot or a line drawing."""

    @classmethod
    def of(cls, row: dict[str, Any]) -> "Sheet":
        picture = Image.open(io.BytesIO(base64.b64decode(row["image"].partition(",")[2]))).convert("RGBA")
        picture = picture.reduce(max(max(picture.size) // _PIXELS_ACROSS, 1))
        low = [row["left"], row["bottom"], -np.inf if row["from_z"] is None else row["from_z"]]
        high = [row["right"], row["top"], np.inf if row["to_z"] is None else row["to_z"]]
        colours = np.asarray(picture)[::-1].swapaxes(0, 1).astype(np.int16)
        return cls(np.array(low), np.array(high), colours, _foreground(colours))

    def holds(self, points: Floats) -> Flags:
        return np.asarray(((points >= self.low) & (points < self.high)).all(axis=1))

    def shows_floor(self, points: Floats, mirrored: tuple[int, ...] = ()) -> Flags:
        inside = self.holds(points)
        if self.is_floor is not None:
            inside[inside] = np.flip(self.is_floor, mirrored)[self.pixels_at(points[inside])]
        return inside

    def pixels_at(self, points: Floats) -> tuple[Indexes, Indexes]:
        """Of points that it holds."""
        size = self.colours.shape[:2]
        shares = (points[:, :2] - self.low[:2]) / (self.high - self.low)[:2]
        across, up = np.minimum((shares * size).astype(np.intp), np.subtract(size, 1)).T
        return across, up


def positions_of(steps: Footsteps) -> Floats:
    return np.column_stack([steps.grid.centres(steps.column), steps.z])


def _foreground(pixels: Any) -> Flags | None:
    is_drawn = pixels[..., 3] >= 128
    if is_drawn.mean() > 0.98:
        rim = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
        background = np.median(rim, axis=0)
        if (np.abs(rim - background).max(axis=1) <= SAME_COLOUR).mean() < _LEAST_RIM_SHARE:
            return None
        is_drawn = np.abs(pixels - background.astype(np.int16)).max(axis=2) > SAME_COLOUR
    is_lines = ndimage.minimum_filter(is_drawn, 5).sum() <= 0.3 * is_drawn.sum()
    return None if is_lines else is_drawn


def share_on_floor(sheets: Sequence[Sheet], steps: Footsteps, mirrored: tuple[int, ...] = ()) -> float:
    points = positions_of(steps)
    return steps.share(np.any([sheet.shows_floor(points, mirrored) for sheet in sheets], axis=0))


def share_by_chance(sheets: Sequence[Sheet], steps: Footsteps) -> float:
    """If the same time were spent anywhere within the tracks' bounding box."""
    centres = steps.grid.centres(steps.column)
    spread = np.arange(len(centres))[:, None] * [0.7548776662, 0.5698402910] % 1  # evenly, without chance
    points = np.column_stack([centres.min(axis=0) + spread * np.ptp(centres, axis=0), steps.z])
    return float(np.any([sheet.shows_floor(points) for sheet in sheets], axis=0).mean())


def pictured_floor(sheets: Sequence[Sheet], walked: Cells) -> Floor:
    """The walked floor, and the rest of what is drawn, at the height of the nearest that was walked."""
    grid, columns, heights = walked.grid, [walked.column], [walked.z]
    for sheet in sheets:
        own = walked.only((walked.z >= sheet.low[2]) & (walked.z < sheet.high[2]))
        height = np.clip(np.median(walked.z), sheet.low[2] + grid.side, sheet.high[2] - grid.side)
        others = np.setdiff1d(_all_columns(grid), own.column)
        others = others[sheet.shows_floor(np.column_stack([grid.centres(others), np.full(len(others), height)]))]
        columns.append(others)
        nearest = KDTree(own.positions[:, :2]).query(grid.centres(others))[1] if len(own) else None
        heights.append(np.full(len(others), height) if nearest is None else own.z[nearest])
    cells = Cells.merged(grid, np.concatenate(columns), np.concatenate(heights), gap=0)
    return Floor(cells=cells, links=cells.links(), origin="picture", reachable=np.ones(len(cells), bool))


def _all_columns(grid: Grid) -> Any:
    columns = grid.column(*np.indices(grid.size).reshape(2, -1))
    return columns[columns >= 0]
