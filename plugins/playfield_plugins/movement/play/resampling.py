"""The one resampler. It picks real samples, and each stands for those that were dropped after it.

So no position is invented, a log that is slower than the tick stays as it is, and the ledger still adds up.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Dataset, InputError
from playfield_plugins.movement.play.motion import SAMPLES, SECONDS, Motion
from playfield_plugins.movement.stretches import changes, following, stretches_of, totals
from playfield_plugins.numerics.arrays import Flags, Floats
from playfield_plugins.numerics.rows import flags_in

Value = TypeVar("Value")

TICK = 0.1  # seconds: about a player's width at running speed, and short enough to tell a jump from stairs
_EARLY = 0.01  # of a tick, so that rounding does not decide about a sample that is right on one
_DESCENT_TICKS = 3  # a shorter descent is a step or noise, and its top is nowhere special
_NOT_LABELS = ("time", "x", "y", "z", "segment", SECONDS, SAMPLES)


def play_of(tracks: pa.Table) -> pa.Table:
    """The table `play`, from one batch of tracks."""
    for name in (SECONDS, SAMPLES):
        if name in tracks.column_names:
            raise InputError(f"The tracks have a column {name!r}, which is Playfield's own. Rename it.")
    return resampled(tracks, TICK)


def over_play(
    data: Dataset, work: Callable[[pa.Table], Value], columns: Sequence[str] | None = None
) -> Iterator[Value]:
    """One pass over the play, by the rules of `Dataset.map`. If no run has stored it, it is made on the way."""
    return data.with_derived("play", "tracks", play_of).map("play", work, columns)


def resampled(rows: pa.Table, tick: float) -> pa.Table:
    """Tracks, or play that is to be thinned further. Every column is carried along."""
    motion = Motion(rows)
    is_kept = _worth_keeping(motion, tick)
    seconds = motion.seconds
    samples = motion.samples

    rows = rows.select([name for name in rows.column_names if name not in (SECONDS, SAMPLES)])
    if not is_kept.all():
        rows = rows.filter(is_kept)
        kept = np.flatnonzero(is_kept)
        seconds = np.add.reduceat(seconds, kept)
        samples = np.add.reduceat(samples, kept)
    return rows.append_column(SECONDS, [seconds]).append_column(SAMPLES, [samples])


def starts_a_tick(time: Floats, tick: float = TICK) -> Flags:
    """False for the samples that were kept only because something happened at them."""
    return changes(np.floor(time / tick + _EARLY))


def _worth_keeping(motion: Motion, tick: float) -> Flags:
    """The first sample of each tick; those on both sides of any break; and the top of each fall."""
    is_on_a_tick = starts_a_tick(motion.time, tick)
    if is_on_a_tick.all():
        return is_on_a_tick
    wait = np.diff(motion.time, prepend=motion.time[0])
    follows_a_gap = (wait > tick) | (wait < 0)
    follows_a_break = ~motion.walked | follows_a_gap | label_changes(motion.rows)
    is_beside_a_break = follows_a_break | following(follows_a_break)
    return is_on_a_tick | is_beside_a_break | _starts_a_descent(motion, tick)


def label_changes(rows: pa.Table) -> Flags:
    """A label is any column but the time and position, such as the team, the place or the health."""
    changed = np.zeros(len(rows), bool)
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        if name == "clock":  # it runs, so only its coming and going is a change
            changed |= changes(flags_in(column.is_null()))
        elif name not in _NOT_LABELS:
            changed |= changes_in(column)
    return changed


def changes_in(column: pa.ChunkedArray) -> Flags:
    if pa.types.is_dictionary(column.type):
        column = pa.chunked_array([column.combine_chunks().indices])
    if pa.types.is_integer(column.type) and not column.null_count:
        return changes(column.to_numpy())
    if pa.types.is_boolean(column.type) and not column.null_count:
        return changes(flags_in(column))
    is_missing = flags_in(column.is_null(nan_is_null=True))
    changed = changes(is_missing)
    can_be_compared = not pa.types.is_nested(column.type) and not is_missing.all()
    if can_be_compared:
        changed[1:] |= flags_in(pc.not_equal(column[1:], column[:-1])) & ~is_missing[1:]
    return changed


def _starts_a_descent(motion: Motion, tick: float) -> Flags:
    """A fatal fall counts where it began, which may be between two ticks."""
    height = motion.rows["z"].to_numpy()
    sinks = (following(height) < height) & following(motion.walked)
    stretch = stretches_of(sinks, motion.continues)
    is_long = totals(stretch, motion.seconds) >= _DESCENT_TICKS * tick
    return np.asarray(sinks & changes(stretch) & is_long[stretch])
