"""Where a track breaks though the log does not say so: at a gap, a respawn or a teleport."""

import numpy as np

from playfield_plugins.formats.positions.paths import ORDINARY
from playfield_plugins.numerics.arrays import Flags, Floats
from playfield_plugins.numerics.survival import ABSENCE_SECONDS

# A gap is longer than both of these.
_LONGEST_GAP_SECONDS = 5
_LONGEST_GAP_WAITS = 10
_MOST_STEPS = 500_000  # of more, a sample tells the pace
_FIDGETING = 0.1  # of the ninth decile of speed: what a camper does is not running
# A step may go as far as a player runs in this long, and in so many times the time that it took.
_GRACE_SECONDS = 0.5
_SPRINT = 2.5
_IMPOSSIBLE = 5  # times as far as that, which no run of long steps excuses


def unmarked_breaks(waited: Floats, moved: Floats, longest_step: float | None) -> Flags:
    """Gaps, and steps far longer than both the usual speed and the steps around them allow. Time is in seconds."""
    timed = np.flatnonzero((waited > 0) & (moved > 0))
    if not len(timed):
        return np.zeros(len(moved), bool)
    if len(timed) > _MOST_STEPS:
        timed = np.sort(np.random.default_rng(0).choice(timed, _MOST_STEPS // 10))
    usual_wait = _middle(np.sort(waited[timed]))
    speed = _running_speed(moved[timed] / waited[timed])

    # Many logs write nothing while a player stands still, so a gap counts only if they end up elsewhere.
    is_gap = waited > max(_LONGEST_GAP_SECONDS, _LONGEST_GAP_WAITS * usual_wait)
    is_gap &= (moved > ORDINARY * speed * usual_wait) | (waited > ABSENCE_SECONDS)
    if longest_step:
        return np.asarray(is_gap | (moved > longest_step))

    allowed = speed * (_GRACE_SECONDS + _SPRINT * waited.clip(0))
    after = np.append(moved[1:], 0)
    before = np.append(0, moved[:-1])
    stands_out = moved > ORDINARY * np.maximum(after, before)
    is_jump = (moved > allowed) & (stands_out | (moved > _IMPOSSIBLE * allowed))
    return np.asarray(is_gap | is_jump)


def _running_speed(speeds: Floats) -> float:
    speeds = np.sort(speeds)
    ninth_decile = speeds[len(speeds) * 9 // 10]
    return _middle(speeds[speeds >= _FIDGETING * ninth_decile])


def _middle(ordered: Floats) -> float:
    """The median, at a tenth of NumPy's cost for a short track."""
    count = len(ordered)
    return float(ordered[(count - 1) // 2] + ordered[count // 2]) / 2
