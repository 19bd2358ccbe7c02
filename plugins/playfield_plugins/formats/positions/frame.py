"""A log's frame of reference: its unit of time, its vertical axis, and its origin if it is on the globe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from playfield.tables import normal
from playfield_plugins.formats.positions import clocks, counter_strike
from playfield_plugins.formats.positions.clocks import Pace, Unit
from playfield_plugins.formats.positions.log import Log
from playfield_plugins.formats.positions.paths import positions, unmarked_breaks
from playfield_plugins.formats.positions.vocabulary import LATITUDE, LONGITUDE, words_in
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.engines import ENGINES

_EARTH_METRES = 6_371_008.8
_CLEARLY_LESS = 0.6  # of the movement along the other axis


@dataclass(frozen=True)
class Frame:
    unit: Unit
    up: str
    origin: Sequence[float] | None
    """Longitude and latitude."""
    engine: str | None
    """One whose axes are like the log's, if that is known."""

    def applied(self, rows: pa.Table) -> pa.Table:
        """With time in seconds, z up, and degrees as metres."""
        position = positions(rows) if "x" in rows.column_names else np.full((len(rows), 3), np.nan)
        if self.origin:
            position[:, :2] = _projected(position[:, :2], self.origin)
        elif self.up == "y" and "z" in rows.column_names:
            position = position[:, [0, 2, 1]]
        columns = {name: rows[name] for name in rows.column_names} | dict(zip("xyz", position.T, strict=True))
        return pa.table(columns | {"time": rows["time"].to_numpy() * self.unit.seconds})


def frame_of(log: Log, decided: Mapping[str, Any]) -> Frame:
    """What was decided for the set of files holds. The rest is decided here, with a note of any doubt."""
    unit = unit_of(log, decided.get("clocks", {}))
    if unit.doubt:
        log.notes.append(f"{log.time_heading!r} {unit.doubt}")
    origin = origin_of(log)
    if origin and "origin" not in decided:
        log.notes.append(projection_note(origin))
    up = stated_up(log) or decided.get("up")
    if not up:
        up, doubt = up_axis([movement(log)])
        log.notes += [doubt] if doubt else []
    elif not stated_up(log):
        own, counts = up_axis([movement(log)])[0], movement(log)
        if own != up and counts.sum() > 200 and counts.min() < 0.05 * counts.sum():
            log.notes.append(f"alone, it would have {own} up, but {up} is up in the other files and so here too.")
    if log.has("height") and log.is_guessed("height"):
        log.notes.append(f"{log.table.heading('height')!r} is taken as the vertical. If not, use --column height=.")
    engine = log.params.engine or ("source" if origin or log.is_counter_strike else None)
    return Frame(unit, up, origin and decided.get("origin", origin), engine)


def pace_of(log: Log) -> Pace:
    size = float(np.median(log.sample["time"]))
    if not len(log.moves):
        return Pace(size, 0, float(np.ptp(log.sample["time"])), False)
    return Pace(size, log.paths.wait, log.paths.span, log.paths.wait >= 4 and log.paths.is_smooth)


def stated_unit(log: Log) -> Unit | None:
    """By an option, or by how the column is named or written."""
    params = log.params
    if log.clock and log.clock.unit:
        unused = f"is {log.clock.unit.said}, so --set time_unit does not apply to it."
        return Unit(1, log.clock.unit.said, unused) if params.time_unit else log.clock.unit
    if params.tick_rate:
        return Unit(1 / params.tick_rate, f"ticks, {params.tick_rate:g} a second")
    if params.time_unit:
        return Unit(clocks.SECONDS_IN[params.time_unit], params.time_unit)
    if log.is_ours:
        return Unit(1, "s")
    by_name = None if log.has("tick") else clocks.unit_by_name(log.time_heading)
    return by_name or clocks.unit_by_size(pace_of(log))


