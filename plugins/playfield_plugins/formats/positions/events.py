"""A log's events, under the names that its tracks have."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield.words import counted
from playfield_plugins.formats.positions import stints
from playfield_plugins.formats.positions.kinds import kind_of, may_be_a_death
from playfield_plugins.formats.positions.labels import kept_of, labels_of
from playfield_plugins.formats.positions.log import Log
from playfield_plugins.formats.positions.paths import Paths
from playfield_plugins.formats.positions.rows import columns_of, groups, positions, present, where
from playfield_plugins.formats.positions.vocabulary import AMOUNTS
from playfield_plugins.formats.tracks import event_table, with_columns
from playfield_plugins.numerics.arrays import Flags, Floats
from playfield_plugins.numerics.repeats import are_repeats, are_whole_minutes

_SAME_DEATH_SECONDS = 0.5  # nobody respawns and dies again so soon
_SAYS_HOW = "(?i)killed|by|from|fall|lava|water|fire|spike|trap|void"  # unlike Death or PlayerDied
_MOST_SPELLINGS_TOLD = 6
_OF_TRACKS_ONLY = ("followed", "teleport", "paused", "game_type", "recording_id", *AMOUNTS)
_NEXT_SAMPLE = 1.5  # usual waits


def events_in(log: Log, rows: pa.Table, seconds_in_unit: float) -> pa.Table:
    """The rows, in the log's frame, that are events. Each death comes once."""
    marks = _marks_of_the_dead(log, rows, seconds_in_unit)
    events = _as_the_victims(log, rows.filter(log.is_event(rows) & ~marks))
    repeats = _repeated_deaths(log, events)
    log.ledger["death", "logged twice"] += int(marks.sum() + repeats.sum())
    return where(events, ~repeats)


def _marks_of_the_dead(log: Log, rows: pa.Table, seconds_in_unit: float) -> Flags:
    """Some logs say `dead` on every sample until the respawn. Only the first of those is a death."""
    marks = np.zeros(len(rows), bool)
    is_death = log.is_death(rows)
    if not log.has_tracks or not is_death.any() or log.has("victim"):
        return marks
    paths = Paths(rows, groups(rows, ("file", *stints.KEYS)), by_time=False)
    longest_wait = _NEXT_SAMPLE * log.paths.wait * seconds_in_unit
    is_next_sample = paths.same & (np.abs(paths.waited) <= longest_wait)
    is_death = is_death[paths.order]
    is_death_again = is_death[1:] & is_death[:-1]
    marks[paths.order[1:]] = is_next_sample & is_death_again
    return marks


def _repeated_deaths(log: Log, events: pa.Table) -> Flags:
    """Without its player or its second, only a death at the very time and place of another is the same."""
    repeats = np.zeros(len(events), bool)
    is_death = log.is_death(events) & np.isfinite(events["time"].to_numpy())
    if is_death.sum() < 2:
        return repeats
    deaths = events.filter(is_death)
    is_named = np.asarray(deaths["player"].is_valid()) if "player" in deaths.column_names else log.has_tracks
    keys = ("file", "round", *stints.KEYS)
    is_again = are_repeats(deaths, groups(deaths, keys), _SAME_DEATH_SECONDS)
    if log.spellings.is_declared("death") and "killer" in deaths.column_names:
        is_again &= ~_by_another_killer(deaths, keys)
    is_a_copy = are_repeats(deaths, groups(deaths, (*keys, *"xyz")), within_seconds=0)
    is_a_copy &= ~np.isnan(deaths["x"].to_numpy())
    if are_whole_minutes(deaths["time"].to_numpy()):
        is_again = is_a_copy
        log.notes.append("has deaths only to the minute, so they cannot be matched to moments of the tracks.")
    repeats[is_death] = np.where(is_named, is_again, is_a_copy)
    return repeats


def _by_another_killer(deaths: pa.Table, keys: Sequence[str]) -> Flags:
    """Those that would pass for repeats, but that each name a killer of their own."""
    has_a_killer = np.asarray(deaths["killer"].is_valid())
    kills = deaths.filter(has_a_killer)
    is_again = are_repeats(kills, groups(kills, keys), _SAME_DEATH_SECONDS)
    by_the_same = are_repeats(kills, groups(kills, (*keys, "killer")), _SAME_DEATH_SECONDS)
    by_another = np.zeros(len(deaths), bool)
    by_another[has_a_killer] = is_again & ~by_the_same
    return by_another


def _as_the_victims(log: Log, rows: pa.Table) -> pa.Table:
    """A death that has a victim is the victim's, and its player is the killer."""
    if not log.has("victim"):
        return rows
    columns = columns_of(rows)
    if "player" not in columns:
        return pa.table(columns | {"player": columns["victim"]})
    player = columns["player"]
    victim = pc.if_else(log.is_death(rows), columns["victim"], None)
    is_another = pc.not_equal(victim, player).fill_null(False)
    columns.setdefault("killer", pc.if_else(is_another, player, None))
    if "bot" in columns:  # it tells of the killer
        columns["bot"] = pc.if_else(is_another, None, columns["bot"])
    return pa.table(columns | {"player": pc.coalesce(victim, player)})


