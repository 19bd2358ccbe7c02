"""How often each claim about regions is made: on synthetic nulls, on planted cases and on real recordings."""

import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa

import playfield
import quality
from harness import SAMPLES, row
from playfield.plugin.catalog import installed
from playfield_plugins.movement.regions.findings import findings

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.tracks import dataset, rooms
from support.walks import circuit, empty_room

RUNS, AUTO = 20, range(2, 11)
TOPICS = ("borders", "choke_point", "one_way")


def results(data: playfield.Dataset, ks: Iterable[int], seed: int, analyses: list[str]) -> dict[str, playfield.Result]:
    featurizer = installed().create("featurizer", "waypoints", seed=seed)
    state = featurizer.fit(data)
    features, done = featurizer.transform(state, data), {}
    fits = [(one, one.fit(features)) for one in (playfield.factorizer("desicom", k=k, seed=seed) for k in ks)]
    for name in analyses:
        params = {"region-trust": {"splits": 0}, "choose-k": {"seed": seed}}.get(name, {})
        study = playfield.Study(data, featurizer, state, features, fits, done)
        done[name] = installed().create("analysis", name, **params).analyse(study)
    return done


def supported(data: playfield.Dataset, ks: Iterable[int], seed: int, analyses: list[str]) -> set[str]:
    claims = [one for result in results(data, ks, seed, analyses).values() for one in result.findings]
    return {one.topic for one in claims if getattr(one, "supported", False)}


def rates(title: str, cases: Iterable[tuple[playfield.Dataset, int]]) -> None:
    found = [supported(data, [k], seed, ["regions", "region-trust", "routes"]) for seed, (data, k) in enumerate(cases)]
    counts = Counter(topic for topics in found for topic in topics)
    row(title, *(f"{counts[topic]} of {len(found)}" for topic in TOPICS))


def synthetic(play: pa.Table, k: int) -> tuple[playfield.Dataset, int]:
    return dataset(play), k


def region_claims() -> None:
    row("Play", *TOPICS)
    for manner in ("errands", "drunk"):
        for title, room in {
            "3 minutes": {"minutes": 3},
            "15 minutes": {"minutes": 15},
            "10 minutes, ten times as long as wide": {"size": (6000, 600)},
        }.items():
            cases = (synthetic(empty_room(run, manner=manner, **room), 2 + run % 7) for run in range(RUNS))
            rates(f"Empty room, {manner}, {title}", cases)
    rates("Planted rooms", (synthetic(rooms(4, run), 4) for run in range(5)))
    rates("Planted circuit", (synthetic(circuit(run), 5) for run in range(5)))
    rates("Real recordings", ((data, 5) for _, data in quality.recordings()))


def danger_claims() -> None:
    random, metrics = np.random.default_rng(0), {"modularity": 0.7, "connected_share": 1}
    for deaths in (10, 40, 400):
        claimed = 0
        for shares in random.dirichlet([3] * 5, 1000):
            regions = [
                {"region": n, "name": "", "share": share, "seconds": 60 * share, "deaths": died}
                | {"deaths_per_minute": died / share}
                for n, (share, died) in enumerate(zip(shares, random.multinomial(deaths, shares).tolist(), strict=True))
            ]
            claimed += any(getattr(one, "supported", False) for one in findings(regions, [], 100, metrics))
        row(f"danger, {deaths} deaths that follow time", f"{claimed} of 1000")


def region_count_claims() -> None:
    walks = (dataset(empty_room(run, 3, manner="drunk")) for run in range(RUNS))
    claimed = sum(bool(supported(data, AUTO, run, ["choose-k"])) for run, data in enumerate(walks))
    row("region_count, 3 minutes in an empty room", f"{claimed} of {RUNS}")


def chosen_k() -> None:
    """What `--k auto` gives on duels of one map, under seeds that the rule was not tuned on. 0: none repeats."""
    for path in sorted(SAMPLES.glob("quake/*_proq3dm6.dm_6?")):
        data = playfield.Dataset.of([playfield.Batch({"tracks": playfield.read(path)})])
        found = [results(data, AUTO, seed, ["choose-k"])["choose-k"] for seed in (2, 3, 4)]
        row(path.name, *(one.values["k"] * one.findings[0].supported for one in found))


BENCHMARKS = (region_claims, danger_claims, region_count_claims, chosen_k)
