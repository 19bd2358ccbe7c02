"""Single guilds' histories: those asked for, and those that the report can look up."""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import InputError
from playfield.words import counted, listed
from playfield_plugins.guilds.histograms.cells import row_sums
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.numerics.arrays import Indexes

_MOST_NAMESAKES, _MOST_SUGGESTED_FROM = 6, 50_000
_MOST_CELLS = 100_000  # of a census in which the report can look up every guild
_LARGEST = 2000  # guilds that it can look up in a greater one


def histories_of(model: GuildModel, guilds: Indexes) -> pa.Table:
    """For every period in which they were seen at all. A guild without times has the one period `all`."""
    guilds = np.unique(guilds)
    guild, period, counts = model.by_period(guilds)
    untimed = np.setdiff1d(guilds, guild)
    names = pa.array([*model.timeline.periods, "all"])
    whole = model.cells.of(untimed).histograms(np.arange(len(untimed)))
    parts = [(guild, period, counts), (untimed, np.full(len(untimed), len(names) - 1), whole)]
    return pa.concat_tables(
        model.guild_table(own, model.apply(seen), period=names.take(when), observations=row_sums(seen)).append_column(
            "faction", model.guilds["faction"].take(own)
        )
        for own, when, seen in parts
    )


def largest(model: GuildModel, count: int) -> Indexes:
    sightings = model.guilds["observations"].to_numpy()
    least = np.partition(sightings, -count)[-count] if len(sightings) > count else 0
    some = np.flatnonzero(sightings >= least)
    return some[np.argsort(-sightings[some], kind="stable")[:count]]


def to_look_up(model: GuildModel) -> Indexes:
    return largest(model, len(model.guilds) if len(model.cells.guild) <= _MOST_CELLS else _LARGEST)


def named(model: GuildModel, names: Sequence[str]) -> tuple[Indexes, list[str]]:
    """The guilds with these names, and what the reader should know about their histories."""
    chosen, warnings, sightings = [], [], model.guilds["observations"].to_numpy()
    for name in names:
        found = _called(model, name)
        if len(found) > _MOST_NAMESAKES:
            warnings.append(f"{len(found):,} guilds are called {name!r}; the {_MOST_NAMESAKES} largest are drawn.")
        found = found[np.argsort(-sightings[found], kind="stable")[:_MOST_NAMESAKES]]
        if not np.isin(found, model.analysed).any():
            warnings.append(
                f"The guild {name!r} has under {model.min_size} characters, so it had no part in the archetypes, and "
                f"its history rests on {counted(int(sightings[found].sum()), 'sighting')}."
            )
        chosen += found.tolist()
    return np.array(chosen), warnings


def _called(model: GuildModel, name: str) -> Indexes:
    """As it is spelt, or else but for case, accents and spaces."""
    names = model.guilds["guild"]
    if len(found := np.flatnonzero(np.asarray(pc.equal(names, name)))):
        return found
    plain, wanted = _plain(names), _plain(pa.array([name]))[0].as_py()
    if len(found := np.flatnonzero(np.asarray(pc.equal(plain, wanted)))):
        return found
    some = largest(model, _MOST_SUGGESTED_FROM)
    spellings = dict(zip(plain.take(some).to_pylist(), names.take(some).to_pylist(), strict=True))
    containing = [other for other in spellings if wanted in other][:2]
    nearest = dict.fromkeys([*get_close_matches(wanted, spellings, 3, 0.5), *containing])
    hint = f" The nearest: {listed([repr(spellings[other]) for other in nearest])}." if nearest else ""
    raise InputError(f"There is no guild {name!r}.{hint}")


def _plain(names: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(names, "NFKD")), r"[\s\x{300}-\x{36f}]", "")
