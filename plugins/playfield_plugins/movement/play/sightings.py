"""For each event, where and how its player was seen nearest to it in time."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from playfield import Dataset
from playfield_plugins.movement.play.falls import last_descents
from playfield_plugins.movement.waypoints.motion import Motion
from playfield_plugins.movement.waypoints.params import WaypointParams
from playfield_plugins.movement.waypoints.selection import idling
from playfield_plugins.movement.waypoints.survey import Survey
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.hashing import text_keys

# What it costs, in seconds, to take a death for one at the very start of a life, or for one before it.
_AT_THE_RESPAWN, _BEFORE_THE_LIFE = 30.0, 1e9


@dataclass(frozen=True)
class Sightings:
    """One row for each event."""

    sample: pa.Table
    """The nearest row of the player's tracks; empty if there is none."""
    position: Floats
    """At the event's time, or at the end of the track that is nearest to it."""
    away: Floats
    """The seconds from the end of that life to the event: 0 within it, negative before it, NaN without a track."""
    life: Floats
    """When that life began."""
    is_idle: Flags
    fall_top: Floats
    """Where the last descent before a fall began."""
    fall_began: Floats
    fall_ended: Floats
    lives: pa.Table
    """Unlike the others, one row for each segment of all tracks: whose it is, its start, and if all is `followed`."""


class _Asked(NamedTuple):
    """What is sent along with each batch."""

    whose: Indexes
    time: Floats
    is_death: Flags
    fell: Flags


class _Found(NamedTuple):
    samples: pa.Table
    facts: pa.Table
    lives: pa.Table


def sightings_of(events: pa.Table, fell: Flags, tracks: Dataset, known: Survey, params: WaypointParams) -> Sightings:
    is_death = np.asarray(pc.equal(events["event"], "death"))
    asked = _Asked(text_keys(events["recording"], events["player"]), events["time"].to_numpy(), is_death, fell)
    found = list(tracks.map("tracks", partial(_look_up, asked, known, params)))
    samples, facts, lives = (pa.concat_tables(own, promote_options="permissive") for own in zip(*found, strict=True))
    best = _cheapest(facts["event"].to_numpy(), facts["cost"].to_numpy(), len(events))
    facts = facts.take(best)

    def numbers(*names: str) -> Floats:
        return np.column_stack([facts[name].to_numpy() for name in names])

    return Sightings(
        sample=samples.take(best),
        position=numbers("x", "y", "z"),
        away=facts["away"].to_numpy(),
        life=facts["life"].to_numpy(),
        is_idle=np.asarray(facts["is_idle"].fill_null(False)),
        fall_top=numbers("top_x", "top_y", "top_z"),
        fall_began=facts["fall_began"].to_numpy(),
        fall_ended=facts["fall_ended"].to_numpy(),
        lives=lives,
    )


def _cheapest(event: Indexes, cost: Floats, count: int) -> pa.Array:
    """For each event, the row with the lowest cost; null if it has none."""
    order = np.lexsort((cost, event))
    present, firsts = np.unique(event[order], return_index=True)
    best = np.full(count, -1)
    best[present] = order[firsts]
    return pa.array(best, mask=best < 0)


def _look_up(asked: _Asked, known: Survey, params: WaypointParams, rows: pa.Table) -> _Found:
    motion = Motion(rows)
    lives = _lives(motion)
    owners = text_keys(lives["recording"], lives["player"])
    events = np.flatnonzero(np.isin(asked.whose, owners))
    own = _Asked._make(column[events] for column in asked)
    segment, away, cost = _nearest_segments(motion, owners, own)
    sample = np.searchsorted(_pairs(motion.segment, motion.time), _pairs(segment, own.time), "right") - 1
    sample = sample.clip(motion.firsts[segment], motion.lasts[segment])
    along = ((own.time - motion.time[sample]) / motion.seconds[sample].clip(1e-9)).clip(0, 1)
    position = motion.position[sample] + motion.step[sample] * along[:, None]

    top, ended = sample, np.full(len(sample), -np.inf)
    if own.fell.any():
        top, ended = last_descents(motion, sample, known.lowest_ground)
    facts = {
        "event": events,
        "cost": cost,
        "away": away,
        "life": motion.time[motion.firsts[segment]],
        "is_idle": idling(motion, known, params)[sample] & (away == 0),
        **dict(zip("xyz", position.T, strict=True)),
        **dict(zip(("top_x", "top_y", "top_z"), motion.position[top].T, strict=True)),
        "fall_began": motion.time[top],
        "fall_ended": ended,
    }
    return _Found(rows.take(sample), pa.table(facts), lives)


def _lives(motion: Motion) -> pa.Table:
    names = [name for name in ("recording", "player", "team", "squad", "time") if name in motion.rows.column_names]
    followed = np.logical_and.reduceat(motion.flag("followed"), motion.firsts)
    return motion.rows.select(names).take(motion.firsts).append_column("followed", [followed])


def _nearest_segments(motion: Motion, owners: Indexes, asked: _Asked) -> tuple[Indexes, Floats, Floats]:
    """Each event's segment, how far `away` it is, and the cost of that. A death belongs to the life before it."""
    distinct, owner = np.unique(owners, return_inverse=True)
    whose, time = np.searchsorted(distinct, asked.whose), asked.time
    starts, ends = motion.time[motion.firsts], motion.time[motion.lasts]
    order = np.lexsort((starts, owner))
    just_before = np.where(asked.is_death, np.nextafter(time, -np.inf), time)
    begun = np.searchsorted(_pairs(owner, starts)[order], _pairs(whose, just_before), "right")

    # Where a clock restarts, segments overlap. Of those that have begun, the one that ends last is taken.
    endings = _pairs(owner, ends)[order]
    longest = np.maximum.accumulate(np.where(endings == np.maximum.accumulate(endings), np.arange(len(order)), 0))
    earlier = order[longest[(begun - 1).clip(0)]]
    later = order[begun.clip(max=len(order) - 1)]
    since = np.where((begun > 0) & (owner[earlier] == whose), (time - ends[earlier]).clip(0), np.inf)
    until = np.where((begun < len(order)) & (owner[later] == whose), starts[later] - time, np.inf)
    cost_of_later = until + asked.is_death * np.where(until == 0, _AT_THE_RESPAWN, _BEFORE_THE_LIFE)
    is_earlier = since <= cost_of_later
    return np.where(is_earlier, earlier, later), np.where(is_earlier, since, -until), np.minimum(since, cost_of_later)


def _pairs(first: Indexes, second: Floats) -> NDArray[np.complex128]:
    """NumPy orders complex numbers by their real part, and then by the other."""
    return np.asarray(first + 1j * second)
