"""The one selection: which samples count as play, and why each of the others does not."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from typing import TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from playfield import Dataset, Study
from playfield_plugins.movement.play.company import passing_or_in_company
from playfield_plugins.movement.play.falls import falls_into_the_void
from playfield_plugins.movement.play.motion import Motion
from playfield_plugins.movement.play.options import PlayOptions, Spans, spans
from playfield_plugins.movement.play.resampling import over_play
from playfield_plugins.movement.play.results import with_results
from playfield_plugins.movement.play.survey import Survey
from playfield_plugins.movement.stretches import changes
from playfield_plugins.numerics.arrays import Flags, Floats

Value = TypeVar("Value")

USED = "used"  # the ledger's word for what is kept
_STILL_SPEED = 0.05  # of running speed, over one second
_A_SECOND = 0.999  # short of one, so that rounding does not skip the sample that is a second later


class Reason(IntEnum):
    KEPT = 0
    OTHER_PLAYER = 1
    WARMUP = 2
    FALL = 3
    IDLE = 4
    OTHER_TIME = 5
    TIME_OUT = 6
    OTHER_VALUE = 7
    NEW_GROUND = 8
    BOT = 9

    @property
    def words(self) -> str:
        return _WORDS[self]

    @property
    def in_the_ledger(self) -> str:
        return USED if self == Reason.KEPT else self.words


_WORDS = {
    Reason.KEPT: "kept",
    Reason.OTHER_PLAYER: "other players",
    Reason.WARMUP: "warm-up",
    Reason.FALL: "falls into the void",
    Reason.IDLE: "idling",
    Reason.OTHER_TIME: "other times",
    Reason.TIME_OUT: "time-outs",
    Reason.OTHER_VALUE: "play that --where excludes",
    Reason.NEW_GROUND: "new ground",
    Reason.BOT: "bots",
}


@dataclass(frozen=True)
class Selection:
    survey: Survey
    options: PlayOptions
    with_company: bool = False
    """Whether a condition on who plays lets in everybody in their rounds."""

    @classmethod
    def of(cls, study: Study) -> "Selection":
        options = study.featurizer.params.model_dump(include=set(PlayOptions.model_fields))
        return cls(Survey.of(study.state), PlayOptions(**options))

    def of_anybody(self) -> "Selection":
        """The same times and values, and whoever plays in the chosen players' rounds."""
        survey = replace(self.survey, players=[], teams=[], where=self.survey.all_conditions)
        return Selection(survey, self.options.model_copy(update={"everyone": True, "bots": True}), with_company=True)

    def of_whole_matches(self) -> "Selection":
        """Whoever is playing, at any time. Who died first or how a session ended cannot be told from a part."""
        anybody = self.with_new_ground().of_anybody()
        survey = replace(anybody.survey, where=[], company={})
        return Selection(survey, anybody.options.model_copy(update={"time": None, "clock": None}))

    def with_new_ground(self) -> "Selection":
        return replace(self, survey=replace(self.survey, new_ground=[]))

    def of_moments(self) -> "Selection":
        """Without the reasons that a single moment cannot show, for judging events."""
        options = self.options.model_copy(update={"keep_falls": True, "idle_seconds": 0})
        return replace(self.with_new_ground(), options=options)

    def map(self, data: Dataset, work: Callable[[Motion, Flags], Value]) -> Iterator[Value]:
        """One pass over the play. The work gets each batch, with its text coded, and which of its samples are kept."""
        return over_play(data.coded(), partial(self._work_on, work))

    def _work_on(self, work: Callable[[Motion, Flags], Value], rows: pa.Table) -> Value:
        motion = Motion(rows)
        return work(motion, self.kept(motion))

    def kept(self, motion: Motion) -> Flags:
        return np.asarray(self.reasons(motion) == Reason.KEPT)

    def reasons(self, motion: Motion) -> NDArray[np.int8]:
        """Each sample's `Reason`. Where several apply, the one that is set last counts."""
        survey = self.survey
        options = self.options
        reason = np.full(len(motion), Reason.KEPT, np.int8)
        reason[self.idling(motion)] = Reason.IDLE
        if not options.keep_falls:
            reason[falls_into_the_void(motion, survey)] = Reason.FALL
        if not options.keep_warmup and not survey.only_warmup:
            reason[motion.flag("warmup")] = Reason.WARMUP
        reason[motion.flag("paused")] = Reason.TIME_OUT
        if options.clock:
            # Warm-up has no clock, and is better counted under its own name.
            is_warmup = (reason == Reason.WARMUP) & np.isnan(motion.match_clock)
            is_wanted = within(motion.match_clock, options.clock)
            reason[~is_wanted & ~is_warmup] = Reason.OTHER_TIME
        if options.time:
            reason[~within(self._since_the_start(motion), options.time)] = Reason.OTHER_TIME
        reason[~self._passes(motion)] = Reason.OTHER_VALUE
        reason[~self._is_a_chosen_player(motion)] = Reason.OTHER_PLAYER
        if not options.keeps_bots and not survey.only_bots:
            reason[(reason == Reason.KEPT) & motion.flag("bot")] = Reason.BOT
        if survey.new_ground:
            is_new = (reason == Reason.KEPT) & survey.on_new_ground(motion.position)
            reason[is_new] = Reason.NEW_GROUND
        return reason

    def idling(self, motion: Motion) -> Flags:
        """The standing still that the user wants left out."""
        if not self.options.idle_seconds:
            return np.zeros(len(motion), bool)
        return standing(motion, self.survey.speed, self.options.idle_seconds)

    def _passes(self, motion: Motion) -> Flags:
        survey = self.survey
        rows = with_results(motion.rows, survey.results)
        return passing_or_in_company(rows, survey.where, survey.company if self.with_company else {})

    def _since_the_start(self, motion: Motion) -> Floats:
        recordings = motion.per_segment("recording")
        starts = np.array([self.survey.starts.get(name, np.nan) for name in recordings])
        return np.asarray(motion.time - motion.for_each_sample(starts))

    def _is_a_chosen_player(self, motion: Motion) -> Flags:
        survey = self.survey
        is_chosen = np.ones(len(motion), bool)
        if survey.teams:
            is_chosen &= motion.among("team", survey.teams)
        if survey.players:
            is_chosen &= motion.among("player", survey.players)
        if self.options.everyone or survey.teams or survey.players:
            return is_chosen
        follows_somebody = motion.among("recording", survey.followed_recordings)
        return motion.flag("followed") | ~follows_somebody


def standing(motion: Motion, speed: float, longer_than: float) -> Flags:
    """The samples of stands that last longer than so many seconds."""
    later = motion.later_by(_A_SECOND)
    waited = (motion.time[later] - motion.time).clip(1)
    is_still = motion.distances_to(later) <= _STILL_SPEED * speed * waited
    is_still &= ~motion.flag("paused")  # or a time-out would make a stand of the moments around it
    firsts = np.flatnonzero(changes(is_still) | ~motion.continues)
    is_long = np.add.reduceat(motion.seconds, firsts) > longer_than
    return np.repeat(is_still[firsts] & is_long, np.diff(firsts, append=len(is_still)))


def within(seconds: Floats, parts: Spans) -> Flags:
    is_within = np.zeros(len(seconds), bool)
    for start, end in spans(parts):
        is_within |= (seconds >= start) & (seconds < end)
    return is_within
