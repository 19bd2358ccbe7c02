"""The nearest point of a convex hull, exactly: an active-set method that needs only inner products.

For corners Z and a point x, it minimises w G w - 2 b w over the simplex, with G = Z Zᵀ and b = Z x.
A corner enters the support only if it helps, so supports stay affinely independent even when the
corners are not. For few corners, each support's linear system is inverted once and remembered.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.compiled import helper, kernel

_MOST_REMEMBERED = 12  # corners, for 2¹² supports
_ROUNDING = 1e-10  # a slope this small beside its terms is none: inside a hull, all are rounding errors
_FLAT = 1e-12  # a corner's squared distance from the others' span, beside its squared length


class Solver(NamedTuple):
    gram: Floats
    inverses: Floats  # for each support: of the Gram matrix of its corners, less the first corner
    known: NDArray[np.int8]  # 1 if inverted, -1 if singular
    support: NDArray[np.int64]
    work: Floats


def solver_for(gram: Floats) -> Solver:
    size = len(gram)
    slots = 1 << size if size <= _MOST_REMEMBERED else 1
    return Solver(
        gram, np.empty((slots, size, size)), np.zeros(slots, np.int8), np.empty(size, np.int64), np.empty((2, size))
    )


@helper
def _invert(gram: Floats, support: NDArray[np.int64], count: int, inverse: Floats) -> int:
    """Gauss-Jordan elimination. Gives -1 if the corners are affinely dependent."""
    first, size = support[0], count - 1
    for i in range(size):
        for j in range(size):
            one, other = support[i + 1], support[j + 1]
            inverse[i, j] = gram[one, other] - gram[one, first] - gram[first, other] + gram[first, first]
    for pivot in range(size):
        if inverse[pivot, pivot] <= _FLAT * (gram[support[pivot + 1], support[pivot + 1]] + gram[first, first]):
            return -1
        scale = 1 / inverse[pivot, pivot]
        inverse[pivot, pivot] = 1
        for j in range(size):
            inverse[pivot, j] *= scale
        for i in range(size):
            if i != pivot:
                factor, inverse[i, pivot] = inverse[i, pivot], 0
                for j in range(size):
                    inverse[i, j] -= factor * inverse[pivot, j]
    return 1


@helper
def _settle(solver: Solver, products: Floats, weights: Floats, entering: int) -> int:
    """Move to the best point of the support's face, dropping corners on the way.

    Gives the size of the support, or 0 if `entering` turned out not to help.
    """
    gram, inverses, known, support, work = solver
    while True:
        count = slot = 0
        for corner in range(len(gram)):
            used = (weights[corner] > 0) | (corner == entering)
            support[count] = corner
            count += used
            slot |= used << (corner & 31)
        slot &= len(known) - 1
        if known[slot] == 0 or len(known) == 1:
            known[slot] = _invert(gram, support, count, inverses[slot])
        if known[slot] < 0:
            return 0
        first, remainder = support[0], 1.0
        for i in range(1, count):
            work[0, i] = products[support[i]] - products[first] - gram[support[i], first] + gram[first, first]
        for i in range(1, count):
            target = 0.0
            for j in range(1, count):
                target += inverses[slot, i - 1, j - 1] * work[0, j]
            work[1, i] = target
            remainder -= target
        work[1, 0] = remainder

        step, blocking = 1.0, -1
        for i in range(count):
            if work[1, i] <= 0:
                if support[i] == entering:
                    return 0
                reach = weights[support[i]] / (weights[support[i]] - work[1, i])
                if reach <= step:
                    step, blocking = reach, support[i]
        for i in range(count):
            weights[support[i]] = max(weights[support[i]] + step * (work[1, i] - weights[support[i]]), 0.0)
        if blocking < 0:
            return count
        weights[blocking], entering = 0, -1


@kernel
def solve(solver: Solver, products: Floats, weights: Floats, warm: bool) -> None:
    """Fill each row of `weights` for that row of `products`; if `warm`, starting from what is there."""
    gram, support = solver.gram, solver.support
    size = len(gram)
    for row in range(len(products)):
        b, w = products[row], weights[row]
        count = _settle(solver, b, w, -1) if warm else 0
        if count == 0:
            nearest = 0
            for corner in range(size):
                w[corner] = 0
                if gram[corner, corner] - 2 * b[corner] < gram[nearest, nearest] - 2 * b[nearest]:
                    nearest = corner
            w[nearest], support[0], count = 1, nearest, 1
        for _ in range(4 * size):
            level = -b[support[0]]  # the gradient, which is the same throughout the support
            for i in range(count):
                level += w[support[i]] * gram[support[0], support[i]]
            entering, steepest = -1, level - _ROUNDING * (abs(level) + abs(b[support[0]]))
            for corner in range(size):
                slope = _ROUNDING * abs(b[corner]) - b[corner]
                for i in range(count):
                    slope += w[support[i]] * gram[corner, support[i]]
                if (slope < steepest) & (w[corner] == 0):
                    entering, steepest = corner, slope
            if entering < 0:
                break
            count = _settle(solver, b, w, entering)
            if count == 0:
                break


class Mixtures(NamedTuple):
    """Points of a hull. Each mixes some rows of a pool, its `members`; spare places have the weight 0."""

    members: Indexes
    weights: Floats
    rows: Floats


def moved_within_hull(
    points: Mixtures, pool: Floats, proposals: Indexes, gram: Floats, pull: Floats, stride: float
) -> Mixtures:
    """Each basis row Z in turn goes `stride` times the way to its least-squares target for `gram` Z = `pull`.

    It stays within the hull of its members and its `proposals`. A row whose diagonal entry is 0 stays where it is.
    """
    moved = Mixtures(*(np.array(part, order="C") for part in points))  # type: ignore[arg-type]
    places, width = points.members.shape[1], pool.shape[1]
    inner, inverses = np.empty((places, places)), np.empty((1, places, places))
    solver = Solver(inner, inverses, np.zeros(1, np.int8), np.empty(places, np.int64), np.empty((2, places)))
    scratch = points.rows.copy(), np.empty(width), np.empty((1, places))
    _move(moved, pool, proposals, gram, pull, stride, solver, scratch)
    return moved


@kernel
def _move(
    points: Mixtures,
    pool: Floats,
    proposals: Indexes,
    gram: Floats,
    pull: Floats,
    stride: float,
    solver: Solver,
    scratch: tuple[Floats, Floats, Floats],
) -> None:
    settled, step, products = scratch  # `settled` is where the rows would be without overshooting
    for index in range(len(gram)):
        if gram[index, index] == 0:
            continue
        members, weights, row = points.members[index], points.weights[index], points.rows[index]
        count = _with_proposals(members, weights, proposals[index])
        for column in range(len(row)):
            rest = pull[index, column]
            for other in range(len(gram)):
                rest -= gram[index, other] * settled[other, column]
            step[column] = rest / gram[index, index] * stride
        inner = solver.gram.reshape(-1)[: count * count].reshape(count, count)
        for i in range(count):
            corner, along = pool[members[i]], 0.0
            for column in range(len(row)):
                along += (corner[column] - row[column]) * step[column]
            products[0, i] = along
            for j in range(i + 1):
                partner, product = pool[members[j]], 0.0
                for column in range(len(row)):
                    product += (corner[column] - row[column]) * (partner[column] - row[column])
                inner[i, j] = inner[j, i] = product
        own = Solver(inner, solver.inverses, solver.known, solver.support, solver.work)
        solve(own, products, points.weights[index : index + 1], count > 0)
        for column in range(len(row)):
            move = 0.0
            for i in range(count):
                move += weights[i] * (pool[members[i], column] - row[column])
            row[column] += move
            settled[index, column] += move / stride


@helper
def _with_proposals(members: Indexes, weights: Floats, proposals: Indexes) -> int:
    """Put the members in use first, then the proposals that are new, and count them."""
    count = 0
    for place in range(len(members)):
        weight = weights[place]
        if weight > 0:
            weights[place] = 0
            members[count] = members[place]
            weights[count] = weight
            count += 1
    for index in range(len(proposals)):
        proposal, is_new = proposals[index], count < len(members)
        for place in range(count):
            is_new &= members[place] != proposal
        if is_new:
            members[count] = proposal
            count += 1
    return count
