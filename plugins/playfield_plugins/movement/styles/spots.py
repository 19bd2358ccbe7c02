"""How much of the time a player keeps to one spot, which may be another in each recording."""

import numpy as np
from scipy.spatial import KDTree

from playfield_plugins.movement.play.play import Play
from playfield_plugins.movement.stretches import grouped, totals
from playfield_plugins.movement.styles.subjects import Subject
from playfield_plugins.numerics.arrays import Floats

_RADIUS_SECONDS = 0.7  # at running speed
_RADIUS_LIMITS = np.array([0.03, 0.08])  # as shares of the level's diagonal
_SPOTS_TRIED = 20  # around the busiest waypoints
_LEAST_SECONDS = 120  # in a recording, to have a spot of its own; in less, anybody may hardly have left theirs


def share_at_one_spot(subject: Subject, waypoints: Floats, play: Play) -> float:
    diagonal = np.linalg.norm(np.ptp(waypoints, axis=0))
    radius = np.clip(_RADIUS_SECONDS * play.speed, *diagonal * _RADIUS_LIMITS)
    tree = KDTree(waypoints)
    recording = play.recording.codes[subject.samples]
    is_long = totals(recording, subject.seconds)[recording] >= _LEAST_SECONDS

    at_spots = 0.0
    for own in grouped(np.arange(len(recording)), np.where(is_long, recording, -1)):
        seconds = totals(subject.waypoint[own], subject.seconds[own], len(waypoints))
        spots = tree.query_ball_point(waypoints[np.argsort(-seconds)[:_SPOTS_TRIED]], radius)
        at_spots += max(seconds[spot].sum() for spot in spots)
    return float(at_spots / subject.seconds.sum())
