"""A grid on each floor, laid out from the play alone."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from playfield_plugins.movement.ground.heat_grid import floor_cuts
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.graphs import Graph

_CELLS_ACROSS, _MARGIN = 32, 16  # what strays beyond the margin counts at its edge
_STOREY_SECONDS = 0.4
_WIDTH = _CELLS_ACROSS + 2 * _MARGIN


@dataclass(frozen=True)
class Grid:
    """Only the cells that hold one of the points that it was made from."""

    side: float
    floor: Indexes
    centres: Floats
    """x and y."""
    neighbours: Graph
    """One for each cell and the eight around it."""

    @classmethod
    def over(cls, points: Floats, speed: float) -> tuple["Grid", Indexes]:
        """The grid, and each point's cell."""
        low, high = np.quantile(points, [0.001, 0.999], axis=0)
        side = float(max(*(high - low)[:2], 1e-9) / _CELLS_ACROSS)
        counts, edges = np.histogram(points[:, 2].clip(low[2], high[2]), 200)
        cuts = floor_cuts(edges[:-1][counts > 0], counts[counts > 0].astype(float), _STOREY_SECONDS * speed)
        corner = low[:2] - _MARGIN * side
        column, row = ((points[:, :2] - corner) // side).clip(0, _WIDTH - 1).astype(int).T
        shape = (len(cuts) + 1, _WIDTH, _WIDTH)
        keys = np.ravel_multi_index((np.searchsorted(cuts, points[:, 2]), column, row), shape)
        occupied, cell = np.unique(keys, return_inverse=True)
        places = np.column_stack(np.unravel_index(occupied, shape))
        first, second = cKDTree(places * (2, 1, 1)).query_pairs(1, p=np.inf, output_type="ndarray").T
        touching = sparse.csr_array((np.ones(len(first)), (first, second)), shape=(len(places),) * 2)
        neighbours = sparse.csr_array(touching + touching.T + sparse.eye_array(len(places)))
        return cls(side, places[:, 0] + 1, corner + (places[:, 1:] + 0.5) * side, neighbours), cell