def _details(rows: pa.Table, kinds: pa.Array) -> dict[str, Any]:
    """A column `detail` is a death's cause, and any other event's item. Failing both, a death's name may say how."""
    names = present(rows, ("item", "cause", "killer"))
    details: dict[str, Any] = {name: rows[name] for name in names}
    if "detail" in rows.column_names:
        is_death = pc.equal(kinds, "death")
        for name, applies in {"cause": is_death, "item": pc.invert(is_death)}.items():
            detail = pc.if_else(applies, rows["detail"], None)
            details[name] = pc.coalesce(details.get(name, detail), detail)
    if "event" in rows.column_names and "cause" not in details:
        says_how = pc.and_(pc.equal(kinds, "death"), pc.match_substring_regex(rows["event"], _SAYS_HOW))
        details["cause"] = pc.if_else(says_how, rows["event"], None)
    if "value" in rows.column_names:
        details["value"] = rows["value"].to_numpy()
    return details


def _places(rows: pa.Table) -> Floats:
    """An unknown height is 0. Without both x and y, there is no place at all."""
    position = positions(rows)
    position[:, 2] = np.nan_to_num(position[:, 2])
    position[np.isnan(position).any(axis=1)] = np.nan
    return position


@dataclass
class EventReader:
    log: Log
    spellings: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How often each spelling was taken for each kind."""
    unmatched: int = 0
    timeless: int = 0
    astray: int = 0
    """How many lie outside the time of the tracks that they belong to."""
    deaths: dict[tuple[str, ...], list[float]] = field(default_factory=dict)
    """Their times, by what the tracks have for `stints.KEYS`."""

    def table(self, rows: pa.Table, index: stints.Index | None = None) -> pa.Table:
        """From rows in seconds and with z up."""
        labels = labels_of(self.log, rows)
        kinds = self._kinds(rows)
        if index is not None and len(rows):
            labels |= self._as_in_the_tracks(rows, labels, index)
        own_player = rows["player"] if "player" in rows.column_names else pa.scalar(None, pa.string())
        labels["player"] = pc.if_else(pc.equal(kinds, "round_end"), own_player, labels["player"])
        for name in _OF_TRACKS_ONLY:
            labels.pop(name, None)
        events = event_table(rows["time"].to_numpy(), _places(rows), event=kinds, **labels, **_details(rows, kinds))
        self.timeless += events["time"].null_count
        self._note_deaths(events.filter(pc.equal(kinds, "death")))
        return with_columns(events, kept_of(rows))

    def _as_in_the_tracks(self, rows: pa.Table, labels: dict[str, Any], index: stints.Index) -> dict[str, Any]:
        """Where the tracks do not settle it, an event keeps its own label, but is not named after its file."""
        names, astray = stints.matched(rows, index)
        columns = [pa.array(column, pa.string()) for column in names]
        found = dict(zip(stints.KEYS, columns, strict=True))
        self.astray += astray
        self.unmatched += found["recording"].null_count
        player = rows["player"] if "player" in rows.column_names else pa.scalar(None, "str")
        fallbacks = labels | {"player": player}
        return {key: pc.coalesce(column, fallbacks[key]) for key, column in found.items()}

    def _note_deaths(self, deaths: pa.Table) -> None:
        for death in deaths.select([*stints.KEYS, "time"]).drop_null().to_pylist():
            whose = tuple(death[key] for key in stints.KEYS)
            self.deaths.setdefault(whose, []).append(death["time"])

    def has_deaths(self) -> bool:
        return any(kind == "death" for _, kind in self.spellings)

    def warnings(self) -> list[str]:
        notes = []
        if self.timeless:
            notes.append(
                f"has no time for {counted(self.timeless, 'event')}, so `time` is empty: they tell where, but not "
                "when. If a column holds it, use --column time=NAME or --column tick=NAME."
            )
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
        return notes + self._doubts_of_deaths()

    def _doubts_of_deaths(self) -> list[str]:
        spellings = self.log.spellings
        guessed = [(text, kind) for text, kind in self.spellings if not spellings.is_listed(text)]
        renamed = [text for text, kind in guessed if kind == "death" and text.lower() != kind]
        notes = [f"{text!r} is read as a player's death." for text in renamed[:_MOST_SPELLINGS_TOLD]]
        others = [text for text, kind in guessed if kind != "death"]
        if spellings.is_declared("death"):
            doubtful = [text for text in others if kind_of(text) == "death"]
            doubt = "{0!r} is not listed in `events`, so it is no death. List it there, as `death` or another kind."
        else:
            doubtful = list(filter(may_be_a_death, others))
            doubt = "{0!r} is not read as a player's death. If it is one, use --set death={0!r}."
        return notes + [doubt.format(text) for text in doubtful[:_MOST_SPELLINGS_TOLD]]

    def _kinds(self, rows: pa.Table) -> pa.Array:
        log = self.log
        if "event" not in rows.column_names:
            kind = str(log.every_row_is)
            self.spellings[kind, kind] += len(rows)
            return pa.repeat(pa.scalar(log.every_row_is, pa.string()), len(rows))
        coded = pc.dictionary_encode(rows["event"].combine_chunks())
        spellings = coded.dictionary.to_pylist()
        kinds = list(map(log.kind_of, spellings))
        counts = np.bincount(coded.indices.to_numpy(), minlength=len(kinds)).tolist()
        for spelling, kind, count in zip(spellings, kinds, counts, strict=True):
            self.spellings[spelling, kind] += count
        return pa.array(kinds, pa.string()).take(coded.indices)
