"""Where movement is forced: drops, jump pads and teleporters, and the choke points between regions."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from playfield import Result, Study
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.movement.waypoints.motion import Motion, runs
from playfield_plugins.movement.waypoints.selection import kept_motion
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.graphs import Labels
from playfield_plugins.numerics.rows import Row

# In seconds at running speed, or multiples of that speed.
_LEAST_HEIGHT, _SAME_PLACE, _FLIGHT_SPEED = 0.4, 0.7, 1.15
_LEAST_USES, _MOST_ROWS, _MOST_TRIPS = 3, 30, 20_000


def find_routes(study: Study) -> Result:
    layout, speed = Layout.of(study.features), study.state.values["survey"]["speed"]
    regions = study.analyses["regions"]
    labels, names = np.asarray(regions.arrays["labels"]), regions.tables["regions"]["name"].to_pylist()
    trips: dict[str, list[Floats]] = {}
    for motion, kept in kept_motion(study):
        for kind, starts, ends in _trips(motion, kept, speed):
            trips.setdefault(kind, []).append(np.hstack([motion.position[starts], motion.position[ends]]))
    routes = [row for kind, found in trips.items() for row in _routes(kind, np.vstack(found), layout, labels, speed)]
    routes = sorted(routes, key=lambda row: -row["count"])[:_MOST_ROWS]
    chokes = list(_choke_points(layout, labels, speed))[:_MOST_ROWS]
    findings = [
        f"The main choke point, between {names[row['first'] - 1]} ({row['first']}) and {names[row['second'] - 1]} "
        f"({row['second']}), takes {row['share']:.0%} of all crossings on foot."
        for row in chokes[:1]
    ]
    found = {"routes": routes, "choke_points": chokes}
    return Result(tables={name: pa.Table.from_pylist(rows) for name, rows in found.items() if rows}, findings=findings)


def _trips(motion: Motion, kept: Flags, speed: float) -> Iterator[tuple[str, Indexes, Indexes]]:
    """A flight is a climb or descent that is higher than a jump and faster than stairs or a lift."""
    arrivals = np.flatnonzero(motion.flag("teleport") & motion.continues & kept)
    yield "teleporter", arrivals - 1, arrivals
    later = np.minimum(np.searchsorted(motion.clock, motion.clock + 0.099), motion.lasts[motion.segment])
    height = np.cumsum(motion.step[:, 2]) - motion.step[:, 2]  # without what teleporters add
    climb = (height[later] - height) / (motion.clock[later] - motion.clock).clip(0.099)
    for kind, sign in (("jump pad", 1), ("drop", -1)):
        going = kept & (sign * climb > 0.1 * speed)
        firsts = np.flatnonzero(np.diff(runs(going, motion.continues), prepend=-1))
        ends = later[np.append(firsts[1:], len(going)) - 1]
        is_flight = going[firsts] & (np.maximum.reduceat(sign * climb, firsts) > _FLIGHT_SPEED * speed)
        is_flight &= sign * (height[ends] - height[firsts]) > _LEAST_HEIGHT * speed
        if sign < 0:  # not the second half of a jump pad's arc
            before = np.searchsorted(motion.clock, motion.clock[firsts] - 0.8)
            is_flight &= height[firsts] - height[before] < 0.3 * speed
        yield kind, firsts[is_flight], ends[is_flight]


def _gathered(points: Floats, weights: Floats, radius: float) -> Iterator[Indexes]:
    """Greedy clusters, each around the point with the most weight within reach."""
    from scipy.spatial import cKDTree

    left, some = weights.astype(float), np.argsort(-weights, kind="stable")[:1000]
    reach = [np.array(near) for near in cKDTree(points).query_ball_point(points[some], radius)]
    for _ in range(_MOST_ROWS if reach else 0):
        members = max(reach, key=lambda near: left[near].sum())
        if left[members].sum() < _LEAST_USES:
            return
        yield members[left[members] > 0]
        left[members] = 0


def _routes(kind: str, trips: Floats, layout: Layout, labels: Labels, speed: float) -> Iterator[Row]:
    stride = len(trips) // _MOST_TRIPS + 1
    trips = trips[::stride]
    # A jump pad is known by where it starts, since players steer in the air.
    for members in _gathered(
        trips * (1, 1, 1, *[0.3 if kind == "jump pad" else 1] * 3), np.ones(len(trips)), _SAME_PLACE * speed
    ):
        ends = np.median(trips[members], axis=0)
        source, target = labels[nearest(ends.reshape(2, 3), layout.positions)] + 1
        places = dict(zip(("x", "y", "z", "to_x", "to_y", "to_z"), ends, strict=True))
        yield {"kind": kind, "count": len(members) * stride, "source": source, "target": target} | places


def _choke_points(layout: Layout, labels: Labels, speed: float) -> Iterator[Row]:
    moves = (layout.counts - layout.teleports).tocoo()
    crosses = (labels[moves.row] != labels[moves.col]) & (moves.data > 0)
    source, target, counts = moves.row[crosses], moves.col[crosses], moves.data[crosses]
    middles, pairs = (
        (layout.positions[source] + layout.positions[target]) / 2,
        np.sort([labels[source], labels[target]], axis=0).T,
    )
    radius = _SAME_PLACE * speed
    for members in _gathered(np.hstack([middles, pairs * 3 * radius]), counts, radius):
        place = dict(zip("xyz", np.average(middles[members], axis=0, weights=counts[members]), strict=True))
        first, second = pairs[members[0]] + 1
        crossings = int(counts[members].sum())
        yield {"first": first, "second": second, "crossings": crossings, "share": crossings / counts.sum()} | place
