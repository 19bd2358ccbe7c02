"""How often each claim about guilds is made where it is false, and where it was planted."""

import sys
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa

import playfield
from harness import SAMPLES, row

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.census import analysis, study_of
from support.guild_cases import ANALYSIS_OF, NULLS, PLANTED, data_of, findings_of, shuffled, world

NULL_SEEDS, PLANTED_SEEDS = range(1000, 1020), range(1000, 1005)  # the tests and the tuning used those below
Case = Callable[[int], pa.Table]


@cache
def _wrath() -> pa.Table:
    with warnings.catch_warnings(action="ignore"):
        return playfield.read(SAMPLES / "wow" / "censusplusclassic-wrath-us-2022-09-13.zip")


def _shuffled_wrath(seed: int) -> pa.Table:
    """Marked as last sightings, it would not be tested for change at all."""
    place = _wrath().column_names.index("observed_as")
    return shuffled(_wrath().set_column(place, "observed_as", pa.nulls(len(_wrath()), pa.string())), "time", seed)


@cache
def _study(case: Case, seed: int, method: str) -> playfield.Study:
    return study_of(data_of(case(seed)), method, 8 if case is _shuffled_wrath else 3)


@cache
def _supported(name: str, case: Case, seed: int) -> set[str]:
    """Centroids recur even in noise, so they are the harder null for `archetype`."""
    method = "kmeans" if name == "archetype-trust" else "chnmf"
    return {finding.topic for finding in findings_of(name, _study(case, seed, method)) if finding.supported}


def guild_findings() -> None:
    def measure(topic: str, title: str, case: Case, seeds: range) -> None:
        claims = sum(topic in _supported(ANALYSIS_OF[topic], case, seed) for seed in seeds)
        row(f"`{topic}`", title, f"{claims} of {len(seeds)}")

    for topic, nulls in NULLS.items():
        for title, case in nulls.items():
            measure(topic, f"Null: {title}", case, NULL_SEEDS)
        measure(topic, "Planted", PLANTED[topic], PLANTED_SEEDS)
    for topic in ("trend", "change"):
        measure(topic, "Null: Wrath, times shuffled", _shuffled_wrath, NULL_SEEDS)


def guild_fits() -> None:
    studies = [study_of(data_of(world(seed)), "kmeans", 1) for seed in NULL_SEEDS[:10]]
    row("`--k auto`, three kinds planted", [analysis("guild-k", study, auto=True).values["k"] for study in studies])
    features = study_of(data_of(_wrath()), "kmeans", 1).features
    realms = np.array(features.rows["realm"].to_pylist())
    for name, matrix in {
        "all": features.matrix,
        **{name: features.matrix[realms == name] for name in {*realms}},
    }.items():
        errors = [playfield.factorizer("chnmf", k=8, seed=seed).fit(matrix).loss ** 0.5 for seed in NULL_SEEDS[:12]]
        row(f"`chnmf` on Wrath, {name}, 12 seeds", f"errors from {min(errors):.4f} to {max(errors):.4f}")


BENCHMARKS = (guild_findings, guild_fits)
