"""What each archetype is like, in words and by example."""

import numpy as np
import pyarrow as pa

from playfield import Result, Study
from playfield.words import counted, listed
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.numerics.arrays import Floats, squared_lengths

_EXAMPLES, _MOST_MEASURED = 4, 5000
_DOMINANT_SHARE = 0.6
_NEARLY_EMPTY = 0.1  # of the largest archetype's sightings


def describe_archetypes(study: Study) -> Result:
    model, fit = GuildModel(study), study.fit
    leaders = np.bincount(model.leading, minlength=len(model.basis))
    shares = _column_sums(model.coefficients) / leaders.sum() if model.sums_to_one else None
    descriptions = _descriptions(model, model.basis)
    exemplars = pa.nulls(len(leaders), pa.string())
    if fit.exemplars is not None:
        exemplars = model.guilds["guild"].take(model.analysed[fit.exemplars[model.order]])
    kinds = {
        "archetype": model.numbers,
        "description": descriptions,
        "guild": exemplars,
        "share": pa.nulls(len(leaders), pa.float64()) if shares is None else shares,
        "guilds": leaders,
        "mean_level": model.mean_levels(model.basis),
    }
    tables = {
        "kinds": pa.table(kinds),
        "archetypes": model.histogram_table("archetype", model.basis),
        "examples": _examples(model),
    }
    for factorizer, other in study.fits[1:]:
        if factorizer.name == "kmeans":
            order = model.used_in_order(other)
            centroids = model.histogram_table("centroid", np.asarray(other.basis)[order])
            sizes = _column_sums(np.asarray(other.coefficients))[order].astype(np.int64)
            tables["centroids"] = centroids.append_column("guilds", [sizes.repeat(len(model.bins))])
    return Result(
        tables=tables,
        arrays={"order": model.order},
        metrics={"error": fit.loss**0.5} | ({} if shares is None else {"largest_share": shares.max()}),
        findings=_findings(model, descriptions, leaders / leaders.sum() if shares is None else shares),
        warnings=[] if shares is None else _size_warnings(model, shares),
    )


def _column_sums(tall: Floats) -> Floats:
    """Several times as fast as `sum(axis=0)`."""
    return np.ones(len(tall)) @ tall


def _descriptions(model: GuildModel, basis: Floats) -> list[str]:
    described = [_levels(model, shares) for shares in model.level_shares(basis)]
    if model.scale == "shares" or not model.sums_to_one:
        return described
    totals = (np.expm1(basis) if model.scale == "log" else basis).sum(axis=1)
    return [f"seen {counted(round(total), 'time')}; {text}" for total, text in zip(totals, described, strict=True)]


def _levels(model: GuildModel, shares: Floats) -> str:
    """The caps and ten-level bands that hold most of the sightings, such as `62% at the cap, 21% at 60-69`."""
    bins, caps = model.bins.to_pylist(), model.study.state.values["caps"]
    places: dict[tuple[bool, int], list[int]] = {}
    for index, row in enumerate(bins):
        places.setdefault((row["cap"], row["from_level"] if row["cap"] else row["from_level"] // 10), []).append(index)
    parts, covered = list[str](), 0.0
    for (is_cap, _), members in sorted(places.items(), key=lambda place: -shares[place[1]].sum()):
        share, low, high = shares[members].sum(), bins[members[0]]["from_level"], bins[members[-1]]["to_level"]
        if parts and (covered >= 0.75 or share < 0.1 or len(parts) == 3):
            break
        cap = "the cap" if len(caps) == 1 else f"the level-{low} cap"
        parts.append(f"{share:.0%} at {cap if is_cap else f'level {low}' if low == high else f'levels {low}-{high}'}")
        covered += share
    return ", ".join(parts) + ("" if covered >= 0.6 else ", the rest spread widely")


def _examples(model: GuildModel) -> pa.Table:
    """The guilds nearest each archetype. Which one is the very nearest is largely chance, so several are given."""
    sightings, rows, archetypes = model.guilds["observations"].to_numpy()[model.analysed], [], []
    for index, archetype in enumerate(model.basis):
        own = np.flatnonzero(model.leading == index)
        if len(own) > _MOST_MEASURED:  # the nearest have a coefficient close to 1
            own = own[np.argpartition(np.abs(model.coefficients[own, index] - 1), _MOST_MEASURED)[:_MOST_MEASURED]]
        distances = squared_lengths(model.study.features.matrix[own] - archetype)
        nearest = own[np.lexsort((-sightings[own], distances.round(9)))][:_EXAMPLES]
        rows += nearest.tolist()
        archetypes += [index] * len(nearest)
    table = model.guilds.select(["guild", "region", "realm", "observations"]).take(model.analysed[rows])
    table = table.append_column("coefficient", [model.coefficients[rows, archetypes]])
    return table.add_column(0, "archetype", [np.array(archetypes) + 1])


def _findings(model: GuildModel, descriptions: list[str], shares: Floats) -> list[str]:
    study, (first, *others) = model.study, np.argsort(-shares, kind="stable")
    measure = "of the average guild" if model.sums_to_one else "of the guilds, by their largest coefficient"
    subject = counted(len(model.analysed), "synthetic guild" if study.features.values["synthetic"] else "guild")
    source = "of the stored run" if study.earlier else f"by {study.factorizer.name}"
    found = [
        f"The {subject} are described with {counted(len(shares), 'archetype')}. The most common is "
        f"number {first + 1} ({descriptions[first]}), at {shares[first]:.0%} {measure}."
    ]
    if others:
        following = "; then ".join(f"{i + 1} ({descriptions[i]}), {shares[i]:.0%}" for i in others[:2])
        found.append(f"The next most common archetype is {following}.")
    return [
        *found,
        f"The archetypes {source} reproduce the guilds' histograms with an error of {study.fit.loss**0.5:.1%}.",
    ]


def _size_warnings(model: GuildModel, shares: Floats) -> list[str]:
    """The smallest archetype is nearly empty, and so is any other that is tiny beside the largest."""
    if model.scale == "shares" or len(shares) < 3:
        return []
    sizes = (np.expm1(model.basis) if model.scale == "log" else model.basis).sum(axis=1)
    empty = np.flatnonzero((sizes <= max(sizes.min(), _NEARLY_EMPTY * sizes.max())) & (shares >= 0.1))
    if shares[empty].sum() < _DOMINANT_SHARE:
        return []
    numbers, share = listed([str(index + 1) for index in empty]), f"{shares[empty].sum():.0%}"
    subject = f"Archetypes {numbers} take {share} because they are"
    subject = subject if len(empty) > 1 else f"Archetype {numbers} takes {share} because it is"
    return [
        f"{subject} nearly empty and most guilds are small: that is guild size, not behaviour. "
        "--set scale=shares (the default preset) takes size out."
    ]
