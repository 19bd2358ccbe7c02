"""The directed affinities between clusters of waypoints, from the observed movement alone."""

import numpy as np

from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.graphs import Graph, Labels, between_clusters, row_shares


def affinities(counts: Graph, seconds: Floats, labels: Labels) -> tuple[Floats, Floats]:
    """The raw affinities, in moves a minute, and each row as probabilities.

    Between two clusters it is the rate of crossings. A cluster's affinity to itself counts a move for each mean
    stay's worth of time in it, so its probability is a half if players stay as long there as elsewhere.
    """
    moves, time = between_clusters(counts, labels), np.bincount(labels, seconds)
    np.fill_diagonal(moves, 0)
    np.fill_diagonal(moves, max(moves.sum(), 1) * time / time.sum())
    return moves * 60 / time.sum(), row_shares(moves)


def reach(positions: Floats, seconds: Floats) -> float:
    """The factor for one player's raw affinities: under 1 for those who keep to less than half the level's breadth.

    Their own clusters are only parts of one spot, and shuffling between those is no traffic.
    """
    own = np.cov(positions.T, aweights=seconds, ddof=0).trace()
    return float(min(1, 4 * own / positions.var(axis=0).sum()))
