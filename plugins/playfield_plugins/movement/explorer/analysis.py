"""The tables behind the map: the time in each square, and the events, with all that they can be filtered by."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Result, Study
from playfield.tables import uncoded
from playfield_plugins.movement.columns import REAL, TEXT, WHOLE, column_as, places_of, sums_by
from playfield_plugins.movement.explorer.filters import PREFIX, Filters
from playfield_plugins.movement.ground.report.ground import Ground
from playfield_plugins.movement.ground.report.storeys import Storey, storeys_of
from playfield_plugins.movement.play.events import as_logged
from playfield_plugins.movement.play.locating import OF_THE_MATCH
from playfield_plugins.movement.play.motion import Motion
from playfield_plugins.movement.play.resampling import label_changes, over_play
from playfield_plugins.movement.play.selection import USED, Reason, Selection
from playfield_plugins.movement.play.survey import Survey
from playfield_plugins.movement.regions.layout import labels_of
from playfield_plugins.movement.sql import sql
from playfield_plugins.movement.stretches import changes, grouped, numbered, totals
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.hashing import text_keys
from playfield_plugins.numerics.numbering import distinct_rows
from playfield_plugins.numerics.rows import positions_in
from playfield_plugins.numerics.triangles import ranges

NEW_GROUND = 0
"""In place of a region's number."""
_SQUARES_ACROSS = 80
_LOST_AFTER_SECONDS = 1.0  # beyond a killer's last sample
_REPLACED = ("region-floors", "heatmaps")
_NEAREST_IN_TIME = "FROM kills QUALIFY row_number() OVER (PARTITION BY kill ORDER BY lag) = 1 AND is_kept ORDER BY kill"


@dataclass(frozen=True)
class _Reader:
    """Of one batch, in any process."""

    selection: Selection
    filters: Filters
    waypoints: Floats
    region_of: Indexes
    side: float
    kills: pa.Table
    survey: Survey
    """With any new ground."""

    def read(self, rows: pa.Table) -> tuple[pa.Table, pa.Table]:
        """The time in each square; and each kill, where its killer was."""
        motion = Motion(rows)
        is_kept = self.selection.kept(motion)
        labels = pa.table({**self.filters.columns(rows), "place": places_of(rows)})
        region = self.region_of[nearest(motion.position, self.waypoints)] + 1
        region[self.survey.on_new_ground(motion.position)] = NEW_GROUND
        x, y = (np.floor(rows[axis].to_numpy() / self.side).astype(np.int64) for axis in "xy")
        stretch = numbered(label_changes(labels) | changes(is_kept))
        square, firsts = distinct_rows(stretch, region, x, y)

        where = _with(labels, region=region)
        seconds = totals(square, motion.seconds)
        squares = _with(uncoded(where.take(firsts)), column=x[firsts], row=y[firsts], seconds=seconds)
        return _as_text(_summed(squares.filter(is_kept[firsts]))), self._kills(motion, where, is_kept)

    def _kills(self, motion: Motion, where: pa.Table, is_kept: Flags) -> pa.Table:
        kill, row = _killers_samples(self.kills, motion)
        lag = self.kills["time"].to_numpy()[kill] - motion.time[row]
        is_in_sight = lag <= motion.seconds[row] + _LOST_AFTER_SECONDS
        row = row[is_in_sight]
        kills = self.kills.take(kill[is_in_sight])
        return _with(
            _as_text(where.take(row)),
            **{name: kills[name] for name in ("recording", "time", "what")},
            event=pa.repeat("kill", len(row)),
            player=kills["killer"],
            other=kills["victim"],
            x=motion.position[row, 0],
            y=motion.position[row, 1],
            kill=kills["kill"],
            lag=lag[is_in_sight],
            is_kept=is_kept[row],
        )


def _killers_samples(kills: pa.Table, motion: Motion) -> tuple[Indexes, Indexes]:
    """The kills whose killer was seen before in this batch, and the last sample of each."""
    owners = text_keys(*motion.rows.select(["recording", "player"]).take(motion.firsts).columns)
    whose = kills["whose"].to_numpy()
    time = kills["time"].to_numpy()
    own = np.flatnonzero(np.isin(whose, owners) & ~np.isnan(time))
    found = [np.empty((2, 0), np.intp)]
    for kill in grouped(own, whose[own]):
        segments = np.flatnonzero(owners == whose[kill[0]])
        segment, nth = ranges(motion.lasts[segments] - motion.firsts[segments] + 1)
        track = motion.firsts[segments][segment] + nth
        track = track[np.argsort(motion.time[track], kind="stable")]
        before = np.searchsorted(motion.time[track], time[kill], "right") - 1
        found.append(np.stack([kill, track[before]])[:, before >= 0])
    kill, row = np.hstack(found)
    return kill, row


