"""Guilds from one calendar period to the next."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from playfield import Result, Study
from playfield_plugins.guilds.churn import churn_finding
from playfield_plugins.guilds.evolution import share_rows
from playfield_plugins.guilds.misfit import period_errors
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.guilds.scanning import Scanning
from playfield_plugins.guilds.single import histories_of, largest, named, to_look_up
from playfield_plugins.guilds.survival import fitting_grace, survival
from playfield_plugins.numerics.arrays import Indexes, random_stream


def life_cycles(study: Study, names: Sequence[str], grace_days: float | None, seed: int) -> Result:
    model, random = GuildModel(study), random_stream(seed, "life cycles")
    shown, warnings = named(model, names) if names else (largest(model, 3), [])
    periods, k = model.timeline.periods or {"all": [0, model.timeline.slices]}, len(model.basis)
    histories, shares = [], list[dict[str, Any]]()
    first, before, changes = np.full(len(model.guilds), -1), np.full(len(model.guilds), -1), np.zeros((k, k), int)
    for period, (guilds, sightings, mix) in model.during_each(periods):
        histories.append(model.guild_table(guilds, mix, period=pa.repeat(period, len(guilds)), observations=sightings))
        shares += share_rows(model, guilds, mix, period=period) if model.sums_to_one else ()
        now = np.full(len(model.guilds), -1)
        now[guilds] = mix.argmax(axis=1)
        both = (before >= 0) & (now >= 0)
        changes += np.bincount(before[both] * k + now[both], minlength=k * k).reshape(k, k)
        first, before = np.where(first < 0, now, first), now
    bulk = {"histories": pa.concat_tables(histories), "guild_lookup": histories_of(model, to_look_up(model))}
    tables, values = {"featured_guilds": histories_of(model, shown)}, dict[str, Any](guilds_seen=len(model.guilds))
    if len(periods) < 2:
        return Result(tables=tables, bulk=bulk, values=values, warnings=warnings)

    scanning, grace = Scanning(model), grace_days or fitting_grace(model)
    if shares:
        tables["period_shares"] = pa.Table.from_pylist(shares)
    if changes.any():
        tables["changes"] = _change_table(changes)
    if first.max() >= 0:
        tables["period_errors"], poor_fits = period_errors(model, random)
        warnings += poor_fits
    churn = churn_finding(model, scanning, random)
    curves, lifetime = survival(model, scanning, first, grace, random)
    return Result(
        tables=tables | curves,
        bulk=bulk,
        values=values | {"grace_days": grace, "churn_finding": str(churn), "lifetime_finding": str(lifetime)},
        findings=[churn, lifetime],
        warnings=scanning.warnings() + warnings,
    )


def _change_table(changes: Indexes) -> pa.Table:
    source, target = np.nonzero(changes)
    counts = changes[source, target]
    chances = counts / changes.sum(axis=1)[source]
    return pa.table({"source": source + 1, "target": target + 1, "count": counts, "probability": chances})
