"""Comparing groups of guilds, such as EU and US."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pyarrow as pa

from playfield import Finding, Result, Study
from playfield.words import told_apart
from playfield_plugins.guilds.effort import at_equal_effort, seasons
from playfield_plugins.guilds.histograms.cells import row_sums
from playfield_plugins.guilds.histograms.grouping import GROUPINGS
from playfield_plugins.guilds.inference import LEVEL, difference
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.guilds.timing import at_equal_times, weekly_counts
from playfield_plugins.numerics.arrays import Indexes, random_stream, relative_loss
from playfield_plugins.numerics.recurrence import MOST_ROWS, matched, refit
from playfield_plugins.numerics.rows import Row, labelled

_MOST_COMPARED, _LEAST_GUILDS, _MANY_REALMS = 4, 5, 8
_MOST_GUILDS = 60_000  # in a comparison; more would not narrow an interval that anyone reads


def compare_groups(study: Study, seed: int) -> Result:
    model, random = GuildModel(study), random_stream(seed, "group differences")
    names = [name for name, members in model.groups.items() if members[model.analysed].sum() >= _LEAST_GUILDS]
    names = sorted(names[:_MOST_COMPARED])
    if len(names) < 2:
        return Result()
    tables, pairs = _fitted_alone(model, names, random), list(combinations(names, 2))
    findings, warnings, rows = [], list[str](), defaultdict(list)
    weekly = weekly_counts(model, names) if model.sums_to_one else None
    for pair in pairs:
        warnings += _confounders(model, pair)
        if model.sums_to_one and (found := _compared(model, pair, len(pairs), weekly, random)):
            rows["comparisons"].append(found[0])
            rows["differences"] += found[1]
            findings.append(_finding(*found))
        elif model.sums_to_one:
            sentence = (
                f"{pair[0]} and {pair[1]} were not scanned enough at the same time to be compared. Scans of both in "
                "the same months would settle it."
            )
            findings.append(Finding(sentence, "difference", False, f"Untested: under {_LEAST_GUILDS} guilds of one."))
    tables |= {name: pa.Table.from_pylist(found) for name, found in rows.items()}
    return Result(tables=tables, findings=findings, warnings=list(dict.fromkeys(warnings)))


def _fitted_alone(model: GuildModel, names: list[str], random: np.random.Generator) -> dict[str, pa.Table]:
    """Each group's own archetypes, matched with the common ones and applied to every group."""
    matrix, samples = model.study.features.matrix, {}
    for name in names:
        some = random.permutation(np.flatnonzero(model.groups[name][model.analysed]))[: 4 * MOST_ROWS]
        samples[name] = np.asarray(matrix[np.sort(some)], np.float64)
    own, transfer = [], list[Row]()
    for name in names:
        method, k, rows = model.study.factorizer, len(model.basis), samples[name]
        fit = refit(method, rows, k) if len(rows) > MOST_ROWS else method.with_params(k=k).fit(rows)
        basis = np.asarray(fit.basis)
        partner, distance = matched(model.basis, basis)
        table = labelled(model.histogram_table("archetype", basis[partner]), group=name)
        own.append(table.append_column("distance", [distance.repeat(len(model.bins))]))
        for other, rows_of_other in samples.items():
            mix = model.study.factorizer.apply(fit, rows_of_other)
            error = relative_loss(rows_of_other, mix, basis) ** 0.5
            transfer += [
                {"fitted_on": name, "applied_to": other, "error": error, "archetype": number}
                | {"share": share if model.sums_to_one else None}
                for number, share in zip(model.numbers.tolist(), mix.mean(axis=0)[partner], strict=True)
            ]
    return {"group_archetypes": pa.concat_tables(own), "transfer": pa.Table.from_pylist(transfer)}


