"""Quake III's own rule for where a player is: at the nearest named marker that is potentially visible."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Dataset
from playfield_plugins.formats.levels.bsp import BadMapError, Bsp, checked
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.rows import positions_in

_MOST_MARKERS, _MOST_CLUSTERS, _DEEPEST_TREE = 256, 1 << 16, 1000
_NORMAL = ("normal_x", "normal_y", "normal_z")


def sight_tables(bsp: Bsp, markers: Floats) -> dict[str, pa.Table]:
    """The tree that gives each point's cluster, and the markers in sight of each. Both are empty without markers."""
    if len(markers) > _MOST_MARKERS:
        raise BadMapError(f"has over {_MOST_MARKERS} markers of places, the limit")
    nodes = _node_table(bsp, bsp["nodes"] if len(markers) else bsp["nodes"][:0])
    sees = _visibility(bsp, clusters_of(nodes, markers)) if len(markers) else np.zeros((0, 0), bool)
    cluster, marker = (numbers.astype(np.int32) for numbers in np.nonzero(sees))
    return {"nodes": nodes, "sight": pa.table({"cluster": cluster, "marker": marker})}


def _node_table(bsp: Bsp, nodes: np.ndarray) -> pa.Table:
    """A child below 0 is cluster `-child - 1`. Clusters count from 1 here, and 0 is the inside of a wall."""
    planes, children = bsp.take("planes", nodes["plane"]), nodes["children"].astype(np.int64)
    is_leaf = children < 0
    bsp.take("nodes", children[~is_leaf])
    reached = np.zeros(min(len(nodes), 1), np.int64)
    for _ in range(_DEEPEST_TREE):
        if not len(reached := np.unique(children[reached][~is_leaf[reached]])):
            break
    else:
        raise BadMapError("is damaged: its tree has no end")
    clusters = bsp.take("leaves", -children[is_leaf] - 1)["cluster"].clip(-1)
    if clusters.max(initial=0) >= _MOST_CLUSTERS:
        raise BadMapError(f"is damaged, or has over {_MOST_CLUSTERS:,} clusters, the limit")
    children[is_leaf] = -clusters - 2
    normals = dict(zip(_NORMAL, checked(planes["normal"]).T, strict=True))
    return pa.table(
        normals | {"distance": checked(planes["distance"]), "front": children[:, 0], "back": children[:, 1]}
    )


def _visibility(bsp: Bsp, marker_clusters: Indexes) -> Flags:
    """For each cluster and marker. In a level compiled without visibility, everything is in sight."""
    lump, count = bsp["visibility"], int(bsp["leaves"]["cluster"].clip(0, _MOST_CLUSTERS - 1).max(initial=0)) + 1
    if len(lump) <= 8:
        return np.ones((count + 1, len(marker_clusters)), bool)
    rows, width = np.frombuffer(lump[:8].tobytes(), "<i4").tolist()
    if rows < count or 8 * width < count or 8 + rows * width > len(lump):
        raise BadMapError("is damaged, in its visibility")
    bits = (marker_clusters - 1).clip(0)
    sees = (lump[8 : 8 + count * width].reshape(count, width)[:, bits >> 3] >> (bits & 7) & 1 == 1) & (
        marker_clusters > 0
    )
    return np.vstack([np.zeros(len(bits), bool), sees])


def clusters_of(nodes: pa.Table, points: Floats) -> Indexes:
    if not len(nodes):
        return np.zeros(len(points), np.intp)
    normals, distances = np.column_stack([nodes[name] for name in _NORMAL]), nodes["distance"].to_numpy()
    children = np.column_stack([nodes["back"], nodes["front"]])
    at, descending = np.zeros(len(points), np.intp), np.arange(len(points))
    while len(descending):
        node = at[descending]
        in_front = np.einsum("ij,ij->i", normals[node], points[descending]) >= distances[node]
        at[descending] = children[node, in_front.astype(np.intp)]
        descending = descending[at[descending] >= 0]
    return -at - 1


@dataclass(frozen=True)
class Locations:
    """Called with rows that have a position, it gives each one's place."""

    nodes: pa.Table
    markers: pa.Table
    sees: Flags
    """For each marker and cluster."""

    @classmethod
    def of(cls, level: Dataset) -> "Locations | None":
        markers, nodes, sight = (level.table(f"level_{name}") for name in ("markers", "nodes", "sight"))
        if markers is None or nodes is None or sight is None:
            return None
        markers = markers.filter(pc.field("kind") == "place")
        sees = np.zeros((len(markers), _MOST_CLUSTERS + 1), bool)
        sees[sight["marker"].to_numpy(), sight["cluster"].to_numpy()] = True
        return cls(nodes, markers, sees)

    def __call__(self, rows: pa.Table) -> pa.Array:
        points = positions_in(rows)
        clusters = clusters_of(self.nodes, points)
        nearest, least = np.full(len(points), -1), np.full(len(points), np.inf)
        for number, marker in enumerate(positions_in(self.markers)):
            distance = np.einsum("ij,ij->i", points - marker, points - marker)
            nearer = self.sees[number, clusters] & (distance < least)
            nearest[nearer], least[nearer] = number, distance[nearer]
        return self.markers["name"].combine_chunks().take(pa.array(nearest, mask=nearest < 0))
