"""Where each event happened: by its own position, or by its player's track if that can be relied on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Dataset
from playfield_plugins.movement.columns import FLAG, column_as
from playfield_plugins.movement.play.matches import OF_THE_MATCH as OF_THE_MATCH
from playfield_plugins.movement.play.selection import Selection
from playfield_plugins.movement.play.sightings import Sightings, sightings_of
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.hashing import text_keys
from playfield_plugins.numerics.numbering import distinct_rows
from playfield_plugins.numerics.repeats import are_repeats
from playfield_plugins.numerics.rows import positions_in

# An event is at the end of a track if it follows within the longer of these.
_SLACK_SECONDS = 0.5
_SLACK_WAITS = 2
# A log that has all of a player's moves may write a death so long after the last.
_LATE_SECONDS = 30.0
_LATE_WAITS = 6
_SAME_DEATH_SECONDS = 1.0  # within one life
_LONGEST_FALL_SECONDS = 8.0
_LEAST_DROP_SECONDS = 0.2  # at running speed; a death after a lesser drop stays where it was


@dataclass
class LocatedEvents:
    """Each property has a value for each event."""

    events: pa.Table
    data: Dataset
    selection: Selection

    @cached_property
    def seen(self) -> Sightings:
        return sightings_of(self.events, self._fell, self.data, self.selection)

    @cached_property
    def position(self) -> Floats:
        """The best there is, or NaN."""
        seen = self.seen
        position = self._own_position.copy()
        if self._lack_heights:
            position[:, 2] += np.nan_to_num(seen.position[:, 2])
        from_the_track = ~self._has_own_position & self.is_vouched_for & ~self.is_of_the_match
        position[from_the_track] = seen.position[from_the_track]
        position[self._is_a_fatal_fall] = seen.fall_top[self._is_a_fatal_fall]
        return position

    @cached_property
    def has_position(self) -> Flags:
        return ~np.isnan(self.position[:, 0])

    @cached_property
    def time(self) -> Floats:
        """NaN for an event that has none."""
        return np.asarray(self.events["time"].to_numpy())

    @cached_property
    def is_of_the_match(self) -> Flags:
        return np.asarray(pc.is_in(self.events["event"], pa.array(OF_THE_MATCH)))

    @cached_property
    def is_near(self) -> Flags:
        """Whether the player was seen at that very time, as nearly as the tracks can tell."""
        patience = np.where(self._fell, max(_LONGEST_FALL_SECONDS, self._slack), self._slack)
        away = self.seen.away
        return np.asarray((away <= patience) & (away >= -self._slack))

    @cached_property
    def is_never_lost(self) -> Flags:
        """Whether the recording follows this player throughout; or, for one without a track, everybody."""
        lost = self.seen.lives.filter(~pc.field("followed"))
        loses_the_player = np.isin(self._whose, text_keys(lost["recording"], lost["player"]))
        loses_anybody = np.isin(text_keys(self.events["recording"]), text_keys(lost["recording"]))
        has_no_track = np.isnan(self.seen.away)
        return ~np.where(has_no_track, loses_anybody, loses_the_player)

    @cached_property
    def is_a_bots(self) -> Flags:
        """By its own word, or by its player's tracks, which an event without a time has no sample of."""
        lives = self.seen.lives
        bots = lives.filter(column_as(lives, "bot", FLAG).fill_null(False))
        says_so = np.asarray(column_as(self.events, "bot", FLAG).fill_null(False))
        return np.asarray(says_so | np.isin(self._whose, text_keys(bots["recording"], bots["player"])))

    @cached_property
    def is_repeat(self) -> Flags:
        """Whether it is a death that another row also tells of."""
        has_player = np.asarray(self.events["player"].is_valid())
        can_be_told = self._is_death & (has_player | self._has_own_position)
        deaths = self.events.filter(can_be_told)
        is_repeat = np.zeros(len(self.events), bool)
        is_repeat[can_be_told] = are_repeats(deaths, self._life[can_be_told], _SAME_DEATH_SECONDS)
        return is_repeat

    @cached_property
    def is_vouched_for(self) -> Flags:
        """Whether the track tells where the event was."""
        away = self.seen.away
        latest = max(_LATE_SECONDS, _LATE_WAITS * self.selection.survey.usual_wait)
        is_late = (away > 0) & (away <= latest)
        is_still_there = is_late & self.is_never_lost & (self.time <= self._time_of_death)
        return np.asarray(self.is_near | is_still_there)

    @property
    def _time_of_death(self) -> Floats:
        """Of the first death after the end of each event's track."""
        ends_a_life = self._is_death & ~self.is_repeat & (self.seen.away > 0)
        first_death = np.full(self._life.max() + 1, np.inf)
        np.minimum.at(first_death, self._life[ends_a_life], self.time[ends_a_life])
        return first_death[self._life]

    @cached_property
    def _slack(self) -> float:
        return max(_SLACK_SECONDS, _SLACK_WAITS * self.selection.survey.usual_wait)

    @cached_property
    def _is_death(self) -> Flags:
        return np.asarray(pc.equal(self.events["event"], "death"))

    @cached_property
    def _own_position(self) -> Floats:
        """NaN for a placeholder at the origin."""
        position = positions_in(self.events)
        is_placeholder = ~position.any(axis=1)
        position[is_placeholder | np.isnan(position).any(axis=1)] = np.nan
        return position

    @property
    def _has_own_position(self) -> Flags:
        return ~np.isnan(self._own_position[:, 0])

    @cached_property
    def _lack_heights(self) -> bool:
        return not np.nan_to_num(self._own_position[:, 2]).any()

    @cached_property
    def _fell(self) -> Flags:
        """Whether it is a death in the void."""
        is_hurt = np.asarray(pc.equal(self.events["cause"], "trigger_hurt").fill_null(False))
        is_below = self._own_position[:, 2] < self.selection.survey.lowest_ground
        if self._lack_heights:
            is_below[:] = False
        return np.asarray(self._is_death & (is_hurt | is_below))

    @cached_property
    def _is_a_fatal_fall(self) -> Flags:
        """Whether the track shows the fall, which then counts where it began."""
        seen = self.seen
        drop = seen.fall_top[:, 2] - self._own_position[:, 2]
        is_shallow = drop < _LEAST_DROP_SECONDS * self.selection.survey.speed
        is_over_by = np.minimum(seen.fall_ended + self._slack, seen.fall_began + _LONGEST_FALL_SECONDS)
        return np.asarray(self._fell & ~is_shallow & (self.time <= is_over_by))

    @cached_property
    def _whose(self) -> Indexes:
        return text_keys(self.events["recording"], self.events["player"])

    @cached_property
    def _life(self) -> Indexes:
        """Numbers the players' lives. Events without a player share one only if they are at one time and place."""
        is_nobodys = np.asarray(self.events["player"].is_null())
        when_and_where = np.column_stack([self.time, self._own_position]) * is_nobodys[:, None]
        traits = np.nan_to_num(np.column_stack([self.seen.life, when_and_where]))
        life = distinct_rows(self._whose)[0]
        for trait in traits.T:
            value = np.asarray(pc.dictionary_encode(pa.array(trait)).indices)
            life = distinct_rows(life * len(life) + value)[0]
        return life
