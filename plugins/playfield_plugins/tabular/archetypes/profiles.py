"""What each archetype is like: in the columns' units, in words and by example."""

import numpy as np
import pyarrow as pa

from playfield import Result, Study
from playfield.words import counted, listed
from playfield_plugins.numerics.arrays import Floats, random_stream, squared_lengths
from playfield_plugins.numerics.threads import map_ahead
from playfield_plugins.tabular.archetypes.model import TableModel

_NEAREST, _ON_THE_PLANE = 5, 3000
_BLOCK, _ROWS_FOR_A_THREAD = 1 << 10, 1 << 16
_NOTABLE = 0.5  # standard deviations from the mean


def describe(study: Study) -> Result:
    model = TableModel(study)
    names, k = model.columns["bin"].to_pylist(), len(model.basis)
    origin, unit, mean, deviation = (model.columns[name].to_numpy() for name in ("origin", "unit", "mean", "deviation"))
    # A part of NMF has no size of its own, so it is shown as large as in the rows that have most of it.
    sizes = np.ones(k) if model.mixtures is model.coefficients else np.quantile(model.coefficients, 0.99, axis=0)
    points = model.basis * sizes[:, None]
    values = points * unit + origin
    scores = (values - mean) / deviation
    descriptions = [_in_words(names, *own) for own in zip(values, scores, strict=True)]
    shares, leading = (
        np.ones(len(model.mixtures)) @ model.mixtures / len(model.mixtures),
        model.mixtures.argmax(axis=1) + 1,
    )
    distances, unexplained = _distances_and_error(model, points)

    profiles = {"archetype": model.numbers.repeat(len(names)), "bin": names * k, "value": values.ravel()}
    summary = {"archetype": model.numbers, "description": descriptions, "share": shares}
    tables = {
        "archetypes": pa.table(profiles | {"deviations": scores.ravel()}),
        "archetype_summary": pa.table(summary | {"rows": np.bincount(leading, minlength=k + 1)[1:]}),
        "nearest_rows": _nearest(model, distances),
        "row_plane": _plane(model),
    }
    source = "the stored run's " if study.earlier else ""
    headline = (
        f"As mixtures of {source}{counted(k, 'archetype')}, the {counted(len(leading), 'row')} keep "
        f"{max(1 - unexplained, 0):.0%} of their variation."
    )
    each = [f"Archetype {n} ({shares[n - 1]:.0%} of the average row): {descriptions[n - 1]}." for n in model.numbers]
    return Result(
        tables=tables,
        bulk={"coefficients": _coefficients(model, leading)},
        arrays={"order": model.order},
        values={"prominence": 1},
        metrics={"error": unexplained**0.5, "largest_share": shares.max()},
        findings=[headline, *each[:8]],
    )


def corners(k: int) -> Floats:
    """Of a regular polygon, clockwise from the top; two lie side by side."""
    angles = 2 * np.pi * np.arange(k) / k - (np.pi / 2 if k == 2 else 0)
    return np.column_stack([np.sin(angles), np.cos(angles)])


def _in_words(names: list[str], values: Floats, scores: Floats) -> str:
    notable = np.flatnonzero(np.abs(scores) >= max(_NOTABLE, np.abs(scores).max() / 3))
    notable = notable[np.argsort(-np.abs(scores[notable]), kind="stable")]
    parts = []
    for word, own in (("high", notable[scores[notable] > 0]), ("low", notable[scores[notable] < 0])):
        if len(own):
            parts.append(f"{word} {listed([f'{names[i]} ({_figure(values[i])})' for i in own], 4)}")
    return "; ".join(parts) or "near the average in every column"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{round(value, 12) + 0:.3g}"


def _distances_and_error(model: TableModel, points: Floats) -> tuple[Floats, float]:
    """Each row's squared distance from each point, and the share of the variation that the fit leaves."""
    matrix, centre = model.study.features.matrix, points.mean(axis=0)
    distances, around = np.empty((len(points), len(matrix))), points - centre

    def measured(start: int) -> Floats:
        """The sums of some rows, then that of their squares."""
        sums = np.zeros(matrix.shape[1] + 1)
        for first in range(start, min(start + _ROWS_FOR_A_THREAD, len(matrix)), _BLOCK):
            block = matrix[first : first + _BLOCK] - centre
            lengths = squared_lengths(block)
            distances[:, first : first + _BLOCK] = lengths + squared_lengths(around)[:, None] - 2 * around @ block.T
            sums += np.append(np.ones(len(block)) @ block, lengths.sum())
        return sums

    sums, (squares,) = np.split(np.sum(list(map_ahead(measured, range(0, len(matrix), _ROWS_FOR_A_THREAD))), 0), [-1])
    total = squares + 2 * sums @ centre + len(matrix) * centre @ centre
    return distances, float(model.study.fit.loss * total / ((squares - sums @ sums / len(matrix)) or 1))


def _nearest(model: TableModel, distances: Floats) -> pa.Table:
    count = min(_NEAREST, distances.shape[1])
    rows = np.concatenate([sorted(own.argpartition(count - 1)[:count], key=own.__getitem__) for own in distances])
    archetypes = model.numbers.repeat(count)
    found = {"distance": distances[archetypes - 1, rows].clip(0) ** 0.5, "share": model.mixtures[rows, archetypes - 1]}
    return pa.table({"archetype": archetypes} | _named(model, rows) | found)


def _plane(model: TableModel) -> pa.Table:
    count = len(model.mixtures)
    rows = np.sort(random_stream(0, "plane").choice(count, min(count, _ON_THE_PLANE), replace=False))
    x, y = (model.mixtures[rows] @ corners(len(model.basis))).T
    return pa.table(_named(model, rows) | {"archetype": model.mixtures[rows].argmax(axis=1) + 1, "x": x, "y": y})


def _named(model: TableModel, rows: np.typing.NDArray[np.intp]) -> dict[str, pa.Array]:
    labels = model.study.features.rows.take(rows)
    return {"row": labels["row"], "id": labels["id"] if "id" in labels.column_names else pa.nulls(len(rows), "string")}


def _coefficients(model: TableModel, leading: np.typing.NDArray[np.intp]) -> pa.Table:
    """The identifier and the group keep their headings, so that the table can be joined with the user's."""
    labels, precision = model.study.features.rows, model.study.features.matrix.dtype
    columns = {"archetype": leading.astype(np.int16)} | {
        f"archetype_{number}": model.coefficients[:, number - 1].astype(precision) for number in model.numbers
    }
    names = labels.column_names
    for ours, theirs in (("id", model.layout.id), ("group", model.layout.compare)):
        if ours in names and theirs and theirs.casefold() not in map(str.casefold, [*names, *columns]):
            names[names.index(ours)] = theirs
    return pa.table(dict(zip(names, labels.columns, strict=True)) | columns)
