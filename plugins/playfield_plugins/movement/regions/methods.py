"""Several methods on one waypoint graph: their regions side by side, their error and their run time."""

import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np
import pyarrow as pa

from playfield import Factorizer, Features, Result, Study
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.movement.regions.resampling import Resampler, renamed_like
from playfield_plugins.numerics.graphs import in_largest_piece, modularity
from playfield_plugins.numerics.rows import labelled

_MATRICES, _MOST_ITERATIONS = 10, 100  # as in the paper's Fig. 3


def compare_methods(study: Study, splits: int, seed: int) -> Result:
    """The halves are those of `region-trust`, so the main method has one agreement in both."""
    resampler, layout = Resampler(study.features, splits, seed), Layout.of(study.features)
    main = np.asarray(study.analyses["regions"].arrays["labels"])
    matrices = [half.features for half in resampler.halves if len(half.features.rows) >= study.factorizer.params.k]
    rows, partitions, descents = list[dict[str, Any]](), [], []
    for name, factorizer in _variants(study):
        factorizer.fit(study.features)  # loads its code, before the clock starts
        started = time.perf_counter()
        fit = factorizer.fit(study.features)
        seconds = time.perf_counter() - started
        labels = renamed_like(layout.regions(fit)[0], main, layout.seconds)
        repeats = resampler.repeats(factorizer, labels)
        rows.append(
            {"method": name, "modularity": modularity(layout.counts, labels)}
            | {"held_out_modularity": repeats and repeats.held_out_modularity}
            | {"connected_share": in_largest_piece(layout.counts, labels).mean()}
            | {"agreement": repeats and repeats.agreement, "loss": None if fit.affinity is None else fit.loss}
            | {"iterations": fit.iterations, "converged": fit.converged, "run_seconds": seconds}
        )
        partitions.append(
            pa.table({"method": [name] * len(labels), "waypoint": np.arange(len(labels)), "region": labels + 1})
        )
        if "random_start" in type(factorizer.params).model_fields:
            descents.append(labelled(_descent(factorizer, matrices or [study.features], seed), method=name))
    ranked = ", ".join(f"{r['method']} {r['modularity']:.2f}" for r in sorted(rows, key=lambda r: -r["modularity"]))
    return Result(
        tables={"methods": pa.Table.from_pylist(rows)}
        | ({"method_descents": pa.concat_tables(descents)} if descents else {}),
        bulk={"method_regions": pa.concat_tables(partitions)},
        findings=[f"Modularity by method: {ranked}."],
    )


def _descent(factorizer: Factorizer, matrices: Sequence[Features], seed: int) -> pa.Table:
    """The mean error and time after each iteration from a random start. A fit that has stopped keeps its last."""
    fits = [
        factorizer.with_params(random_start=True, max_iterations=_MOST_ITERATIONS, seed=(seed + number) % 2**31).fit(
            one
        )
        for number, one in enumerate(islice(cycle(matrices), _MATRICES))
    ]
    progress = [np.asarray(fit.arrays["progress"]) for fit in fits]
    longest = max(map(len, progress))
    loss, seconds = np.mean([np.pad(one, ((0, longest - len(one)), (0, 0)), "edge") for one in progress], axis=0).T
    return pa.table({"iteration": np.arange(longest), "loss": loss, "run_seconds": seconds})


def _variants(study: Study) -> Iterator[tuple[str, Factorizer]]:
    """The paper sets DEDICOM's two forms against each other."""
    for factorizer, _ in study.fits:
        yield factorizer.name, factorizer
        if getattr(factorizer.params, "orthogonal", False):
            yield f"unconstrained {factorizer.name}", factorizer.with_params(orthogonal=False)
