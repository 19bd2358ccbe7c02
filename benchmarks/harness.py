"""What the benchmarks share: finding data, timing, and printing rows."""

import os
import statistics
import subprocess
import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psutil

SAMPLES = Path(os.environ.get("PLAYFIELD_SAMPLES", Path(__file__).parents[2] / "shared" / "data")).absolute()


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    results: list[Any]

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.megabytes:,.0f} MB" if self.megabytes else f"{self.seconds:.3g} s"


def measure(work: Callable[[Any], Any], cases: Iterable[Any], trace: bool = True) -> Measured:
    """The mean time over the cases; for a case that is quick, the median of a second's repeats.

    A further call, which also warms caches, gives the peak of Python's allocations.
    """
    cases, peak = list(cases), 0.0
    if trace:
        work(cases[0])
        tracemalloc.start()
        work(cases[0])
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
    seconds, results = [], []
    for case in cases:
        repeats: list[float] = []
        while sum(repeats) < 1:
            started = time.perf_counter()
            result = work(case)
            repeats.append(time.perf_counter() - started)
        results.append(result)
        seconds.append(statistics.median(repeats))
    return Measured(statistics.mean(seconds), peak, results)


def measure_process(command: Sequence[Any], **options: Any) -> Measured:
    """Wall time, and the peak resident memory of the process and its children together."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    while True:
        try:
            peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))
            status = process.wait(0.1)
            break
        except (psutil.TimeoutExpired, psutil.NoSuchProcess):
            continue
    if status:
        raise SystemExit(f"{command} failed")
    return Measured(time.perf_counter() - started, peak / 1e6, [])


@contextmanager
def silenced() -> Iterator[None]:
    """Drop what compiled code prints."""
    kept = os.dup(1)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
