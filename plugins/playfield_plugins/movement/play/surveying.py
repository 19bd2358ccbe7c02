"""The first pass over the play: how fast players run, how low the ground lies, and who plays when."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from playfield import Dataset, InputError
from playfield.words import listed
from playfield_plugins.movement.columns import TEXT, column_as, places_of, sums_by
from playfield_plugins.movement.play.company import company_of
from playfield_plugins.movement.play.motion import SAMPLES, SECONDS, Motion
from playfield_plugins.movement.play.options import PlayOptions
from playfield_plugins.movement.play.resampling import over_play
from playfield_plugins.movement.play.results import Results, results_for, with_results
from playfield_plugins.movement.play.stoppages import Stoppage, merged, stoppages_in
from playfield_plugins.movement.play.survey import Survey
from playfield_plugins.movement.stretches import totals
from playfield_plugins.numerics.arrays import Flags, Floats
from playfield_plugins.numerics.engines import engine_is_unknown, runs_down
from playfield_plugins.numerics.filtering import Look, look_at, no_such, settle, spellings_of
from playfield_plugins.numerics.hashing import text_keys
from playfield_plugins.numerics.numbering import distinct_rows
from playfield_plugins.numerics.rows import up_axis

_DECADES = 9  # either way, for any unit of length
_BINS_IN_A_DECADE = 100  # 2.3% apart
_SPEED_BINS = np.logspace(-_DECADES, _DECADES, 2 * _DECADES * _BINS_IN_A_DECADE + 1)
_LONGEST_STEP_SECONDS = 1.0  # as a weight; a log that is silent while a player stands makes one slow step of it
# Ground is somewhere that a player ran along, at no more than this slope, and lived this long after.
_LEVEL_SLOPE = 0.2
_SURVIVAL_SECONDS = 3.0
_GROUND_SAMPLES = 20  # that many must be as low, so that no stray sample sets the floor
_FOLLOWED_SHARE = 0.2  # of the time of the player seen most; with less, the camera mostly flew free


class _Stint(NamedTuple):
    """One player's segments in one team, within a batch."""

    recording: str
    player: str
    team: str | None
    start: float
    rows: int
    seconds: float
    followed_seconds: float
    is_followed: bool
    has_clock: bool


class _Look(NamedTuple):
    """What one batch shows."""

    stints: list[_Stint]
    samples: int
    speeds: Floats
    """The seconds in each bin of speed."""
    lowest: Floats
    """The lowest heights of ground."""
    for_where: Look
    time_outs: list[Stoppage]
    warmups: list[Stoppage]
    has_match: bool
    has_warmup: bool
    columns: list[str]
    has_places: bool
    game_types: dict[str, int]
    up: str
    runs_down: bool
    engine_is_unknown: bool


def survey_play(data: Dataset, options: PlayOptions) -> Survey:
    seen = _Seen(options)
    results = results_for(data, [condition.column for condition in options.conditions])
    for look in over_play(data.coded(), partial(_look, options, results)):
        seen.add(look)
    if not seen.looks:
        raise InputError("The input holds no tracks.")
    if options.clock:
        seen.check_clocks()
    survey = seen.survey(results)
    return replace(survey, company=company_of(data, survey.all_conditions, results))


class _Seen:
    """The looks so far. Their bulky parts are added up as they come, and not kept."""

    def __init__(self, options: PlayOptions) -> None:
        self.options = options
        self.looks: list[_Look] = []
        self.speeds = np.zeros(len(_SPEED_BINS) + 1)
        self.seconds: dict[str, dict[str, float]] = defaultdict(partial(defaultdict, float))
        self.followed_seconds: dict[str, float] = defaultdict(float)
        self.rows: Counter[str] = Counter()
        self.starts: dict[str, float] = {}
        self.clocked: set[str] = set()
        self.teams: dict[str, None] = {}

    def add(self, look: _Look) -> None:
        self.speeds += look.speeds
        for stint in look.stints:
            self._add_stint(stint)
        self.looks.append(look._replace(stints=[], speeds=np.empty(0)))

    def _add_stint(self, stint: _Stint) -> None:
        recording = stint.recording
        self.starts[recording] = min(self.starts.get(recording, np.inf), stint.start)
        self.rows[recording] += stint.rows
        self.seconds[recording][stint.player] += stint.seconds
        if stint.team:
            self.teams[stint.team] = None
        if stint.is_followed:
            self.followed_seconds[recording] += stint.followed_seconds
        if stint.has_clock:
            self.clocked.add(recording)

    def check_clocks(self) -> None:
        unclocked = [recording for recording in self.starts if recording not in self.clocked]
        if unclocked:
            raise InputError(
                f"There is no match clock in {listed(unclocked)}, so --clock cannot choose a part. "
                "--time counts from the start of each recording instead."
            )

    def survey(self, results: Results) -> Survey:
        looks = self.looks
        options = self.options
        brief = [recording for recording in self.followed_seconds if self._is_briefly_followed(recording)]
        has_warmup = any(look.has_warmup for look in looks)
        has_match = any(look.has_match for look in looks)
        only_warmup = has_warmup and not has_match
        keeps_warmup = only_warmup or options.keep_warmup
        absent: list[str] = []
        where = settle(options.conditions, [look.for_where for look in looks], warn=absent.append)
        return Survey(
            speed=_median_speed(self.speeds),
            floor=_floor(look.lowest for look in looks),
            starts=self.starts,
            rows=dict(self.rows),
            samples=sum(look.samples for look in looks),
            seconds=sum(sum(own.values()) for own in self.seconds.values()),
            followed_recordings=[recording for recording in self.followed_seconds if recording not in brief],
            briefly_followed=brief,
            players=matching("player", options.player, _distinct(self.seconds.values())),
            teams=matching("team", options.team, list(self.teams)),
            where=where,
            absent_values=absent,
            results=results,
            only_warmup=only_warmup,
            time_outs=merged([stoppage for look in looks for stoppage in look.time_outs]),
            warmups={} if keeps_warmup else merged([stoppage for look in looks for stoppage in look.warmups]),
            columns=_distinct(look.columns for look in looks),
            has_places=any(look.has_places for look in looks),
            game_types=_commonest_first(look.game_types for look in looks),
            up=looks[0].up,
            runs_down=any(look.runs_down for look in looks),
            engine_is_unknown=all(look.engine_is_unknown for look in looks),
        )

    def _is_briefly_followed(self, recording: str) -> bool:
        longest_seen = max(self.seconds[recording].values())
        return self.followed_seconds[recording] < _FOLLOWED_SHARE * longest_seen


