"""Which number of regions the play supports, if any."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from playfield import Result, Study, claims
from playfield_plugins.movement.regions.borders import Border, clearest, measure_borders
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.movement.regions.partitions import partition_table, renamed_like
from playfield_plugins.movement.regions.refits import Recurrence, Refits
from playfield_plugins.movement.stretches import totals
from playfield_plugins.movement.waypoints.units import units_of
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.graphs import Labels, modularity
from playfield_plugins.numerics.rows import Row

LEAST_OVERLAP = 0.75  # for a region to recur; one that merges with its equal has 0.5
_TOPIC = "region_count"
_SOUGHT = "a natural number of regions"


@dataclass(frozen=True)
class _Size:
    k: int
    labels: Labels
    recurrence: Recurrence | None

    @property
    def overlap(self) -> float:
        return self.recurrence.least_overlap if self.recurrence else 0.0

    @property
    def recurs(self) -> bool:
        """One region for all recurs in any play."""
        return bool(self.labels.any()) and self.overlap >= LEAST_OVERLAP


def choose_k(study: Study, splits: int, seed: int) -> Result:
    refits = Refits(study.features, splits, seed)
    layout = Layout.of(study.features)
    sizes = []
    for factorizer, fit in study.fits:
        labels = layout.regions(fit).labels
        sizes.append(_Size(factorizer.params.k, labels, refits.recurrence(factorizer, labels)))
    borders = {size.k: measure_borders(study.features, size.labels) for size in sizes if size.recurs}
    chosen = _chosen(sizes, borders)
    partitions = [size.labels for size in sizes]
    _number_alike(partitions, [size.k for size in sizes].index(chosen.k), layout.seconds)
    tables = [partition_table(labels, k=size.k) for labels, size in zip(partitions, sizes, strict=True)]
    return Result(
        tables={"k_evidence": pa.Table.from_pylist([_evidence(size, layout) for size in sizes])},
        bulk={"k_regions": pa.concat_tables(tables)},
        values={"k": chosen.k, "prominence": -1},
        findings=_findings(study, chosen, borders.get(chosen.k, []), f"k = {sizes[0].k} to {sizes[-1].k}", seed),
    )


def _chosen(sizes: Sequence[_Size], borders: Mapping[int, Sequence[Border]]) -> _Size:
    """The largest that recurs, or else the one that comes nearest.

    The two ends of one room recur too, so those come first whose regions are all parts of the level.
    """
    recurring = [size for size in sizes if size.recurs]
    if recurring:
        return max(recurring, key=lambda size: (all(border.narrow for border in borders[size.k]), size.k))
    return max(sizes, key=lambda size: (size.labels.any(), size.overlap))


def _evidence(size: _Size, layout: Layout) -> Row:
    found = size.recurrence
    return {
        "k": size.k,
        "least_overlap": size.overlap,
        "agreement": found.agreement if found else 0.0,
        "modularity": modularity(layout.counts, size.labels),
        "held_out_modularity": found.held_out_modularity if found else 0.0,
        "connected_share": layout.connected_share(size.labels),
    }


def _number_alike(partitions: list[Labels], chosen: int, seconds: Floats) -> None:
    """Outwards from the chosen one, so that its numbers and colours are those of the rest of the report."""
    for finer in range(chosen + 1, len(partitions)):
        partitions[finer] = renamed_like(partitions[finer], partitions[finer - 1], seconds)
    for coarser in reversed(range(chosen)):
        partitions[coarser] = renamed_like(partitions[coarser], partitions[coarser + 1], seconds)


def _findings(study: Study, chosen: _Size, borders: Sequence[Border], tried: str, seed: int) -> list[str]:
    if chosen.recurrence is None:
        return [claims.untested(_TOPIC, _SOUGHT, "the play was not split, so the fewest are shown")]
    if not chosen.recurs:
        nearest = f"Of {tried}, none gives regions that all recur in held-out play. {chosen.k} comes nearest."
        return [nearest, claims.untested(_TOPIC, _SOUGHT, "none recurs")]
    lead = f"Of {tried}, {chosen.k} regions are the most that recur in held-out play"
    doubt = f"{lead}, as parts of open ground may too."
    narrowing = clearest(borders)
    if narrowing is None:
        return [doubt, claims.untested(_TOPIC, _SOUGHT, "no border was crossed often enough")]
    if all(border.narrow for border in borders):
        lead += " and that the level sets off"
    share = _share_kept(study, chosen.recurrence, seed)
    sentence = f"{lead}. Fits that never saw it put {share.amount('.1%')} of the play in the same region"
    finding = narrowing.measured_by(share).finding(_TOPIC, f"{sentence}, over {share.rests_on}.", _SOUGHT)
    return [finding] if finding.supported else [doubt, finding]


def _share_kept(study: Study, recurrence: Recurrence, seed: int) -> claims.Claim:
    ticks = study.features.bulk["ticks"]
    units = units_of(ticks["recording"], ticks["time"].to_numpy())
    kept = totals(units.of_row, recurrence.kept)
    played = totals(units.of_row, None)
    return claims.share(kept, played, noun=units.noun, seed=seed)
