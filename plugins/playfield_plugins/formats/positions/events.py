"""A log's events, under the names that its tracks have."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield.words import counted, listed
from playfield_plugins.formats.positions import stints
from playfield_plugins.formats.positions.labels import kept_of, labels_of
from playfield_plugins.formats.positions.log import Log
from playfield_plugins.formats.positions.paths import groups, positions
from playfield_plugins.formats.tracks import event_table, with_columns


def events_in(log: Log, rows: pa.Table) -> pa.Table:
    """The rows that are events. A death that has a victim is the victim's, and its player is the killer."""
    is_event = log.is_event(rows)
    if len(log.moves) and (is_death := log.is_death(rows)).any() and not log.has("victim"):
        group = groups(rows, ("file", *stints.KEYS))
        order = np.argsort(group, kind="stable")
        stays_dead = is_death[order][1:] & is_death[order][:-1] & (np.diff(group[order]) == 0)
        is_event[order[1:][stays_dead]] = False  # marked on every sample until the respawn
    rows = rows.filter(is_event)
    if not log.has("victim"):
        return rows
    own = {name: rows[name] for name in rows.column_names}
    if "player" not in own:
        return pa.table(own | {"player": own["victim"]})
    victim = pc.if_else(log.is_death(rows), own["victim"], None)
    own.setdefault("killer", pc.if_else(pc.not_equal(victim, own["player"]).fill_null(False), own["player"], None))
    return pa.table(own | {"player": pc.coalesce(victim, own["player"])})


@dataclass
class EventReader:
    log: Log
    spellings: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How often each spelling was taken for each kind."""
    unmatched: int = 0
    astray: int = 0
    """How many lie outside the time of the tracks that they belong to."""

    def table(self, rows: pa.Table, index: stints.Index | None = None) -> pa.Table:
        """From rows in seconds and with z up."""
        labels, kinds = labels_of(self.log, rows), self._kinds(rows)
        if index is not None and len(rows):
            names, astray = stints.matched(rows, index)
            found = [pa.array(column, pa.string()) for column in names]
            self.astray += astray
            self.unmatched += found[0].null_count
            fallbacks = labels | {"player": rows["player"] if "player" in rows.column_names else pa.scalar(None, "str")}
            labels |= {name: pc.coalesce(own, fallbacks[name]) for name, own in zip(stints.KEYS, found, strict=True)}
        own: dict[str, Any] = {name: rows[name] for name in rows.column_names}
        more: dict[str, Any] = {name: own[name] for name in ("item", "cause", "killer") if name in own}
        if "detail" in own:
            is_death = pc.equal(kinds, "death")
            for name, applies in (("cause", is_death), ("item", pc.invert(is_death))):
                detail = pc.if_else(applies, own["detail"], None)
                more[name] = pc.coalesce(more.get(name, detail), detail)
        if "value" in own:
            more["value"] = own["value"].to_numpy()
        position = positions(rows)
        position[:, 2] = np.nan_to_num(position[:, 2])
        position[np.isnan(position).any(axis=1)] = np.nan
        labels = {
            name: values
            for name, values in labels.items()
            if name not in ("followed", "teleport", "paused", "game_type")
        }
        return with_columns(
            event_table(rows["time"].to_numpy(), position, event=kinds, **labels, **more), kept_of(rows)
        )

    def has_deaths(self) -> bool:
        return any(kind == "death" for _, kind in self.spellings)

    def warnings(self) -> list[str]:
        notes = []
        if self.unmatched:
            notes.append(
                f"{counted(self.unmatched, 'event')} could not be matched to one playtest's tracks. "
                "Name the columns that the files share with --column recording=NAME or --column player=NAME."
            )
        if self.astray > self.spellings.total() / 2:
            notes.append(
                f"{counted(self.astray, 'event')} lie outside the time of their tracks, so the files may keep "
                "different clocks. Choose a shared one with --column time=NAME."
            )
        if renamed := [repr(text) for text, kind in self.spellings if kind == "death" and text.lower() != kind]:
            notes.append(f"{listed(renamed)} {'is' if len(renamed) == 1 else 'are'} read as a player's death.")
        return notes

    def _kinds(self, rows: pa.Table) -> pa.Array:
        log = self.log
        if "event" not in rows.column_names:
            self.spellings[str(log.every_row_is), str(log.every_row_is)] += len(rows)
            return pa.repeat(pa.scalar(log.every_row_is, pa.string()), len(rows))
        coded = pc.dictionary_encode(rows["event"].combine_chunks())
        spellings = coded.dictionary.to_pylist()
        kinds = list(map(log.kind_of, spellings))
        counts = np.bincount(coded.indices.to_numpy(), minlength=len(kinds)).tolist()
        self.spellings.update(dict(zip(zip(spellings, kinds, strict=True), counts, strict=True)))
        return pa.array(kinds, pa.string()).take(coded.indices)