def _compared(
    model: GuildModel, pair: tuple[str, str], tests: int, weekly: dict[str, Indexes] | None, random: np.random.Generator
) -> tuple[Row, list[Row]] | None:
    """Guilds qualify by their sightings after thinning, since who has ten characters depends on effort too."""
    some = np.flatnonzero(random.random(len(model.guilds)) < _MOST_GUILDS / len(model.guilds))
    sides = [model.groups[name][some] for name in pair]
    season_of = seasons(model.study.state.values["start"], model.timeline.cuts)
    cells = model.cells.of(some)
    cells = at_equal_times(model, cells, sides, [weekly[name] for name in pair], random) if weekly else cells
    cells = at_equal_effort(cells, season_of, sides[0], sides[1], random)
    mixes, guilds, kept = [], [], []
    for side in sides:
        counts = cells.histograms(np.flatnonzero(side))
        kept.append(counts.sum() / max(model.guilds["observations"].to_numpy()[some[side]].sum(), 1))
        enough = np.flatnonzero(row_sums(counts) >= model.min_size)
        mixes.append(model.apply(counts[enough]))
        guilds.append(some[side][enough])
    if min(map(len, guilds)) < _LEAST_GUILDS:
        return None
    realms = [model.codes("realm")[own] for own in guilds]
    by_realm = min(len(np.unique(own)) for own in realms) >= _MANY_REALMS
    found = difference(mixes, realms if by_realm else guilds, random)
    names, p_value = {"first": pair[0], "second": pair[1]}, min(found.p_value * tests, 1.0)
    summary = names | {"distance": found.distance, "low": found.distance_low, "high": found.distance_high}
    summary |= {"p_value": p_value, "differs": bool(p_value <= LEVEL), "resampled": "realms" if by_realm else "guilds"}
    summary |= {
        "first_guilds": len(guilds[0]),
        "second_guilds": len(guilds[1]),
        "first_kept": kept[0],
        "second_kept": kept[1],
    }
    return summary, [
        names
        | {"archetype": number, "first_share": a, "second_share": b, "difference": b - a, "low": low, "high": high}
        for number, a, b, low, high in zip(model.numbers.tolist(), *found[:4], strict=True)
    ]


def _finding(summary: Row, rows: list[Row]) -> Finding:
    pair = f"{summary['first']} and {summary['second']}"
    size = f"{summary['distance']:.0%} apart, 95% interval {summary['low']:.0%} to {summary['high']:.0%}"
    evidence = (
        f"{summary['first_guilds']:,} and {summary['second_guilds']:,} guilds at equal effort, against shuffling "
        f"{summary['resampled']} between the two: p = {summary['p_value']:.2g} for all archetypes and pairs at once."
    )
    if not summary["differs"]:
        sentence = (
            f"At equal scanning effort, {pair} show no detectable difference in shares ({size}). "
            f"More {summary['resampled']} of each would settle it."
        )
        return Finding(sentence, "difference", False, evidence)
    most = max(rows, key=lambda row: abs(row["difference"]))
    shares = " against ".join(told_apart(most["first_share"], most["second_share"], 0, percent=True))
    sentence = f"At equal scanning effort, {pair} differ ({size}), most in archetype {most['archetype']}: {shares}."
    return Finding(sentence, "difference", True, evidence)


def _confounders(model: GuildModel, pair: tuple[str, str]) -> Iterator[str]:
    for other in (grouping for grouping in GROUPINGS if grouping != model.grouping):
        codes = model.codes(other)
        counts = [np.bincount(codes[model.groups[name]], minlength=codes.max() + 1) for name in pair]
        overlap = np.minimum(*(own / own.sum() for own in counts)).sum()
        # Regions always have realms of their own, which matters only if each has just the one.
        is_nested = (model.grouping, other) == ("region", "realm") and min(map(np.count_nonzero, counts)) > 1
        if overlap < 0.2 and not is_nested:
            yield (
                f"{pair[0]} and {pair[1]} differ in {other} as well as {model.grouping}, so the two are confounded: "
                "a difference between them could come from either."
            )
