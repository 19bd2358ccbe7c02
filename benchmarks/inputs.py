"""The benchmarks' data: real where we have it, else synthetic and kept in a scratch folder."""

import os
import subprocess
import sys
import tempfile
import warnings
from functools import cache
from pathlib import Path

import numpy as np

import playfield
from harness import SAMPLES
from playfield.plugin.catalog import installed

SCRATCH = Path(os.environ.get("PLAYFIELD_SCRATCH", Path(tempfile.gettempdir(), "playfield-benchmarks")))
PLAYFIELD = [sys.executable, "-m", "playfield_flows.cli"]
DUELS = sorted(SAMPLES.glob("quake/*_proq3dm6.dm_6?"))


def census(tenths: int = 10, suffix: str = "parquet") -> Path:
    """The paper's scale, or some tenths of it."""
    path = SCRATCH / f"census-{tenths}.{suffix}"
    if not path.exists():
        sizes = ["--observations", 19_200_000 * tenths, "--guilds", 140_000 * tenths]
        world = ["--set", f"characters={1_800_000 * tenths}", "--set", "realms=250"]
        subprocess.run([*PLAYFIELD, "simulate", "-o", path, *map(str, sizes), *world], check=True, stdout=sys.stderr)
    return path


@cache
def guild_counts(tenths: int = 10) -> np.ndarray:
    """The synthetic census as 1.4 million guilds by 80 levels, or some tenths of them."""
    if not (path := SCRATCH / f"counts-{tenths}.npy").exists():
        options = ["--preset", "paper", "--registry", SCRATCH / "counts.db"]
        subprocess.run([*PLAYFIELD, "guilds", census(tenths), *options], check=True, stdout=subprocess.DEVNULL)
        (step,) = (s for s in playfield.Registry(SCRATCH / "counts.db").steps("latest") if s.kind == "features")
        next(SCRATCH.glob(f"counts.files/results/*/{step.files['matrix']}")).replace(path)
    return np.load(path).astype(float)


def similarity(kind: str, waypoints: int = 250, files: slice = slice(1, 2)) -> np.ndarray:
    """Of the real duels on pro-q3dm6."""
    data = playfield.Dataset.of([playfield.Batch({"tracks": playfield.read(DUELS[files])})])
    featurizer = installed().create("featurizer", "waypoints", waypoints=waypoints, similarity=kind)
    return featurizer.transform(featurizer.fit(data), data).matrix


def million_positions() -> np.ndarray:
    """The real UT2004 traces, laid over one another and filled up to a million."""
    with warnings.catch_warnings(action="ignore"):
        tracks = playfield.read(SAMPLES / "unreal/ut2004_traces")
    return np.resize(np.column_stack([tracks[axis] for axis in "xyz"]), (1_000_000, 3))
