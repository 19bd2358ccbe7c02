"""Guilds seen so far, against time. The paper calls the growth exponential once and a power law once."""

from typing import Any

import numpy as np
import pyarrow as pa

from playfield_plugins.guilds.histograms.timeline import DAY
from playfield_plugins.guilds.model import GuildModel

_POINTS = 80


def growth_tables(model: GuildModel) -> dict[str, pa.Table]:
    """All guilds count, however small, and disbanded ones too.

    Both laws are lines through the logarithm, from when a hundredth of the guilds had been seen.
    """
    start, end = model.study.state.values["start"], model.study.state.values["end"]
    if start is None or end - start < 3 * DAY:
        return {}
    days = np.unique(np.linspace(0, (end - start) // DAY + 1, _POINTS + 1).round()[1:].clip(1))
    first_seen = model.guilds["first_seen"].cast(pa.int64()).fill_null(2**62).to_numpy()
    curves, fits = [], []
    for group, members in model.groups.items():
        counts = np.searchsorted(np.sort(first_seen[members]), start + days * DAY)
        if (seen := counts > 0.01 * counts[-1]).sum() < 4:
            continue
        curve: dict[str, Any] = {"group": [group] * seen.sum(), "day": days[seen], "guilds": counts[seen]}
        curve["date"] = (start + (days[seen] - 1) * DAY).astype("datetime64[ms]").astype("datetime64[D]")
        logs = np.log(counts[seen])
        for law, x in (("exponential", days[seen]), ("power_law", np.log(days[seen]))):
            rate, level = np.polyfit(x, logs, 1)
            curve[law] = np.exp(level + rate * x)
            explained = 1 - np.var(logs - level - rate * x) / (np.var(logs) or 1)
            fits.append({"group": group, "law": law, "factor": np.exp(level), "rate": rate, "r_squared": explained})
        curves.append(pa.table(curve))
    return {"growth": pa.concat_tables(curves), "growth_fits": pa.Table.from_pylist(fits)} if curves else {}
