"""From a fit of the waypoint graph to the tables that describe the regions."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import InputError, Result, Study
from playfield.words import listed
from playfield_plugins.movement.level.places import named_after_places
from playfield_plugins.movement.play.events import judge_events, ledger_of
from playfield_plugins.movement.play.scores import score_tables
from playfield_plugins.movement.regions.affinities import affinities
from playfield_plugins.movement.regions.events import deaths_counted, used_events, with_regions
from playfield_plugins.movement.regions.findings import findings, warnings
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.movement.regions.naming import landmarks, region_names, whereabouts
from playfield_plugins.movement.regions.stands import dominant_stands
from playfield_plugins.numerics.engines import ENGINES
from playfield_plugins.numerics.graphs import Labels, between_clusters, in_largest_piece, modularity
from playfield_plugins.numerics.rows import second_axis, up_axis_in


def analyse_regions(study: Study, names: Mapping[int, str]) -> Result:
    """Regions are numbered from 1, in order of the time spent in them; those of a stored run stay as they were."""
    layout, earlier = Layout.of(study.features), study.earlier.get("regions")
    labels, clusters = layout.regions(study.fit)
    if earlier:
        labels, clusters = np.asarray(earlier.arrays["labels"]), np.asarray(earlier.arrays["clusters"])
        names = dict(enumerate(earlier.tables["regions"]["name"].to_pylist(), 1)) | dict(names)
    if unknown := [number for number in names if not 1 <= number <= len(clusters)]:
        raise InputError(f"There is no region {unknown[0]} to name. They are numbered 1 to {len(clusters)}.")
    judged, lives = judge_events(study)
    located, ledger = with_regions(judged, layout.positions, labels), ledger_of(judged)
    events = used_events(located)
    regions, traffic = _regions(study, layout, labels, names, events), _traffic(layout, labels)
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
            "affinities": _affinities(layout, labels),
        },
        bulk={"region_events": events, "judged_events": located, **score_tables(judged, lives)},
        ledger=ledger,
        arrays={"labels": labels, "clusters": clusters},
        metrics=metrics,
        findings=[
            *findings(regions.to_pylist(), traffic.to_pylist(), layout.counts.sum(), metrics),
            *dominant_stands(study.features, labels, regions.to_pylist()),
            *deaths_counted(ledger),
            *_assumed_axes(study),
        ],
        warnings=warnings(layout, metrics),
    )


def _assumed_axes(study: Study) -> list[str]:
    if not study.state.values["survey"]["engine_is_unknown"]:
        return []
    up = up_axis_in(study.data)
    assumed, other = ("Unity", "godot") if up == "y" else ("Source", "unreal")
    return [
        f"The log does not say which engine wrote it, so plans have x to the right and {second_axis(up)} upwards, as "
        f"in {assumed}. If they are mirrored, name it: --set engine={other}, or any of {listed(sorted(ENGINES))}."
    ]


def _regions(study: Study, layout: Layout, labels: Labels, names: Mapping[int, str], events: pa.Table) -> pa.Table:
    items, places = landmarks(study.data, layout, labels), whereabouts(layout, labels)
    called = named_after_places(study, layout.positions, labels, region_names(items, places))
    seconds = np.bincount(labels, layout.seconds)
    visits = study.features.bulk["visits"]
    visited = labels[visits["waypoint"].to_numpy()]
    entered = ~np.asarray(visits["moved"]) | (visited != np.roll(visited, 1))
    stays = np.bincount(visited[entered], minlength=len(seconds))
    centres = np.array([layout.centre(labels == region) for region in range(len(seconds))])
    died = events["region"].filter(pc.equal(events["event"], "death")).to_numpy()
    deaths, unknown = np.bincount(died - 1, minlength=len(seconds)), np.full(len(seconds), not len(events))
    return pa.table(
        {
            "region": np.arange(len(seconds)) + 1,
            "name": [names.get(number, name) for number, name in enumerate(called, 1)],
            "place": places,
            "landmarks": [", ".join(found) for found in items],
            "waypoints": np.bincount(labels),
            "seconds": seconds,
            "share": seconds / seconds.sum(),
            "stays": stays,
            "deaths": pa.array(deaths, mask=unknown),
            "deaths_per_minute": pa.array(60 * deaths / seconds.clip(1e-9), mask=unknown | (seconds == 0)),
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


def _affinities(layout: Layout, labels: Labels) -> pa.Table:
    affinity, probability = affinities(layout.counts, layout.seconds, labels)
    source, target = np.indices(affinity.shape).reshape(2, -1) + 1
    return pa.table(
        {"source": source, "target": target, "affinity": affinity.ravel(), "probability": probability.ravel()}
    )
