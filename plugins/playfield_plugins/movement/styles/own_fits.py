"""A factorisation for each player alone, as the paper compares them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from playfield import Study
from playfield_plugins.movement.regions.affinities import affinities, reach
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.movement.regions.partitions import renamed_like
from playfield_plugins.movement.styles.subjects import Subject
from playfield_plugins.movement.waypoints.similarities import Similarities
from playfield_plugins.numerics.rows import labelled


def own_fit(study: Study, layout: Layout, subject: Subject) -> dict[str, pa.Table]:
    """The player's own graph and clusters. Raw affinities are in moves a minute, so that players can be compared."""
    visited = np.unique(subject.waypoint)
    ticks = np.bincount(subject.waypoint, subject.seconds)[visited]
    counts = subject.moves(len(layout.seconds))[visited][:, visited]
    labels = np.zeros(len(visited), int)
    if counts.nnz:
        matrix = Similarities(study.features.values["similarity"]).between(layout.positions[visited], counts)
        rows = study.features.rows.take(visited)
        factorizer = study.factorizer.with_params(k=min(study.factorizer.params.k, len(visited)))
        fit = factorizer.fit(replace(study.features, matrix=matrix, rows=rows, columns=rows))
        labels = np.unique(np.asarray(fit.labels), return_inverse=True)[1]
    seconds = 60 * subject.minutes * ticks / ticks.sum()
    affinity, probability = affinities(counts, seconds, labels)
    affinity *= reach(layout.positions, np.bincount(visited, seconds, len(layout.seconds)).astype(float))
    numbers = np.zeros(labels.max() + 1, int)
    regions = np.asarray(study.analyses["regions"].arrays["labels"])[visited]
    numbers[labels] = renamed_like(labels, regions, ticks.astype(float)) + 1
    source, target = np.indices(affinity.shape).reshape(2, -1)
    edges = counts.tocoo()
    tables = {
        "style_waypoints": {"waypoint": visited, "share": ticks / ticks.sum(), "cluster": numbers[labels]},
        "style_transitions": {
            "source": visited[edges.row],
            "target": visited[edges.col],
            "count": edges.data.astype(int),
        },
        "style_affinities": {"source": numbers[source], "target": numbers[target], "affinity": affinity.ravel()}
        | {"probability": probability.ravel()},
    }
    return {name: labelled(pa.table(columns), name=subject.name) for name, columns in tables.items()}
