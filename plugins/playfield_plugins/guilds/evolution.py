"""The fixed archetypes applied to each window and group."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from playfield import Result, Study
from playfield_plugins.guilds.growth import growth_tables
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.numerics.arrays import Floats, Indexes

PLANE_CELLS = 48  # across, when guilds are too many to draw one by one
_MOST_POINTS = 1500  # in a window
_LEAST_GUILDS = 20  # in a window, to speak of a trend


def follow(study: Study) -> Result:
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
    findings = _trend(shares) + _growth_finding(tables)
    if shares:
        tables["shares"], bulk["plane"] = pa.Table.from_pylist(shares), pa.concat_tables(plane)
    return Result(tables=tables, bulk=bulk, findings=findings)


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
    for group, members in model.groups.items():
        own = members[guilds]
        places, names, counts = mix[own] @ corners(mix.shape[1]), pa.nulls(0, pa.string()), np.ones(own.sum(), np.int64)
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


def _trend(shares: list[dict[str, Any]]) -> list[str]:
    by_window: dict[str, list[float]] = {}
    for row in shares:
        if row["group"] == "all" and row["guilds"] >= _LEAST_GUILDS:
            by_window.setdefault(row["window"], []).append(row["share"])
    if len(by_window) < 2:
        return []
    (first, before), *_, (last, after) = by_window.items()
    change = np.subtract(after, before)
    moves = [
        f"archetype {index + 1} {verb} from {before[index]:.0%} to {after[index]:.0%}"
        for index, verb in ((change.argmax(), "rises"), (change.argmin(), "falls"))
        if abs(change[index]) >= 0.03
    ]
    return [f"From the window {first} to {last}, {' and '.join(moves) or 'no share moves by 3 points'}."]


def _growth_finding(tables: dict[str, pa.Table]) -> list[str]:
    if "growth" not in tables or max(tables["growth"]["day"].to_pylist()) < 90:
        return []  # over a few weeks the curve shows guilds being discovered, not founded
    fits = tables["growth_fits"].group_by("law", use_threads=False).aggregate([("r_squared", "mean")])
    (worse, low), (better, high) = sorted(
        zip(("an exponential", "a power law"), fits[1].to_pylist(), strict=True), key=lambda fit: fit[1]
    )
    return [f"The number of guilds seen grows more like {better} (R² {high:.2f}) than {worse} ({low:.2f})."]
