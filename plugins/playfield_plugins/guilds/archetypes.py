"""What each archetype is like, in words and by example."""

import numpy as np
import pyarrow as pa

from playfield import Factorization, Result, Study
from playfield.words import counted, listed
from playfield_plugins.guilds.descriptions import descriptions_of
from playfield_plugins.guilds.histograms.cells import unlogged
from playfield_plugins.guilds.histograms.grouping import group_sizes
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.numerics.arrays import Floats, Indexes, column_sums, largest_first, squared_lengths

_EXAMPLES = 4
_MOST_MEASURED = 5000  # guilds, in the search for an archetype's examples
_SAME_DIGITS = 9  # of distances that count as equal
_RUNNERS_UP = 2
_NEARLY_EMPTY = 0.1  # of the largest archetype's sightings
_NOTABLE_SHARE = 0.1  # for a nearly empty archetype to be named
_POOR_ERROR = 0.5
_TIMES_THE_ERROR = 1.5  # of the stored run
_DOMINANT_SHARE = 0.6  # for those together to be worth a warning


def describe_archetypes(study: Study) -> Result:
    model = GuildModel(study)
    guilds_led = np.bincount(model.leading, minlength=model.k)
    weights = column_sums(model.coefficients) if model.sums_to_one else guilds_led
    shares = weights / guilds_led.sum()
    descriptions = descriptions_of(model)
    kinds = {
        "archetype": model.numbers,
        "description": descriptions,
        "guild": _exemplars(model),
        "share": shares if model.sums_to_one else pa.nulls(model.k, pa.float64()),
        "guilds": guilds_led,
        "mean_level": model.mean_levels(model.basis),
    }
    tables = {
        "kinds": pa.table(kinds),
        "archetypes": model.histogram_table("archetype", model.basis),
        "examples": _examples(model),
        "group_sizes": group_sizes(model.guilds),
    }
    for factorizer, fit in study.fits[1:]:
        if factorizer.name == "kmeans":
            tables["centroids"] = _centroids(model, fit)
    metrics = {"error": study.fit.loss**0.5}
    if model.sums_to_one:
        metrics["largest_share"] = shares.max()
    return Result(
        tables=tables,
        arrays={"order": model.order},
        metrics=metrics,
        findings=_findings(model, descriptions, shares),
        warnings=[*(_size_warnings(model, shares) if model.sums_to_one else []), *_misfit_warnings(study)],
    )


def _misfit_warnings(study: Study) -> list[str]:
    if not study.earlier:
        return []
    error = study.fit.loss**0.5
    before = study.earlier["archetypes"].metrics["error"]
    if error < max(_POOR_ERROR, _TIMES_THE_ERROR * before):
        return []
    return [
        f"The stored run's archetypes fit these guilds badly, with an error of {error:.0%} against its own "
        f"{before:.0%}, so their shares and trends mean little. Leave out --from-run."
    ]


def _exemplars(model: GuildModel) -> pa.Array:
    """The guild that each archetype is, for methods that choose real ones."""
    rows = model.study.fit.exemplars
    if rows is None:
        return pa.nulls(model.k, pa.string())
    return model.guilds["guild"].take(model.analysed[rows[model.order]])


def _centroids(model: GuildModel, fit: Factorization) -> pa.Table:
    order = model.used_in_order(fit)
    centroids = model.histogram_table("centroid", np.asarray(fit.basis)[order])
    sizes = column_sums(np.asarray(fit.coefficients))[order].astype(np.int64)
    return centroids.append_column("guilds", [sizes.repeat(len(model.bins))])


def _examples(model: GuildModel) -> pa.Table:
    """The guilds nearest each archetype. Which one is the very nearest is largely chance, so several are given."""
    nearest = [_nearest_rows(model, index) for index in range(model.k)]
    rows = np.concatenate(nearest)
    archetypes = np.repeat(np.arange(model.k), list(map(len, nearest)))
    table = model.guilds.select(["guild", "region", "realm", "observations"]).take(model.analysed[rows])
    table = table.append_column("coefficient", [model.coefficients[rows, archetypes]])
    return table.add_column(0, "archetype", [archetypes + 1])


def _nearest_rows(model: GuildModel, index: int) -> Indexes:
    """Of equally near ones, the best seen."""
    rows = np.flatnonzero(model.leading == index)
    if len(rows) > _MOST_MEASURED:  # the nearest have a coefficient close to 1
        impurity = np.abs(model.coefficients[rows, index] - 1)
        rows = rows[np.argpartition(impurity, _MOST_MEASURED)[:_MOST_MEASURED]]
    distances = squared_lengths(model.study.features.matrix[rows] - model.basis[index])
    sightings = model.sightings[model.analysed[rows]]
    order = np.lexsort((-sightings, distances.round(_SAME_DIGITS)))
    return rows[order[:_EXAMPLES]]


def _findings(model: GuildModel, descriptions: list[str], shares: Floats) -> list[str]:
    study = model.study
    first, *others = largest_first(shares)
    noun = "synthetic guild" if study.features.values["synthetic"] else "guild"
    measure = "of the average guild" if model.sums_to_one else "of the guilds, by their largest coefficient"
    guilds = counted(len(model.analysed), noun)
    found = [
        f"The {guilds} are described with {counted(model.k, 'archetype')}. "
        f"The most common is number {first + 1} ({descriptions[first]}), at {shares[first]:.0%} {measure}."
    ]
    following = []
    for index in others[:_RUNNERS_UP]:
        share = shares[index]
        following.append(f"{index + 1} ({descriptions[index]}), {share:.0%}")
    if following:
        found.append(f"The next most common archetype is {'; then '.join(following)}.")
    source = "of the stored run" if study.earlier else f"by {study.factorizer.name}"
    error = study.fit.loss**0.5
    found.append(f"The archetypes {source} reproduce the guilds' histograms with an error of {error:.1%}.")
    return found


def _size_warnings(model: GuildModel, shares: Floats) -> list[str]:
    """The smallest archetype is nearly empty, and so is any other that is tiny beside the largest."""
    if not model.keeps_size or model.k < 3:
        return []
    sizes = unlogged(model.basis, model.scale).sum(axis=1)
    is_empty = sizes <= max(sizes.min(), _NEARLY_EMPTY * sizes.max())
    empty = np.flatnonzero(is_empty & (shares >= _NOTABLE_SHARE))
    share = shares[empty].sum()
    if share < _DOMINANT_SHARE:
        return []
    numbers = listed([str(index + 1) for index in empty])
    if len(empty) > 1:
        subject = f"Archetypes {numbers} take {share:.0%} because they are"
    else:
        subject = f"Archetype {numbers} takes {share:.0%} because it is"
    return [
        f"{subject} nearly empty and most guilds are small: that is guild size, not behaviour. "
        "--set scale=shares (the default preset) takes size out."
    ]
