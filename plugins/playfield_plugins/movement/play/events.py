"""Every event, with the best position there is, and whether it counts or why it does not."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import EVENTS, Study
from playfield_plugins.movement.level.places import known_places
from playfield_plugins.movement.play.sightings import Sightings, sightings_of
from playfield_plugins.movement.waypoints.motion import Motion
from playfield_plugins.movement.waypoints.params import WaypointParams
from playfield_plugins.movement.waypoints.selection import IDLE, KEPT, NEW_GROUND, REASONS, reasons
from playfield_plugins.movement.waypoints.stoppages import during
from playfield_plugins.movement.waypoints.survey import Survey
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.hashing import text_keys
from playfield_plugins.numerics.repeats import are_repeats
from playfield_plugins.numerics.rows import positions_in

USED, NO_POSITION, LOGGED_TWICE = "used", "no position", "logged twice"
OF_THE_MATCH = ("score", "round_end")
"""These are nobody's doing alone, and happen nowhere."""

_LEAST_SLACK_SECONDS = 0.5  # after the end of a track, or two of its usual waits
_LATE_SECONDS = 30.0  # a log that has all of a player's moves may write a death so long after the last, or six waits
_SAME_DEATH_SECONDS = 1.0  # within one life
_LONGEST_FALL_SECONDS = 8.0
_LEAST_DROP_SECONDS = 0.2  # at running speed; a death after a lesser drop stays where it was
_NOT_STATES = {*EVENTS.names, "segment", "followed", "teleport", "paused"}


def judge_events(study: Study) -> tuple[pa.Table, pa.Table]:
    """The events, and `Sightings.lives`.

    Events gain the columns of their player's tracks, their `reason`, and whether they are `in_play` for anybody.
    """
    events = study.data.table("events")
    if events is None:
        verdicts = pa.schema({"reason": pa.string(), "in_play": pa.bool_()})
        return pa.unify_schemas([EVENTS, verdicts]).empty_table(), pa.table({})
    judge = _Judge(study, events.combine_chunks())
    return judge.judged(), judge.seen.lives


def ledger_of(judged: pa.Table) -> Counter[tuple[str, str]]:
    counts = judged.group_by(["event", "reason"]).aggregate([([], "count_all")])
    return Counter({(row["event"], row["reason"]): row["count_all"] for row in counts.to_pylist()})


