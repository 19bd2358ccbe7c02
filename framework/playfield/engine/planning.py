"""From a workflow and its options to plugins that are made and known to fit together. No file is read yet."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from playfield.inputs.frames import with_files_for_tables
from playfield.inputs.recordings import Paths
from playfield.model.errors import UsageError
from playfield.model.params import validated
from playfield.model.records import StepRecord, main_fit
from playfield.plugin.catalog import installed
from playfield.plugin.interfaces import Analysis, Factorizer, Featurizer, Preparer, Source
from playfield.plugin.needs import check_pairing, in_order
from playfield.plugin.settings import Settings
from playfield.plugin.workflow import Plan, RunOptions, Use, Workflow
from playfield.registry.database import folder_of, registry_path
from playfield.registry.queries import Queries

Labels = Mapping[str, Any]  # what sets one point of a sweep apart


@dataclass(frozen=True, kw_only=True)
class Lineup:
    """The plugins that each part of the data goes through."""

    featurizer: Featurizer[Any]
    factorizers: Sequence[tuple[Factorizer, Labels]]
    analyses: Sequence[Analysis]
    labels: Labels = field(default_factory=dict)
    for_each_fit: Sequence[Analysis] = ()
    chooser: Analysis | None = None
    candidates: Sequence[Factorizer] = ()
    reference: Featurizer[Any] | None = None
    stored: Sequence[StepRecord] = ()
    """The steps of the run whose fit is applied, if any."""

    @property
    def preparers(self) -> list[Preparer]:
        users: list[Featurizer[Any] | Analysis] = [self.featurizer, *self.analyses, *self.for_each_fit]
        return [kind() for kind in dict.fromkeys(user.preparer for user in users) if kind]


@dataclass(frozen=True, kw_only=True)
class Assignment:
    """All that a run is asked to do."""

    flow: str
    own_parameters: Mapping[str, Any]
    options: RunOptions
    files: Sequence[Path]
    sources: Sequence[Source]
    lineups: Sequence[Lineup]
    """One, or one for each point of a sweep."""
    only: str | None = None
    sets: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    reference: Sequence[Path] = ()
    context: Mapping[str, Sequence[Path]] = field(default_factory=dict)

    @property
    def featurizer(self) -> Featurizer[Any]:
        """All lineups take the same kind of data and split it alike, so any featurizer can speak for them."""
        return self.lineups[0].featurizer

    @property
    def recordings(self) -> list[Path]:
        """The files to study, with those of the sets."""
        return [*self.files, *(path for paths in self.sets.values() for path in paths)]

    @property
    def parameters(self) -> dict[str, Any]:
        """What is recorded, so that the run can be repeated from any folder."""
        given = {**self.own_parameters, **self.options.model_dump(include=self.options.model_fields_set - {"registry"})}
        return {name: _absolute(value) for name, value in given.items()}


def plan_workflow(name: str, arguments: Mapping[str, Any]) -> Assignment:
    """`arguments` are `files`, the workflow's own options, and those that every study takes."""
    options, own = run_options(name, arguments)
    files = listed_paths(own.pop("files"))
    return assign(installed().create("workflow", name, **own), files, options)


def run_options(flow: str, arguments: Mapping[str, Any]) -> tuple[RunOptions, dict[str, Any]]:
    """The options that every study takes, with their plugin files loaded; and the other arguments."""
    shared = {name: value for name, value in arguments.items() if name in RunOptions.model_fields}
    options = validated(RunOptions, shared, flow)
    installed().load_files(options.plugins or ())
    if options.from_run:
        options = options.model_copy(update={"from_run": Queries(options.registry).run(options.from_run).id})
    own = {name: value for name, value in arguments.items() if name not in shared}
    return options, with_files_for_tables(own, folder_of(registry_path(options.registry)) / "inputs")


def assign(workflow: Workflow, files: Sequence[Path], options: RunOptions, more: Sequence[Use] = ()) -> Assignment:
    """`more` are analyses to add, besides those that the options name."""
    plan, settings = workflow.plan(), Settings(options.settings, workflow.params.seed)
    added = [*more, *map(Use, options.analysis)]
    lineup, sources = _line_up(plan, added, settings), settings.sources(plan.sources)
    settings.check_all_taken()
    if options.from_run:
        lineup = _with_stored_fit(lineup, Queries(options.registry).steps(options.from_run), options.from_run)
    return Assignment(
        flow=workflow.name,
        own_parameters={"files": files, **workflow.params.model_dump()},
        options=options,
        files=files,
        sources=sources,
        lineups=[checked(lineup)],
        only=plan.only,
        context={kind: listed_paths(paths) for kind, paths in plan.context.items()},
        sets={name: listed_paths(paths) for name, paths in plan.sets.items()},
        reference=listed_paths(plan.reference[0]) if plan.reference else (),
    )


def checked(lineup: Lineup) -> Lineup:
    """With its analyses in an order that meets their needs."""
    featurizer, factorizers = lineup.featurizer, [factorizer for factorizer, _ in lineup.factorizers]
    for factorizer in [*factorizers, *lineup.candidates]:
        check_pairing(featurizer, factorizer)
    in_order([lineup.chooser] if lineup.chooser else [], featurizer, lineup.candidates)
    return replace(
        lineup,
        analyses=in_order(lineup.analyses, featurizer, factorizers),
        for_each_fit=in_order(lineup.for_each_fit, featurizer, factorizers),
    )


def listed_paths(paths: Paths) -> list[Path]:
    try:
        return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    except TypeError:
        raise UsageError(f"Give the files as a path or a list of paths, not as {type(paths).__name__}.") from None


def _line_up(plan: Plan, added: Sequence[Use], settings: Settings) -> Lineup:
    analyses = [settings.make("analysis", use) for use in plan.analyses]
    for analysis in (settings.make("analysis", use) for use in added):
        if all(analysis.name != other.name for other in analyses):
            analyses.append(analysis)
    chooser, candidates = plan.choose_k or (None, ())
    return Lineup(
        featurizer=settings.make("featurizer", plan.featurizer),
        factorizers=[(settings.make("factorizer", use), {}) for use in plan.factorizers],
        analyses=analyses,
        chooser=settings.make("analysis", chooser) if chooser else None,
        candidates=[settings.make("factorizer", use) for use in candidates],
        reference=settings.make("featurizer", plan.reference[1]) if plan.reference else None,
    )


def _with_stored_fit(lineup: Lineup, steps: Sequence[StepRecord], run: str) -> Lineup:
    """The stored run's factorizer takes the place of those asked for, and its k is settled."""
    has_state = any(step.kind == "state" and step.plugin == lineup.featurizer.name for step in steps)
    if not has_state or not any(step.kind == "fit" for step in steps):
        raise UsageError(f"Run {run} holds no fit of {lineup.featurizer.name}, so it cannot be applied here.")
    fit = main_fit(steps)
    factorizer = installed().create("factorizer", fit.plugin, **fit.parameters)
    return replace(lineup, factorizers=[(factorizer, {})], chooser=None, candidates=(), stored=steps)


def _absolute(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_absolute, value))
    return value.expanduser().absolute() if isinstance(value, Path) else value
