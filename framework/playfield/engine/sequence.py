"""The one way through: read, prepare, split into parts, then for each part features, fits and analyses."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from playfield.engine import steps
from playfield.engine.accounting import Studied, draw_up_ledger
from playfield.engine.context_steps import labelled_reads, read_context, set_in_context
from playfield.engine.discretion import paths_left_out
from playfield.engine.disguise import disguised, note_bounds
from playfield.engine.parts import Part, split
from playfield.engine.planning import RunPlan, Variant
from playfield.engine.preparing import prepare
from playfield.engine.reading import read
from playfield.engine.run import Run
from playfield.inputs.recordings import find_recordings
from playfield.model.alongside import threads_lent
from playfield.model.errors import InputError
from playfield.model.records import about, part_title
from playfield.plugin.interfaces import Analysis, Featurizer, Overview
from playfield.registry.queries import Queries


def take_steps(run: Run, plan: RunPlan) -> None:
    """All but the report. A part with unusable data is left out with a warning, unless that leaves none."""
    start = run.executor.start if run.executor.is_threaded else None
    with threads_lent(start), paths_left_out(plan.paths) if run.pseudonyms else nullcontext():
        _take_steps(run, plan)


def _take_steps(run: Run, plan: RunPlan) -> None:
    if run.discretion:
        note_bounds(run.discretion, plan)
    context = read_context(run, plan.context, plan.sources, plan.options.strict)
    reads = _read(run, plan, plan.recordings, plan.options.strict)
    reads = labelled_reads(run, reads, context)
    references = _read(run, plan, plan.reference, strict=True) if plan.reference else []
    variants = disguised(run, plan, reads) if run.pseudonyms else plan.variants
    fallback = variants[0].fallback
    or_else = fallback.featurizer.takes if fallback else None
    parts = _prepared(run, plan, split(run, reads, plan.featurizer, plan.only, or_else))
    sets_in = cache(partial(_sets, run, plan))
    studied: list[Studied] = []
    failures = []
    for part in parts:
        in_context = set_in_context(part, context)
        try:
            for variant in variants:
                fitting = variant.fallback if part.falls_back and variant.fallback else variant
                labelled = replace(in_context, labels=variant.labels, sets=sets_in(fitting.featurizer.takes))
                own = _without_overviews(fitting) if len(parts) > 1 else fitting
                studied.append(Studied(labelled, _study(run, plan, own, labelled, references)))
        except InputError as error:
            failures.append(about(part.where, str(error)))
        run.loaded.clear()
    if len(failures) == len(parts):
        raise InputError(" ".join(failures))
    for failure in failures:
        run.warn(f"Left out {failure}")
    for variant in variants if len(parts) > 1 else ():
        _combine(run, variant, studied)
    draw_up_ledger(run, reads, plan.featurizer, studied)


def _without_overviews(variant: Variant) -> Variant:
    return replace(variant, analyses=[one for one in variant.analyses if not isinstance(one, Overview)])


def _combine(run: Run, variant: Variant, studied: Sequence[Studied]) -> None:
    parts = [one.steps for one in studied if one.part.labels == variant.labels and not one.part.falls_back]
    for overview in variant.analyses:
        if isinstance(overview, Overview) and parts:
            steps.combine(run, overview, parts, variant.labels)


def _read(run: Run, plan: RunPlan, paths: Sequence[Path], strict: bool) -> list[str]:
    return read(run, paths, plan.sources, plan.featurizer.takes, strict, list(plan.sets.values()))


def _prepared(run: Run, plan: RunPlan, parts: Sequence[Part]) -> list[Part]:
    """Each part with the prepared tables of its own files."""
    reads = list(dict.fromkeys(key for part in parts for key in part.reads))
    prepared: dict[str, list[str]] = {read: [] for read in reads}
    for preparer in plan.preparers:
        for key in prepare(run, preparer, reads):
            prepared[run.steps[key].parents[0]].append(key)
    return [replace(part, reads=[key for read in part.reads for key in (read, *prepared[read])]) for part in parts]


def _study(run: Run, plan: RunPlan, variant: Variant, part: Part, references: Sequence[str]) -> list[str]:
    """Gives the keys of the features and the analyses."""
    borrowed = steps.borrow(run, variant.stored, part) if variant.stored else None
    like = borrowed.state if borrowed else None
    if variant.reference and not borrowed:
        like = _reference_state(run, plan, variant.reference, part, references)
    state = steps.fit_state(run, variant.featurizer, part, like)
    features = steps.featurize(run, variant.featurizer, part, state)
    run.start_hashing()
    if borrowed:
        factorizer, _ = variant.factorizers[0]
        fits = [steps.apply_fit(run, factorizer, features, borrowed.fit)]
    else:
        fits = _fit(run, variant, part, features)
    earlier = borrowed.analyses if borrowed else ()
    analyses = _analyse(run, variant.analyses, part, [*(fits or [features]), *earlier])
    for fit, (_, labels) in zip(fits, variant.factorizers, strict=True):
        of_the_fit = replace(part, labels={**part.labels, **labels})
        analyses += _analyse(run, variant.for_each_fit, of_the_fit, [fit])
    return [features, *analyses]


def _fit(run: Run, variant: Variant, part: Part, features: str) -> list[str]:
    if variant.chooser is None:
        return steps.factorize(run, features, variant.factorizers)
    candidates = steps.factorize(run, features, [(candidate, {}) for candidate in variant.candidates])
    choice = steps.analyse(run, variant.chooser, part, candidates or [features])
    k = run.result(choice).values["k"]
    factorizers = []
    for factorizer, labels in variant.factorizers:
        has_own_k = "k" in factorizer.params.model_fields_set
        factorizers.append((factorizer if has_own_k else factorizer.with_params(k=k), labels))
    return steps.factorize(run, features, factorizers)


def _analyse(run: Run, analyses: Sequence[Analysis], part: Part, parents: Sequence[str]) -> list[str]:
    """Each analysis sees the fits, and the analyses before it."""
    done: list[str] = []
    for analysis in analyses:
        done.append(steps.analyse(run, analysis, part, [*parents, *done]))
    return done


def _sets(run: Run, plan: RunPlan, table: str) -> dict[str, list[str]]:
    return {name: _recordings_at(run, table, paths) for name, paths in plan.sets.items()}


def _recordings_at(run: Run, table: str, paths: Sequence[Path]) -> list[str]:
    """What the run calls them."""
    places = {(str(recording.path), recording.member) for recording, _ in find_recordings(paths)}
    inputs = Queries(run.database.path).inputs(run.id)
    reads = [item.step for item in inputs if item.step and (item.path, item.member) in places]
    return sorted(run.dataset(reads).distinct(table, "recording"))


def _reference_state(run: Run, plan: RunPlan, featurizer: Featurizer[Any], part: Part, reads: Sequence[str]) -> str:
    references = split(run, reads, featurizer)
    matching = [reference for reference in references if reference.where == part.where]
    if not matching:
        others = ", ".join(part_title(reference.where) for reference in references)
        raise InputError(f"The reference is of another {featurizer.split_by}: {others}.")
    (reference,) = _prepared(run, plan, matching)
    return steps.fit_state(run, featurizer, reference)
