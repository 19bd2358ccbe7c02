"""Work for other processes. They read and write the store's files, and hand everything else back."""

import time
from collections.abc import Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import Any

from playfield.engine.run import Run, Workers
from playfield.model.dataset import Dataset
from playfield.model.errors import InputError
from playfield.model.results import Features
from playfield.plugin.interfaces import Factorizer, Featurizer
from playfield.registry.store import Store, Stored

Shard = list[tuple[Stored, range | None]]  # reads, each with the batches to take from it (None: all)

_BATCHES_IN_A_SHARD = 8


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
    jobs = [workers.submit(tally_shard, run.store, featurizer, run.stored(state), shard, where) for shard in shards]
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
    if any(stored.details.get("may_overlap") for stored in reads):  # repeats show only when they are read together
        yield [(stored, None) for stored in reads]
        return
    for stored in reads:
        batches = range(store.count_batches(stored, table))
        for start in batches[::_BATCHES_IN_A_SHARD]:
            yield [(stored, batches[start : start + _BATCHES_IN_A_SHARD])]
