"""Region quality on every full-length real recording, at k=5 with 250 waypoints.

Each recording's first and second half are fitted apart, on waypoints from the whole.
"""

import warnings
from dataclasses import replace

import numpy as np

import playfield
from harness import SAMPLES, row
from playfield.plugin.catalog import installed
from playfield_plugins.movement.regions.resampling import Resampler
from playfield_plugins.movement.waypoints.similarities import similarity
from playfield_plugins.numerics.graphs import in_largest_piece, modularity

LEAST_MINUTES = 4
SETTINGS = [("kmeans", "flow")] + [
    (method, kind) for kind in ("flow", "temporal", "spatial") for method in ("desicom", "dedicom", "spectral")
]


def studies(seed: int) -> list[playfield.Study]:
    found = []
    for path in sorted([*SAMPLES.glob("quake/*.dm*"), *SAMPLES.glob("unreal/ut2004_traces/*.dat*")]):
        if ".expected" in path.name or ".positions" in path.name:
            continue
        with warnings.catch_warnings(action="ignore"):
            tracks = playfield.read(path)
        if np.ptp(tracks["time"]) >= 60 * LEAST_MINUTES and len(set(tracks["map"].to_pylist())) == 1:
            data = playfield.Dataset.of([playfield.Batch({"tracks": tracks})])
            featurizer = installed().create("featurizer", "waypoints", seed=seed)
            state = featurizer.fit(data)
            found.append(playfield.Study(data, featurizer, state, featurizer.transform(state, data), []))
    return found


def scores(study: playfield.Study, method: str, kind: str, seed: int) -> list[float]:
    resampler = Resampler(study.features)
    layout, early = resampler.layout, resampler.clock < resampler.clock[-1] / 2
    halves = (resampler.counts(early), resampler.counts(~early))
    factorizer = playfield.factorizer(method, seed=seed, **({"aim": "clusters"} if method == "dedicom" else {}))
    whole, *parts = (
        resampler.labels(factorizer, replace(study.features, matrix=similarity(kind, counts, layout.positions)))
        for counts in (layout.counts, *halves)
    )
    held_out, agreement = resampler.scores(halves, parts)
    return [modularity(layout.counts, whole), held_out, in_largest_piece(layout.counts, whole).mean(), agreement]


def quality() -> None:
    by_seed = {seed: studies(seed) for seed in (0, 1, 2)}
    print(f"{len(by_seed[0])} recordings; three seeds for flow and k-means, one for the rest")
    row("Method", "Similarity", "Modularity", "Held out", "Connected", "Agreement")
    for method, kind in SETTINGS:
        seeds = list(by_seed) if kind == "flow" else [0]
        means = np.mean([scores(study, method, kind, seed) for seed in seeds for study in by_seed[seed]], axis=0)
        row(method, kind if method != "kmeans" else "none", *(f"{mean:.3f}" for mean in means))
