"""Long position tables, at one and ten times a size: `PLAYFIELD_LOG_SAMPLES` is the larger, 100 million unless set."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

import inputs
from harness import measure_process, row

SAMPLES = int(os.environ.get("PLAYFIELD_LOG_SAMPLES", 100_000_000))
PLAYERS, TICKS_AT_A_TIME = 200, 2500
SORT = """
import duckdb, sys
duckdb.sql(f'''SET threads = 2; SET memory_limit = '1500MB'; SET temp_directory = '{sys.argv[2]}';
COPY (FROM '{sys.argv[1]}' ORDER BY session, player, time) TO '{sys.argv[2]}/sorted.parquet' ''')
"""


def synthetic_log(samples: int) -> Path:
    """As a server writes it, tick by tick, so that every track runs through the whole file. Ten samples a second."""
    path = inputs.SCRATCH / f"log-{samples}.parquet"
    if path.exists():
        return path
    random = np.random.default_rng(0)
    rates, phases = random.uniform(0.02, 0.06, (2, PLAYERS)), random.uniform(0, 2 * np.pi, (2, PLAYERS))
    names = {"session": [f"s{n // 10}" for n in range(PLAYERS)], "player": [f"p{n}" for n in range(PLAYERS)]}

    def rows(first: int) -> pa.Table:
        time = np.arange(first, min(first + TICKS_AT_A_TIME, samples // PLAYERS)) / 10
        x, z = (100 * np.sin(time[:, None] * rates[axis] + phases[axis]).ravel().round(4) for axis in (0, 1))
        who = {name: pa.array(texts).take(np.tile(np.arange(PLAYERS), len(time))) for name, texts in names.items()}
        return pa.table({"time": np.repeat(time, PLAYERS), **who, "x": x, "y": np.zeros(len(x)), "z": z})

    with parquet.ParquetWriter(path.with_suffix(".part"), rows(0).schema) as writer:
        for first in range(0, samples // PLAYERS, TICKS_AT_A_TIME):
            writer.write_table(rows(first))
    return path.with_suffix(".part").rename(path)


def logs() -> None:
    for samples in (SAMPLES // 10, SAMPLES):
        path = synthetic_log(samples)
        with tempfile.TemporaryDirectory(dir=inputs.SCRATCH) as folder:
            peer = measure_process([sys.executable, "-c", SORT, path, folder])
            for command in (["convert", path, "-o", "tracks.parquet"], ["regions", path]):
                ours = measure_process([*inputs.PLAYFIELD, *command], cwd=folder)
                ratio = f"{ours.seconds / peer.seconds:.1f} times as long"
                row(f"`{command[0]}`, {samples:,} samples", ours, f"DuckDB, only sorting: {peer}", ratio, "")


BENCHMARKS = [logs]
