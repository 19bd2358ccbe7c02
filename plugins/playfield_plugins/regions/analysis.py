"""From a fit of the waypoint graph to the tables that describe the regions."""

import numpy as np
import pyarrow as pa

from playfield import Factorization, Result, Study
from playfield_plugins.common.graphs import Labels, between_clusters, in_largest_piece, modularity
from playfield_plugins.common.similarity import row_shares
from playfield_plugins.regions.findings import findings, warnings
from playfield_plugins.regions.layout import Layout
from playfield_plugins.regions.naming import landmarks, region_names, whereabouts


def analyse_regions(study: Study) -> Result:
    """Regions are numbered from 1, in order of the time spent in them."""
    layout = Layout.of(study.features)
    labels, clusters = layout.regions(study.fit)
    regions, traffic = _regions(study, layout, labels), _traffic(layout, labels)
    metrics = {
        "regions": len(regions),
        "modularity": modularity(layout.counts, labels),
        "connected_share": float(in_largest_piece(layout.counts, labels).mean()),
    }
    return Result(
        tables={
            "regions": regions,
            "waypoints": study.features.rows.add_column(4, "region", [labels + 1]),
            "traffic": traffic,
            "affinities": _affinities(study.fit, layout, labels, clusters),
        },
        metrics=metrics,
        findings=findings(regions.to_pylist(), traffic.to_pylist(), layout.counts.sum(), metrics),
        warnings=warnings(layout, metrics),
    )


def _regions(study: Study, layout: Layout, labels: Labels) -> pa.Table:
    items, places = landmarks(study.data, layout, labels), whereabouts(layout, labels)
    seconds = np.bincount(labels, layout.seconds)
    visits = study.features.bulk["visits"]
    visited = labels[visits["waypoint"].to_numpy()]
    entered = ~np.asarray(visits["moved"]) | (visited != np.roll(visited, 1))
    stays = np.bincount(visited[entered], minlength=len(seconds))
    centres = np.array([layout.centre(labels == region) for region in range(len(seconds))])
    return pa.table(
        {
            "region": np.arange(len(seconds)) + 1,
            "name": region_names(items, places),
            "place": places,
            "landmarks": [", ".join(found) for found in items],
            "waypoints": np.bincount(labels),
            "seconds": seconds,
            "share": seconds / seconds.sum(),
            "stays": stays,
            **dict(zip("xyz", centres.T, strict=True)),
        }
    )


def _traffic(layout: Layout, labels: Labels) -> pa.Table:
    """The moves between regions that were really observed, busiest first."""
    counts, teleports = between_clusters(layout.counts, labels), between_clusters(layout.teleports, labels)
    np.fill_diagonal(counts, 0)
    source, target = np.nonzero(counts)
    traffic = {
        "source": source + 1,
        "target": target + 1,
        "count": counts[source, target].astype(np.int64),
        "teleports": teleports[source, target].astype(np.int64),
        "per_minute": counts[source, target] / layout.seconds.sum() * 60,
        "share_of_exits": counts[source, target] / counts.sum(axis=1)[source],
    }
    return pa.table(traffic).sort_by([("count", "descending")])


def _affinities(fit: Factorization, layout: Layout, labels: Labels, clusters: Labels) -> pa.Table:
    """The model's own affinities, where its components are the clusters; else those of the observed moves."""
    if fit.probabilities is not None and fit.affinity is not None:
        affinity, probability = (m[np.ix_(clusters, clusters)] for m in (fit.affinity, fit.probabilities))
    else:
        affinity = probability = between_clusters(layout.counts, labels)
    source, target = np.indices(affinity.shape).reshape(2, -1) + 1
    return pa.table(
        {
            "source": source,
            "target": target,
            "affinity": affinity.ravel(),
            "probability": row_shares(probability).ravel(),
        }
    )
