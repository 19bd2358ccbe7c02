"""A fitted study of guilds, as all the analyses see it. Archetypes are numbered from 1, by their mean level."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Factorization, Study
from playfield.words import listed
from playfield_plugins.guilds.histograms.cells import Cells, row_sums, scaled, unlogged
from playfield_plugins.guilds.histograms.grouping import group_sizes, groups_of
from playfield_plugins.guilds.histograms.members import Members
from playfield_plugins.guilds.histograms.timeline import Timeline
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes, as_shares, column_sums, slices

_TURNED_ROWS = 4096  # at a time, so that they stay in the processor's cache
_OF_MEMBERS = {"level", "class", "race", "character"}
_MOST_GROUPS = 12  # the largest get shares of their own; all count in the whole


class Seen(NamedTuple):
    """The analysed guilds that were seen often enough in some stretch of time."""

    guilds: Indexes
    sightings: Indexes
    coefficients: Floats

    def at_least(self, sightings: int) -> "Seen":
        is_kept = self.sightings >= sightings
        return self if is_kept.all() else Seen._make(column[is_kept] for column in self)


class PeriodCounts(NamedTuple):
    """A row for each guild and each period in which it was seen."""

    guild: Indexes
    period: Indexes
    counts: Any  # sparse

    def take(self, rows: Indexes) -> "PeriodCounts":
        return PeriodCounts._make(column[rows] for column in self)


class GuildModel:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.bins = study.features.columns
        self.guilds = study.features.bulk["guilds"]
        self.analysed: Indexes = np.flatnonzero(np.asarray(self.guilds["analysed"]))
        """The rows of `guilds` that are rows of the matrix."""
        self.timeline = Timeline(**study.state.values["timeline"])
        self.start = study.state.values["start"]
        """The first sighting, in milliseconds since 1970; None if the census has no times."""
        self.end = study.state.values["end"]
        self.scale: str = study.state.values["scale"]
        self.keeps_size = self.scale != "shares"
        self.min_size: int = study.features.values["min_size"]
        self.grouping: str | None = study.features.values["grouping"]
        self.last_sightings_only: bool = study.features.values["last_sightings_only"]
        self.sums_to_one = "sums_to_one" in study.factorizer.promises
        earlier = study.earlier.get("archetypes")
        self.order = np.asarray(earlier.arrays["order"]) if earlier else self.used_in_order(study.fit)
        self.basis: Floats = np.asarray(study.fit.basis)[self.order]
        self.k = len(self.order)
        self.numbers = np.arange(self.k) + 1
        self._codes: dict[str, Indexes] = {}

    @cached_property
    def sightings(self) -> Indexes:
        """Of each guild, analysed or not."""
        return np.asarray(self.guilds["observations"].to_numpy())

    @cached_property
    def cells(self) -> Cells:
        arrays: Any = self.study.features.arrays
        return Cells(arrays["cell_counts"], arrays["cell_guild"], arrays["cell_slice"], len(self.guilds))

    @cached_property
    def cell_sightings(self) -> Indexes:
        return row_sums(self.cells.counts)

    @cached_property
    def coefficients(self) -> Floats:
        """Of the analysed guilds over the whole span, with a column for each archetype."""
        return np.asarray(self.study.fit.coefficients).take(self.order, axis=1)

    @cached_property
    def leading(self) -> Indexes:
        """Each analysed guild's largest coefficient's column."""
        return np.asarray(self.coefficients.argmax(axis=1))

    @cached_property
    def members(self) -> Members:
        return Members.stored_in(self.study.features)

    @cached_property
    def groups(self) -> dict[str, Flags]:
        """For each group, the largest first, which of all the guilds are in it."""
        names = group_sizes(self.guilds)["group"][:_MOST_GROUPS]
        place = pc.index_in(self.guilds["group"], names).fill_null(-1).to_numpy()
        return {name: place == index for index, name in enumerate(names.to_pylist())}

    @property
    def why_lives_are_unknown(self) -> str | None:
        """Under a condition on its members, a guild comes and goes as they pass it."""
        columns = {column.casefold() for column, _, _ in self.study.state.values["where"]}
        of_members = sorted(columns & _OF_MEMBERS)
        return f"--where on {listed(of_members)} hides guilds that still exist" if of_members else None

    def codes(self, grouping: str) -> Indexes:
        """Each guild's region, realm or faction as a number."""
        if grouping not in self._codes:
            coded = pc.dictionary_encode(groups_of(self.guilds, grouping))
            self._codes[grouping] = coded.indices.to_numpy()
        return self._codes[grouping]

    def some_analysed(self, most: int, random: np.random.Generator) -> Indexes:
        return np.sort(random.permutation(self.analysed)[:most])

    def used_in_order(self, fit: Factorization) -> Indexes:
        """The rows of its basis that any guild uses, by their mean level."""
        used = np.flatnonzero(column_sums(np.asarray(fit.coefficients)))
        levels = self.mean_levels(np.asarray(fit.basis)[used])
        return np.asarray(used[np.argsort(levels, kind="stable")])

    def level_shares(self, basis: Floats) -> Floats:
        return as_shares(unlogged(basis, self.scale).clip(0))

    def mean_levels(self, basis: Floats) -> Floats:
        middles = (self.bins["from_level"].to_numpy() + self.bins["to_level"].to_numpy()) / 2
        return np.asarray(self.level_shares(basis) @ middles)

    def apply(self, counts: Any, stretch: Floats | float = 1.0) -> Floats:
        """The coefficients of sparse histograms, with a column for each archetype. See `stretching`."""
        if not counts.shape[0]:
            return np.zeros((0, self.k))
        coefficients = self.study.factorizer.apply(self.study.fit, scaled(counts, self.scale, stretch=stretch))
        return np.asarray(coefficients).take(self.order, axis=1)

    def during(
        self, time_slices: list[int], least: int, stretch: Callable[[Indexes, Indexes], Floats | float] | None = None
    ) -> Seen:
        """The analysed guilds with `least` sightings or more. `stretch` gives factors for guilds and their sightings.

        A guild that was seen at no other time keeps the coefficients that it was fitted with.
        """
        cells = self.cells
        within = np.flatnonzero(cells.are_within(time_slices))
        of_all = np.bincount(cells.guild[within], self.cell_sightings[within], cells.guilds)
        rows = np.flatnonzero(of_all[self.analysed] >= least)
        guilds = self.analysed[rows]
        sightings = of_all[guilds].astype(np.intp)
        coefficients = self.coefficients.take(rows, axis=0)
        partly = np.flatnonzero(sightings < self.sightings[guilds])
        if len(partly):
            factors = stretch(guilds[partly], sightings[partly]) if stretch else 1.0
            coefficients[partly] = self.apply(cells.histograms_from(within, guilds[partly]), factors)
        return Seen(guilds, sightings, coefficients)

    def by_period(self, guilds: Indexes) -> PeriodCounts:
        cells = self.cells.of(guilds)
        periods = len(self.timeline.periods)
        period = self.timeline.period_of_slices()[cells.slice]
        timed = np.flatnonzero((period >= 0) & (period < periods))
        keys, row = np.unique(cells.guild[timed] * periods + period[timed], return_inverse=True)
        guild, period = np.divmod(keys, max(periods, 1))
        return PeriodCounts(guilds[guild], period, cells.summed(timed, row, len(keys)))

    def histogram_table(self, name: str, basis: Floats) -> pa.Table:
        """A row for each row of the basis and each bin. `name` heads the column that numbers the former."""
        count, width = basis.shape
        table = self.bins.take(np.tile(np.arange(width), count))
        table = table.add_column(0, name, [np.repeat(np.arange(count) + 1, width)])
        return table.add_column(2, "value", [basis.ravel()])

    def guild_table(self, seen: Seen, **when: pa.Array) -> pa.Table:
        """The guilds' names, the column that says when they were seen, their sightings and their coefficients."""
        names = self.guilds.select(["guild", "region", "realm", "group"]).take(seen.guilds)
        columns = dict(zip(names.column_names, names.columns, strict=True)) | when
        columns["observations"] = seen.sightings
        columns["archetype"] = seen.coefficients.argmax(axis=1).astype(np.int16) + 1
        for number, column in enumerate(self._by_archetype(seen.coefficients), 1):
            columns[f"archetype_{number}"] = column
        return pa.table(columns)

    def _by_archetype(self, coefficients: Floats) -> Any:
        """Transposed, in the precision of the matrix."""
        is_single = self.study.features.matrix.dtype == np.float32
        turned = np.empty(coefficients.shape[::-1], np.float32 if is_single else np.float64)
        for rows in slices(len(coefficients), _TURNED_ROWS):
            turned[:, rows] = coefficients[rows].T
        return turned
