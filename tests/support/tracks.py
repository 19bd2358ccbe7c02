"""Synthetic tracks with a known structure."""

from itertools import pairwise

import numpy as np
import pyarrow as pa

from playfield import TRACKS, Batch, Dataset
from playfield.plugin.catalog import installed


def track(points, *, player="Ann", segment=0, start=0.0, step=0.05, **columns):
    points = np.asarray(points, float)
    values = {"recording": "synthetic", "map": "synthetic", "player": player, "segment": segment}
    values |= {"followed": True, "teleport": False, "team": "free", "warmup": False} | columns
    values |= {"time": start + step * np.arange(len(points)), **dict(zip("xyz", points.T, strict=True))}
    return pa.table({name: np.broadcast_to(values[name], len(points)).tolist() for name in TRACKS.names}, TRACKS)


def line(*corners, speed=320, step=0.05):
    """Points along straight legs, at a steady speed."""
    corners = np.asarray(corners, float)
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1)))
    wanted = np.arange(0, along[-1] + 1e-9, speed * step)
    return np.column_stack([np.interp(wanted, along, axis) for axis in corners.T])


def dataset(*tracks):
    return Dataset.of([Batch({"tracks": pa.concat_tables(tracks)})])


def featurize(data, **params):
    featurizer = installed().create("featurizer", "waypoints", **params)
    return featurizer.transform(featurizer.fit(data), data)


def minutes_by_reason(features):
    return {row["reason"]: row["minutes"] for row in features.tables["selection"].to_pylist()}


def wander(random, legs, low=(0, 0), high=(2000, 2000), height=0.0):
    """Corners drawn anywhere in a rectangle."""
    return np.column_stack([random.uniform(low, high, (legs, 2)), np.full(legs, height)])


def stacked_floors(gap, seed=0, visits=12):
    """Two open floors, one above the other, joined only by stairs in one corner."""
    random, corners = np.random.default_rng(seed), []
    for visit in range(visits):
        height = gap * (visit % 2)
        corners += [[(0, 0, height)], wander(random, 20, height=height), [(0, 0, height)], [(-300, 0, gap / 2)]]
    return track(line(*np.vstack(corners)))


def rooms(count, seed=0, rounds=8):
    """Square rooms in a row, 1,000 wide, joined by corridors 400 long."""
    random, corners = np.random.default_rng(seed), []
    order = [*range(count), *range(count - 2, 0, -1)] * rounds
    for room, following in pairwise(order):
        doors = [(1400 * min(room, following) + x, 500, 0) for x in (1000, 1400)]
        corners += [wander(random, 8, (1400 * room, 0), (1400 * room + 1000, 1000)), doors[:: following - room]]
    return track(line(*np.vstack(corners)))
