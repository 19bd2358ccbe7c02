"""Floor that can be reached and was hardly used, where there was play enough to tell."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse.csgraph import connected_components
from scipy.special import gammaincc

from playfield import Finding
from playfield.words import counted, listed, minutes
from playfield_plugins.movement.level.cells import Floor, grown
from playfield_plugins.movement.level.footsteps import Footsteps
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.rows import Row, second_axis

_HARDLY = 0.05  # of the mean time for each cell
_SMOOTHING_STEPS = 6
_HALF_WIDTH = 3  # cells: anything narrower is a ledge, or the strip along a wall
_LEAST_SHARE = 0.02  # of the floor
_ROOM_SHARE = 0.1  # a larger patch expects no more visits, since it may lie behind a single door
_OUT_OF_THE_WAY = 0.5  # a dead end gets this share of the visits of the room before it
_SPOTS, _WELL_AWAY = 48, 2.5
_LEAST_SECONDS = 300
_CHANCE = 0.01
_MOST_SENTENCES = 5
_TABLE = pa.schema(
    {"zone": pa.int32()}
    | dict.fromkeys(("area", "x", "y", "z"), pa.float64())
    | {"place": pa.string()}
    | dict.fromkeys(("share", "seconds", "expected_seconds", "p_value"), pa.float64())
)


@dataclass(frozen=True, eq=False)
class DeadZones:
    zone_of_cell: Indexes
    """From 1, the largest first; 0 for none."""
    table: pa.Table = field(default_factory=_TABLE.empty_table)
    findings: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class _Patch:
    cells: Indexes
    share: float
    """Of the floor that can be reached."""
    used: float
    """Its share of the time."""

    def p_value(self, visits: float) -> float:
        """That some patch of its size is entered so seldom, given the usual visits to a tenth of the floor."""
        credited = min(self.share, _ROOM_SHARE)
        expected = _OUT_OF_THE_WAY * visits * credited / _ROOM_SHARE
        return min(float(gammaincc(expected * self.used / self.share + 1, expected)) / credited, 1)


def find_dead_zones(floor: Floor, seconds: Floats, places: pa.Array, steps: Footsteps) -> DeadZones:
    patches, zone_of_cell = _quiet_patches(floor, seconds), np.zeros(len(seconds), np.intp)
    if not patches:
        return DeadZones(zone_of_cell, findings=["No room-sized part of the floor that can be reached went unused."])
    visits = _usual_visits(steps.paths, floor, patches)
    dead = [patch for patch in patches if steps.played >= _LEAST_SECONDS and patch.p_value(visits) < _CHANCE]
    basis = (
        f"In {minutes(steps.played)} of play, most other parts of the size of a tenth of the floor had "
        f"at least {counted(int(visits), 'separate visit')}."
    )
    rows, findings = [], list[str]()
    for zone, patch in enumerate(dead, 1):
        zone_of_cell[patch.cells] = zone
        rows.append({"zone": zone, **_described(patch, floor, places, steps.played), "p_value": patch.p_value(visits)})
        if zone <= _MOST_SENTENCES:
            findings.append(_claim(rows[-1], steps, floor, basis))
    if len(dead) > _MOST_SENTENCES:
        findings.append(f"The table dead_zones lists {counted(len(dead) - _MOST_SENTENCES, 'smaller dead zone')} more.")
    if doubtful := [patch for patch in patches if patch not in dead]:
        where = _where(_described(doubtful[0], floor, places, steps.played), steps, floor)
        findings.append(_doubt(doubtful, where, steps.played, visits, basis))
    return DeadZones(zone_of_cell, pa.Table.from_pylist(rows, _TABLE), findings)


def _quiet_patches(floor: Floor, seconds: Floats) -> list[_Patch]:
    """The largest first."""
    links, reachable = floor.links, floor.reachable
    total, neighbours, around = seconds[reachable].sum(), links.sum(axis=1), seconds
    if not total:
        return []
    for _ in range(_SMOOTHING_STEPS):
        around = (around + links @ around) / (1 + neighbours)
    is_quiet = reachable & (np.maximum(around, seconds / 4) <= _HARDLY * total / reachable.sum())
    is_core = ~grown(~is_quiet | (neighbours < 4), links, _HALF_WIDTH - 1)
    members = np.flatnonzero(grown(is_core, links, 2 * _HALF_WIDTH, within=is_quiet))
    _, piece = connected_components(links[members][:, members], directed=False)
    sizes = np.bincount(piece)
    large = [
        members[piece == one]
        for one in np.argsort(-sizes, kind="stable")
        if sizes[one] >= _LEAST_SHARE * reachable.sum()
    ]
    return [_Patch(cells, len(cells) / reachable.sum(), seconds[cells].sum() / total) for cells in large]


def _usual_visits(paths: Floats, floor: Floor, patches: Sequence[_Patch]) -> float:
    """How many separate visits a tenth of the floor gets, in the less busy of the parts that are used.

    A visit is separate only after the player has been well away, so milling about in one room counts once.
    """
    used = np.setdiff1d(np.flatnonzero(floor.reachable), np.concatenate([patch.cells for patch in patches]))
    spots = floor.cells.positions[used[:: len(used) // _SPOTS + 1]] + np.array([0, 0, floor.lift])
    radius = floor.cells.grid.side * np.sqrt(_ROOM_SHARE * floor.reachable.sum() / np.pi)
    visits = []
    for spot in spots:
        distance = np.linalg.norm(paths - spot, axis=1)
        is_there = distance[(distance <= radius) | (distance > _WELL_AWAY * radius)] <= radius
        visits.append(np.count_nonzero(np.diff(is_there.astype(np.int8), prepend=0) == 1))
    return float(np.quantile(visits, 0.25)) if visits else 0.0


def _described(patch: _Patch, floor: Floor, places: pa.Array, played: float) -> Row:
    positions = floor.cells.positions[patch.cells]
    middle = positions[np.linalg.norm(positions - positions.mean(axis=0), axis=1).argmin()]
    counts = sorted(pc.value_counts(places.take(patch.cells).drop_null()).to_pylist(), key=lambda row: -row["counts"])
    names = [row["values"] for row in counts[:2] if row["counts"] >= 0.25 * len(patch.cells)]
    return {
        "area": len(patch.cells) * floor.cells.grid.side**2,
        **dict(zip("xyz", middle.tolist(), strict=True)),
        "place": listed(names) or None,
        "share": patch.share,
        "seconds": patch.used * played,
        "expected_seconds": patch.share * played,
    }


def _where(row: Row, steps: Footsteps, floor: Floor) -> str:
    """In the log's own ground axes."""
    decimals = max(-int(np.floor(np.log10(floor.cells.grid.side))) - 1, 0)
    around = f"around x = {row['x']:z,.{decimals}f}, {second_axis(steps.up)} = {row['y']:z,.{decimals}f}"
    return f"in {row['place']} ({around})" if row["place"] else around


