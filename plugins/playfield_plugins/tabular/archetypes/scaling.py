"""Which measures are of use, and putting them on one scale."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise, starmap
from math import ceil
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Features, InputError, Result
from playfield.words import counted, listed
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes, Matrix
from playfield_plugins.numerics.threads import map_ahead
from playfield_plugins.tabular.archetypes.layout import GROUP, GUILD, ID, MEASURE, TEAM, Layout

_FEWEST_ROWS = 5
_MOST_DOUBLE_CELLS = 1 << 24  # a larger matrix is kept in single precision
_BLOCK, _TURNED = 1 << 14, 1 << 10  # rows that are scaled at a time, and turned while in the cache
_SURVEYED = 50_000  # values, for a column's median and tails
_TAIL, _REACH = 0.01, 3  # an outlier lies this many times the range of the middle 98% beyond it
_LARGEST = 1e150  # squares must stay finite
_IDENTIFIERS = "identifiers"
_DATE_WORD = re.compile(r"(?i)date|timestamp|joined|created|registered|(first|last).?(seen|login|played)|[_ ]at$")
_DATES_AS_NUMBERS = ((29_000, 55_000), (3e8, 2.6e9), (3e11, 2.6e12))  # 1980 to 2050: in a spreadsheet, in s, in ms


class Scale(NamedTuple):
    """A row of the table `columns`. The matrix holds (value - origin) / unit."""

    bin: str
    mean: float
    deviation: float
    median: float
    low: float
    high: float
    """Values beyond these are outliers."""
    least: float
    greatest: float
    """Of the other values; outliers are set to these."""
    origin: float
    unit: float


def survey(batches: list[pa.Table], scale: str, clips: bool) -> Result:
    if (count := sum(map(len, batches))) < _FEWEST_ROWS:
        raise InputError(f"Archetypes need at least {_FEWEST_ROWS} rows of numbers, but there are {count}.")
    batches = _in_order(batches)
    layout, names = Layout.of(batches[0]), dict.fromkeys(name for rows in batches for name in rows.column_names)
    headings = [name.removeprefix(MEASURE) for name in names if name.startswith(MEASURE)]
    own = {name.removeprefix(MEASURE) for name in batches[0].column_names}
    known = {heading.casefold() for heading in own}

    batch_names = list(map(_by_heading, batches))

    def examined(heading: str) -> Scale | str:
        values = np.concatenate([_values(*own, heading) for own in zip(batches, batch_names, strict=True)], dtype=float)
        filled = values[~np.isnan(values)] if np.isnan(values.sum()) else values
        return _why_unfit(heading, filled, count, layout.chosen) or _scale_of(heading, filled, scale, clips)

    wanted = [heading for heading in headings if heading in own or heading.casefold() not in known]
    scales, unused = [], {_IDENTIFIERS: list(layout.identifiers), "not numbers": layout.texts}
    for heading, found in zip(wanted, map_ahead(examined, wanted), strict=True):
        if isinstance(found, Scale):
            scales.append(found)
        else:
            unused.setdefault(found, []).append(heading)
    reasons = "; ".join(f"{listed(names)} ({reason})" for reason, names in unused.items() if names)
    left_out = [f"These columns are not features: {reasons}."] if reasons else []
    if len(scales) < 2:
        raise InputError(" ".join(["Archetypes need two columns of numbers that vary.", *left_out]))
    columns = pa.Table.from_pylist([one._asdict() for one in scales])
    return Result(tables={"columns": columns}, values={"scale": scale}, findings=left_out)


def scaled(state: Result, batches: list[pa.Table]) -> Features:
    batches, scales = _in_order(batches), [Scale(**row) for row in state.tables["columns"].to_pylist()]
    count, layout = sum(map(len, batches)), Layout.of(batches[0])
    present = {name.casefold() for rows in batches for name in rows.column_names}
    if lacking := [repr(one.bin) for one in scales if (MEASURE + one.bin).casefold() not in present]:
        raise InputError(f"The stored run's archetypes need {listed(lacking)} among this table's columns of numbers.")
    matrix = np.empty((count, len(scales)), np.float64 if count * len(scales) <= _MOST_DOUBLE_CELLS else np.float32)
    complete = np.ones(count, bool)
    pieces = [batch.slice(first, _BLOCK) for batch in batches for first in range(0, len(batch), _BLOCK)]
    spans = starmap(slice, pairwise(accumulate(map(len, pieces), initial=0)))

    def filled_in(piece: tuple[pa.Table, slice]) -> Indexes:
        rows, span = piece
        return _scale_into(matrix[span], complete[span], rows, scales)

    gaps, outliers = np.sum(list(map_ahead(filled_in, zip(pieces, spans, strict=True))), axis=0)
    return Features(
        matrix=matrix,
        rows=_labels(batches),
        columns=state.tables["columns"].select(["bin"]),
        arrays={"complete": complete},
        values={"layout": layout.model_dump()},
        ledger={("rows", "used"): count},
        metrics={"rows": count, "missing_values": int(gaps.sum()), "outliers": int(outliers.sum())},
        findings=[_what_was_done(scales, state.values["scale"], count, gaps.tolist(), outliers.tolist())],
    )


def _scale_into(matrix: Matrix, complete: Flags, rows: pa.Table, scales: list[Scale]) -> Indexes:
    """Gives the number of gaps in each column, and that of outliers."""
    block, names, changed = (
        np.empty(matrix.shape[::-1], matrix.dtype),
        _by_heading(rows),
        np.zeros((2, len(scales)), int),
    )
    for index, one in enumerate(scales):
        values = np.asarray(_values(rows, names, one.bin), float)
        if not one.low <= values.min() <= values.max() <= one.high:  # as with a gap, too
            missing, wild = np.isnan(values), (values < one.low) | (values > one.high)
            values = np.where(missing, one.median, np.where(wild, values.clip(one.least, one.greatest), values))
            complete &= ~missing
            changed[:, index] = missing.sum(), wild.sum()
        np.divide(values - one.origin, one.unit, out=block[index])
    for first in range(0, len(matrix), _TURNED):
        matrix[first : first + _TURNED] = block[:, first : first + _TURNED].T
    return changed


def _in_order(batches: list[pa.Table]) -> list[pa.Table]:
    """So that nothing depends on the order in which files were given."""
    return sorted(batches, key=lambda rows: (rows["recording"][0].as_py(), rows["row"][0].as_py()))


def _by_heading(rows: pa.Table) -> dict[str, str]:
    """Files may differ in their headings' letter case."""
    return {name.casefold(): name for name in rows.column_names} | {name: name for name in rows.column_names}


