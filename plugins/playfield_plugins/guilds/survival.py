"""How long guilds last. Absence is not disbanding: many vanish from a census and come back."""

from typing import Any

import numpy as np
import pyarrow as pa

from playfield_plugins.guilds.histograms.timeline import DAY
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.rows import labelled

_LEAST_GRACE_DAYS = 30
_POINTS = 60


def fitting_grace(model: GuildModel) -> float:
    """Long enough to cover 95% of the absences after which a guild was seen again."""
    cells, values = model.cells, model.study.state.values
    bounds = np.array([values["start"], *model.timeline.cuts, values["end"]]) / DAY
    analysed = np.asarray(model.guilds["analysed"])[cells.guild] & (cells.slice < model.timeline.slices - 1)
    in_order = np.sort(cells.guild[analysed] * np.int64(len(bounds)) + cells.slice[analysed])
    guild, piece = np.divmod(in_order, len(bounds))
    absences = (bounds[piece[1:]] - bounds[piece[:-1] + 1])[np.diff(guild) == 0]
    return float(np.ceil(max(_LEAST_GRACE_DAYS, np.quantile(absences, 0.95) if len(absences) else 0)))


def survival_tables(model: GuildModel, guilds: Indexes, kinds: Indexes, grace: float) -> dict[str, pa.Table]:
    """Kaplan-Meier curves from the first sighting, by the archetype that a guild started as.

    A disbanding shows only once the grace period has passed, so the guilds still alive are censored
    that long before the last scan of their realm.
    """
    first, last = (
        model.guilds[name].cast(pa.int64()).fill_null(0).to_numpy() / DAY for name in ("first_seen", "last_seen")
    )
    realm = model.codes("realm")
    realm_end = np.zeros(realm.max() + 1)
    np.maximum.at(realm_end, realm, last)
    horizon = realm_end[realm[guilds]] - grace
    days, disbanded = np.minimum(last[guilds], horizon) - first[guilds], last[guilds] < horizon
    curves, summaries = [], list[dict[str, Any]]()
    for number in model.numbers.tolist():
        if (own := (kinds == number - 1) & (days >= 0)).any():
            times, alive, at_risk = kaplan_meier(days[own], disbanded[own])
            shown = np.unique(np.searchsorted(times, np.linspace(0, times[-1], _POINTS), "right") - 1)
            curve = pa.table({"days": times, "surviving": alive, "at_risk": at_risk})
            curves.append(labelled(curve.take(shown), archetype=number))
            median = float(times[np.argmax(alive <= 0.5)]) if alive[-1] <= 0.5 else None
            summaries.append(
                {"archetype": number, "guilds": own.sum(), "disbanded": disbanded[own].sum(), "median_days": median}
            )
    return {"survival": pa.concat_tables(curves), "lifetimes": pa.Table.from_pylist(summaries)} if curves else {}


def kaplan_meier(days: Floats, ended: Any) -> tuple[Floats, Floats, Indexes]:
    """The distinct times from 0, the share surviving each, and how many were at risk then."""
    times, when = np.unique(np.append(0, days), return_inverse=True)
    at_risk = np.cumsum(np.bincount(when[1:], minlength=len(times))[::-1])[::-1]
    return times, np.cumprod(1 - np.bincount(when[1:], ended, len(times)) / at_risk, dtype=float), at_risk
