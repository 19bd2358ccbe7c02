"""A log's frame of reference: its unit of time, its vertical axis, and its origin if it is on the globe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from playfield.tables import normal
from playfield_plugins.formats.positions import counter_strike, globe, units
from playfield_plugins.formats.positions.breaks import unmarked_breaks
from playfield_plugins.formats.positions.log import Log
from playfield_plugins.formats.positions.opening import has_time
from playfield_plugins.formats.positions.params import PositionParams
from playfield_plugins.formats.positions.paths import FEWEST_STEPS
from playfield_plugins.formats.positions.round_clocks import Shifts, Spans, shift_of_each, spans_in
from playfield_plugins.formats.positions.rows import columns_of, positions
from playfield_plugins.formats.positions.units import Pace, Unit
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.engines import ENGINES

_USUAL_TICK_RATE = 60
_SAME_PACE = 10  # two files whose steps are within this factor have the same clock
_CLEARLY_LESS = 0.6  # of the movement along the other axis
# A file contradicts the set's up axis if it has this many steps, and hardly any go along one axis.
_MANY_STEPS = 200
_HARDLY_ANY = 0.05
_STEPS_OF_EVENTS = 1e-3  # what a file of events counts for, so that it decides only if no file has tracks
_NOMINAL_RATE = 10  # rows a second, for finding breaks before the unit of time is known
_AFTER_EACH_OTHER = "the clock starts again with each round, so the rounds are put one after another."
_WITHOUT_ROUNDS = "has no round, with which the clock starts again, so its times are unknown. Use --column round=NAME."


@dataclass(frozen=True)
class Frame:
    unit: Unit
    up: str
    origin: Sequence[float] | None
    """Longitude and latitude."""
    engine: str | None
    """One whose axes are like the log's, if that is known."""
    shift: float
    """Seconds that put its times of day on the day of its tracks."""
    round_shifts: Shifts | None
    """If the clock starts again with each round."""

    def applied(self, rows: pa.Table) -> pa.Table:
        """With time in seconds, z up, and degrees as metres."""
        own = rows.column_names
        lacking = np.full(len(rows), 0.0 if "x" in own else np.nan)
        x, y, z = (rows[axis].to_numpy() if axis in own else lacking for axis in "xyz")
        if self.origin:
            x, y = globe.projected(np.column_stack([x, y]), self.origin).T
        elif self.up == "y" and "z" in own:
            y, z = z, y
        seconds = (rows["time"].to_numpy() - self.unit.at_1970) * self.unit.seconds + self.shift
        if self.round_shifts is not None:
            seconds += shift_of_each(rows, self.round_shifts)
        return pa.table(columns_of(rows) | {"x": x, "y": y, "z": z, "time": seconds})


def frame_of(log: Log, decided: Mapping[str, Any]) -> Frame:
    """What was decided for the set of files holds. The rest is decided here, with a note of any doubt."""
    unit = unit_of(log, decided.get("clocks", {}))
    if unit.doubt:
        log.notes.append(f"{log.time_heading!r} {unit.doubt}")
    origin = globe.origin_of(log)
    if origin and "origin" not in decided:
        log.notes.append(globe.projection_note(origin))
    up = stated_up(log) or _guessed_up(log, decided.get("up"))
    if log.has_guessed("height"):
        log.notes.append(
            f"{log.table.heading('height')!r} is taken as the vertical. If not, --column height= ignores it."
        )
    if log.params.declared and log.has_tracks:
        _note_contradictions(log, unit, up)
    is_like_source = origin or log.is_counter_strike
    engine = _engine_of(log, up) or ("source" if is_like_source else decided.get("engine"))
    round_shifts = decided.get("round_shifts")
    if round_shifts is not None and has_time(log.table):
        log.notes.append(_AFTER_EACH_OTHER if log.has("round") else _WITHOUT_ROUNDS)
    return Frame(unit, up, origin and decided.get("origin", origin), engine, decided.get("shift", 0), round_shifts)


def round_spans(log: Log, decided: Mapping[str, Any]) -> Spans:
    """It uses up the log's rows."""
    return spans_in(log, map(frame_of(log, decided).applied, log.rows()))


def declared_up(params: PositionParams) -> str | None:
    return params.up or (ENGINES[params.engine].up if params.engine else None)


def declared_engine(params: PositionParams, up: str | None = None) -> str | None:
    """One with such axes. `up` counts only if the parameters do not say."""
    up = declared_up(params) or up
    if not params.handed or not up:
        return params.engine
    runs_down = (up == "y") == (params.handed == "right")
    return next(name for name, engine in ENGINES.items() if engine == (up, runs_down))


def _engine_of(log: Log, up: str) -> str | None:
    has_x_and_z_alone = log.has("z") and not log.has("y")
    return declared_engine(log.params, "y" if has_x_and_z_alone else up)


def _note_contradictions(log: Log, unit: Unit, up: str) -> None:
    """Of what a game file declares, which holds all the same."""
    has_three_axes = "z" in log.sample.column_names and not log.has("height")
    if has_three_axes and declared_up(log.params) == up:
        plain_up = _plain_up(movement(log))
        if plain_up not in (None, up):
            log.notes.append(
                f"{up} is read as up, as declared, though players move along it and hardly along {plain_up}."
            )
    wait = log.paths.wait * unit.seconds
    if log.params.time_unit and log.paths.steps >= FEWEST_STEPS and wait and not units.is_a_believable_wait(wait):
        log.notes.append(f"{log.time_heading!r} is read as declared, though that gives a row every {wait:.3g} s.")


