"""Where the time goes in each phase of a match."""

from collections.abc import Iterator

import numpy as np

from playfield import Result
from playfield.words import listed
from playfield_plugins.movement.columns import REAL, TEXT
from playfield_plugins.movement.play.labels import Labels
from playfield_plugins.movement.play.play import NO_TEAM, Play, team_name
from playfield_plugins.movement.tactics.scores import Standings, standings
from playfield_plugins.movement.tactics.shifts import Contrast, shifts
from playfield_plugins.movement.tactics.tmp import table_of
from playfield_plugins.numerics.arrays import Flags
from playfield_plugins.numerics.rows import Row

_AFTER_DEATH_SECONDS = 10


def phases(play: Play) -> Result:
    scored, has_deaths = standings(play), bool(play.events_of("death"))
    found = {"whole match": np.ones(len(play.time), bool), **_thirds(play), **_by_score(play, scored)}
    if has_deaths and not play.stage_seconds:
        found["after a death"] = _after_a_death(play)
    teams = Labels([team_name(name) for name in play.team.names], play.team.codes)
    in_a_team = (np.array(play.team.names) != NO_TEAM)[play.team.codes]
    rows = []
    for phase, during in (found | dict(_by_round(play))).items():
        rows += _shares(play, teams, "team", phase, during & in_a_team)
        rows += _shares(play, play.player, "player", phase, during)
    notes = [] if has_deaths else ["The phase after a death is left out: no deaths were recorded."]
    if unscored := sorted(play.tracks.keys() - scored.keys()):
        why = "the scores are missing, stale or nobody's" if play.scores else "no scores were recorded"
        where = f" of {listed(unscored, 3)}" if scored else ""
        notes.append(f"Being ahead or behind, and changes of lead, are left out{where}: {why}.")
    table = table_of(rows, player=TEXT, kind=TEXT, phase=TEXT, region=TEXT, share=REAL, seconds=REAL)
    # In round games players change sides, which would pass for a change of phase.
    subjects = [(teams, in_a_team), (play.player, ~in_a_team | (not play.stage_seconds))]
    return Result(tables={"phases": table}, findings=[*shifts(play, subjects, _contrasts(found)), *notes])


def _contrasts(found: dict[str, Flags]) -> list[Contrast]:
    contrasts = [
        Contrast("In the last third of the match", found["end"], "in the first", found["opening"]),
        Contrast("When behind", found["behind"], "when ahead", found["ahead"]),
    ]
    if (after := found.get("after a death")) is not None:
        contrasts.append(
            Contrast(f"In the {_AFTER_DEATH_SECONDS} s after coming back to life", after, "otherwise", ~after)
        )
    return contrasts


def _thirds(play: Play) -> dict[str, Flags]:
    """By the match clock where there is one, so that a recording which starts late has no false opening."""
    progress = np.zeros(len(play.time))
    for samples in map(play.samples_of, play.tracks):
        clock, time = play.clock[samples], play.time[samples]
        since = time - time.min() if np.isnan(clock).all() else np.nan_to_num(clock)
        progress[samples] = since / (since.max() or 1)
    return {"opening": progress < 1 / 3, "end": progress >= 2 / 3}


def _by_score(play: Play, scored: dict[str, Standings]) -> dict[str, Flags]:
    margin, firsts = np.full(len(play.time), np.nan), np.flatnonzero(play.starts).tolist()
    for first, end in zip(firsts, [*firsts[1:], len(margin)], strict=True):
        if play.chosen[first] and play.recording[first] in scored:
            margin[first:end] = scored[play.recording[first]].margins(play.contender(first), play.time[first:end])
    return {"ahead": margin > 0, "tied": margin == 0, "behind": margin < 0}


def _after_a_death(play: Play) -> Flags:
    """The first seconds from when the player is next seen, if that is soon."""
    after = np.zeros(len(play.time), bool)
    for recording, deaths in play.events_of("death").items():
        for death in deaths:
            own = play.tracks[recording].get(death["player"], slice(0, 0))
            time = play.time[own]
            returns = time[play.starts[own] & (time >= death["time"])]
            if len(returns) and (play.followed[own].all() or returns[0] - death["time"] <= _AFTER_DEATH_SECONDS):
                after[own] |= (time >= returns[0]) & (time < returns[0] + _AFTER_DEATH_SECONDS)
    return after


def _by_round(play: Play) -> Iterator[tuple[str, Flags]]:
    if not (stage := play.stage_seconds):
        return
    stages = (play.into_round // stage).clip(max=3)
    names = [*(f"{n * stage}-{(n + 1) * stage} s" for n in range(3)), f"from {3 * stage} s"]
    for code, team in enumerate(play.team.names):
        for number, name in enumerate(names):
            during = (play.round > 0) & (play.team.codes == code) & (stages == number)
            yield f"{'round' if team == NO_TEAM else team}, {name}", during


def _shares(play: Play, subjects: Labels, kind: str, phase: str, during: Flags) -> list[Row]:
    during, areas = during & play.chosen, len(play.area.names)
    cells = subjects.codes[during] * areas + play.area.codes[during]
    seconds = np.bincount(cells, play.seconds[during], len(subjects.names) * areas).reshape(-1, areas)
    return [
        {"player": subjects.names[subject], "kind": kind, "phase": phase, "region": play.area.names[area]}
        | {"share": seconds[subject, area] / seconds[subject].sum(), "seconds": seconds[subject, area]}
        for subject, area in np.argwhere(seconds).tolist()
    ]
