"""Placing the waypoints: k-means on where the players spent their time."""

from dataclasses import asdict
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from playfield import Dataset, InputError, Result
from playfield.words import counted, listed, minutes
from playfield_plugins.movement.waypoints.motion import Motion
from playfield_plugins.movement.waypoints.new_ground import ground_of
from playfield_plugins.movement.waypoints.ordering import fingerprints, order_by_content, ranks
from playfield_plugins.movement.waypoints.params import WaypointParams
from playfield_plugins.movement.waypoints.selection import KEPT, REASONS, reasons
from playfield_plugins.movement.waypoints.similarities import MOST_FOR_DIFFUSION
from playfield_plugins.movement.waypoints.survey import Survey, survey
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.centres import fit_centres

_MOST_POINTS = 2_000_000  # more would not move the waypoints; an even sample is taken


class _Share(NamedTuple):
    """What one batch gives towards the waypoints."""

    positions: Floats
    weights: Floats
    recordings: pa.Array
    seconds_by_reason: Floats
    fingerprints: list[tuple[str, int]]


def place_waypoints(data: Dataset, params: WaypointParams, waypoints: Floats | None = None) -> Result:
    """Or keep the given `waypoints`, and only survey the data."""
    known = survey(data, params)
    shares = list(data.map("tracks", partial(_share, known, params)))
    seconds = sum((share.seconds_by_reason for share in shares), np.zeros(len(REASONS)))
    if not seconds[KEPT]:
        raise InputError(_why_nothing_is_left(seconds))
    order = order_by_content(segment for share in shares for segment in share.fingerprints)
    positions = np.concatenate([share.positions for share in shares])
    if waypoints is None:
        rows = np.argsort(ranks(pa.chunked_array([share.recordings for share in shares]), order), kind="stable")
        weights = np.concatenate([share.weights for share in shares])
        waypoints = fit_centres(positions[rows], weights[rows], params.waypoints, params.seed)
        _check_enough(len(waypoints), params.waypoints, seconds[KEPT])
    return Result(
        arrays={"waypoints": waypoints, "ground": ground_of(positions, waypoints, known.speed)},
        values={"survey": asdict(known), "seconds": seconds[KEPT], "order": order},
        warnings=_warnings(known, params),
    )


def _share(known: Survey, params: WaypointParams, rows: pa.Table) -> _Share:
    motion, stride = Motion(rows), -(-known.samples // _MOST_POINTS)
    reason = reasons(motion, known, params)
    usable = np.flatnonzero((reason == KEPT) & (motion.seconds > 0))
    taken = usable[(usable - motion.firsts[motion.segment[usable]]) % stride == 0]
    return _Share(
        motion.position[taken],
        motion.seconds[taken],
        rows["recording"].take(taken).cast(pa.string()).combine_chunks(),
        np.bincount(reason, motion.seconds, len(REASONS)).astype(float),
        fingerprints(motion),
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
        "Or keep more with --set keep_warmup=true."
    )
