"""CH-NMF's candidates: the rows that are corners of the data's hull in some plane of two principal axes."""

from itertools import combinations

import numpy as np

from playfield_plugins.numerics.arrays import Floats, Indexes, Matrix, blocks, squared_lengths
from playfield_plugins.numerics.compiled import helper, kernel

_VARIANCE_KEPT = 0.95
_SCOUTS = 1000  # remote rows, and as many ordinary ones, whose hull rules out most of the others


def hull_candidates(matrix: Matrix, max_dimensions: int) -> tuple[Indexes, int]:
    """Distinct rows, and how many axes were used.

    The paper keeps the axes that explain 95% of the variance. One outlier can make that a single
    axis, with no plane, and a flat spectrum dozens; so at least two are used, and at most `max_dimensions`.
    """
    scores = _whitened_scores(matrix, max_dimensions)
    found = [scores.argmin(axis=1), scores.argmax(axis=1), np.zeros(int(not len(scores)), int)]
    scouts = np.arange(scores.shape[1])
    if len(scouts) > 2 * _SCOUTS:
        remote = np.argpartition(squared_lengths(scores.T), -_SCOUTS)[-_SCOUTS:]
        scouts = np.unique(np.concatenate([remote, scouts[:: len(scouts) // _SCOUTS], *found]))
    outside = np.empty(scores.shape[1], np.intp)
    for x, y in combinations(scores, 2):
        corners = planar_hull(x, y, scouts)
        if len(scouts) < len(x):
            count = _find_outside(x, y, x[corners], y[corners], outside)
            corners = planar_hull(x, y, np.concatenate([corners, outside[:count]]))
        found.append(corners)
    rows = np.unique(np.concatenate(found))
    return rows[np.sort(np.unique(matrix[rows], axis=0, return_index=True)[1])], len(scores)


def planar_hull(x: Floats, y: Floats, among: Indexes) -> Indexes:
    """The corners, anticlockwise from the leftmost. Repeated points and points on an edge are none."""
    order = among[np.lexsort((y[among].round(9), x[among].round(9)))]
    corners = np.empty(2 * len(order), np.intp)
    return corners[: _monotone_chain(x, y, order, corners)]


def _whitened_scores(matrix: Matrix, max_dimensions: int) -> Floats:
    """Of shape (axes, rows)."""
    count, width = matrix.shape
    guess = np.asarray(matrix[:: max(count // 5000, 1)].mean(axis=0, dtype=np.float64))
    sums, scatter = np.zeros(width), np.zeros((width, width))
    for _, block in blocks(matrix):
        centred = block - guess
        sums += np.ones(len(block)) @ centred
        scatter += centred.T @ centred
    variances, axes = np.linalg.eigh(scatter / count - np.outer(sums, sums) / count**2)
    variances, axes = variances[::-1].clip(0), axes[:, ::-1]
    wanted = int(np.searchsorted(np.cumsum(variances), _VARIANCE_KEPT * variances.sum())) + 1
    rank = int(np.sum(variances > 1e-13 * variances[0] + 1e-28 * (guess @ guess)))
    used = min(max(wanted, 2), max_dimensions, rank)
    projection, scores = (axes[:, :used] / np.sqrt(variances[:used])).T.copy(), np.empty((used, count))
    for rows, block in blocks(matrix):
        scores[:, rows] = projection @ block.T
    scores -= (projection @ (guess + sums / count))[:, None]
    return scores


@helper
def _turn(x0: float, y0: float, x1: float, y1: float, x2: float, y2: float) -> float:
    """Positive if the path through the three points bends left."""
    return (x1 - x0) * (y2 - y0) - (y1 - y0) * (x2 - x0)


@kernel
def _monotone_chain(x: Floats, y: Floats, order: Indexes, corners: Indexes) -> int:
    count = 0
    for half in range(2):
        floor = count
        for step in range(len(order)):
            point = order[len(order) - 1 - step if half else step]
            while count >= floor + 2:
                a, b = corners[count - 2], corners[count - 1]
                span = abs(x[point] - x[a]) + abs(y[point] - y[a])
                if _turn(x[a], y[a], x[b], y[b], x[point], y[point]) > 1e-11 * span:
                    break
                count -= 1
            corners[count] = point
            count += 1
        count -= 1  # each half ends where the other starts
    return max(count, 1)


@kernel
def _find_outside(x: Floats, y: Floats, corner_x: Floats, corner_y: Floats, outside: Indexes) -> int:
    """List the points outside a convex polygon. Most are ruled out by a circle about the origin."""
    sides, radius = len(corner_x), np.inf
    for a in range(sides):
        b = (a + 1) % sides
        length = np.hypot(corner_x[b] - corner_x[a], corner_y[b] - corner_y[a]) + 1e-300
        radius = min(radius, _turn(corner_x[a], corner_y[a], corner_x[b], corner_y[b], 0.0, 0.0) / length)
    inner, count = max(radius, 0.0) ** 2, 0
    for point in range(len(x)):
        if x[point] ** 2 + y[point] ** 2 >= inner:
            least = _turn(corner_x[-1], corner_y[-1], corner_x[0], corner_y[0], x[point], y[point])
            for a in range(sides - 1):
                turn = _turn(corner_x[a], corner_y[a], corner_x[a + 1], corner_y[a + 1], x[point], y[point])
                least = min(least, turn)
            outside[count] = point
            count += least < 0 or sides < 3
    return count
