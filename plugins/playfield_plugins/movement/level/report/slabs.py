"""The floor in 3-D, as slabs with a rim."""

import numpy as np

from playfield_plugins.movement.level.cells import CLIMB
from playfield_plugins.movement.level.report.ground import Ground, layers, runs
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_STEPS_IN_A_SIDE = 4  # heights are rounded, so that nearly level cells merge
_THICKNESS = 0.009  # of the level's width


def slabs(ground: Ground, labels: Indexes) -> dict[int, tuple[Floats, Indexes]]:
    """The corners and triangles of each label's floor."""
    squares = (ground.squares[:, None] + _CORNERS).reshape(-1, 2)
    heights = np.repeat(ground.positions[:, 2] - ground.lift, 4)
    joint = layers(squares, heights, CLIMB * ground.side)
    steps = np.round(np.bincount(joint, heights) / np.bincount(joint) / ground.side * _STEPS_IN_A_SIDE)
    corners = np.column_stack([squares, steps[joint]]).astype(np.intp).reshape(-1, 4, 3)
    depth = max(round(_THICKNESS * np.ptp(squares, axis=0).max() * _STEPS_IN_A_SIDE), 1)
    faces = [_tops(corners, labels), *_rims(corners, joint.reshape(-1, 4), labels, depth)]
    quads, owners = (np.concatenate(part) for part in zip(*faces, strict=True))
    meshes = {}
    for label in np.unique(owners).tolist():
        points, index = np.unique(quads[owners == label].reshape(-1, 3), axis=0, return_inverse=True)
        triangles = index.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        meshes[label] = points * ground.side / [1, 1, _STEPS_IN_A_SIDE], triangles
    return meshes


def _tops(quads: Indexes, labels: Indexes) -> tuple[Indexes, Indexes]:
    """Cells merged along y and then along x, wherever they are level in that direction."""
    for axis, near, far in ((1, [0, 1], [3, 2]), (0, [0, 3], [1, 2])):
        slopes = (quads[:, near, 2] != quads[:, far, 2]).any(axis=1)
        section = quads[:, near][..., [1 - axis, 2]].reshape(-1, 4)
        first, last = runs(np.column_stack([labels, _apart(slopes), section]), quads[:, 0, axis])
        merged = quads[first]
        merged[:, far] = quads[last][:, far]
        quads, labels = merged, labels[first]
    return quads, labels


def _rims(quads: Indexes, joints: Indexes, labels: Indexes, depth: int) -> list[tuple[Indexes, Indexes]]:
    """Upright faces under the edges that no other cell shares."""
    rims = []
    for axis, ends in ((0, [[0, 1], [3, 2]]), (1, [[0, 3], [1, 2]])):
        _, edge, uses = np.unique(joints[:, ends] @ [joints.size, 1], return_inverse=True, return_counts=True)
        is_open = uses[edge.ravel()] == 1
        edges, owners = quads[:, ends].reshape(-1, 2, 3)[is_open], np.repeat(labels, 2)[is_open]
        kinds = np.column_stack([owners, _apart(edges[:, 0, 2] != edges[:, 1, 2]), edges[:, 0, [1 - axis, 2]]])
        first, last = runs(kinds, edges[:, 0, axis])
        start, end, down = edges[first, 0], edges[last, 1], np.array([0, 0, depth])
        rims.append((np.stack([start, end, end - down, start - down], axis=1), owners[first]))
    return rims


def _apart(is_alone: Flags) -> Indexes:
    """A kind of its own for each row that must not merge."""
    return np.where(is_alone, np.arange(len(is_alone)), -1)
