"""A fitted study of guilds, as all the analyses see it. Archetypes are numbered from 1, by their mean level."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from playfield import Factorization, Study
from playfield_plugins.guilds.histograms.cells import Cells, row_sums, scaled
from playfield_plugins.guilds.histograms.grouping import groups_of
from playfield_plugins.guilds.histograms.members import Members
from playfield_plugins.guilds.histograms.timeline import Timeline
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.threads import map_ahead

_TURNED_ROWS = 4096  # at a time, so that they stay in the processor's cache
_MOST_GROUPS = 12  # the largest get shares of their own; all count in the whole


class GuildModel:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.bins, self.guilds = study.features.columns, study.features.bulk["guilds"]
        self.analysed: Indexes = np.flatnonzero(np.asarray(self.guilds["analysed"]))
        """The rows of `guilds` that are rows of the matrix."""
        self.timeline = Timeline(**study.state.values["timeline"])
        self.scale: str = study.state.values["scale"]
        self.min_size: int = study.features.values["min_size"]
        self.grouping: str | None = study.features.values["grouping"]
        self.last_sightings_only: bool = study.features.values["last_sightings_only"]
        self.sums_to_one = "sums_to_one" in study.factorizer.promises
        earlier = study.earlier.get("archetypes")
        self.order = np.asarray(earlier.arrays["order"]) if earlier else self.used_in_order(study.fit)
        self.basis: Floats = np.asarray(study.fit.basis)[self.order]
        self.numbers = np.arange(len(self.order)) + 1
        self._codes: dict[str, Indexes] = {}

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
    def groups(self) -> dict[str, Any]:
        """For each group, the largest first, which of all the guilds are in it."""
        coded = pc.dictionary_encode(self.guilds["group"].combine_chunks())
        codes, names = coded.indices.to_numpy(), coded.dictionary.to_pylist()
        sizes = np.bincount(codes[self.analysed], minlength=len(names))
        order = sorted(np.flatnonzero(sizes), key=lambda code: (-sizes[code], names[code]))
        return {names[code]: codes == code for code in order[:_MOST_GROUPS]}

    def codes(self, grouping: str) -> Indexes:
        """Each guild's region, realm or faction as a number."""
        if grouping not in self._codes:
            self._codes[grouping] = pc.dictionary_encode(groups_of(self.guilds, grouping)).indices.to_numpy()
        return self._codes[grouping]

    def used_in_order(self, fit: Factorization) -> Indexes:
        used = np.flatnonzero(np.ones(len(self.analysed)) @ np.asarray(fit.coefficients))
        return np.asarray(used[np.argsort(self.mean_levels(np.asarray(fit.basis)[used]), kind="stable")])

    def level_shares(self, basis: Floats) -> Floats:
        counts = (np.expm1(basis) if self.scale == "log" else basis).clip(0)
        return np.asarray(counts / counts.sum(axis=1, keepdims=True).clip(1e-300))

    def mean_levels(self, basis: Floats) -> Floats:
        middles = (self.bins["from_level"].to_numpy() + self.bins["to_level"].to_numpy()) / 2
        return np.asarray(self.level_shares(basis) @ middles)

    def apply(self, counts: Any) -> Floats:
        """The coefficients of sparse histograms, with a column for each archetype."""
        if not counts.shape[0]:
            return np.zeros((0, len(self.basis)))
        coefficients = self.study.factorizer.apply(self.study.fit, scaled(counts, self.scale))
        return np.asarray(coefficients).take(self.order, axis=1)

    def during(self, slices: list[int]) -> tuple[Indexes, Indexes, Floats]:
        """The analysed guilds that were seen often enough in these slices, their sightings and coefficients.

        A guild that was seen at no other time keeps the coefficients that it was fitted with.
        """
        cells = self.cells
        within = np.flatnonzero((cells.slice >= slices[0]) & (cells.slice < slices[1]))
        sightings = np.bincount(cells.guild[within], self.cell_sightings[within], cells.guilds)[self.analysed]
        rows = np.flatnonzero(sightings >= self.min_size)
        guilds, sightings, mix = self.analysed[rows], sightings[rows].astype(np.intp), self.coefficients.take(rows, 0)
        partly = np.flatnonzero(sightings < self.guilds["observations"].to_numpy()[guilds])
        if len(partly):
            mix[partly] = self.apply(cells.histograms(guilds[partly], slices))
        return guilds, sightings, mix

    def during_each(self, spans: Mapping[str, list[int]]) -> Iterator[tuple[str, tuple[Indexes, Indexes, Floats]]]:
        return zip(spans, map_ahead(self.during, spans.values()), strict=True)

    def by_period(self, guilds: Indexes) -> tuple[Indexes, Indexes, Any]:
        """A row for each of these guilds and each period in which it was seen: guild, period and sparse counts."""
        cells, count = self.cells.of(guilds), len(self.timeline.periods)
        period = self.timeline.period_of_slices()[cells.slice]
        timed = np.flatnonzero((period >= 0) & (period < count))
        keys, row = np.unique(cells.guild[timed] * count + period[timed], return_inverse=True)
        adding = sparse.csr_array((np.ones(len(row), cells.counts.dtype), (row, timed)), (len(keys), len(period)))
        return guilds[keys // max(count, 1)], keys % max(count, 1), adding @ cells.counts

    def histogram_table(self, name: str, basis: Floats) -> pa.Table:
        bins = self.bins.take(np.tile(np.arange(len(self.bins)), len(basis)))
        numbered = bins.add_column(0, name, [np.repeat(np.arange(len(basis)) + 1, len(self.bins))])
        return numbered.add_column(2, "value", [basis.ravel()])

    def guild_table(self, guilds: Indexes, coefficients: Floats, **columns: Any) -> pa.Table:
        names = self.guilds.select(["guild", "region", "realm", "group"]).take(guilds)
        precision = np.float32 if self.study.features.matrix.dtype == np.float32 else np.float64
        by_archetype = np.empty(coefficients.shape[::-1], precision)
        for first in range(0, len(guilds), _TURNED_ROWS):
            by_archetype[:, first : first + _TURNED_ROWS] = coefficients[first : first + _TURNED_ROWS].T
        mixture = {f"archetype_{number}": by_archetype[number - 1] for number in self.numbers}
        leading = {"archetype": coefficients.argmax(axis=1).astype(np.int16) + 1}
        return pa.table(dict(zip(names.column_names, names.columns, strict=True)) | columns | leading | mixture)
