"""How often a dead zone is claimed where there is none, and found where one was planted. The level is synthetic."""

import sys
from pathlib import Path

from harness import row

sys.path.append(str(Path(__file__).parents[1] / "tests"))

RUNS = 40


def dead_zones() -> None:
    from support.levels import blundering, dead_zones_in, house, touring

    level = house()
    for case, rooms in (("none planted", 5), ("a room planted", 4)):
        walks = blundering(100, 60, RUNS, rooms)
        for minutes in (2, 6, 15, 60):
            plays = {
                "touring": (touring(seed, minutes, rooms) for seed in range(100, 100 + RUNS)),
                "random walk": walks[:, : walks.shape[1] * minutes // 60],
            }
            for manner, tracks in plays.items():
                claimed = sum(len(dead_zones_in(track, level).table) > 0 for track in tracks)
                row(f"Dead zones, {case}: {manner}, {minutes} minutes", "", "", "", f"claimed in {claimed} of {RUNS}")


BENCHMARKS = [dead_zones]