def unit_of(log: Log, of_the_set: Mapping[str, Any]) -> Unit:
    """A file follows the set's clock of the same name if it ticks alike. Events have no pace, and always follow."""
    if stated := stated_unit(log):
        return stated
    pace, kind = pace_of(log), "tick" if log.has("tick") else "time"
    shared = of_the_set.get(normal(log.time_heading)) or (None if pace.step else of_the_set.get(f"any {kind}"))
    if shared and (not pace.step or 0.1 < pace.step / shared["step"] < 10):
        return Unit(shared["seconds"], shared["said"])
    if log.has("tick"):
        rate, why = (counter_strike.TICK_RATE, ", as in Counter-Strike 2") if log.is_counter_strike else (60, "")
        doubt = f"counts ticks, taken as {rate} a second{why}. If not, use --set tick_rate=N."
        return Unit(1 / rate, f"ticks, {rate} a second", doubt)
    first, *others = units = clocks.units_by_pace(pace)
    if others:
        readings = [
            f"--set time_unit={unit.said}  # a row every {pace.step * unit.seconds:.3g} s, "
            f"for {pace.span * unit.seconds:,.0f} s"
            for unit in units
        ]
        raise log.choice(f"{log.time_heading!r} may be in seconds or in milliseconds", readings)
    return first


def stated_up(log: Log) -> str | None:
    if "z" not in log.sample.column_names or log.has("height") or _in_degrees(log):
        return "z"
    if log.params.up or log.is_ours:
        return log.params.up or "z"
    return ENGINES[log.params.engine].up if log.params.engine else "z" if log.is_counter_strike else None


def movement(log: Log) -> Floats:
    """The sample's steps, shared out between y and z by how far they go along each. Events count by their spread."""
    if not len(log.moves):
        spread = np.ptp(np.nan_to_num(positions(log.sample))[:, 1:], axis=0)
        return np.asarray(spread / (spread.sum() or 1) * 1e-3)
    paths = log.paths
    walked = paths.same & ~unmarked_breaks(paths.waited / (paths.wait or 1) / 10, paths.moved, None)
    along = np.abs(np.diff(paths.position[:, 1:], axis=0))[walked].sum(axis=0)
    return np.asarray(along / (along.sum() or 1) * walked.sum())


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


def _in_degrees(log: Log) -> bool:
    if not (log.has("x") and log.has("y")):
        return False
    x, y = (set(words_in(log.table.heading(axis))) for axis in "xy")
    if x & {*LATITUDE} and y & {*LONGITUDE}:
        swapped = {"x": log.table.columns["y"], "y": log.table.columns["x"]}
        raise log.choice("x must be the longitude, and y the latitude", [log.options_for(swapped)])
    return bool(x & {*LONGITUDE} and y & {*LATITUDE})


def origin_of(log: Log) -> list[float] | None:
    if not _in_degrees(log):
        return None
    degrees = positions(log.sample)[:, :2]
    degrees = degrees[np.isfinite(degrees).all(axis=1)]
    if (np.abs(degrees) > (360, 90)).any():
        names = " and ".join(repr(log.table.heading(axis)) for axis in "yx")
        raise log.recording.error(f"{names} are no latitude and longitude in degrees. Convert or rename them")
    return np.quantile(degrees, 0.5, axis=0, method="lower").round(2).tolist() if len(degrees) else None


def projection_note(origin: Sequence[float]) -> str:
    return f"latitude and longitude are projected to metres east and north of {origin[1]:g}, {origin[0]:g}."


def _projected(degrees: Floats, origin: Sequence[float]) -> Floats:
    """Azimuthal equidistant, on a sphere."""
    east, north, centre = np.radians(degrees[:, 0] - origin[0]), np.radians(degrees[:, 1]), np.radians(origin[1])
    x = np.cos(north) * np.sin(east)
    y = np.cos(centre) * np.sin(north) - np.sin(centre) * np.cos(north) * np.cos(east)
    arc = np.arctan2(np.hypot(x, y), np.sin(centre) * np.sin(north) + np.cos(centre) * np.cos(north) * np.cos(east))
    return np.asarray(_EARTH_METRES * np.column_stack([x, y]) / np.sinc(arc / np.pi)[:, None])
