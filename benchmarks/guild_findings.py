"""How often each claim about guilds is made where it is false, and where it was planted."""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

import playfield
from harness import SAMPLES, row

NULL_RUNS, PLANTED_RUNS = 20, 5
FIRST_SEED = 1000  # the tests and the tuning used those below


def guild_findings() -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from support.guild_cases import NULLS, PLANTED, claims, shuffled

    def measure(topic: str, title: str, make: Callable[[int], pa.Table], runs: int, k: int = 3) -> None:
        method = (
            "kmeans" if topic == "archetype" else "chnmf"
        )  # centroids recur even in noise, so it is the harder null
        seeds = range(FIRST_SEED, FIRST_SEED + runs)
        supported = sum(any(claim.supported for claim in claims(topic, make(seed), method, k)) for seed in seeds)
        row(f"`{topic}`", title, f"{supported} of {runs}")

    for topic, nulls in NULLS.items():
        for title, make in nulls.items():
            measure(topic, f"Null: {title}", make, NULL_RUNS)
        measure(topic, "Planted", PLANTED[topic], PLANTED_RUNS)

    with warnings.catch_warnings(action="ignore"):
        wrath = playfield.read(SAMPLES / "wow" / "censusplusclassic-wrath-us-2022-09-13.zip")
    # Marked as last sightings, it would not be tested for change at all.
    wrath = wrath.set_column(wrath.column_names.index("observed_as"), "observed_as", pa.nulls(len(wrath), pa.string()))
    for topic in ("trend", "change"):
        measure(topic, "Null: Wrath, times shuffled", lambda seed: shuffled(wrath, "time", seed), NULL_RUNS, k=8)
