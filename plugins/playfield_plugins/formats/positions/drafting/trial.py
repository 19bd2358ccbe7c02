"""Trying a proposal on some files, and writing down what was made of them."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from playfield import Draft, InputError, Recording
from playfield.tables import OFFER_OF_INIT, normal
from playfield_plugins.formats.positions import frame, units
from playfield_plugins.formats.positions.drafting.proposal import Proposal, literal, quoted
from playfield_plugins.formats.positions.kinds import may_be_a_death
from playfield_plugins.formats.positions.labels import default_map
from playfield_plugins.formats.positions.log import Log
from playfield_plugins.formats.positions.opening import open_table
from playfield_plugins.formats.positions.params import PositionParams
from playfield_plugins.formats.positions.understanding import understand
from playfield_plugins.formats.positions.vocabulary import NAMES

_MOST_SAMPLED = 50  # files
_MOST_CHOICES = 4
_MOST_EVENTS_LISTED = 500
_MOST_UNUSED_LISTED = 12
_LONG_ID = r"(?i)[0-9a-f]{8}-?[0-9a-f]{4}"
_SHORT_NUMBER = r"\d{1,7}"
_SEAT = r"\d\d?"
_OPTION = re.compile(r"--(set|column) '?(\w+)=('?[^\s,;']*[^\s.,;']'?|(?<=decimal=)[.,])?'?")
_BEYOND_DOUBT = ("x", "y", "z", "time", "event")  # under these very headings
_OF_THE_FRAME = ("time_unit", "tick_rate", "up")


class Trial:
    """`tracks` is the draft for the tracks that these files may hold events of."""

    def __init__(self, files: Sequence[Recording], proposal: Proposal, tracks: Draft | None) -> None:
        self._files = files
        self._proposal = proposal
        self._tracks = tracks
        self._settings = dict(proposal.settings)
        self._comments: defaultdict[str, list[str]] = defaultdict(list, {"": list(proposal.about)})

    def draft(self) -> Draft:
        parts: dict[str, list[float]] = {}
        is_used = self._proposal.is_used
        try:
            logs = self._logs() if is_used else []
            if logs:
                self._describe(logs)
                parts = _edges_by_map(logs, self._settings.get("up"))
        except InputError as error:
            self._doubt("", f"it cannot be read yet. {error}")
            is_used = bool(self._proposal.settings)
        return Draft(self._files, self._settings, self._comments, parts, is_used)

    def _doubt(self, key: str, words: str) -> None:
        """With the command's options spelt as a game file has them."""

        def as_a_setting(option: re.Match[str]) -> str:
            value = (option[3] or "").strip("'")
            return f'{"columns." if option[1] == "column" else ""}{option[2]} = "{value}"'

        text = f"UNSURE: {_OPTION.sub(as_a_setting, words.replace(OFFER_OF_INIT, ''))}".strip()
        if text not in self._comments[key]:
            self._comments[key].append(text)

    @property
    def _params(self) -> PositionParams:
        return PositionParams(**self._settings)

    def _logs(self) -> list[Log]:
        """The largest file settles what is in doubt; others are spread over the set."""
        largest = max(self._files, key=lambda file: file.path.stat().st_size)
        logs = [self._with_choices_made(largest)]
        for file in self._files[:: len(self._files) // _MOST_SAMPLED + 1]:
            with suppress(InputError):
                logs += [understand(file, self._params)] * (file != largest)
        return [log for log in logs if len(log.sample)]

    def _with_choices_made(self, file: Recording) -> Log:
        """A refusal lists the readings, each as options on a line. The first is taken."""
        for _ in range(_MOST_CHOICES):
            try:
                log = understand(file, self._params)
                if len(log.sample) and (log.has_tracks or not self._tracks):
                    frame.unit_of(log, {})
                return log
            except InputError as error:
                readings = [line.strip() for line in str(error).split("\n") if line.strip().startswith("--")]
                if "encoding=" in str(error) and "encoding" not in self._settings:
                    self._guess_encoding(file)
                    continue
                if not readings:
                    raise
                self._doubt("", f"{str(error).partition('. Choose')[0]}. The first is taken: {'; '.join(readings)}")
                self._take(shlex.split(readings[0], comments=True))
        return understand(file, self._params)

    def _guess_encoding(self, file: Recording) -> None:
        likeliest = from_bytes(file.head.rpartition(b"\n")[0] or file.head).best()
        self._settings["encoding"] = likeliest.encoding if likeliest else "latin_1"
        self._doubt("encoding", "it is not UTF-8. Check the players' names with `playfield inspect`.")

    def _take(self, options: Sequence[str]) -> None:
        for flag, pair in zip(options[::2], options[1::2], strict=True):
            name, _, value = pair.partition("=")
            where = self._settings.setdefault("columns", {}) if flag == "--column" else self._settings
            where[name] = value

    def _describe(self, logs: Sequence[Log]) -> None:
        log = logs[0]
        events = self._counted_events(log)
        for note in (*log.table.warnings(), *log.notes):
            self._doubt("", note)
        if log.every_row_is:
            self._comments[""].append(f"Each row is one {log.every_row_is}.")
        if not (log.is_ours or log.is_counter_strike):
            self._describe_columns(logs)
            self._describe_frame(logs)
            self._describe_bots(logs)
        self._describe_seats(logs)
        self._describe_events(logs, events)
        unused = [heading for heading in map(log.heading_at, log.unused_places()) if heading]
        if unused and "query" not in self._proposal.settings:
            examples = ", ".join(map(repr, unused[:_MOST_UNUSED_LISTED]))
            self._comments["keep"].append(f"To filter or compare by any other column: keep = [{examples}]")

    def _describe_columns(self, logs: Sequence[Log]) -> None:
        table = logs[0].table
        has_a_query = "query" in self._settings
        columns = {ours: table.heading(ours) for ours in table.columns if ours in NAMES}
        plain = columns if has_a_query else _BEYOND_DOUBT
        columns = {ours: theirs for ours, theirs in columns.items() if ours != theirs or ours not in plain}
        if logs[0].has("event_type"):  # two columns name the events together, which only the reader can tell
            columns.pop("event", None)
        if "recording" in columns and _may_count_within_files(logs):
            heading = columns.pop("recording")
            words = f"files share values of {heading!r}. If those are one match, add --column recording={heading}"
            self._doubt("columns", words)
        if columns:
            self._settings["columns"] = self._settings.get("columns", {}) | columns

    def _describe_frame(self, logs: Sequence[Log]) -> None:
        log = logs[0]
        if not log.has_tracks and self._tracks:
            shared = {key: self._tracks.settings[key] for key in _OF_THE_FRAME if key in self._tracks.settings}
            if frame.stated_unit(log) or log.has("tick") != ("tick_rate" in shared):
                shared = {key: value for key, value in shared.items() if key == "up"}
            self._settings |= shared
            return
        if log.has("time") or log.has("tick"):
            self._describe_time(log)
        if not frame.stated_up(log):
            self._settings["up"], _ = frame.up_axis([frame.movement(one) for one in logs])
            engines = "unity or godot" if self._settings["up"] == "y" else "unreal or source"
            self._doubt(
                "up",
                f"players move least along this axis. Name the `engine` instead, such as {engines}, "
                "so that plans are not mirrored.",
            )

    def _describe_time(self, log: Log) -> None:
        unit = frame.unit_of(log, {})
        if log.clock and log.clock.unit and not unit.doubt:
            return
        value: float | str
        if log.has("tick"):
            key, value = "tick_rate", round(1 / unit.seconds, 3)
        else:
            key, value = "time_unit", next((name for name, one in units.SECONDS_IN.items() if one == unit.seconds), "")
        if not value:
            return
        self._settings[key] = value
        if unit.doubt:
            span = frame.pace_of(log).span * unit.seconds
            self._doubt(key, f"by this, the play in {log.recording.label} lasts {span:,.0f} s.")

    def _describe_bots(self, logs: Sequence[Log]) -> None:
        log = logs[0]
        if "query" in self._settings or log.has("bot") or not log.has("player"):
            return
        players = _distinct(logs, "player")
        numbers = [name for name in players if re.fullmatch(_SHORT_NUMBER, name)]
        ids = [name for name in players if re.match(_LONG_ID, name)]
        if numbers and ids and len(numbers) + len(ids) == len(players):
            is_bot = f"regexp_full_match({quoted(log.table.heading('player'))}::VARCHAR, {literal(_SHORT_NUMBER)})"
            self._settings["query"] = f"SELECT *, {is_bot} AS bot\nFROM file"
            self._doubt(
                "query", f"players with a short number for an id, such as {numbers[0]!r}, are taken to be bots."
            )

    def _describe_seats(self, logs: Sequence[Log]) -> None:
        if len(self._files) == 1 or not logs[0].has("player") or logs[0].is_counter_strike:
            return
        players = _distinct(logs, "player")
        if all(re.fullmatch(_SEAT, name) for name in players):
            self._doubt(
                "",
                "the players are small numbers. If those are seats, and not the same people in every match, "
                "give `player` an id that lasts.",
            )

    def _counted_events(self, log: Log) -> Counter[str]:
        """In all the files."""
        counts: Counter[str] = Counter()
        if not log.has("event"):
            return counts
        for file in self._files:
            with suppress(InputError):
                for cells in _cells(file, self._params, log.table.heading("event")):
                    counts.update({one["values"]: one["counts"] for one in pc.value_counts(cells).to_pylist()})
        return counts

    def _describe_events(self, logs: Sequence[Log], counts: Counter[str]) -> None:
        kinds: dict[str, list[str]] = {}
        for spelling, count in counts.most_common(_MOST_EVENTS_LISTED):
            kind = _meaning(logs, spelling)
            meaning = kind or "an event of its own"
            self._comments["events"].append(f"{spelling!r} ({count:,} times): {meaning}")
            if kind:
                kinds.setdefault(kind, []).append(spelling)
            if kind != "death" and may_be_a_death(spelling):
                self._doubt("events", f"if {spelling!r} is a player's death, add it to events.death.")
            elif kind == "death" and "bot" in normal(spelling):
                self._doubt("events", f"{spelling!r} is taken as the death of the row's player, not as one of a bot.")
        if kinds:
            self._settings["events"] = kinds


def _meaning(logs: Sequence[Log], spelling: str) -> str | None:
    row = pa.table({"event": [spelling]})
    telling = next((log for log in logs if log.has_tracks), logs[0])
    if not telling.is_event(row)[0]:
        return "position"
    kind = telling.kind_of(spelling)
    return kind if kind in ("death", "pickup", "round_end") else None


def _cells(file: Recording, params: PositionParams, heading: str) -> Iterator[pa.Array]:
    table = open_table(file, params)
    place = table.find(heading)
    for chunk in () if place is None else table.peek({"cells": place}):
        yield table.text(chunk.cells["cells"]).drop_null()


def _distinct(logs: Sequence[Log], column: str) -> list[str]:
    own = (log.sample[column] for log in logs if column in log.sample.column_names)
    return sorted({value for cells in own for value in pc.unique(cells).drop_null().to_pylist()})


def _may_count_within_files(logs: Sequence[Log]) -> bool:
    """Every playtest's file may call its own session `1`."""
    if re.search("match|game", normal(logs[0].table.heading("recording"))):
        return False
    uses = Counter(name for log in logs for name in _distinct([log], "recording"))
    return any(count > 1 and not re.match(_LONG_ID, name) for name, count in uses.items())


def _edges_by_map(logs: Sequence[Log], up: Any) -> dict[str, list[float]]:
    """Left, right, bottom and top, in the log's own two ground axes."""
    pieces = []
    for log in logs:
        rows = log.sample
        second = "z" if up == "y" else "y"
        if second in rows.column_names:
            maps = rows["map"] if log.has("map") else pa.repeat(default_map(log), len(rows))
            pieces.append(pa.table({"map": maps, "x": rows["x"], "y": rows[second]}).drop_null())
    if not pieces:
        return {}
    ends = [(axis, end) for axis in "xy" for end in ("min", "max")]
    found = pa.concat_tables(pieces).group_by("map").aggregate(ends).to_pylist()
    edges = {row["map"]: [row[f"{axis}_{end}"] for axis, end in ends] for row in found}
    return {name: np.round(own, 1).tolist() for name, own in edges.items() if np.isfinite(own).all()}
