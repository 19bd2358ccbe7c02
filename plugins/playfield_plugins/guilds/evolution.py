"""The fixed archetypes applied to each window and group."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from playfield import Result, Study
from playfield_plugins.guilds.growth import growth_finding, growth_tables
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.guilds.scanning import Scanning
from playfield_plugins.guilds.trend import trend_finding
from playfield_plugins.numerics.arrays import Floats, Indexes, random_stream

PLANE_CELLS = 48  # across, when guilds are too many to draw one by one
_MOST_POINTS = 1500  # in a window


def follow(study: Study, seed: int) -> Result:
    model = GuildModel(study)
    coefficients, shares, plane = [], list[dict[str, Any]](), list[pa.Table]()
    for window, (guilds, sightings, mix) in model.during_each(model.timeline.windows):
        coefficients.append(
            model.guild_table(guilds, mix, window=pa.repeat(window, len(guilds)), observations=sightings)
        )
        if model.sums_to_one:
            shares += share_rows(model, guilds, mix, window=window)
            plane += _plane(model, window, guilds, mix)
    tables, bulk = growth_tables(model), {"coefficients": pa.concat_tables(coefficients)}
    findings, values = [], {}
    if len(model.timeline.periods) > 1:
        scanning = Scanning(model)
        findings += [trend_finding(model, scanning, random_stream(seed, "trend"))] if model.sums_to_one else []
        if tables:
            findings.append(growth := growth_finding(model, scanning))
            values = {"growth_finding": str(growth), "has_growth_law": growth.supported}
    if shares:
        tables["shares"], bulk["plane"] = pa.Table.from_pylist(shares), pa.concat_tables(plane)
    return Result(tables=tables, bulk=bulk, values=values, findings=findings)


def share_rows(model: GuildModel, guilds: Indexes, mix: Floats, **when: str) -> Iterator[dict[str, Any]]:
    """Each group's mean coefficients, and those of `all`."""
    for group, members in ({"all": np.ones(len(model.guilds), bool)} | model.groups).items():
        if count := int((own := members[guilds]).sum()):
            for number, share in zip(model.numbers.tolist(), own @ mix / count, strict=True):
                yield {"group": group, **when, "archetype": number, "share": share, "guilds": count}


def corners(k: int) -> Floats:
    """The archetypes on a regular polygon, clockwise from the top."""
    angles = 2 * np.pi * np.arange(k) / k
    return np.column_stack([np.sin(angles), np.cos(angles)])


def _plane(model: GuildModel, window: str, guilds: Indexes, mix: Floats) -> Iterator[pa.Table]:
    """Each guild at the weighted mean of the corners; or, for many guilds, how many lie in each cell of a grid."""
    everywhere = mix @ corners(mix.shape[1])
    for group, members in model.groups.items():
        own = np.flatnonzero(members[guilds])
        places, names, counts = everywhere.take(own, 0), pa.nulls(0, pa.string()), np.ones(len(own), np.int64)
        if len(model.analysed) > _MOST_POINTS:
            cells = ((places + 1) / 2 * PLANE_CELLS).astype(int).clip(0, PLANE_CELLS - 1)
            counts = np.bincount(cells[:, 0] * PLANE_CELLS + cells[:, 1])
            found, counts = np.flatnonzero(counts), counts[counts > 0]
            places = (np.column_stack(np.divmod(found, PLANE_CELLS)) + 0.5) * 2 / PLANE_CELLS - 1
            names = pa.nulls(len(places), pa.string())
        else:
            names = model.guilds["guild"].take(guilds[own])
        labels = {"group": pa.repeat(group, len(places)), "window": pa.repeat(window, len(places))}
        yield pa.table(labels | {"guild": names, "x": places[:, 0], "y": places[:, 1], "guilds": counts})
