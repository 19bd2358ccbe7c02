"""Which story, if any, an archetype's guilds bear out. The archetypes come from levels alone, never from dates."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.stats import hypergeom

from playfield import Finding, Result, Study
from playfield.words import counted, listed
from playfield_plugins.guilds.histograms.timeline import DAY
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.guilds.stories.dates import Lives, cap_rises, lives_of
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

_LEAST_DAYS = 365
_NEAR = 0.07  # of the census's span: a hundred days in four years
_GROWING = 0.6  # see Lives.centre
_MOST, _FEWEST_GUILDS, _CHANCE = 0.7, 5, 1e-4
_SELDOM = "seldom active"
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh")
_STORIES = pa.schema(
    {"archetype": pa.int64(), "story": pa.string(), "guilds": pa.int64()}
    | dict.fromkeys(["share", "share_of_others"], pa.float64())
    | dict.fromkeys(["first_seen", "last_seen"], pa.date32())
)


def tell_stories(study: Study) -> Result:
    """A census of under a year has no room for careers, so nothing is said of it."""
    start, end = study.state.values["start"], study.state.values["end"]
    if start is None or (span := (end - start) / DAY) < _LEAST_DAYS:
        return Result()
    model = GuildModel(study)
    lives = lives_of(model, span)
    if not (rises := cap_rises(model, lives, span)):
        sentence = "No archetype can be named by a life story: that takes a census during which the level cap rises."
        return Result(
            findings=[Finding(sentence, "story", False, "No cap held for a tenth of the span and then rose.")]
        )

    def date(day: float) -> Any:
        return np.datetime64(int(start + day * DAY), "ms").astype("datetime64[D]").item()

    leading = np.where(np.isfinite(lives.first), model.leading + 1, 0)
    members = {int(number): own for number in model.numbers if len(own := np.flatnonzero(leading == number))}
    careers = dict(_careers(lives, sorted(rises.values())[: len(_ORDINALS)], span))
    told = {number: _borne_out(careers, own) for number, own in members.items()}
    if any(told.values()):  # it holds whatever the dates are, so it is a story only beside others
        seldom = {_SELDOM: lives.sightings <= np.quantile(lives.sightings, 0.9) / 10}
        told = {number: story or _borne_out(seldom, members[number]) for number, story in told.items()}

    rows = [
        {"archetype": number, "guilds": len(own)}
        | {"first_seen": date(np.median(lives.first[own])), "last_seen": date(np.median(lives.last[own]))}
        | told[number]
        for number, own in members.items()
    ]
    days = np.linspace(0, span, 97)
    alive = [
        {"archetype": number, "date": date(day), "share": share}
        for number, own in members.items()
        for day, share in zip(days, _share_alive(lives, own, days), strict=True)
    ]
    tables = {
        "stories": pa.Table.from_pylist(rows, _STORIES),
        "story_spans": pa.Table.from_pylist(alive),
        "cap_rises": pa.table({"cap": list(rises), "date": list(map(date, rises.values()))}),
    }
    return Result(tables=tables, findings=[_finding(rows, [f"{cap} on {date(day)}" for cap, day in rises.items()])])


def _careers(lives: Lives, rises: list[float], span: float) -> Iterator[tuple[str, Flags]]:
    """Each story and the guilds whose dates fit it, the more particular stories first."""
    near, first, last = _NEAR * span, lives.first, lives.last
    early, grew = first <= near, lives.centre >= _GROWING
    lasted = last >= span - near / 4
    pace = lives.sightings / (last - first).clip(7)
    busy = pace >= 3 * np.nanmedian(pace)
    names = ["the expansion"] if len(rises) == 1 else [f"the {word} expansion" for word in _ORDINALS]
    expansions = dict(zip(names, rises, strict=False))
    ended_at = {name: (np.abs(last - day) <= near) & ~lasted for name, day in expansions.items()}

    yield "formed early and soon disbanded", early & (last - first <= 1.5 * near)
    for name, day in expansions.items():
        yield f"grew until {name}", early & ended_at[name] & grew
        yield f"active until {name}", early & ended_at[name]
        yield f"founded before {name}, then very active", (day - near <= first) & (first < day) & lasted & busy
    for (one, day), (other, _) in combinations(expansions.items(), 2):
        which = "the expansions" if len(rises) == 2 else f"{one} and {other}"
        yield f"active between {which}", (np.abs(first - day) <= near) & ended_at[other]
    yield "active throughout", early & lasted
    yield "grew, then disbanded", grew & (last < span - near) & (last - first > 2 * near)


def _borne_out(careers: dict[str, Flags], own: Indexes) -> dict[str, Any]:
    """The first story that most of these guilds follow, and far fewer of the others; else nothing."""
    for story, follows in careers.items():
        count, in_all = np.count_nonzero(follows[own]), np.count_nonzero(follows)
        share, others = count / len(own), (in_all - count) / max(len(follows) - len(own), 1)
        is_common = count >= _FEWEST_GUILDS and share >= max(_MOST, 2 * others)
        if is_common and hypergeom.sf(count - 1, len(follows), in_all, len(own)) < _CHANCE:
            return {"story": story, "share": share, "share_of_others": others}
    return {}


def _share_alive(lives: Lives, own: Indexes, days: Floats) -> Floats:
    begun = np.searchsorted(np.sort(lives.first[own]), days + 1)
    return np.asarray((begun - np.searchsorted(np.sort(lives.last[own]), days - 1)) / len(own))


def _finding(rows: list[dict[str, Any]], rises: list[str]) -> Finding:
    named = [row for row in rows if "story" in row]
    evidence = (
        f"A story must fit the dates of {_MOST:.0%} of the guilds that an archetype leads, twice the share among "
        f"the others, with p < {_CHANCE:g} by Fisher's test. The cap rose from {listed(rises)}."
    )
    if not named:
        sentence = "No archetype is a life story: the guilds of each formed and ended at all sorts of times."
        return Finding(sentence, "story", False, evidence)
    stories = "; ".join(f"{row['archetype']}, {row['story']}" for row in named)
    shares = listed([f"{row['share']:.0%} of {counted(row['guilds'], 'guild')}" for row in named], len(named))
    sentence = f"The dates bear out a life story for {len(named)} of the {len(rows)} archetypes: {stories}."
    return Finding(sentence, "story", True, f"{evidence} These fit {shares}.")