@dataclass
class _Judge:
    study: Study
    events: pa.Table

    def judged(self) -> pa.Table:
        events = self._with_states()
        chosen = self._reasons(events, self._known, self._params)
        anybody = self._reasons(events, replace(self._known, players=[], teams=[]), self._with_everyone)
        chosen = np.where(self._is_of_the_match | (anybody != KEPT), anybody, chosen)
        is_placed = ~np.isnan(self._position[:, 0])
        is_open = (chosen == KEPT) & ~self._is_of_the_match
        chosen[is_open & is_placed & self._known.on_new_ground(np.nan_to_num(self._position))] = NEW_GROUND
        chosen[is_open & self.seen.is_idle] = IDLE
        reason = np.array([USED, *REASONS[KEPT + 1 :]], object)[chosen]
        reason[(chosen == KEPT) & ~is_placed & ~self._is_of_the_match] = NO_POSITION
        reason[self._is_repeat] = LOGGED_TWICE
        in_play = (anybody == KEPT) & ~self._is_repeat
        return events.append_column("reason", pa.array(reason, pa.string())).append_column("in_play", [in_play])

    @cached_property
    def seen(self) -> Sightings:
        return sightings_of(self.events, self._fell, self.study.data, self._known, self._params)

    @cached_property
    def _known(self) -> Survey:
        return Survey(**self.study.state.values["survey"])

    @cached_property
    def _params(self) -> WaypointParams:
        return WaypointParams(**self.study.featurizer.params.model_dump())

    @property
    def _with_everyone(self) -> WaypointParams:
        return self._params.model_copy(update={"everyone": True})

    @cached_property
    def _time(self) -> Floats:
        return np.asarray(self.events["time"].to_numpy())

    @cached_property
    def _is_death(self) -> Flags:
        return np.asarray(pc.equal(self.events["event"], "death"))

    @cached_property
    def _is_of_the_match(self) -> Flags:
        return np.asarray(pc.is_in(self.events["event"], pa.array(OF_THE_MATCH)))

    @cached_property
    def _own_position(self) -> Floats:
        """NaN for a placeholder at the origin."""
        position = positions_in(self.events)
        position[~position.any(axis=1) | np.isnan(position).any(axis=1)] = np.nan
        return position

    @cached_property
    def _lack_heights(self) -> bool:
        return not np.nan_to_num(self._own_position[:, 2]).any()

    @cached_property
    def _fell(self) -> Flags:
        is_hurt = np.asarray(pc.equal(self.events["cause"], "trigger_hurt").fill_null(False))
        is_below = (self._own_position[:, 2] < self._known.lowest_ground) & (not self._lack_heights)
        return np.asarray(self._is_death & (is_hurt | is_below))

    @cached_property
    def _wait(self) -> float:
        """The usual time from one sample to the next."""
        return self._known.seconds / self._known.samples

    @cached_property
    def _is_near(self) -> Flags:
        """Whether the player was seen at that very time, as nearly as the tracks can tell."""
        slack = max(_LEAST_SLACK_SECONDS, 2 * self._wait)
        patience = np.where(self._fell, max(_LONGEST_FALL_SECONDS, slack), slack)
        return np.asarray((self.seen.away <= patience) & (self.seen.away >= -slack))

    @cached_property
    def _is_never_lost(self) -> Flags:
        """Whether the recording follows this player throughout; or, for one without a track, everybody."""
        lost = self.seen.lives.filter(~pc.field("followed"))
        by_player = np.isin(self._whose, text_keys(lost["recording"], lost["player"]))
        by_recording = np.isin(text_keys(self.events["recording"]), text_keys(lost["recording"]))
        return ~np.where(np.isnan(self.seen.away), by_recording, by_player)

    @cached_property
    def _whose(self) -> Indexes:
        return text_keys(self.events["recording"], self.events["player"])

    @cached_property
    def _life(self) -> Indexes:
        """Numbers the players' lives. Events without a player share one only if they are at one time and place."""
        nobodys = np.asarray(self.events["player"].is_null())[:, None] * np.column_stack(
            [self._time, self._own_position]
        )
        traits = np.nan_to_num(np.column_stack([self.seen.life, nobodys])).view(np.int64)
        return np.asarray(np.unique(np.column_stack([self._whose, traits]), axis=0, return_inverse=True)[1])

    @cached_property
    def _is_repeat(self) -> Flags:
        can_be_told = self._is_death & (np.asarray(self.events["player"].is_valid()) | self._has_own_position)
        repeats = np.zeros(len(self.events), bool)
        repeats[can_be_told] = are_repeats(
            self.events.filter(can_be_told), self._life[can_be_told], _SAME_DEATH_SECONDS
        )
        return repeats

    @property
    def _has_own_position(self) -> Flags:
        return ~np.isnan(self._own_position[:, 0])

    @cached_property
    def _is_vouched_for(self) -> Flags:
        """Whether the track tells where the event was."""
        first_death = np.full(self._life.max() + 1, np.inf)
        ends_a_life = self._is_death & ~self._is_repeat & (self.seen.away > 0)
        np.minimum.at(first_death, self._life[ends_a_life], self._time[ends_a_life])
        is_late = (self.seen.away > 0) & (self.seen.away <= max(_LATE_SECONDS, 6 * self._wait))
        return np.asarray(self._is_near | (is_late & self._is_never_lost & (self._time <= first_death[self._life])))

    @cached_property
    def _is_moved_up(self) -> Flags:
        """A fatal fall counts where it began."""
        seen, slack = self.seen, max(_LEAST_SLACK_SECONDS, 2 * self._wait)
        is_shallow = seen.fall_top[:, 2] - self._own_position[:, 2] < _LEAST_DROP_SECONDS * self._known.speed
        is_under_way = self._time <= np.minimum(seen.fall_ended + slack, seen.fall_began + _LONGEST_FALL_SECONDS)
        return np.asarray(self._fell & ~is_shallow & is_under_way)

    @cached_property
    def _position(self) -> Floats:
        position = self._own_position.copy()
        if self._lack_heights:
            position[:, 2] += np.nan_to_num(self.seen.position[:, 2])
        from_the_track = ~self._has_own_position & self._is_vouched_for & ~self._is_of_the_match
        position[from_the_track] = self.seen.position[from_the_track]
        position[self._is_moved_up] = self.seen.fall_top[self._is_moved_up]
        return position

    def _with_states(self) -> pa.Table:
        """With their positions, and whatever else the tracks say and they do not."""
        sample = self.seen.sample
        own = {name: self.events[name] for name in self.events.column_names}
        told = {name: sample[name] for name in sample.column_names if name not in _NOT_STATES}
        if "clock" in told:
            told["clock"] = pc.add(told["clock"], pc.subtract(own["time"], sample["time"]))
        if "place" in told:
            told["place"] = pc.if_else(self._is_vouched_for, told["place"], None)
        if "team" in own:  # tracks spell the sides in one way
            own["team"] = pc.coalesce(pc.if_else(self._is_near, sample["team"], None), own["team"])
        columns = own | {name: _first_known(own.get(name), column) for name, column in told.items()}
        columns |= {
            axis: pa.array(along, from_pandas=True) for axis, along in zip("xyz", self._position.T, strict=True)
        }
        in_warmup = np.asarray(sample["warmup"].fill_null(False)) & (self.seen.away == 0) & ~self._ends_play
        columns["warmup"] = np.asarray(own["warmup"].fill_null(False)) | in_warmup
        return self._with_places(pa.table(columns, metadata=sample.schema.metadata))

    @property
    def _ends_play(self) -> Flags:
        """What ends a round belongs to it, though the next sample is already of the pause."""
        return np.asarray(self._time == self.seen.life)

    def _with_places(self, events: pa.Table) -> pa.Table:
        """The level or the zones name the event's own spot, which may be outside the place of the last sample."""
        if not self.study.context.labellers:
            return events
        placed = np.flatnonzero(~np.isnan(self._position[:, 0]))
        spots = events.select([name for name in (*"xyz", "game_type") if name in events.column_names]).take(placed)
        names = np.full(len(events), None, object)
        names[placed] = self.study.context.labelled(spots)["place"].to_pylist()
        places = pa.array(names, pa.string())
        if "place" not in events.column_names:
            return events.append_column("place", places)
        is_the_logs_own = pc.invert(pc.is_in(events["place"], known_places(self.study)))
        places = pc.coalesce(places, pc.if_else(is_the_logs_own, events["place"], None))
        return events.set_column(events.column_names.index("place"), "place", places)

    def _reasons(self, events: pa.Table, known: Survey, params: WaypointParams) -> Indexes:
        """Each event is judged as a track of one sample would be."""
        followed = np.where(
            self._is_near, np.asarray(self.seen.sample["followed"].fill_null(False)), self._is_never_lost
        )
        as_samples = events.append_column("segment", [np.arange(len(events))]).append_column("followed", [followed])
        as_samples = as_samples.append_column("paused", [during(events, known.time_outs)])
        by_the_moment = params.model_copy(update={"keep_falls": True, "idle_seconds": 0})
        return reasons(Motion(as_samples), replace(known, new_ground=[]), by_the_moment)


def _first_known(own: pa.ChunkedArray | None, other: pa.ChunkedArray) -> pa.ChunkedArray:
    return other if own is None else pc.coalesce(own, other.cast(own.type))