def pace_of(log: Log) -> Pace:
    times = log.sample["time"]
    size = float(np.median(times))
    if not log.has_tracks:
        return Pace(size, step=0, span=float(np.ptp(times)), is_smooth=False)
    paths = log.paths
    is_smooth = paths.wait >= units.SHORTEST_STEP_IN_MS and paths.is_smooth  # else it does not matter
    return Pace(size, paths.wait, paths.span, is_smooth)


def stated_unit(log: Log) -> Unit | None:
    """By an option, or by how the column is named or written."""
    params = log.params
    if not has_time(log.table):
        return Unit(1, "none")
    as_written = log.clock.unit if log.clock else None
    if as_written and params.time_unit:
        return Unit(1, as_written.said, f"is {as_written.said}, so --set time_unit does not apply to it.")
    if as_written:
        return as_written
    if params.tick_rate:
        return Unit(1 / params.tick_rate, f"ticks, {params.tick_rate:g} a second")
    if params.time_unit:
        return units.given_unit(params.time_unit, log.sample["time"])
    if log.is_ours:
        return Unit(1, "s")
    by_name = None if log.has("tick") else units.unit_by_name(log.time_heading)
    return by_name or units.unit_by_size(pace_of(log))


def unit_of(log: Log, of_the_set: Mapping[str, Any]) -> Unit:
    known = stated_unit(log) or _shared_unit(log, of_the_set)
    if known:
        return known
    if log.has("tick"):
        return _usual_ticks(log)
    pace = pace_of(log)
    candidates = units.units_by_pace(pace)
    if len(candidates) > 1:
        readings = [_reading(pace, unit) for unit in candidates]
        raise log.choice(f"{log.time_heading!r} may be in seconds or in milliseconds", readings)
    return candidates[0]


def _shared_unit(log: Log, of_the_set: Mapping[str, Any]) -> Unit | None:
    """A file follows the set's clock of the same name if it ticks alike. Events have no pace, and always follow."""
    step = pace_of(log).step
    shared = of_the_set.get(normal(log.time_heading))
    if not step:
        shared = shared or of_the_set.get(any_clock_like(log))
    if not shared:
        return None
    if step and not 1 / _SAME_PACE < step / shared["step"] < _SAME_PACE:
        return None
    return Unit(shared["seconds"], shared["said"], at_1970=shared.get("at_1970", 0))


def any_clock_like(log: Log) -> str:
    """The key, among a set's clocks, of the first that counts ticks or time as this log does."""
    return "any tick" if log.has("tick") else "any time"


def _usual_ticks(log: Log) -> Unit:
    rate = counter_strike.TICK_RATE if log.is_counter_strike else _USUAL_TICK_RATE
    why = ", as in Counter-Strike 2" if log.is_counter_strike else ""
    doubt = f"counts ticks, taken as {rate} a second{why}. If not, use --set tick_rate=N."
    return Unit(1 / rate, f"ticks, {rate} a second", doubt)


def _reading(pace: Pace, unit: Unit) -> str:
    step = pace.step * unit.seconds
    span = pace.span * unit.seconds
    return f"--set time_unit={unit.said}  # a row every {step:.3g} s, for {span:,.0f} s"


def stated_up(log: Log) -> str | None:
    if "z" not in log.sample.column_names or log.has("height") or globe.is_in_degrees(log):
        return "z"
    if log.is_ours:
        return log.params.up or "z"
    return declared_up(log.params) or ("z" if log.is_counter_strike else None)


def _guessed_up(log: Log, of_the_set: str | None) -> str:
    steps = movement(log)
    own, doubt = up_axis([steps])
    if not of_the_set:
        if doubt:
            log.notes.append(doubt)
        return own
    if _plain_up(steps) not in (None, of_the_set):
        log.notes.append(f"alone, it would have {own} up, but {of_the_set} is up in the other files and so here too.")
    return of_the_set


def _plain_up(steps: Floats) -> str | None:
    if steps.sum() > _MANY_STEPS and steps.min() < _HARDLY_ANY * steps.sum():
        return "yz"[int(steps.argmin())]
    return None


def movement(log: Log) -> Floats:
    """The sample's steps, shared out between y and z by how far they go along each. Events count by their spread."""
    if not log.has_tracks:
        y_and_z = np.nan_to_num(positions(log.sample))[:, 1:]
        return _shared_out(_STEPS_OF_EVENTS, np.ptp(y_and_z, axis=0))
    paths = log.paths
    nominal_seconds = paths.waited / (paths.wait or 1) / _NOMINAL_RATE
    is_walked = paths.same & ~unmarked_breaks(nominal_seconds, paths.moved, None)
    along = np.abs(np.diff(paths.position[:, 1:], axis=0))
    return _shared_out(is_walked.sum(), along[is_walked].sum(axis=0))


def _shared_out(steps: float, distances: Floats) -> Floats:
    return np.asarray(distances / (distances.sum() or 1) * steps)


def up_axis(movements: Sequence[Floats]) -> tuple[str, str]:
    """The axis, and a warning unless it is plainly z."""
    along_y, along_z = np.sum(movements, axis=0)
    if along_y < _CLEARLY_LESS * along_z:
        return "y", (
            "y seems to point up, as in Unity, so y and z are swapped. If it does not, use --set up=z; "
            "for Godot, --set engine=godot."
        )
    if along_z > _CLEARLY_LESS * along_y:
        return "z", "players move about as much along y as along z, and z is taken as up. If y is, use --set up=y."
    return "z", ""
