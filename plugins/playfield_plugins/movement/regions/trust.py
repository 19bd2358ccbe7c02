"""Whether other play would give the same regions, and which number of regions the play supports."""

import numpy as np
import pyarrow as pa

from playfield import Result, Study
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.movement.regions.resampling import Resampler, renamed_like
from playfield_plugins.numerics.graphs import between_clusters, in_largest_piece, modularity

CERTAIN = 0.7
_CROSSING_COST = 2
_POOR_AGREEMENT = 0.5


def assess(study: Study, splits: int, seed: int) -> Result:
    resampler, labels = Resampler(study.features), np.asarray(study.analyses["regions"].arrays["labels"])
    scores, votes = [], []
    for halves in resampler.halves(splits, seed):
        found = [resampler.labels(study.factorizer, resampler.features(half)) for half in halves]
        scores.append(resampler.scores(halves, found))
        votes += [renamed_like(own, labels, resampler.layout.seconds) == labels for own in found]
    if not scores:
        return Result(
            warnings=["There is too little play to tell whether these regions would recur."] if splits else []
        )
    (held_out, agreed), certainty = np.mean(scores, axis=0), np.mean(votes, axis=0)
    verdict = _verdict(agreed, resampler.layout)
    poor = f"Two halves of the play give quite different regions (agreement {agreed:.2f}). Add play, or try --k auto."
    return Result(
        tables={"certainty": pa.table({"waypoint": np.arange(len(labels)), "certainty": certainty})},
        metrics={"held_out_modularity": held_out, "agreement": agreed},
        findings=[
            f"The borders are {verdict}: two halves of the play agree to {agreed:.2f} (1 is identical), and "
            f"{np.mean(certainty < CERTAIN):.0%} of the waypoints are uncertain."
        ],
        warnings=[poor] if agreed < _POOR_AGREEMENT else [],
    )


def _verdict(agreement: float, layout: Layout) -> str:
    if agreement < 0.65:
        return "loose"
    if layout.has_little_play:
        return "unproven, with so little play"
    return "firm" if agreement >= 0.8 else "fairly firm"


def choose_k(study: Study, splits: int, seed: int) -> Result:
    """Modularity alone keeps rising as open rooms are cut up, so crossings cost extra and agreement counts."""
    resampler = Resampler(study.features)
    layout, rows, labels = resampler.layout, [], []
    split = [(halves, list(map(resampler.features, halves))) for halves in resampler.halves(splits, seed)]
    for factorizer, fit in study.fits:
        labels.append(layout.regions(fit)[0])
        scores = []
        for halves, both in split:
            found = [resampler.labels(factorizer, features) for features in both]
            inside = [
                between_clusters(half, own).trace() / half.sum() for half, own in zip(halves, found[::-1], strict=True)
            ]
            scores.append((*resampler.scores(halves, found), 1 - np.mean(inside)))
        held_out, agreed, crossings = np.mean(scores, axis=0) if scores else (0.0, 0.0, 0.0)
        rows.append(
            {"k": factorizer.params.k, "modularity": modularity(layout.counts, labels[-1])}
            | {"held_out_modularity": held_out, "crossings": crossings, "agreement": agreed}
            | {"connected_share": in_largest_piece(layout.counts, labels[-1]).mean()}
            | {"score": (held_out - _CROSSING_COST * crossings) * agreed}
        )
    best = int(np.argmax([row["score"] for row in rows]))
    # Outwards from the chosen k, so that its numbers and colours are those of the rest of the report.
    for index in [*range(best + 1, len(rows)), *range(best - 1, -1, -1)]:
        labels[index] = renamed_like(labels[index], labels[index - 1 if index > best else index + 1], layout.seconds)
    ks, close = [row["k"] for row in rows], [str(r["k"]) for r in rows if r["score"] >= rows[best]["score"] - 0.03]
    close.remove(str(ks[best]))
    partitions = {
        "k": np.repeat(ks, len(layout.seconds)),
        "waypoint": np.tile(np.arange(len(layout.seconds)), len(ks)),
        "region": np.concatenate(labels) + 1,
    }
    finding = f"Of k = {ks[0]} to {ks[-1]}, the play supports {ks[best]} best"
    return Result(
        tables={"k_evidence": pa.Table.from_pylist(rows)},
        bulk={"k_regions": pa.table(partitions)},
        values={"k": ks[best], "prominence": -1},
        findings=[finding + (f"; {' or '.join(close)} would do about as well." if close else ".")],
    )
