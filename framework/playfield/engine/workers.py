"""Work for other processes. They read and write the store's files, and hand everything else back."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import pyarrow as pa

from playfield.engine.run import Run, Workers
from playfield.model.dataset import Dataset, Value
from playfield.model.errors import InputError
from playfield.model.results import Features
from playfield.plugin.interfaces import Factorizer, Featurizer
from playfield.registry.store import Store, Stored
from playfield.registry.tables import dataset_of

Shard = list[tuple[Stored, range | None]]  # reads, each with the batches to take from it (None: all)

_BATCHES_IN_A_SHARD = 8
_LEAST_READS_IN_A_JOB, _JOBS_IN_A_PASS = 4, 100


class SpreadDataset(Dataset):
    """Stored reads, whose batches `map` leaves to the workers to load."""

    def __init__(self, workers: Workers, store: Store, reads: Sequence[Stored], where: Mapping[str, str]) -> None:
        super().__init__([partial(store.batches, stored) for stored in reads], where)
        self._workers, self._store, self._reads = workers, store, reads

    def map(
        self, table: str, function: Callable[[pa.Table], Value], columns: Sequence[str] | None = None
    ) -> Iterator[Value]:
        if len(self._reads) <= _LEAST_READS_IN_A_JOB or _may_overlap(self._reads):
            return super().map(table, function, columns)
        return _in_shares(self._workers, self._store, self._reads, map_batches, self._where, table, function, columns)


def distinct_in_each(run: Run, reads: Sequence[str], table: str, column: str) -> Iterable[list[str]]:
    """A text column's values in each of the reads."""
    stored, workers = [run.stored(key) for key in reads], run.workers or run.helpers
    if workers and len(stored) > _LEAST_READS_IN_A_JOB:
        return _in_shares(workers, run.store, stored, distinct_values, table, column)
    return distinct_values(run.store, stored, table, column)


def distinct_values(store: Store, reads: Sequence[Stored], table: str, column: str) -> list[list[str]]:
    return [dataset_of(store, [stored]).distinct(table, column) for stored in reads]


def _in_shares(
    workers: Workers, store: Store, reads: Sequence[Stored], work: Callable[..., list[Value]], *arguments: Any
) -> Iterator[Value]:
    """What the work gives for each share of the reads, in order."""
    size = max(_LEAST_READS_IN_A_JOB, len(reads) // _JOBS_IN_A_PASS)
    shares = (reads[start : start + size] for start in range(0, len(reads), size))
    jobs = [workers.submit(work, store.for_job(*share), share, *arguments) for share in shares]
    return (value for _ in range(len(jobs)) for value in jobs.pop(0).result())


def map_batches(
    store: Store,
    reads: Sequence[Stored],
    where: Mapping[str, str],
    table: str,
    function: Callable[[pa.Table], Value],
    columns: Sequence[str] | None,
) -> list[Value]:
    return list(dataset_of(store, reads).where(**where).map(table, function, columns))


def fit_into(
    store: Store, factorizer: Factorizer, features: Stored, reusable: Stored | None
) -> tuple[Stored, float | None]:
    """The stored fit, and the seconds it took unless it is reused."""
    if reusable:
        return reusable, None
    started, data = time.perf_counter(), store.load(features)
    assert isinstance(data, Features)
    return store.save(factorizer.fit(data)), time.perf_counter() - started


def spread_tallies(
    run: Run, workers: Workers, featurizer: Featurizer[Any], state: str, reads: Sequence[str], where: Mapping[str, str]
) -> Features:
    """Tallies are merged in the order of the rows, so the result is that of one process."""
    shards = _shards(run.store, [run.stored(key) for key in reads], featurizer.takes)
    known = run.stored(state)
    jobs = [
        workers.submit(
            tally_shard, run.store.for_job(known, *(read for read, _ in shard)), featurizer, known, shard, where
        )
        for shard in shards
    ]
    tallies = (tally for _ in range(len(jobs)) if (tally := jobs.pop(0).result()) is not None)
    if (first := next(tallies, None)) is None:
        raise InputError(f"The input holds no {featurizer.takes}.")
    return featurizer.finish(run.result(state), reduce(featurizer.merge, tallies, first))


def tally_shard(
    store: Store, featurizer: Featurizer[Any], state: Stored, shard: Shard, where: Mapping[str, str]
) -> Any:
    data = Dataset([partial(store.batches, stored, only=batches) for stored, batches in shard], where)
    return featurizer.tally_all(store.load(state), data)


def _shards(store: Store, reads: Sequence[Stored], table: str) -> Iterator[Shard]:
    if _may_overlap(reads):
        yield [(stored, None) for stored in reads]
        return
    for stored in reads:
        batches = range(store.count_batches(stored, table))
        for start in batches[::_BATCHES_IN_A_SHARD]:
            yield [(stored, batches[start : start + _BATCHES_IN_A_SHARD])]


def _may_overlap(reads: Sequence[Stored]) -> bool:
    """Repeated rows show only when the reads are gone through together."""
    return any(stored.details.get("may_overlap") for stored in reads)
