"""Where and when a census was collected, and how evenly. Effort is not recorded, so it is read from the sightings."""

from functools import cached_property

import numpy as np
import pyarrow as pa

from playfield_plugins.guilds.histograms.timeline import DAY, PERIOD_DAYS
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.numerics.arrays import Floats, Indexes

_COLLAPSED = 0.2  # of the usual rate
_NEGLIGIBLE = 0.02  # of the median period's sightings
_MONTH = 30
_SOON = 60  # days, within which a population does not treble
_LEAST_SIGHTINGS = 30  # in a period, to speak of its effort
_UNEVEN_IN_ALL, _UNEVEN_PER_GUILD, _UNEVEN_MIX = 3, 2.5, 0.25


class Scanning:
    """For a census with times, which are in days since 1970. A site is one faction of one realm: what a scan covers."""

    def __init__(self, model: GuildModel) -> None:
        self._model, timeline, values = model, model.timeline, model.study.state.values
        self.start, self.end = values["start"] / DAY, values["end"] / DAY
        firsts = [first for first, _ in timeline.periods.values()]
        self.bounds = np.append(np.array([values["start"], *timeline.cuts])[firsts] / DAY, self.end)
        """Of the periods, within the census."""
        factions = model.codes("faction")
        self.site = model.codes("realm") * (factions.max() + 1) + factions
        self.first_seen, self.last_seen = (
            model.guilds[name].cast(pa.int64()).to_numpy() / DAY for name in ("first_seen", "last_seen")
        )

    @cached_property
    def effort(self) -> Floats:
        """Sightings, by site and period."""
        cells, shape = self._model.cells, (self.site.max() + 1, len(self.bounds))
        places = (self.site * shape[1])[cells.guild] + self._model.timeline.period_of_slices()[cells.slice]
        return np.asarray(np.bincount(places, self._model.cell_sightings, np.prod(shape)).reshape(shape)[:, :-1], float)

    @cached_property
    def steady_until(self) -> float:
        """The end of the last day from which a month's rows still came at a fifth of the usual rate."""
        scans = self._model.study.state.tables["scans"]
        days, rows = scans["day"].to_numpy().astype(np.int64), scans["observations"].to_numpy()
        before, stop = np.append(0, rows.cumsum()), np.minimum(days + _MONTH, days[-1] + 1)
        ahead = before[np.searchsorted(days, stop)] - before[:-1]
        usual = _usual(ahead / _MONTH, rows)
        return float(min(days[ahead / (stop - days) >= _COLLAPSED * usual][-1] + 1, self.end))

    @cached_property
    def site_ends(self) -> Floats:
        """When each site was last scanned in earnest. If its scanning collapsed, when its last good period began."""
        ends = np.full(len(self.effort), self.start)
        np.fmax.at(ends, self.site, self.last_seen)
        for site in np.flatnonzero(self.effort.any(axis=1)):
            own, lengths = self.effort[site], np.diff(np.minimum(self.bounds, ends[site])).clip(1)
            good = np.flatnonzero(own / lengths >= _COLLAPSED * _usual(own / lengths.max(), own))[-1]
            ends[site] = self.bounds[good] if own[good + 1 :].any() else ends[site]
        return np.asarray(np.minimum(ends, self.steady_until))

    def steady_periods(self) -> Indexes:
        """Those that were scanned in earnest, and mostly before any collapse."""
        totals, middles = self.effort.sum(axis=0), (self.bounds[:-1] + self.bounds[1:]) / 2
        steady = np.flatnonzero((totals > 0) & (middles <= self.steady_until))
        return steady[totals[steady] >= _NEGLIGIBLE * np.median(totals[steady])] if len(steady) else steady

    def collapse(self) -> str | None:
        """The day after which little was collected, if there is one."""
        return str(np.datetime64(int(self.steady_until) - 1, "D")) if self.steady_until < self.end - 7 else None

    def warnings(self) -> list[str]:
        found = [self._uneven_in_time(), self._uneven_among_realms()]
        if day := self.collapse():
            found.append(
                f"Collection all but stops after {day}, at under a fifth of its usual rate. A guild that is not seen "
                "again need not have disbanded, so trends and lifetimes are judged on the time before."
            )
        return list(filter(None, found))

    def _uneven_in_time(self) -> str | None:
        """The outer periods may be partial, so each counts as it is when high, and scaled up when low.

        Guilds may really multiply, so a slow rise counts only if each guild is seen more often too.
        """
        period, names = self._model.timeline.period, list(self._model.timeline.periods)
        totals, covered = self.effort.sum(axis=0), (np.diff(self.bounds) / PERIOD_DAYS[str(period)]).clip(1e-9, 1)
        cells, seen = self._model.cells, np.flatnonzero(totals)
        visited = np.zeros((len(self.bounds), cells.guilds), bool)
        visited[self._model.timeline.period_of_slices()[cells.slice], cells.guild] = True
        guilds_seen = np.count_nonzero(visited, axis=1)
        totals, per_guild, starts = totals[seen], totals[seen] / guilds_seen[seen], seen * PERIOD_DAYS[str(period)]
        in_all, each = (own[:, None] / (own / covered[seen]) for own in (totals, per_guild))
        is_abrupt = (in_all >= _UNEVEN_IN_ALL) & (starts[:, None] <= starts + _SOON)
        uneven = (is_abrupt | (each >= _UNEVEN_PER_GUILD)) & (totals[:, None] >= _LEAST_SIGHTINGS)
        if not uneven.any():
            return None
        most, least = np.unravel_index((np.maximum(in_all, each) * uneven).argmax(), uneven.shape)
        what, fold = ("in all", in_all) if in_all[most, least] >= each[most, least] else ("of a guild", each)
        return (
            f"Sightings {what} vary {fold[most, least]:,.1f}-fold from {period} to {period} ({names[seen[most]]} "
            f"against {names[seen[least]]}). Uneven scanning can look like change."
        )

    def _uneven_among_realms(self) -> str | None:
        effort = self.effort
        even = np.outer(effort.sum(axis=1), effort.sum(axis=0)) / max(effort.sum(), 1)
        noise = np.sqrt(even).sum()  # sites with few sightings are uneven by chance
        if np.abs(effort - even).sum() - noise <= 2 * _UNEVEN_MIX * effort.sum():
            return None
        return (
            "Realms or factions were scanned at different times, so shares that pool them can swing though no guild "
            "changes. Trends are tested within each."
        )


def _usual(rates: Floats, rows: Floats) -> float:
    """The rate at which the median row came."""
    order = np.argsort(rates)
    return float(rates[order][np.searchsorted(rows[order].cumsum(), rows.sum() / 2)])