def analyse_explorer(study: Study) -> Result:
    """Bots are in both tables, since they are one of the filters."""
    chosen = Selection.of(study).with_new_ground()
    selection = replace(chosen, options=chosen.options.model_copy(update={"bots": True}))
    level, storeys = _level(study)
    filters = Filters.of(study.data, chosen.survey, storeys)
    judged = study.analyses["regions"].bulk["judged_events"]
    waypoints = positions_in(study.features.rows)
    reach = np.ptp(np.vstack([waypoints, level.positions])[:, :2], axis=0).max()
    side = level.side * max(round(reach / _SQUARES_ACROSS / level.side), 1)
    reader = _Reader(selection, filters, waypoints, labels_of(study), side, _kills_in(judged), Survey.of(study.state))
    times, kills = zip(*over_play(study.data.coded(), reader.read), strict=True)

    events = _events(judged, filters)
    placed_kills = sql(_NEAREST_IN_TIME, kills=pa.concat_tables(kills))
    return Result(
        bulk={
            "explorer_time": _summed(pa.concat_tables(times)),
            "explorer_events": pa.concat_tables([events, placed_kills.select(events.column_names).cast(events.schema)]),
        },
        values={
            "explorer": {
                "side": float(side),
                "storeys": [list(storey) for storey in storeys],
                "left_out": filters.left_out,
                "has_bots": chosen.options.keeps_bots or chosen.survey.only_bots,
            },
            "without_sections": _REPLACED,
        },
    )


def _level(study: Study) -> tuple[Ground, list[Storey]]:
    """The storeys part at heights that can be typed."""
    floor = study.analyses["floor"]
    tables = {**floor.tables, **floor.bulk}
    (summary,) = tables["floor_summary"].to_pylist()
    level = Ground(summary["side"], summary["lift"], tables["floor_cells"], summary["origin"])
    pictures = tables["pictures"].to_pylist() if "pictures" in tables and summary["fits"] is not False else []
    return level, [Storey(name, _short(low), _short(high)) for name, low, high in storeys_of(level, pictures)]


def _short(height: float | None) -> float | None:
    return None if height is None else float(f"{height:.6g}")


def _kills_in(judged: pa.Table) -> pa.Table:
    """Deaths by another's hand; none if the log has kills of its own."""
    kills = pa.table(
        {
            **{name: column_as(judged, name, TEXT) for name in ("recording", "killer", "event")},
            "victim": column_as(judged, "player", TEXT),
            "what": column_as(judged, "cause", TEXT),
            "time": column_as(judged, "time", REAL),
        }
    ).filter(judged["in_play"])
    has_its_own = "kill" in kills["event"].unique().to_pylist()
    kills = kills.filter((pc.field("event") == "death") & (pc.field("killer") != pc.field("victim")))
    kills = kills.slice(0, 0) if has_its_own else kills
    return _with(kills, kill=np.arange(len(kills)), whose=text_keys(kills["recording"], kills["killer"]))


def _events(judged: pa.Table, filters: Filters) -> pa.Table:
    counts = pc.field("reason").isin([USED, Reason.BOT.words, Reason.NEW_GROUND.words]) & pc.field("x").is_valid()
    events = judged.filter(counts & ~pc.field("event").isin(OF_THE_MATCH))
    is_new = pc.equal(events["reason"], Reason.NEW_GROUND.words)
    return _with(
        _as_text(pa.table(filters.columns(as_logged(events)))),
        **{name: column_as(events, name, TEXT) for name in ("event", "recording", "player")},
        **{name: column_as(events, name, REAL) for name in ("time", "x", "y")},
        place=places_of(events),
        region=pc.if_else(is_new, NEW_GROUND, column_as(events, "region", WHOLE)).cast(WHOLE),
        other=column_as(events, "killer", TEXT),
        what=pc.coalesce(column_as(events, "item", TEXT), column_as(events, "cause", TEXT)),
    )


def _with(rows: pa.Table, **columns: object) -> pa.Table:
    return pa.table(dict(zip(rows.column_names, rows.columns, strict=True)) | columns)


def _summed(squares: pa.Table) -> pa.Table:
    return sums_by(squares, [name for name in squares.column_names if name != "seconds"], ["seconds"])


def _as_text(rows: pa.Table) -> pa.Table:
    """The filters' columns."""
    return _with(rows, **{name: rows[name].cast(TEXT) for name in rows.column_names if name.startswith(PREFIX)})
