"""What the floor costs, and how often dead zones are claimed falsely or missed."""

import sys
from pathlib import Path

import numpy as np

import playfield
from harness import SAMPLES, measure, row
from playfield_plugins.movement.level import LevelFloor

sys.path.append(str(Path(__file__).parents[1] / "tests"))

RUNS = 20


def floor() -> None:
    """The walked floor, beside making the waypoint graph from the same tracks."""
    duel = playfield.Batch({"tracks": playfield.read(SAMPLES / "quake/cpma_proq3dm6.dm_68")})
    featurizer = playfield.featurizer("waypoints")
    for copies in (1, 10):
        data = playfield.Dataset.of([duel] * copies)
        state = featurizer.fit(data)
        features = featurizer.transform(state, data)
        waypoints = features.rows.append_column("region", [np.ones(len(features.rows), int)])
        regions = playfield.Result(tables={"waypoints": waypoints})
        ours = measure(
            LevelFloor().analyse, [playfield.Study(data, featurizer, state, features, [], {"regions": regions})]
        )
        graph = measure(lambda data: featurizer.transform(featurizer.fit(data), data), [data])
        ratio = f"{ours.seconds / graph.seconds:.1f} times as long"
        row(f"Walked floor, {copies} times a duel", ours, f"Waypoint graph: {graph}", ratio, "")


def dead_zones() -> None:
    """On a synthetic level, with other seeds than the tests'."""
    from support.levels import blundering, dead_zones_in, touring

    for case, rooms in (("none planted", 5), ("a room planted", 4)):
        walks = blundering(100, 60, RUNS, rooms)
        for minutes in (6, 15, 30, 60):
            plays = {
                "touring": (touring(seed, minutes, rooms) for seed in range(100, 100 + RUNS)),
                "random walk": walks[:, : walks.shape[1] * minutes // 60],
            }
            for manner, tracks in plays.items():
                claimed = sum(len(dead_zones_in(track).table) > 0 for track in tracks)
                row(f"Dead zones, {case}: {manner}, {minutes} minutes", "", "", "", f"claimed in {claimed} of {RUNS}")


BENCHMARKS = [floor, dead_zones]
