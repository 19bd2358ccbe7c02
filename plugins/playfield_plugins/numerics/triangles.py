"""Triangles as arrays of shape (n, 3, 3): each one's corners, and each corner's x, y and z."""

from collections.abc import Iterator

import numpy as np

from playfield_plugins.numerics.arrays import Floats, Indexes

CORNERS = [axis + corner for corner in "123" for axis in "xyz"]
"""The columns of a table of triangles."""
FLOOR_NORMAL = 0.7
"""The least upward part of a unit normal on which a player can stand."""
_BLOCK_POINTS = 1 << 18


def unit_normals(triangles: Floats) -> Floats:
    """Towards the side from which the corners run anticlockwise; zero for a triangle without area."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    return np.asarray(normals / np.where(lengths > 1e-9, lengths, np.inf))


def in_axes(points: Floats, axes: str) -> Floats:
    """With `axes` such as `x,-z,y`, which names the old axis that each new one is."""
    names = axes.split(",")
    return np.asarray(
        points[..., ["xyz".index(name[-1]) for name in names]] * [-1 if "-" in name else 1 for name in names]
    )


def ranges(counts: Indexes) -> tuple[Indexes, Indexes]:
    """For counts (2, 0, 3): the owners (0, 0, 2, 2, 2), and the numbers within each (0, 1, 0, 1, 2)."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def pierced(triangles: Floats, size: tuple[int, int]) -> Iterator[tuple[Indexes, Indexes, Floats]]:
    """Where lines along the third axis meet the triangles, in blocks: the first, second and third coordinates.

    There is a line at each pair of whole numbers from 0 to below `size`.
    """
    origin, first, second = triangles[:, 0], triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    area = first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]
    low = np.ceil(triangles[:, :, :2].min(axis=1)).clip(0, size).astype(np.intp)
    spans = ((np.floor(triangles[:, :, :2].max(axis=1)) + 1).clip(0, size).astype(np.intp) - low).clip(0)
    counts = spans.prod(axis=1) * (np.abs(area) > 1e-9)
    for block in np.split(np.arange(len(counts)), np.flatnonzero(np.diff(np.cumsum(counts) // _BLOCK_POINTS)) + 1):
        owner, number = ranges(counts[block])
        owner = block[owner]
        i, j = np.divmod(number, spans[owner, 1])
        i, j = i + low[owner, 0], j + low[owner, 1]
        across, up = i - origin[owner, 0], j - origin[owner, 1]
        u = (across * second[owner, 1] - up * second[owner, 0]) / area[owner]
        v = (up * first[owner, 0] - across * first[owner, 1]) / area[owner]
        inside = (u >= -1e-9) & (v >= -1e-9) & (u + v <= 1 + 1e-9)
        owner = owner[inside]
        yield i[inside], j[inside], origin[owner, 2] + u[inside] * first[owner, 2] + v[inside] * second[owner, 2]
