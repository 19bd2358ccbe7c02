"""DESICOM's compiled inner loop. A is held as one label and one loading for each row.

With A's columns at unit length, the best R is AᵀSA and the loss is ‖S‖² - ‖R‖². S has unit norm
here. A sweep costs O(edges + n k²).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from playfield_plugins.common.compiled import helper, kernel

Floats = NDArray[np.float64]
Indexes = NDArray[np.int64]


class Edges(NamedTuple):
    """For each row, its links in either direction, without the diagonal."""

    starts: Indexes
    others: Indexes
    outward: Floats  # S[row, other]
    inward: Floats  # S[other, row]
    diagonal: Floats


class Model(NamedTuple):
    labels: Indexes
    loadings: Floats
    affinity: Floats


@helper
def best_loading(quartic: float, quadratic: float, pull: float) -> float:
    """The a ≥ 0 that minimises quartic·a⁴ + quadratic·a² - 2·pull·a, for quartic ≥ 0 and pull ≥ 0."""
    if quadratic > 0 and quartic * pull * pull <= 1e-14 * quadratic**3:
        return pull / quadratic
    if quartic <= 0:
        return 0.0
    # The largest root of a³ + 3pa - 2q, in forms that do not cancel.
    p, q = quadratic / (6 * quartic), pull / (4 * quartic)
    discriminant = q * q + p * p * p
    if discriminant < 0:
        return 2 * math.sqrt(-p) * math.cos(math.acos(min(q / math.sqrt(-p * p * p), 1.0)) / 3)
    root = (q + math.sqrt(discriminant)) ** (1 / 3)
    return float(2 * q / (root * root + p + (p / root) ** 2)) if root > 0 else 0.0


@helper
def _update_affinity(edges: Edges, model: Model, mass: Floats, members: Floats) -> float:
    """Scale A's columns to unit length, set R = AᵀSA, and give the loss."""
    labels, loadings, affinity = model
    k = len(affinity)
    for cluster in range(k):
        mass[cluster] = members[cluster] = 0
        for other in range(k):
            affinity[cluster, other] = 0
    for row in range(len(labels)):
        mass[labels[row]] += loadings[row] ** 2
    for row in range(len(labels)):
        if loadings[row] ** 2 > 0:
            loadings[row] /= math.sqrt(mass[labels[row]])
            members[labels[row]] += 1
        else:
            loadings[row] = 0
    for row in range(len(labels)):
        label, loading = labels[row], loadings[row]
        affinity[label, label] += edges.diagonal[row] * loading * loading
        for edge in range(edges.starts[row], edges.starts[row + 1]):
            other = edges.others[edge]
            affinity[label, labels[other]] += loading * edges.outward[edge] * loadings[other]
    loss = 1.0
    for cluster in range(k):
        mass[cluster] = 1.0 if members[cluster] else 0.0
        for other in range(k):
            loss -= affinity[cluster, other] ** 2
    return loss


@helper
def _sweep(edges: Edges, model: Model, mass: Floats, members: Floats, sent: Floats, received: Floats) -> None:
    """With R fixed, give each row in turn its best label and loading. No column is ever emptied."""
    labels, loadings, affinity = model
    k = len(affinity)
    for row in range(len(labels)):
        for cluster in range(k):
            sent[cluster] = received[cluster] = 0
        for edge in range(edges.starts[row], edges.starts[row + 1]):
            other = edges.others[edge]
            sent[labels[other]] += edges.outward[edge] * loadings[other]
            received[labels[other]] += edges.inward[edge] * loadings[other]
        home = labels[row]
        mass[home] = max(mass[home] - loadings[row] ** 2, 0.0)
        members[home] -= loadings[row] > 0
        is_last = members[home] == 0

        best_label, best, least = home, loadings[row] if is_last else 0.0, 0.0
        for turn in range(1 if is_last else k):
            label = home + turn - k * (home + turn >= k)  # home first: it usually wins
            own = affinity[label, label]
            quadratic, pull = -2 * edges.diagonal[row] * own, 0.0
            for other in range(k):
                quadratic += mass[other] * (affinity[label, other] ** 2 + affinity[other, label] ** 2)
                pull += sent[other] * affinity[label, other] + received[other] * affinity[other, label]
            if quadratic > 0 and pull * pull <= -least * quadratic:
                continue  # it could not win even without its quartic term
            loading = best_loading(own * own, quadratic, pull)
            change = loading * (loading * (own * own * loading * loading + quadratic) - 2 * pull)
            if change < least:
                best_label, best, least = label, loading, change
        labels[row], loadings[row] = best_label, best
        mass[best_label] += best * best
        members[best_label] += best > 0


@kernel
def improve(edges: Edges, model: Model, sweeps: int, tolerance: float, work: Floats) -> tuple[float, int, bool]:
    """Improve the model in place. Gives the loss, the sweeps made and whether it converged. `work` is 4 by k."""
    loss = _update_affinity(edges, model, work[0], work[1])
    for sweep in range(sweeps):
        _sweep(edges, model, work[0], work[1], work[2], work[3])
        before, loss = loss, _update_affinity(edges, model, work[0], work[1])
        if before - loss <= tolerance:
            return loss, sweep + 1, True
    return loss, sweeps, False
