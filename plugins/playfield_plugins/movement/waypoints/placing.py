"""Placing the waypoints: k-means on where the players spent their time."""

from dataclasses import asdict

import numpy as np
import pyarrow as pa

from playfield import Dataset, InputError, Result
from playfield.words import counted, listed, minutes
from playfield_plugins.movement.waypoints.new_ground import ground_of
from playfield_plugins.movement.waypoints.ordering import Fingerprints, ranks
from playfield_plugins.movement.waypoints.params import WaypointParams
from playfield_plugins.movement.waypoints.selection import KEPT, REASONS, Survey, survey, with_reasons
from playfield_plugins.movement.waypoints.similarities import MOST_FOR_DIFFUSION
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.centres import fit_centres

_MOST_POINTS = 2_000_000  # more would not move the waypoints; an even sample is taken


def place_waypoints(data: Dataset, params: WaypointParams, waypoints: Floats | None = None) -> Result:
    """Or keep the given `waypoints`, and only survey the data."""
    known = survey(data, params)
    stride = -(-known.samples // _MOST_POINTS)
    positions, weights, recordings, fingerprints = [], [], [], Fingerprints()
    seconds, seen = np.zeros(len(REASONS)), 0
    for motion, reason in with_reasons(data, known, params):
        fingerprints.add(motion)
        seconds += np.bincount(reason, motion.seconds, len(REASONS))
        usable = np.flatnonzero((reason == KEPT) & (motion.seconds > 0))
        seen += len(usable)
        taken = usable[(usable - motion.firsts[motion.segment[usable]]) % stride == 0]
        positions.append(motion.position[taken])
        weights.append(motion.seconds[taken])
        recordings += motion.rows["recording"].take(taken).cast(pa.string()).chunks
    if not seen:
        raise InputError(_why_nothing_is_left(seconds))
    if waypoints is None:
        order = np.argsort(ranks(pa.chunked_array(recordings, pa.string()), fingerprints.order), kind="stable")
        points, times = np.concatenate(positions)[order], np.concatenate(weights)[order]
        waypoints = fit_centres(points, times, params.waypoints, params.seed)
        _check_enough(len(waypoints), params.waypoints, seconds[KEPT])
    return Result(
        arrays={"waypoints": waypoints, "ground": ground_of(np.concatenate(positions), waypoints, known.speed)},
        values={"survey": asdict(known), "seconds": seconds[KEPT], "order": fingerprints.order},
        warnings=_warnings(known, params),
    )


def _warnings(known: Survey, params: WaypointParams) -> list[str]:
    warnings = []
    if params.similarity == "diffusion" and params.waypoints > MOST_FOR_DIFFUSION:
        warnings.append(f"The diffusion similarity takes at most {MOST_FOR_DIFFUSION:,} waypoints, so flow was used.")
    if known.only_warmup and not params.keep_warmup:
        warnings.append("No match was under way in these recordings, so the warm-up was used.")
    if known.briefly_followed and not (params.everyone or params.player or params.team):
        warnings.append(
            f"The camera hardly follows anyone in {listed(known.briefly_followed)}, so all players in its sight "
            "were used. Places that it did not look at are undercounted."
        )
    return warnings


_OTHER_CHOICES = "Try --player NAME or --everyone; `playfield inspect` lists the players."


def _check_enough(found: int, wanted: int, seconds: float) -> None:
    if found == 1:
        raise InputError(f"The chosen players never move. {_OTHER_CHOICES}")
    if found < wanted:
        raise InputError(
            f"There is too little play for {wanted} waypoints: {minutes(seconds)}, at "
            f"{counted(found, 'distinct position')}. Add recordings, or try --waypoints {max(found // 10, 2)}."
        )


def _why_nothing_is_left(seconds: Floats) -> str:
    left_out = [f"{minutes(time)} of {reason}" for reason, time in zip(REASONS, seconds, strict=True) if time]
    if not left_out:
        return "The tracks hold no movement: no player is seen at two different times."
    return (
        f"No movement is left after leaving out {listed(left_out)}. {_OTHER_CHOICES} "
        "Or keep more with --set keep_warmup=true or --set idle_seconds=0."
    )