def _look(options: PlayOptions, results: Results, rows: pa.Table) -> _Look:
    motion = Motion(rows)
    is_warmup = motion.flag("warmup")
    return _Look(
        stints=_stints(motion),
        samples=int(motion.samples.sum()),
        speeds=_seconds_by_speed(motion),
        lowest=_lowest_ground(motion),
        for_where=look_at(with_results(rows.drop_columns([SECONDS, SAMPLES]), results), options.conditions),
        time_outs=stoppages_in(motion, motion.flag("paused")),
        warmups=stoppages_in(motion, is_warmup),
        has_match=bool(motion.seconds[~is_warmup].any()),
        has_warmup=bool(motion.seconds[is_warmup].any()),
        columns=[name for name in rows.column_names if name not in (SECONDS, SAMPLES)],
        has_places=places_of(rows).null_count < len(rows),
        game_types=_samples_by_game_type(rows),
        up=up_axis(rows),
        runs_down=runs_down(rows),
        engine_is_unknown=engine_is_unknown(rows),
    )


def _stints(motion: Motion) -> list[_Stint]:
    is_followed = motion.flag("followed")
    of_segments = motion.rows.take(motion.firsts)
    whose = [column_as(of_segments, name, TEXT) for name in ("recording", "player", "team")]
    stint, firsts = distinct_rows(text_keys(*whose))
    starts = np.full(len(firsts), np.inf)
    np.minimum.at(starts, stint, motion.time[motion.firsts])

    def summed(of_samples: Floats) -> Floats:
        return totals(stint, np.add.reduceat(of_samples, motion.firsts))

    def is_ever(of_samples: Flags) -> Flags:
        return totals(stint, np.logical_or.reduceat(of_samples, motion.firsts)) > 0

    columns = (
        *(names.take(firsts).to_pylist() for names in whose),
        starts.tolist(),
        totals(stint, motion.lasts - motion.firsts + 1).astype(int).tolist(),
        summed(motion.seconds).tolist(),
        summed(motion.seconds * is_followed).tolist(),
        is_ever(is_followed).tolist(),
        is_ever(~np.isnan(motion.match_clock)).tolist(),
    )
    return list(map(_Stint, *columns))


def _samples_by_game_type(rows: pa.Table) -> dict[str, int]:
    if "game_type" not in rows.column_names:
        return {}
    sums = sums_by(rows.select(["game_type", SAMPLES]).unify_dictionaries(), ["game_type"], [SAMPLES]).drop_null()
    return {row["game_type"]: row[SAMPLES] for row in sums.to_pylist()}


def _seconds_by_speed(motion: Motion) -> Floats:
    moving = (motion.seconds > 0) & (motion.step_length > 0)
    seconds = motion.seconds[moving]
    decades = np.log10(motion.step_length[moving] / seconds) + _DECADES
    bins = np.ceil(decades * _BINS_IN_A_DECADE).clip(0, len(_SPEED_BINS)).astype(np.intp)
    return totals(bins, seconds.clip(max=_LONGEST_STEP_SECONDS), len(_SPEED_BINS) + 1)


def _median_speed(seconds_by_speed: Floats) -> float:
    if not seconds_by_speed.any():
        return 0.0
    median = np.searchsorted(np.cumsum(seconds_by_speed), seconds_by_speed.sum() / 2)
    return float(_SPEED_BINS.take(median, mode="clip"))


def _lowest_ground(motion: Motion) -> Floats:
    """A height for each of the lowest samples of the tracks."""
    moving = (motion.seconds > 0) & (motion.step_length > 0)
    is_level = np.abs(motion.rise) <= _LEVEL_SLOPE * motion.step_length
    time_left = motion.for_each_sample(motion.time[motion.lasts]) - motion.time
    on_ground = moving & is_level & (time_left >= _SURVIVAL_SECONDS) & ~motion.flag("warmup")
    heights = np.repeat(motion.rows["z"].to_numpy()[on_ground], motion.samples[on_ground])
    return np.sort(heights)[:_GROUND_SAMPLES].copy()


def _floor(lowest: Iterable[Floats]) -> float | None:
    heights = np.sort(np.concatenate(list(lowest)))
    if len(heights) < _GROUND_SAMPLES:
        return None
    return float(heights[_GROUND_SAMPLES - 1])


def _distinct(groups: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for group in groups for name in group))


def _commonest_first(counts: Iterable[dict[str, int]]) -> list[str]:
    total: Counter[str] = Counter()
    for own in counts:
        total.update(own)
    return sorted(total, key=lambda name: (-total[name], name))


def matching(what: str, wanted: Sequence[str], known: Sequence[str]) -> list[str]:
    matches = []
    for name in wanted:
        found = spellings_of(name, known)
        if not found:
            raise InputError(no_such(what, name, known))
        matches += found
    return matches
