"""Whether other play would give the same regions, and whether the level itself divides at their borders."""

from dataclasses import asdict

import numpy as np
import pyarrow as pa
from scipy.spatial import cKDTree

from playfield import Result, Study
from playfield_plugins.movement.regions.borders import borders_finding, measure_borders
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.movement.regions.resampling import Repeats, Resampler, renamed_like
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.graphs import Labels

_POOR_AGREEMENT = 0.6
_ON_ONE_MATCH = "on single matches, another seed tends to give about 0.1 more, and another match 0.1 less"
_BORDERS = pa.schema(
    {"region": pa.int64(), "crossings": pa.int64(), "narrowness": pa.float64(), "at_most": pa.float64()}
    | {"narrow": pa.bool_()}
)


def assess(study: Study, splits: int, seed: int) -> Result:
    regions, layout = study.analyses["regions"], Layout.of(study.features)
    labels, names = np.asarray(regions.arrays["labels"]), regions.tables["regions"]["name"].to_pylist()
    tables, findings = {}, list[str]()
    if len(names) > 1:
        borders = measure_borders(study.features, labels)
        tables["borders"] = pa.Table.from_pylist([asdict(b) | {"narrow": b.narrow} for b in borders], _BORDERS)
        findings.append(borders_finding(borders, names, layout.seconds.sum() / 60))
    resampler = Resampler(study.features, splits, seed)
    repeats = resampler.repeats(study.factorizer, labels)
    if repeats is None:
        untold = ["There is too little play to tell whether these regions would recur."] if splits else []
        return Result(tables=tables, findings=findings, warnings=untold)
    certainty = _certainty(repeats, resampler, layout, labels)
    core = certainty == 1
    tables["certainty"] = pa.table({"waypoint": np.arange(len(labels)), "certainty": certainty, "core": core})
    in_cores = layout.seconds[core].sum() / layout.seconds.sum()
    # A stored run's regions were fitted to other play, so no seed would bring these fits closer to them.
    expected = "" if study.earlier else f"; {_ON_ONE_MATCH}"
    findings.append(
        f"Independent fits agree with these regions to {repeats.agreement:.2f} (1 is identical){expected}. "
        f"{in_cores:.0%} of the time is spent in cores that all {len(repeats.regions)} fits agree on; "
        "the rest is contested ground."
    )
    poor = f"Other play gives quite different regions (agreement {repeats.agreement:.2f}). Add play, or try --k auto."
    return Result(
        tables=tables,
        metrics={"held_out_modularity": repeats.held_out_modularity, "agreement": repeats.agreement}
        | {"core_share": in_cores},
        findings=findings,
        warnings=[poor] if repeats.agreement < _POOR_AGREEMENT else [],
    )


def _certainty(repeats: Repeats, resampler: Resampler, layout: Layout, labels: Labels) -> Floats:
    """For each waypoint, the share of the fits that put it in its region."""
    own, each = labels[resampler.waypoint], np.ones(len(resampler.ticks))
    closest_tick = np.asarray(cKDTree(resampler.ticks.position).query(layout.positions)[1])
    votes = [renamed_like(regions, own, each)[closest_tick] == labels for regions in repeats.regions]
    return np.asarray(np.mean(votes, axis=0))
