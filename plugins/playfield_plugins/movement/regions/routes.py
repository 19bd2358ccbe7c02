"""Where movement is forced: drops, jump pads and teleporters, and the choke points between regions."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from playfield import Finding, Result, Study
from playfield_plugins.movement.regions.borders import Border, measure_borders, what_would_settle
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.movement.waypoints.motion import Motion, runs
from playfield_plugins.movement.waypoints.selection import over_kept
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.graphs import Labels, between_clusters
from playfield_plugins.numerics.rows import Row

# In seconds at running speed, or multiples of that speed.
_LEAST_HEIGHT, _SAME_PLACE, _FLIGHT_SPEED = 0.4, 0.7, 1.15
_LEAST_USES, _MOST_ROWS, _MOST_TRIPS, _CENTRES_AT_ONCE = 3, 30, 20_000, 1000
_MAIN_WAY = 0.15  # of a region's crossings
_CHOKE_POINTS = pa.schema(
    dict.fromkeys(("first", "second", "crossings"), pa.int64()) | dict.fromkeys(("share", "x", "y", "z"), pa.float64())
)


def find_routes(study: Study) -> Result:
    layout, speed = Layout.of(study.features), study.state.values["survey"]["speed"]
    regions = study.analyses["regions"]
    labels, names = np.asarray(regions.arrays["labels"]), regions.tables["regions"]["name"].to_pylist()
    trips: dict[str, list[Floats]] = {}
    for by_kind in over_kept(partial(_trip_ends, speed), study):
        for kind, ends in by_kind.items():
            trips.setdefault(kind, []).append(ends)
    routes = [row for kind, found in trips.items() for row in _routes(kind, found, layout, labels, speed)]
    routes = sorted(routes, key=lambda row: -row["count"])[:_MOST_ROWS]
    borders = measure_borders(study.features, labels) if len(names) > 1 else []
    chokes = [row for row in _crossing_places(layout, labels, speed) if _is_choke_point(row, borders, layout, labels)]
    tables = {"routes": pa.Table.from_pylist(routes)} if routes else {}
    if not borders:
        return Result(tables=tables)
    tables["choke_points"] = pa.Table.from_pylist(chokes[:_MOST_ROWS], _CHOKE_POINTS)
    return Result(tables=tables, findings=[_choke_finding(chokes, borders, names, layout.seconds.sum() / 60)])


def _is_choke_point(place: Row, borders: list[Border], layout: Layout, labels: Labels) -> bool:
    """A main way into or out of a region that the level sets off."""
    between = between_clusters(layout.counts - layout.teleports, labels)
    on_foot = between.sum(axis=0) + between.sum(axis=1) - 2 * between.diagonal()
    return any(
        borders[region].narrow and place["crossings"] >= _MAIN_WAY * on_foot[region]
        for region in (place["first"] - 1, place["second"] - 1)
    )


def _choke_finding(chokes: list[Row], borders: list[Border], names: list[str], minutes: float) -> Finding:
    evidence = f"A choke point takes at least {_MAIN_WAY:.0%} of the crossings on foot of a border that is narrow."
    if not chokes:
        if any(border.narrow for border in borders):
            why = "The narrow borders are crossed at many places, or by teleporter. Another --k may find one."
        else:
            why = f"No border is shown to be narrow. {what_would_settle(borders, minutes)}"
        return Finding(f"No choke point was found. {why}", "choke_point", False, evidence)
    main = chokes[0]
    sides = [borders[main[side] - 1] for side in ("first", "second")]
    narrowest = min((side for side in sides if side.narrow), key=lambda side: side.narrowness or 0)
    between = " and ".join(f"{names[side.region - 1]} ({side.region})" for side in sides)
    evidence += (
        f" This one was crossed {main['crossings']:,} times, and the border of region {narrowest.region} is "
        f"{narrowest.narrowness:.2f} times as wide as in open ground, at most {narrowest.at_most:.2f}."
    )
    sentence = f"The main choke point, between {between}, takes {main['share']:.0%} of all crossings on foot."
    return Finding(sentence, "choke_point", True, evidence)


def _trip_ends(speed: float, motion: Motion, kept: Flags) -> dict[str, Floats]:
    at = motion.position
    return {kind: np.hstack([at[starts], at[ends]]) for kind, starts, ends in _trips(motion, kept, speed)}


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


def _neighbourhoods(points: Floats, weights: Floats, radius: float) -> Iterator[Indexes]:
    """The points within reach of the heaviest, then of the heaviest that were not reached, until all have been."""
    from scipy.spatial import cKDTree

    tree, order, is_reached = cKDTree(points), np.argsort(-weights, kind="stable"), np.zeros(len(points), bool)
    while len(centres := order[~is_reached[order]][:_CENTRES_AT_ONCE]):
        for near in map(np.array, tree.query_ball_point(points[centres], radius)):
            is_reached[near] = True
            yield near


def _gathered(points: Floats, weights: Floats, radius: float) -> Iterator[Indexes]:
    """Greedy clusters, each around the point with the most weight within reach."""
    left = weights.astype(float)
    reach = [near for near in _neighbourhoods(points, weights, radius) if left[near].sum() >= _LEAST_USES]
    for _ in range(_MOST_ROWS if reach else 0):
        members = max(reach, key=lambda near: left[near].sum())
        if left[members].sum() < _LEAST_USES:
            return
        yield members[left[members] > 0]
        left[members] = 0


def _routes(kind: str, batches: list[Floats], layout: Layout, labels: Labels, speed: float) -> Iterator[Row]:
    trips = np.vstack(sorted(batches, key=lambda batch: batch.tobytes()))  # whatever the order of the files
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


def _crossing_places(layout: Layout, labels: Labels, speed: float) -> Iterator[Row]:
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
