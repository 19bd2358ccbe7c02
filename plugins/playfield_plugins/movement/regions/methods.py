"""Several methods on one waypoint graph: their regions side by side, their error and their run time."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from playfield import Factorizer, Result, Study
from playfield_plugins.movement.regions.resampling import Resampler, renamed_like
from playfield_plugins.numerics.graphs import in_largest_piece, modularity

_SPLITS = 5  # ten matrices, as in the paper's Fig. 3


def compare_methods(study: Study, seed: int) -> Result:
    resampler = Resampler(study.features)
    layout, main = resampler.layout, np.asarray(study.analyses["regions"].arrays["labels"])
    split = [(halves, list(map(resampler.features, halves))) for halves in resampler.halves(_SPLITS, seed)]
    rows, partitions = list[dict[str, Any]](), []
    for name, factorizer in _variants(study):
        fit = factorizer.fit(study.features)  # also loads its code, before the clock starts
        labels = renamed_like(layout.regions(fit)[0], main, layout.seconds)
        started = time.perf_counter()
        fits = [[factorizer.fit(features) for features in both] for _, both in split]
        seconds = (time.perf_counter() - started) / max(2 * len(fits), 1)
        scores = [
            resampler.scores(h, [layout.regions(f)[0] for f in both]) for (h, _), both in zip(split, fits, strict=True)
        ]
        held_out, agreed = np.mean(scores, axis=0) if scores else (None, None)
        losses = [one.loss for both in fits for one in both if one.affinity is not None]
        rows.append(
            {"method": name, "modularity": modularity(layout.counts, labels), "held_out_modularity": held_out}
            | {"connected_share": in_largest_piece(layout.counts, labels).mean(), "agreement": agreed}
            | {"loss": np.mean(losses) if losses else None, "iterations": fit.iterations, "converged": fit.converged}
            | {"run_seconds": seconds}
        )
        partitions.append(
            pa.table({"method": [name] * len(labels), "waypoint": np.arange(len(labels)), "region": labels + 1})
        )
    ranked = ", ".join(f"{r['method']} {r['modularity']:.2f}" for r in sorted(rows, key=lambda r: -r["modularity"]))
    return Result(
        tables={"methods": pa.Table.from_pylist(rows)},
        bulk={"method_regions": pa.concat_tables(partitions)},
        findings=[f"Modularity by method: {ranked}."],
    )


def _variants(study: Study) -> Iterator[tuple[str, Factorizer]]:
    """The paper sets DEDICOM's two forms against each other."""
    for factorizer, _ in study.fits:
        yield factorizer.name, factorizer
        if getattr(factorizer.params, "orthogonal", False):
            yield f"unconstrained {factorizer.name}", factorizer.with_params(orthogonal=False)
