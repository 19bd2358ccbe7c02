"""Guilds from one calendar period to the next."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import InputError, Result, Study
from playfield.words import listed
from playfield_plugins.guilds.evolution import share_rows
from playfield_plugins.guilds.histograms.cells import row_sums
from playfield_plugins.guilds.histograms.timeline import DAY
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.guilds.survival import fitting_grace, survival_tables
from playfield_plugins.numerics.arrays import Indexes

_LEAST_GUILDS = 10  # of a kind, to speak of its lifetime


def life_cycles(study: Study, names: Sequence[str], grace_days: float | None) -> Result:
    model = GuildModel(study)
    shown, k = _chosen(model, names), len(model.basis)
    periods = model.timeline.periods or {"all": [0, model.timeline.slices]}
    histories, featured, shares = [], [], list[dict[str, Any]]()
    first, before, changes = np.full(len(model.guilds), -1), np.full(len(model.guilds), -1), np.zeros((k, k), int)
    for period, (guilds, sightings, mix) in model.during_each(periods):
        histories.append(model.guild_table(guilds, mix, period=pa.repeat(period, len(guilds)), observations=sightings))
        featured.append(histories[-1].filter(np.isin(guilds, shown)))
        shares += share_rows(model, guilds, mix, period=period) if model.sums_to_one else ()
        now = np.full(len(model.guilds), -1)
        now[guilds] = mix.argmax(axis=1)
        both = (before >= 0) & (now >= 0)
        np.add.at(changes, (before[both], now[both]), 1)
        first, before = np.where(first < 0, now, first), now
    bulk = {"histories": pa.concat_tables(histories)}
    tables = {"featured_guilds": pa.concat_tables(featured)} if names or len(periods) > 1 else {}
    if len(periods) < 2:
        return Result(tables=tables, bulk=bulk)

    findings = []
    if shares:
        tables["period_shares"] = pa.Table.from_pylist(shares)
    if changes.any():
        tables["changes"], kept = _change_table(changes), changes.trace() / changes.sum()
        findings.append(f"From one {model.timeline.period} to the next, {kept:.0%} of guilds keep their archetype.")
    grace = grace_days or fitting_grace(model)
    span = (study.state.values["end"] - study.state.values["start"]) / DAY
    if span >= 2 * grace:
        tables |= survival_tables(model, np.flatnonzero(first >= 0), first[first >= 0], grace)
        findings += _lifetime_finding(tables)
    else:
        findings.append(
            f"The data spans {span:.0f} days: too short to tell disbanding from an absence of {grace:.0f} days."
        )
    return Result(
        tables=tables, bulk=bulk, values={"grace_days": grace}, findings=findings, warnings=_effort_warnings(model)
    )


def _change_table(changes: Indexes) -> pa.Table:
    source, target = np.nonzero(changes)
    counts = changes[source, target]
    chances = counts / changes.sum(axis=1)[source]
    return pa.table({"source": source + 1, "target": target + 1, "count": counts, "probability": chances})


def _chosen(model: GuildModel, names: Sequence[str]) -> Indexes:
    if not names:
        return np.asarray(np.argsort(-model.guilds["observations"].to_numpy(), kind="stable")[:3])
    chosen, lowered = [], pc.utf8_lower(model.guilds["guild"])
    for name in names:
        found = np.flatnonzero(np.asarray(pc.equal(model.guilds["guild"], name)))
        found = found if len(found) else np.flatnonzero(np.asarray(pc.equal(lowered, name.lower())))
        if not len(found):
            nearest = get_close_matches(name, model.guilds["guild"].take(model.analysed[:50_000]).to_pylist(), 5, 0.4)
            hint = f" The nearest: {listed(list(map(repr, nearest)))}." if nearest else ""
            raise InputError(f"There is no guild {name!r}.{hint}")
        if not np.isin(found, model.analysed).any():
            raise InputError(f"The guild {name!r} has under {model.min_size} characters. Use --set min_size=1.")
        chosen += found[:6].tolist()
    return np.array(chosen)


def _lifetime_finding(tables: dict[str, pa.Table]) -> list[str]:
    kinds = [row for row in tables.get("lifetimes", pa.table({})).to_pylist() if row["guilds"] >= _LEAST_GUILDS]
    ended = sorted((row for row in kinds if row["median_days"] is not None), key=lambda row: row["median_days"])
    if not ended:
        return ["Too few guilds disbanded to give any kind a median lifetime."]
    kind, days = ended[0]["archetype"], ended[0]["median_days"]
    text = f"Guilds that start as archetype {kind} disband soonest: half within {days:.0f} days"
    if len(ended) > 1:
        text += f", against {ended[-1]['median_days']:.0f} for archetype {ended[-1]['archetype']}"
    return [f"{text}."]


def _effort_warnings(model: GuildModel) -> list[str]:
    """By sightings of each guild seen, since the number of guilds may really grow. The outer periods are partial."""
    cells, rates = model.cells, []
    sightings = row_sums(cells.counts)
    for start, end in list(model.timeline.periods.values())[1:-1]:
        if (own := (cells.slice >= start) & (cells.slice < end)).any():
            rates.append(sightings[own].sum() / np.count_nonzero(np.bincount(cells.guild[own])))
    if not rates or max(rates) < 3 * min(rates):
        return []
    return [
        f"Sightings of a guild vary {max(rates) / min(rates):.1f}-fold from {model.timeline.period} to "
        f"{model.timeline.period}. Uneven scanning can look like change."
    ]
