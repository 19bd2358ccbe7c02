"""Archetypes of tables and life stories of guilds: speed, false claims, and planted cases found. All synthetic."""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

import inputs
import playfield
from harness import row
from playfield import Batch, Dataset, Study
from playfield.plugin.catalog import installed
from playfield_plugins.tabular.archetypes.clouds import separation
from playfield_plugins.tabular.archetypes.groups import p_value_of

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.census import analysis, simulated, study_of
from support.studies import run_study
from support.tables import CLOUDS, mixtures

SEEDS = range(100, 120)  # none of which the thresholds were chosen on
PAPER = {"scale": "counts", "band": 1, "min_size": 1}


def large_table() -> None:
    """From the file to the report, in a process that has run a small table already."""
    matrix = mixtures(np.random.default_rng(0), 1_000_000, 50, k=6).round(3)
    table = pa.table({"player": np.arange(len(matrix))} | {f"m{i}": column for i, column in enumerate(matrix.T)})
    with tempfile.TemporaryDirectory(dir=inputs.SCRATCH) as name:
        folder = Path(name)
        pyarrow.csv.write_csv(table[:100], folder / "small.csv")
        run_study("archetypes", folder / "small.csv", folder / "small.db", report=True, k=2)
        for suffix, write in (("parquet", pq.write_table), ("csv", pyarrow.csv.write_csv)):
            write(table, path := folder / f"large.{suffix}")
            started = np.array([time.perf_counter(), time.process_time()])
            registry, run = run_study("archetypes", path, folder / f"{suffix}.db", report=True)
            wall, processor = (time.perf_counter(), time.process_time()) - started
            found = f"k = {len(registry.table(run, 'archetype_summary'))} of 6 planted"
            row(f"`archetypes`, 1 million by 50, {suffix}", f"{wall:.1f} s; processor {processor:.1f} s", "", "", found)


def _kinds(matrix: np.ndarray) -> tuple[bool, int]:
    columns = {"recording": ["table"] * len(matrix), "row": np.arange(len(matrix))}
    data = Dataset.of([Batch({"rows": pa.table(columns | {f"value.{i}": own for i, own in enumerate(matrix.T)})})])
    featurizer = installed().create("featurizer", "table-columns")
    features = featurizer.transform(state := featurizer.fit(data), data)

    def fitted(k: int) -> Study:
        factorizer = playfield.factorizer("aa", k=k)
        return Study(data, featurizer, state, features, [(factorizer, factorizer.fit(features))])

    k = analysis("table-k", fitted(1)).values["k"]
    return analysis("table-kinds", fitted(k), resamples=10).findings[0].supported, k


def _drawn(make: Callable[..., np.ndarray], random: np.random.Generator) -> np.ndarray:
    return make(random, random.integers(200, 1001), random.integers(3, 13))


def table_kinds() -> None:
    """The nulls are given only the test against clouds, at k from 2 to 5. Needing to recur too can only lower them."""
    for name, make in CLOUDS.items():
        claims = 0
        for random in map(np.random.default_rng, SEEDS):
            rows = _drawn(make, random)
            claims += separation(rows / rows.std(axis=0), int(random.integers(2, 6)), random).is_distinct
        row(f"`archetype`, null: one {name} cloud", f"{claims} of {len(SEEDS)}")


def planted_kinds() -> None:
    for concentration in (0.3, 1):
        make = partial(mixtures, concentration=concentration)
        found = [_kinds(_drawn(make, np.random.default_rng(seed))) for seed in SEEDS[:10]]
        claims, right = sum(claim for claim, _ in found), sum(k == 4 for _, k in found)
        row(f"`archetype`, four planted, Dirichlet({concentration})", f"{claims} of {len(found)}", f"k = 4 in {right}")


def table_groups() -> None:
    for title, first, runs in (("null: groups drawn alike", 0.3, 300), ("planted: 25% against 40%", 0.6, 50)):
        claims = 0
        for random in map(np.random.default_rng, range(runs)):
            groups = [random.dirichlet([first, 0.3, 0.3, 0.3], 100), random.dirichlet([0.3] * 4, 300)]
            claims += p_value_of(groups, random) <= 0.02
        row(f"`difference`, {title}", f"{claims} of {runs}")


def stories() -> None:
    recovered, named, right, claims = [], 0, 0, dict.fromkeys(["shuffled", "bands, paper", "bands, readable"], 0)
    seeds = SEEDS[:10]
    for seed in seeds:
        data = Dataset.of(list(installed().create("simulator", "careers", observations=400_000, seed=seed).generate()))
        truth, study = data.table("truth").to_pydict(), study_of(data, **PAPER)
        planted = dict(zip(truth["guild"], truth["kind"], strict=True))
        careers = np.array([planted[guild] for guild in study.features.rows["guild"].to_pylist()])
        own = careers[study.fit.exemplars[analysis("archetypes", study).arrays["order"]]]
        told = analysis("life-stories", study).tables["stories"].to_pylist()
        recovered.append(len(set(own)))
        named += sum(one["story"] is not None for one in told)
        right += sum(one["story"] == own[one["archetype"] - 1] for one in told)

        rows, bands = data.table("census"), simulated(observations=100_000, seed=seed)[0]
        rows = rows.set_column(0, "time", rows["time"].take(np.random.default_rng(seed).permutation(len(rows))))
        nulls = study_of(Dataset.of([Batch({"census": rows})]), **PAPER), study_of(bands, **PAPER), study_of(bands)
        for name, null in zip(claims, nulls, strict=True):
            claims[name] += analysis("life-stories", null).findings[0].supported
    summary = f"{np.mean(recovered):.1f} of 8; all in {recovered.count(8)} of {len(seeds)}, at least {min(recovered)}"
    row("Careers with an archetype of their own", summary, f"{named} named, {right} as planted")
    for name, count in claims.items():
        row(f"`story`, null: {name}", f"{count} of {len(seeds)}")


BENCHMARKS = (large_table, table_kinds, planted_kinds, table_groups, stories)
