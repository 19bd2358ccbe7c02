"""From a fit of the waypoint graph to the tables that describe the regions."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Features, Finding, InputError, Result, Study
from playfield_plugins.movement.columns import xyz
from playfield_plugins.movement.ground.axes import assumed_axes
from playfield_plugins.movement.ground.places import known_places
from playfield_plugins.movement.play.events import judge_events, ledger_of
from playfield_plugins.movement.play.measures import measured
from playfield_plugins.movement.play.scores import score_tables
from playfield_plugins.movement.play.survey import Survey
from playfield_plugins.movement.regions.affinities import affinities, affinity_table
from playfield_plugins.movement.regions.crossings import Crossings
from playfield_plugins.movement.regions.danger import danger
from playfield_plugins.movement.regions.events import deaths_counted, per_minute, used_events, with_regions
from playfield_plugins.movement.regions.findings import descriptions, warnings
from playfield_plugins.movement.regions.landmarks import landmarks
from playfield_plugins.movement.regions.layout import Layout, title_of
from playfield_plugins.movement.regions.naming import named_after_places, region_names, whereabouts
from playfield_plugins.movement.regions.one_way import one_way
from playfield_plugins.movement.regions.stands import dominant_stands
from playfield_plugins.movement.regions.stays import stays_in
from playfield_plugins.movement.stretches import totals
from playfield_plugins.numerics.graphs import Labels, between_clusters, modularity


def analyse_regions(study: Study, names: Mapping[int, str], quiet: bool = False) -> Result:
    """Regions are numbered from 1, in order of the time spent in them; those of a stored run stay as they were.

    If `quiet`, it has no findings, and warns only of the input.
    """
    layout = Layout.of(study.features)
    labels, clusters = layout.regions(study.fit)
    earlier = study.earlier.get("regions")
    if earlier:
        labels = np.asarray(earlier.arrays["labels"])
        clusters = np.asarray(earlier.arrays["clusters"])
        earlier_names = earlier.tables["regions"]["name"].to_pylist()
        names = dict(enumerate(earlier_names, 1)) | dict(names)
    _check_numbers(names, len(clusters))

    survey = Survey.of(study.state)
    judged = judge_events(study, known_places(study))
    ledger = ledger_of(judged.events)
    located = with_regions(judged.events, layout.positions, labels)
    events = used_events(located)
    stays = stays_in(study.features, labels)
    items = landmarks(located, layout.positions, labels)
    regions = _regions(study.features, layout, labels, names, items, events, stays)
    traffic = _traffic(layout, labels)
    metrics = {
        "regions": len(regions),
        "modularity": modularity(layout.counts, labels),
        "connected_share": layout.connected_share(labels),
    }
    affinity, probability = affinities(layout.counts, layout.seconds, labels)
    numbers = measured(study, judged.events)
    result = Result(
        tables={
            "regions": regions,
            "waypoints": study.features.rows.add_column(4, "region", [labels + 1]),
            "traffic": traffic,
            "affinities": affinity_table(affinity, probability, regions["region"].to_numpy()),
            **numbers.tables,
        },
        bulk={"region_events": events, "judged_events": located, **score_tables(judged), **numbers.bulk},
        ledger=ledger,
        arrays={"labels": labels, "clusters": clusters},
        metrics={**metrics, **numbers.metrics},
        findings=[
            *descriptions(regions.to_pylist(), traffic.to_pylist()),
            *_claims(stays, labels, regions, events, study.features.values["seed"]),
            *dominant_stands(study.features, labels, regions.to_pylist()),
            *deaths_counted(ledger),
            *(assumed_axes(survey.up) if survey.engine_is_unknown else []),
        ],
        warnings=warnings(layout, metrics),
    )
    return replace(result, findings=(), warnings=()) if quiet else result


def _claims(stays: pa.Table, labels: Labels, regions: pa.Table, events: pa.Table, seed: int) -> list[Finding]:
    if len(regions) == 1:
        return []
    titles = [title_of(region) for region in regions.to_pylist()]
    crossings = Crossings.of(stays)
    of_traffic = one_way(crossings, labels, titles, seed) if len(crossings.unit) else []
    return [*danger(stays, labels, events, titles, seed), *of_traffic]


def _check_numbers(names: Mapping[int, str], regions: int) -> None:
    for number in names:
        if not 1 <= number <= regions:
            raise InputError(f"There is no region {number} to name. They are numbered 1 to {regions}.")


def _regions(
    features: Features,
    layout: Layout,
    labels: Labels,
    names: Mapping[int, str],
    items: list[list[str]],
    events: pa.Table,
    stays: pa.Table,
) -> pa.Table:
    places = whereabouts(layout, labels)
    called = named_after_places(features, labels, region_names(items, places))
    seconds = totals(labels, layout.seconds)
    count = len(seconds)

    entered = labels[stays["waypoint"].filter(stays["enters"]).to_numpy()]
    died_in = events.filter(pc.field("event") == "death")["region"].to_numpy()
    deaths = np.bincount(died_in - 1, minlength=count)
    unknown = pa.nulls(count)  # without any events, no deaths are not 0 deaths
    return pa.table(
        {
            "region": np.arange(count) + 1,
            "name": [names.get(number, name) for number, name in enumerate(called, 1)],
            "place": places,
            "landmarks": [", ".join(found) for found in items],
            "waypoints": np.bincount(labels),
            "seconds": seconds,
            "share": seconds / seconds.sum(),
            "stays": np.bincount(entered, minlength=count),
            "deaths": deaths if len(events) else unknown.cast(pa.int64()),
            "deaths_per_minute": per_minute(deaths, seconds) if len(events) else unknown.cast(pa.float64()),
            **xyz(np.array([layout.centre(labels == region) for region in range(count)])),
        }
    )


def _traffic(layout: Layout, labels: Labels) -> pa.Table:
    """The moves between regions that were really observed, busiest first."""
    counts = between_clusters(layout.counts, labels)
    teleports = between_clusters(layout.teleports, labels)
    np.fill_diagonal(counts, 0)
    source, target = np.nonzero(counts)
    moves = counts[source, target]
    traffic = {
        "source": source + 1,
        "target": target + 1,
        "count": moves.astype(np.int64),
        "teleports": teleports[source, target].astype(np.int64),
        "per_minute": moves / layout.minutes,
        "share_of_exits": moves / counts.sum(axis=1)[source],
    }
    return pa.table(traffic).sort_by([("count", "descending")])
