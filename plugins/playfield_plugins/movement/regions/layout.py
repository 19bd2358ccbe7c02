"""The waypoint graph as arrays, and a fit's labels as regions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from playfield import Factorization, Features
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.graphs import Graph, Labels, graph_of, strays_rejoined
from playfield_plugins.numerics.rows import positions_in

_LEAST_MOVES_PER_WAYPOINT = 4
_LARGEST_STRAY = 0.4  # of a region's waypoints


@dataclass(frozen=True)
class Layout:
    positions: NDArray[np.float64]
    seconds: NDArray[np.float64]
    counts: Graph
    teleports: Graph
    similarity: str | None = None
    y_runs_down: bool = False

    @classmethod
    def of(cls, features: Features) -> "Layout":
        moves, size = features.tables["transitions"], len(features.rows)
        counts, teleports = (
            graph_of(moves["source"], moves["target"], moves[name], size) for name in ("count", "teleports")
        )
        seconds = features.rows["seconds"].to_numpy()
        similarity, y_runs_down = features.values.get("similarity"), features.values.get("y_runs_down", False)
        return cls(positions_in(features.rows), seconds, counts, teleports, similarity, y_runs_down)

    def regions(self, fit: Factorization) -> tuple[Labels, Labels]:
        """Each waypoint's region from 0, in order of time spent; and each region's cluster in the fit.

        A waypoint that the fit gives no weight at all joins the nearest one that has some. The drift of
        `diffusion` can reach through a wall, so what it leaves cut off goes to the region that one can walk to.
        """
        assert fit.labels is not None
        labels = np.array(fit.labels)
        if fit.loadings is not None and (placed := fit.loadings.any(axis=1)).any():
            labels[~placed] = labels[placed][nearest(self.positions[~placed], self.positions[placed])]
            if self.similarity == "diffusion":
                labels = strays_rejoined(self.counts, labels, _LARGEST_STRAY)
        clusters, labels = np.unique(labels, return_inverse=True)
        order = np.argsort(-np.bincount(labels, self.seconds), kind="stable")
        return np.argsort(order)[labels], clusters[order]

    @property
    def has_little_play(self) -> bool:
        return bool(self.counts.sum() < _LEAST_MOVES_PER_WAYPOINT * len(self.seconds))

    def centre(self, members: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Where players are on average when at these waypoints."""
        return np.asarray(np.average(self.positions[members], axis=0, weights=self.seconds[members] + 1e-9))
