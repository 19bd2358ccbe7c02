"""Synthetic play in which each claim about regions is false, or true, by construction."""

import numpy as np

from support.tracks import line, track, wander


def empty_room(seed, minutes=10, size=(2000, 2000), manner="errands"):
    """Straight errands to anywhere in it, or a drunkard's walk that bounces off its walls."""
    random, steps = np.random.default_rng([seed, 1]), round(minutes * 600)
    if manner == "errands":
        return track(line(*wander(random, 60 * round(minutes + 1), high=size), step=0.1)[:steps], step=0.1)
    heading = np.cumsum(random.normal(0, 0.3, steps))
    free = np.cumsum(32 * np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)
    folded = np.abs((free + size) % (2 * np.array(size)) - size)
    return track(np.column_stack([folded, np.zeros(steps)]), step=0.1)


def circuit(seed, laps=20):
    """Always the same way round."""
    corners = np.tile([(0, 0, 0), (2000, 0, 0), (2000, 2000, 0), (0, 2000, 0)], (laps, 1))
    return track(line(*corners + np.random.default_rng(seed).normal(0, 30, corners.shape) * (1, 1, 0)))
