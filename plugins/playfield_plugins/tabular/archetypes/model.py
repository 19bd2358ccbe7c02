"""A fitted table, as the analyses see it. Archetypes are numbered from 1, the most common first."""

from functools import cached_property

import numpy as np

from playfield import Study
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.tabular.archetypes.layout import Layout


class TableModel:
    def __init__(self, study: Study) -> None:
        self.study, self.layout = study, Layout(**study.features.values["layout"])
        self.columns = study.state.tables["columns"]
        stored = study.earlier.get("table-archetypes")
        self.order: Indexes = np.asarray(stored.arrays["order"]) if stored else self._used_in_order()
        self.basis: Floats = np.asarray(study.fit.basis)[self.order]
        self.numbers = np.arange(len(self.order)) + 1

    @cached_property
    def coefficients(self) -> Floats:
        return np.asarray(self.study.fit.coefficients)[:, self.order]

    @cached_property
    def mixtures(self) -> Floats:
        """Each row's coefficients as shares, which for some methods they are already."""
        if "sums_to_one" in self.study.factorizer.promises:
            return self.coefficients
        parts = self.coefficients * np.linalg.norm(self.basis, axis=1)
        return np.asarray(parts / parts.sum(axis=1, keepdims=True).clip(1e-300))

    def _used_in_order(self) -> Indexes:
        weights = np.ones(len(self.study.features.rows)) @ np.asarray(self.study.fit.coefficients)
        return np.argsort(-weights, kind="stable")[: max(np.count_nonzero(weights), 1)]