def _claim(row: Row, steps: Footsteps, floor: Floor, basis: str) -> Finding:
    use = "Nobody used" if row["seconds"] < 0.5 else "Players hardly used"
    area = float(f"{row['area']:.3g}")
    size = f"{area:{',.0f' if area >= 100 else 'g'}} square units, {row['share']:.0%} of the floor"
    chance = "below 0.001" if row["p_value"] < 0.001 else f"{row['p_value']:.3f}"
    evidence = (
        f"It had {row['seconds']:.0f} s, where an even spread gives {row['expected_seconds']:,.0f} s. {basis} "
        f"The chance that some patch of this size gets so few is {chance}."
    )
    if floor.origin == "picture":
        evidence += " The picture shows it as floor, but cannot show that the way there is open."
    return Finding(f"{use} the floor {_where(row, steps, floor)}: a dead zone of {size}.", "dead_zone", True, evidence)


def _doubt(patches: Sequence[_Patch], where: str, played: float, visits: float, basis: str) -> Finding:
    longer = (max(played, _LEAST_SECONDS) * 1.1**step for step in range(60))
    needed = next((seconds for seconds in longer if patches[0].p_value(visits * seconds / played) < _CHANCE), None)
    more = "Much more" if needed is None else f"About {counted(_rounded_up((needed - played) / 60), 'more minute')} of"
    others = f", like {counted(len(patches) - 1, 'smaller area')}," if len(patches) > 1 else ""
    sentence = (
        f"The floor {where}{others} was hardly used, but there is too little play to call it a dead zone. "
        f"{more} play would settle it."
    )
    evidence = (
        f"It is {patches[0].share:.0%} of the floor. {basis} "
        f"A claim needs a chance below {_CHANCE}, and at least {_LEAST_SECONDS // 60} minutes."
    )
    return Finding(sentence, "dead_zone", False, evidence)


def _rounded_up(number: float) -> int:
    step = 1 if number < 10 else 5 if number < 100 else 50
    return max(int(np.ceil(number / step)) * step, 1)
