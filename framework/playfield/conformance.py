"""Checks that any source, featurizer or factorizer should pass. Every built-in one does."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from playfield.catalog import installed
from playfield.dataset import Batch, Dataset
from playfield.errors import InputError, explain
from playfield.intake import Intake
from playfield.interfaces import Factorizer, Featurizer, Plugin, Source
from playfield.recordings import Paths, Recording, find_recordings
from playfield.registry.store import Store, Stored
from playfield.results import Matrix, Result
from playfield.schemas import CENSUS, EVENTS, TRACKS

Check = tuple[str, Callable[[], object]]
_SCHEMAS = {"tracks": TRACKS, "events": EVENTS, "census": CENSUS}


def check_plugin(plugin: Plugin, sample: Paths | Dataset | None = None) -> None:
    """Raise an AssertionError that lists every check that the plugin fails.

    A source needs a `sample` file that it reads; a featurizer, files or a Dataset to count.
    """
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        checks: list[Check] = [("it has a name and a docstring", lambda: plugin.name and plugin.__doc__)]
        checks.append(("its parameters survive JSON", lambda: _rebuilt(plugin).params == plugin.params))
        if isinstance(plugin, Factorizer):
            checks += _factorizer_checks(plugin, store)
        elif isinstance(plugin, Featurizer) and sample is not None:
            checks += _featurizer_checks(plugin, sample if isinstance(sample, Dataset) else _read(sample), store)
        elif isinstance(plugin, Source) and sample is not None and not isinstance(sample, Dataset):
            checks += _source_checks(plugin, next(find_recordings(sample))[0], store)
        else:
            raise TypeError("check_plugin takes a factorizer, or a source or featurizer with a sample")
        failures = []
        for claim, check in checks:
            try:
                if not check():
                    failures.append(claim)
            except Exception as error:
                failures.append(f"{claim} ({explain(error)})")
    if failures:
        raise AssertionError(f"For the {plugin.role} {plugin.name}, it is not true that:\n- " + "\n- ".join(failures))


def _rebuilt(plugin: Any) -> Any:
    return type(plugin)(**plugin.params.model_dump(mode="json"))


def _read(paths: Paths) -> Dataset:
    inputs = Intake(lambda _: None, strict=True).gather(paths, [source() for source in installed().all("source")])
    return Dataset.of([batch for item in inputs for batch in item.read()])


def _refuses(action: Callable[[], object]) -> bool:
    with suppress(InputError):
        action()
        return False
    return True


def _survives_storage(store: Store, result: Result) -> bool:
    stored = store.save(result)
    return store.save(store.load(stored)) == stored


def _source_checks(source: Source, sample: Recording, store: Store) -> Iterator[Check]:
    def stored() -> Stored:
        return store.save_batches(_rebuilt(source).read(sample))

    def has_columns(batch: Batch) -> bool:
        return all(
            {*_SCHEMAS[name].names} <= {*rows.column_names} for name, rows in batch.tables.items() if name in _SCHEMAS
        )

    def copes_with(content: bytes) -> bool:
        """Rows or an InputError, and no other exception."""
        (path := store.folder / sample.name).write_bytes(content)
        source.recognises(Recording(path))
        with suppress(InputError):
            list(source.read(Recording(path)))
        return True

    def disowns_noise() -> bool:
        (path := store.folder / "noise.bin").write_bytes(noise)
        return not source.recognises(Recording(path))

    noise, before = np.random.default_rng(0).bytes(4000), sample.read_bytes()
    yield "it recognises the sample", lambda: source.recognises(sample) >= 0.2
    yield "it does not claim random bytes", disowns_noise
    if source.gives:
        yield (
            f"it gives a table {source.gives!r}, which survives storage",
            lambda: len(store.load(stored()).bulk[source.gives]),
        )
        yield "its tables have the canonical columns", lambda: all(map(has_columns, source.read(sample)))
        yield "reading twice gives the same", lambda: stored() == stored()
    yield "it can describe the sample", lambda: source.describe(sample).values
    yield "it leaves the file untouched", lambda: sample.read_bytes() == before
    yield "an empty file gives rows or an InputError", lambda: copes_with(b"")
    yield "random bytes give rows or an InputError", lambda: copes_with(noise)
    yield "a cut-off file gives rows or an InputError", lambda: copes_with(before[: len(before) // 2])


def _featurizer_checks(featurizer: Featurizer[Any], data: Dataset, store: Store) -> Iterator[Check]:
    def features(state: Result | None = None) -> Any:
        fresh = _rebuilt(featurizer)
        return fresh.transform(state or fresh.fit(data), data)

    def merges_exactly() -> bool:
        state, (rows, *_) = featurizer.fit(data), data.batches(featurizer.takes)
        once = featurizer.finish(state, featurizer.merge(featurizer.tally(state, rows), featurizer.tally(state, rows)))
        twice = Dataset.of([Batch({featurizer.takes: rows})] * 2)
        return bool(np.allclose(once.dense(), featurizer.transform(state, twice).dense()))

    def state_survives_storage() -> bool:
        reloaded = store.load(store.save(featurizer.fit(data)))
        return store.save(features(reloaded)) == store.save(features())

    def refuses_no_data() -> bool:
        return _refuses(lambda: featurizer.transform(featurizer.fit(Dataset([])), Dataset([])))

    yield "its matrix is finite", lambda: np.isfinite(features().dense()).all()
    yield "the same seed gives the same result", lambda: store.save(features()) == store.save(features())
    yield "merged tallies equal one pass", merges_exactly
    yield "its features survive storage", lambda: _survives_storage(store, features())
    yield "its state survives storage", state_survives_storage
    yield "no data is refused with an InputError", refuses_no_data


def _factorizer_checks(factorizer: Factorizer, store: Store) -> Iterator[Check]:
    k, random = factorizer.params.k, np.random.default_rng(0)
    size = max(30, 3 * k)
    matrix = random.random((size, size)) * (0.1 + (np.arange(size) % 3 == np.arange(size)[:, None] % 3))
    original = matrix.copy()

    def fit() -> Any:
        return _rebuilt(factorizer).fit(matrix)

    def keeps_promises() -> bool:
        found, promised = fit(), factorizer.promises
        factors = [m for m in (found.loadings, found.affinity, found.coefficients, found.basis) if m is not None]
        return (
            promised <= {"labels", "non_negative", "sums_to_one"}
            and ("labels" not in promised or (found.labels.shape == (size,) and set(found.labels) <= set(range(k))))
            and ("non_negative" not in promised or all(factor.min() >= -1e-9 for factor in factors))
            and ("sums_to_one" not in promised or np.allclose(found.coefficients.clip(0).sum(axis=1), 1))
        )

    def applies() -> bool:
        found = fit()
        return np.allclose(factorizer.apply(found, matrix), found.coefficients, atol=1e-6)

    def refuses(bad: Matrix) -> bool:
        return _refuses(lambda: factorizer.fit(bad))

    yield "the same seed gives the same result", lambda: store.save(fit()) == store.save(fit())
    yield "it leaves its input untouched", lambda: fit() and np.array_equal(matrix, original)
    yield "it reports a finite loss", lambda: np.isfinite(fit().loss)
    yield "it keeps its promises", keeps_promises
    if factorizer.can_apply:
        yield "applying the fit to the same rows gives its coefficients", applies
    yield "its result survives storage", lambda: _survives_storage(store, fit())
    yield "NaN is refused with an InputError", lambda: refuses(matrix * np.nan)
    yield "an empty matrix is refused with an InputError", lambda: refuses(np.zeros((0, 0)))
