"""Which number of regions the play supports, if any."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from playfield import Finding, Result, Study
from playfield.words import listed
from playfield_plugins.movement.regions.borders import measure_borders
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.movement.regions.resampling import Repeats, Resampler, renamed_like
from playfield_plugins.numerics.graphs import in_largest_piece, modularity
from playfield_plugins.numerics.rows import Row

REPEATS = 0.75  # the agreement from which a number of regions counts as repeating
_CROSSING_COST = 2
_DOUBT = 0.5  # times its disagreement: how far the best score must lead for more regions to be worth it


def choose_k(study: Study, splits: int, seed: int) -> Result:
    """Modularity alone keeps rising as open rooms are cut up, so crossings cost extra."""
    resampler, layout = Resampler(study.features, splits, seed), Layout.of(study.features)
    rows, labels = [], []
    for factorizer, fit in study.fits:
        labels.append(layout.regions(fit)[0])
        found = resampler.repeats(factorizer, labels[-1]) or Repeats(0, 0, 0, ())
        rows.append(
            {"k": factorizer.params.k, "modularity": modularity(layout.counts, labels[-1])}
            | {"held_out_modularity": found.held_out_modularity, "crossings": found.crossings}
            | {"agreement": found.agreement, "connected_share": in_largest_piece(layout.counts, labels[-1]).mean()}
            | {"score": found.held_out_modularity - _CROSSING_COST * found.crossings}
            | {"narrow_borders": sum(border.narrow for border in measure_borders(study.features, labels[-1]))}
        )
    chosen, *others = best_rows(rows)
    best, ks = rows.index(chosen), [row["k"] for row in rows]
    # Outwards from the chosen k, so that its numbers and colours are those of the rest of the report.
    for index in [*range(best + 1, len(rows)), *range(best - 1, -1, -1)]:
        labels[index] = renamed_like(labels[index], labels[index - 1 if index > best else index + 1], layout.seconds)
    partitions = {
        "k": np.repeat(ks, len(layout.seconds)),
        "waypoint": np.tile(np.arange(len(layout.seconds)), len(ks)),
        "region": np.concatenate(labels) + 1,
    }
    return Result(
        tables={"k_evidence": pa.Table.from_pylist(rows)},
        bulk={"k_regions": pa.table(partitions)},
        values={"k": ks[best], "prominence": -1},
        findings=[_finding(rows, chosen, others)],
    )


def best_rows(rows: Sequence[Row]) -> list[Row]:
    """Of those that repeat, or else of all: the ones that score about best, the fewest regions first.

    On real levels the scores level off, and which is highest is luck. The fewest regions that come close are steady.
    """
    candidates = [row for row in rows if _repeats(row)] or rows
    top = max(rows, key=lambda row: row["score"])
    close = top["score"] - _DOUBT * (1 - max(top["agreement"], REPEATS))
    return [row for row in candidates if row["score"] >= close] or [max(candidates, key=lambda row: row["score"])]


def _repeats(row: Row) -> bool:
    """Agreement alone is not enough: the corners of an empty room recur too, and so does one region for all."""
    return bool(row["agreement"] >= REPEATS and row["narrow_borders"])


def _finding(rows: Sequence[Row], chosen: Row, others: Sequence[Row]) -> Finding:
    tried, k = f"k = {rows[0]['k']} to {rows[-1]['k']}", chosen["k"]
    figures = ", ".join(f"{row['agreement']:.2f} for {row['k']}" for row in rows)
    evidence = (
        f"A border must be narrow, and independent fits must agree with the regions to {REPEATS}. "
        f"They agree to {figures}."
    )
    if _repeats(chosen):
        also = f"; {listed([str(row['k']) for row in others], 9)} would do about as well" if others else ""
        sentence = f"Of {tried}, {k} regions are the fewest that repeat in other play and hold movement in well{also}."
    else:
        sentence = (
            f"None of {tried} gives regions that repeat in other play and that the level sets off; {k} is shown only "
            "as the least bad. Twice the play would tell whether any does."
        )
    return Finding(sentence, "region_count", _repeats(chosen), evidence)
