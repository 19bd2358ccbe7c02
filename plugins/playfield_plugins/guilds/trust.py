"""How far the archetypes can be trusted: whether they recur, and the error against k."""

import numpy as np
import pyarrow as pa

from playfield import Finding, Result, Study
from playfield.words import counted, listed
from playfield_plugins.guilds.how_many import GUILDS_FOR_EACH
from playfield_plugins.guilds.inference import LEVEL
from playfield_plugins.guilds.likeness import Likeness, likeness
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.numerics.arrays import Floats, random_stream, relative_loss
from playfield_plugins.numerics.recurrence import MOST_ROWS, RECURS, recurrence, refit

_MOST_HELD_OUT = 4000


def assess(study: Study, resamples: int, seed: int) -> Result:
    model, random = GuildModel(study), random_stream(seed, "held-out guilds")
    matrix, count, k = study.features.matrix, len(model.analysed), len(model.basis)
    recurs, distance = recurrence(matrix, model.basis, model.coefficients, study.factorizer, resamples, seed)
    stability = pa.table({"archetype": model.numbers, "recurs": recurs, "distance": distance})
    few = f"{count} guilds are few for {k} archetypes, so some may stand for single guilds. Try --k auto."
    return Result(
        tables={"stability": stability, "errors": _errors_against_k(model, random)},
        metrics={"stability": recurs.mean()},
        findings=[_finding(model, recurs, resamples, likeness(model, random))],
        warnings=[few] if count < GUILDS_FOR_EACH * k and k > 2 and recurs.min() < RECURS else [],
    )


def _errors_against_k(model: GuildModel, random: np.random.Generator) -> pa.Table:
    matrix, k, errors = model.study.features.matrix, len(model.basis), []
    some, held = random.permutation(len(matrix)), min(max(len(matrix) // 4, 1), _MOST_HELD_OUT)
    parts = some[:held], some[held : held + MOST_ROWS]
    held_out, fitted = (np.asarray(matrix[np.sort(rows)], np.float64) for rows in parts)
    for size in sorted({*range(1, min(max(12, k + 2), len(fitted), 16) + 1), k}):
        fit = refit(model.study.factorizer, fitted, size)
        unseen = relative_loss(held_out, model.study.factorizer.apply(fit, held_out), np.asarray(fit.basis))
        errors.append({"k": size, "error": fit.loss**0.5, "held_out_error": unseen**0.5})
    return pa.Table.from_pylist(errors)


def _finding(model: GuildModel, recurs: Floats, resamples: int, alike: Likeness | None) -> Finding:
    """Noise has ends that recur too, so guilds must also differ by more than chance."""
    k, shaky = len(recurs), [str(number) for number in model.numbers[recurs < RECURS]]
    recurring = (
        f"{k - len(shaky)} of the {counted(k, 'archetype')} recur in at least {RECURS:.0%} of {resamples} resamples"
    )
    if alike is None:
        remedy = "More characters in each guild" if len(model.members.guild) else "--set min_size=2, which reads names,"
        sentence = f"{recurring}, but whether guilds differ by more than chance is untested. {remedy} would settle it."
        return Finding(sentence, "archetype", False, "Untested: too few guild-mates are known by name.")
    evidence = (
        f"Against shuffling {alike.members:,} characters among their realm's guilds: a guild explains "
        f"{alike.explained:.0%} more of their levels, p = {alike.p_value:.2g}. {recurring} of the guilds."
    )
    if alike.p_value > LEVEL:
        sentence = (
            "No kinds of guild could be shown: guild-mates are no nearer in level than characters drawn at random, so "
            "the archetypes may be only the extremes of chance. More guilds and characters would settle it."
        )
        return Finding(sentence, "archetype", False, evidence)
    if k - len(shaky) < 2:
        sentence = (
            f"Guilds differ by more than chance, but these archetypes could not be shown to be their kinds: "
            f"{recurring}. More guilds, or --k auto, would settle it."
        )
        return Finding(sentence, "archetype", False, evidence)
    wary = f" Be wary of {listed(shaky, 9)}; --k auto looks for a k at which all recur." if shaky else ""
    return Finding(f"Guilds differ by more than chance, and {recurring}.{wary}", "archetype", True, evidence)
