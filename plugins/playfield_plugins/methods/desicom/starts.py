"""Where DESICOM starts from. Each start has one positive loading in each row, which keeps R non-negative."""

from collections.abc import Iterator

import numpy as np

from playfield_plugins.methods.desicom.sweeps import Model
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.compiled import kernel
from playfield_plugins.numerics.graphs import Graph, leading_eigenvectors


def starting_models(similarity: Graph, k: int, count: int, seed: int) -> Iterator[Model]:
    """Rows grouped by their direction in k to k + 2 leading eigenvectors; every fourth start is random."""
    random, size = np.random.default_rng(seed), similarity.shape[0]
    _, vectors = leading_eigenvectors((similarity + similarity.T).astype(np.float32), min(k + 2, size))
    for start in range(count):
        if start % 4 == 3:
            yield random_model(size, k, random)
            continue
        rows = vectors[:, : k + start % 4].astype(float, order="C")
        loadings = np.linalg.norm(rows, axis=1)
        labels = np.zeros(size, np.int64)
        _group_by_direction(rows, loadings, random.random(k), np.zeros((k, rows.shape[1])), np.empty(size), labels)
        yield _model(labels, loadings + 1e-3 * loadings.max(), k, random)


def random_model(size: int, k: int, random: np.random.Generator) -> Model:
    return _model(random.integers(k, size=size), random.random(size) + 0.1, k, random)


def _model(labels: Indexes, loadings: Floats, k: int, random: np.random.Generator) -> Model:
    for empty in np.flatnonzero(np.bincount(labels, minlength=k) == 0):
        labels[random.choice(np.flatnonzero(np.bincount(labels)[labels] > 1))] = empty
    return Model(labels, loadings, np.zeros((k, k)))


@kernel
def _group_by_direction(
    rows: Floats, lengths: Floats, draws: Floats, centres: Floats, misfit: Floats, labels: Indexes
) -> None:
    """Spherical k-means in which long rows count more, seeded like k-means++."""
    size, width = rows.shape
    for row in range(size):
        misfit[row] = lengths[row] ** 2
    for cluster in range(len(centres)):
        remaining = 0.0
        for row in range(size):
            remaining += misfit[row]
        remaining *= draws[cluster]
        chosen = 0
        while chosen < size - 1 and remaining >= misfit[chosen]:
            remaining -= misfit[chosen]
            chosen += 1
        for axis in range(width):
            centres[cluster, axis] = rows[chosen, axis] / (lengths[chosen] + 1e-300)
        for row in range(size):
            along = 0.0
            for axis in range(width):
                along += rows[row, axis] * centres[cluster, axis]
            misfit[row] = min(misfit[row], max(lengths[row] * (lengths[row] - along), 0.0))

    for _ in range(15):
        changes = 0
        for row in range(size):
            best, most = 0, -np.inf
            for cluster in range(len(centres)):
                along = 0.0
                for axis in range(width):
                    along += rows[row, axis] * centres[cluster, axis]
                if along > most:
                    best, most = cluster, along
            changes += best != labels[row]
            labels[row] = best
        if not changes:
            return
        for cluster in range(len(centres)):
            for axis in range(width):
                centres[cluster, axis] *= 1e-9  # an empty cluster keeps its direction
        for row in range(size):
            for axis in range(width):
                centres[labels[row], axis] += lengths[row] * rows[row, axis]
        for cluster in range(len(centres)):
            length = 1e-300
            for axis in range(width):
                length += centres[cluster, axis] ** 2
            for axis in range(width):
                centres[cluster, axis] /= np.sqrt(length)
