"""All maps together: the players, and the claims."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import InputError, Result, claims
from playfield.words import counted, listed
from playfield_plugins.movement.columns import TEXT, WHOLE, table_of
from playfield_plugins.movement.play.play import NO_PLACE
from playfield_plugins.movement.sessions import drop_offs, outcomes
from playfield_plugins.movement.sessions.endings import Played
from playfield_plugins.movement.sessions.profiles import profiles_of, with_days
from playfield_plugins.movement.sql import sql

_HARMLESS_SHARE = 0.05  # of the sessions, such as those that run into a chosen day
_BIASED = "sessions had to last a while to be chosen"
_MOST_CHOICES = 60
_OF_NEWCOMERS = """
SELECT player, CASE WHEN is_new THEN returned END AS returned
FROM profiles JOIN (SELECT player, first(chosen ORDER BY day, start, recording) AS is_new FROM sessions GROUP BY player)
    USING (player)
"""
_EARLY_PLAY = {"behaviour": TEXT, "outcome": TEXT} | dict.fromkeys(("did", "of", "others", "of_others"), WHOLE)


def over_all_maps(parts: Sequence[Result], seed: int, of_some_maps: bool = False) -> Result:
    everybodys = [Played(*(part.bulk[f"played_{name}"] for name in Played._fields)) for part in parts]
    _check_steps(parts, everybodys)
    others = [part.bulk["other_sessions"] for part in parts]
    all_sessions = with_days(pa.concat_tables([*(one.sessions for one in everybodys), *others]))
    sessions = all_sessions.filter(pc.field("chosen"))
    profiles = profiles_of(all_sessions, everybodys)
    has_bots = all(part.values["has_bots"] for part in parts)
    studied = [one if part.values["has_bots"] else one.of_people() for one, part in zip(everybodys, parts, strict=True)]
    if not has_bots:
        sessions = sessions.filter(~pc.field("bot"))
    maps = list(map(_on_a_map, studied, parts))
    early = outcomes.outcomes(sessions, studied, _of_newcomers(profiles, all_sessions), seed)
    if _are_chosen_by_what_came_later(all_sessions):
        tested = [claims.untested(module.TOPIC, module.SOUGHT, _BIASED) for module in (drop_offs, outcomes)]
    else:
        tested = [*drop_offs.drop_offs(maps, parts[0].values["compared"], seed), *early.findings]
    return Result(
        tables={"profiles": profiles, "early_play": table_of(early.counts, _EARLY_PLAY)},
        values={"prominence": 3, "early_seconds": early.early_seconds, "lasting_seconds": early.lasting_seconds},
        findings=[_who_played(sessions, profiles, has_bots, " to the chosen maps" if of_some_maps else ""), *tested],
    )


def _of_newcomers(profiles: pa.Table, all_sessions: pa.Table) -> pa.Table:
    """Whether a player returned is held against their very first session, so that must be among the chosen."""
    return sql(_OF_NEWCOMERS, profiles=profiles.select(["player", "returned"]), sessions=all_sessions)


def _on_a_map(played: Played, part: Result) -> drop_offs.OnAMap:
    steps = () if part.values["is_proposed"] else part.values["steps"]
    return drop_offs.OnAMap(played, steps, np.asarray(part.arrays["reached"]))


def _are_chosen_by_what_came_later(sessions: pa.Table) -> bool:
    """Among those that reached a place or a minute, nothing before it can have ended one."""
    chosen = sessions.filter(pc.field("chosen"))
    are_late = ~np.asarray(chosen["chosen_at_once"])
    return len(chosen) < len(sessions) and bool(are_late.mean() > _HARMLESS_SHARE)


def _check_steps(parts: Sequence[Result], maps: Sequence[Played]) -> None:
    """One map may well lack a step, but not all."""
    nowhere = set.intersection(*(set(part.values["absent_steps"]) for part in parts))
    if nowhere:
        names = {
            name
            for one in maps
            for column in (one.visits["place"], one.events["event"])
            for name in column.unique().to_pylist()
        }
        choices = listed([repr(name) for name in ["start", *sorted(names - {NO_PLACE}), "finished"]], _MOST_CHOICES)
        raise InputError(f"The funnel's step {min(nowhere)!r} is no place or event. Choose from: {choices}.")


def _who_played(sessions: pa.Table, profiles: pa.Table, has_bots: bool, whither: str) -> str:
    players = pc.count_distinct(sessions["player"]).as_py()
    days = pc.count_distinct(sessions["day"]).as_py()
    played = f"{counted(players, 'player')} had {counted(len(sessions), 'session')}"
    bots = 0 if has_bots else pc.sum(profiles["bot"]).as_py()
    without = f", not counting {counted(bots, 'bot')}" if bots else ""
    if not days:
        return f"{played}{without}. The times have no date; to see who came back, name the day's column with --day."
    returned = profiles["returned"].drop_null()
    if not len(returned):
        return f"{played} on one day{without}, so nobody had the chance to come back."
    back = (
        f"Of the {len(returned):,} who had the chance, {pc.sum(returned).as_py():,} came back{whither} on a later day."
    )
    return f"{played} on {counted(days, 'day')}{without}. {back}"
