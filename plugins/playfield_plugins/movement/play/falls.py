"""Where falls began. That is what a designer can change; the bottom of the void is nowhere on the map."""

import numpy as np

from playfield_plugins.movement.waypoints.motion import Motion, runs
from playfield_plugins.numerics.arrays import Floats, Indexes


def last_descents(motion: Motion, samples: Indexes, floor: float) -> tuple[Indexes, Floats]:
    """For each sample, the top of the last descent in its segment, and the time at which that ended.

    A descent that goes on until the player is out of sight never ends. Where there is none, it ended before all time.
    """
    height = motion.position[:, 2]
    # Samples that share a time say nothing of the way, so they go with the last that does.
    last_step = np.maximum.accumulate(np.where((motion.seconds > 0) | ~motion.continues, np.arange(len(height)), 0))
    sinking = np.roll(motion.step[last_step, 2] < 0, 1) | (height < floor)
    sinking &= motion.continues
    tops = np.flatnonzero(~sinking & np.roll(sinking, -1))
    if not len(tops):
        return samples, np.full(len(samples), -np.inf)
    top = tops[(np.searchsorted(tops, samples, "right") - 1).clip(0)]
    run = runs(sinking, motion.continues)
    bottom = np.searchsorted(run, run[top + 1], "right") - 1
    ended = np.where(bottom == motion.lasts[motion.segment[top]], np.inf, motion.time[bottom])
    is_own = (top <= samples) & (motion.segment[top] == motion.segment[samples])
    return top, np.where(is_own, ended, -np.inf)