def _values(rows: pa.Table, names: dict[str, str], heading: str) -> Matrix:
    name = names.get(MEASURE + heading) or names.get((MEASURE + heading).casefold())
    return rows[name].to_numpy() if name else np.full(len(rows), np.nan)


def _why_unfit(heading: str, filled: Floats, count: int, chosen: bool) -> str | None:
    if len(filled) < (1 if chosen else count / 2):
        return "mostly empty"
    least, greatest = filled.min(), filled.max()
    if max(-least, greatest) > _LARGEST:
        return f"values beyond {_LARGEST:g}"
    if greatest - least <= 1e-15 * abs(greatest):
        return "constant"
    if not chosen and _DATE_WORD.search(heading) and any(a < least and greatest < b for a, b in _DATES_AS_NUMBERS):
        return "dates"
    is_serial = greatest - least == len(filled) - 1 and len(filled) >= 10
    if not chosen and (is_serial or least > 1e14) and (filled % 1 == 0).all() and len(np.unique(filled)) == len(filled):
        return _IDENTIFIERS
    return None


def _scale_of(heading: str, filled: Floats, scale: str, clips: bool) -> Scale:
    some = np.sort(filled[:: ceil(len(filled) / _SURVEYED)])
    tail = ceil(_TAIL * len(some))
    reach = _REACH * (some[-1 - tail] - some[tail]) if clips and len(some) >= 20 else 0
    low, high = (some[tail] - reach, some[-1 - tail] + reach) if reach > 0 else (-np.inf, np.inf)
    least, greatest = filled.min(), filled.max()
    if least < low or greatest > high:
        ordinary = filled[(filled >= low) & (filled <= high)]
        least, greatest = ordinary.min(), ordinary.max()
        filled = filled.clip(least, greatest)
    centred = filled - (mean := float(filled.mean()))
    deviation = float(centred @ centred / (len(filled) - 1)) ** 0.5
    origin, unit = mean if scale == "standard" else 0.0, 1.0 if scale == "none" else deviation
    return Scale(heading, mean, deviation, float(np.median(some)), low, high, least, greatest, origin, unit)


def _labels(batches: list[pa.Table]) -> pa.Table:
    names = {"row": "row", "recording": "recording", ID: "id", GROUP: "group", GUILD: "group", TEAM: "group"}
    pieces = (rows.select([name for name in names if name in rows.column_names]) for rows in batches)
    labels = pa.concat_tables(pieces, promote_options="permissive").replace_schema_metadata()
    labels = labels.rename_columns([names[name] for name in labels.column_names])
    return labels if pc.count_distinct(labels["recording"]).as_py() > 1 else labels.drop_columns("recording")


def _what_was_done(scales: list[Scale], scale: str, count: int, gaps: list[int], outliers: list[int]) -> str:
    def where(counts: Sequence[int]) -> str:
        return listed([one.bin for one, found in zip(scales, counts, strict=True) if found], 4)

    how = {"standard": "standardised", "spread": "each divided by its standard deviation", "none": "as they are"}[scale]
    missing = f"Filled {counted(sum(gaps), 'missing value')} in {where(gaps)} with the column's median."
    wild = (
        f"Pulled {counted(sum(outliers), 'outlier')} in {where(outliers)} in to the furthest ordinary value "
        "(--set outliers=keep leaves them)."
    )
    return (
        f"This rests on {counted(count, 'row')} and {len(scales)} columns, {how}. "
        f"{missing if any(gaps) else 'No value is missing.'} {wild if any(outliers) else 'No outlier was changed.'}"
    )
