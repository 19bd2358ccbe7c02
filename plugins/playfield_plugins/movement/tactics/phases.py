"""Where the time goes in each phase of a match."""

from itertools import pairwise

import numpy as np

from playfield import Result
from playfield.words import listed
from playfield_plugins.movement.columns import REAL, TEXT, table_of
from playfield_plugins.movement.play.labels import Labels
from playfield_plugins.movement.play.play import NO_TEAM, Play, team_name
from playfield_plugins.movement.tactics.scores import Standings, standings
from playfield_plugins.movement.tactics.shifts import Contrast, shifts
from playfield_plugins.numerics.arrays import Flags
from playfield_plugins.numerics.rows import Row

_AFTER_DEATH_SECONDS = 10
_LAST_STAGE = 3  # of a round, from 0; it runs on to the round's end
_MOST_NAMED = 3
_COLUMNS = {"player": TEXT, "kind": TEXT, "phase": TEXT, "region": TEXT, "share": REAL, "seconds": REAL}


def phases(play: Play, seed: int = 0) -> Result:
    scored = standings(play)
    has_rounds = play.stage_seconds > 0
    of_the_match = {"whole match": np.ones(len(play), bool)}
    of_the_match |= _thirds(play)
    of_the_match |= _by_score(play, scored)
    if play.events_of("death") and not has_rounds:
        of_the_match["after a death"] = _after_a_death(play)
    of_rounds = _by_stage(play) if has_rounds else {}

    teams = Labels([team_name(name) for name in play.team.names], play.team.codes)
    in_a_team = play.team.other_than(NO_TEAM)
    rows = []
    for phase, during in (of_the_match | of_rounds).items():
        rows += _shares(play, teams, "team", phase, during & in_a_team)
        rows += _shares(play, play.player, "player", phase, during)
    # In round games players change sides, which would pass for a change of phase.
    keeps_a_side = ~in_a_team | (not has_rounds)
    claims = shifts(play, [(teams, in_a_team), (play.player, keeps_a_side)], _contrasts(of_the_match), seed)
    return Result(tables={"phases": table_of(rows, _COLUMNS)}, findings=[*claims, *_left_out(play, scored)])


def _left_out(play: Play, scored: dict[str, Standings]) -> list[str]:
    notes = []
    if not play.events_of("death"):
        notes.append("The phase after a death is left out: no deaths were recorded.")
    unscored = sorted(play.tracks.keys() - scored.keys())
    if unscored:
        why = "the scores are missing, stale or nobody's" if play.scores else "no scores were recorded"
        where = f" of {listed(unscored, _MOST_NAMED)}" if scored else ""
        notes.append(f"Being ahead or behind, and changes of lead, are left out{where}: {why}.")
    return notes


def _contrasts(during: dict[str, Flags]) -> list[Contrast]:
    contrasts = [
        Contrast("In the last third of the match", during["end"], "in the first", during["opening"]),
        Contrast("When behind", during["behind"], "when ahead", during["ahead"]),
    ]
    if "after a death" in during:
        after = during["after a death"]
        words = f"In the {_AFTER_DEATH_SECONDS} s after coming back to life"
        contrasts.append(Contrast(words, after, "otherwise", ~after))
    return contrasts


def _thirds(play: Play) -> dict[str, Flags]:
    """By the match clock where there is one, so that a recording which starts late has no false opening."""
    progress = np.zeros(len(play))
    whole = play.whole
    for recording in play.tracks:
        samples = play.samples_of(recording)
        of_the_match = whole.samples_of(recording)
        if np.isnan(whole.clock[of_the_match]).all():
            time = whole.time[of_the_match]
            progress[samples] = (play.time[samples] - time.min()) / (np.ptp(time) or 1)
        else:
            progress[samples] = np.nan_to_num(play.clock[samples]) / (np.nanmax(whole.clock[of_the_match]) or 1)
    return {"opening": progress < 1 / 3, "end": progress >= 2 / 3}


def _by_score(play: Play, scored: dict[str, Standings]) -> dict[str, Flags]:
    margin = np.full(len(play), np.nan)
    firsts = np.flatnonzero(play.starts).tolist()
    for first, end in pairwise([*firsts, len(play)]):
        standing = scored.get(play.recording[first])
        if standing and play.chosen[first]:
            path = slice(first, end)
            margin[path] = standing.margins(play.contender(first), play.time[path])
    return {"ahead": margin > 0, "tied": margin == 0, "behind": margin < 0}


def _after_a_death(play: Play) -> Flags:
    """The first seconds from when the player is next seen, if that is soon."""
    after = np.zeros(len(play), bool)
    for death in play.events:
        track = play.track_of(death["recording"], death["player"])
        if death["event"] != "death" or track is None:
            continue
        time = play.time[track]
        lives = play.whole.tracks[death["recording"]][death["player"]]
        starts = play.whole.time[lives][play.whole.starts[lives]]
        returns = starts[starts >= death["time"]]
        if not len(returns):
            continue
        back = returns[0]
        if play.followed[track].all() or back - death["time"] <= _AFTER_DEATH_SECONDS:
            after[track] |= (time >= back) & (time < back + _AFTER_DEATH_SECONDS)
    return after


def _by_stage(play: Play) -> dict[str, Flags]:
    """Each side's own, since the sides of a round game play differently."""
    stage = (play.into_round // play.stage_seconds).clip(max=_LAST_STAGE)
    starts = [number * play.stage_seconds for number in range(_LAST_STAGE + 1)]
    names = [f"{start}-{end} s" for start, end in pairwise(starts)]
    names.append(f"from {starts[-1]} s")
    found = {}
    for code, team in enumerate(play.team.names):
        side = "round" if team == NO_TEAM else team
        of_the_side = (play.round > 0) & (play.team.codes == code)
        for number, name in enumerate(names):
            found[f"{side}, {name}"] = of_the_side & (stage == number)
    return found


def _shares(play: Play, subjects: Labels, kind: str, phase: str, during: Flags) -> list[Row]:
    samples = np.flatnonzero(during & play.chosen)
    seconds = play.seconds_by_area(samples, subjects.codes[samples], subjects.kinds)
    return [
        {
            "player": subjects.names[subject],
            "kind": kind,
            "phase": phase,
            "region": play.area.names[area],
            "share": seconds[subject, area] / seconds[subject].sum(),
            "seconds": seconds[subject, area],
        }
        for subject, area in np.argwhere(seconds).tolist()
    ]
