"""How far the archetypes can be trusted: their stability under resampling, and the error against k."""

import numpy as np
import pyarrow as pa

from playfield import Result, Study
from playfield.words import listed
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.numerics.arrays import random_stream, relative_loss

MOST_ROWS = 5000  # in one refit
SAME_KIND = 0.5


def assess(study: Study, resamples: int, seed: int) -> Result:
    model, matrix, random = GuildModel(study), study.features.matrix, random_stream(seed, "archetype trust")
    count, k = matrix.shape[0], len(model.basis)

    def drawn(rows: np.typing.NDArray[np.int64]) -> np.typing.NDArray[np.float64]:
        return np.asarray(matrix[np.sort(rows)], np.float64)

    refits = (model.refit(drawn(random.integers(count, size=min(count, MOST_ROWS))), k=k) for _ in range(resamples))
    distances = np.array([model.matched(np.asarray(fit.basis))[1] for fit in refits])
    recurs = (distances < SAME_KIND).mean(axis=0)
    stability = pa.table({"archetype": model.numbers, "recurs": recurs, "distance": np.median(distances, axis=0)})

    some = random.permutation(count)[: MOST_ROWS * 4 // 3]
    held_out, fitted = (drawn(rows) for rows in np.split(some, [max(len(some) // 4, 1)]))
    errors = []
    for size in sorted({*range(1, min(max(12, k + 2), len(fitted), 16) + 1), k}):
        fit = model.refit(fitted, k=size)
        unseen = relative_loss(held_out, study.factorizer.apply(fit, held_out), np.asarray(fit.basis))
        errors.append({"k": size, "error": fit.loss**0.5, "held_out_error": unseen**0.5})

    shaky = [str(number) for number in model.numbers[recurs < 0.7]]
    finding = f"{k - len(shaky)} of the {k} archetypes recur in at least 70% of {resamples} resamples of the guilds."
    if shaky and len(shaky) < k:
        finding += f" Be wary of {listed(shaky, 9)}; a smaller k may be steadier."
    few = f"{count} guilds are few for {k} archetypes, so some stand for single guilds. Try a smaller --k."
    return Result(
        tables={"stability": stability, "errors": pa.Table.from_pylist(errors)},
        metrics={"stability": recurs.mean()},
        findings=[finding],
        warnings=[few] if count < 10 * k else [],
    )
