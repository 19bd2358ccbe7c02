"""The one way through: read, split into parts, then for each part features, fits and analyses; and the report."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from playfield.engine import steps
from playfield.engine.accounting import Studied, draw_up_ledger
from playfield.engine.context_steps import labelled_reads, read_context, set_in_context
from playfield.engine.discretion import paths_left_out
from playfield.engine.disguise import disguised
from playfield.engine.planning import Assignment, Lineup
from playfield.engine.reading import read
from playfield.engine.run import Run
from playfield.inputs.recordings import find_recordings
from playfield.model.errors import InputError
from playfield.model.records import about, part_title
from playfield.plugin.interfaces import Analysis, Featurizer
from playfield.registry.queries import Queries

Step = TypeVar("Step", bound=Callable[..., Any])


@dataclass(frozen=True)
class Performance:
    run: Run
    assignment: Assignment
    as_task: Callable[[Any], Any] = lambda step: step
    """Wraps each step's function, for an orchestrator to watch."""

    def perform(self) -> Path:
        """Give the report's path."""
        self.compute()
        return self._task(steps.write_report)(self.run)

    def compute(self) -> None:
        job = self.assignment
        given = [*job.recordings, *job.reference, *(path for paths in job.context.values() for path in paths)]
        with paths_left_out(given) if self.run.pseudonyms else nullcontext():
            self._compute()

    def _compute(self) -> None:
        """A part with unusable data is left out with a warning, unless that leaves none."""
        run, job = self.run, self.assignment
        shelves = self._task(read_context)(run, job.context, job.sources, job.options.strict) if job.context else []
        reads = self._read(job.recordings, job.options.strict)
        reads = labelled_reads(run, reads, shelves)
        references = self._read(job.reference, strict=True) if job.reference else []
        lineups = disguised(run, job, reads) if run.pseudonyms else job.lineups
        parts, failures = steps.split(run, reads, job.featurizer, job.only), []
        sets = {name: self._recordings_at(paths) for name, paths in job.sets.items()}
        studied: list[Studied] = []
        for part in (set_in_context(part, shelves) for part in parts):
            try:
                for lineup in lineups:
                    labelled = replace(part, labels=lineup.labels, sets=sets)
                    studied.append(Studied(labelled, self._study(lineup, labelled, references)))
            except InputError as error:
                failures.append(about(part.where, str(error)))
            run.loaded.clear()
        if len(failures) == len(parts):
            raise InputError(" ".join(failures))
        for failure in failures:
            run.warn(f"Left out {failure}")
        self._task(draw_up_ledger)(run, reads, job.featurizer, studied)

    def _study(self, lineup: Lineup, part: steps.Part, references: Sequence[str]) -> list[str]:
        """Gives the keys of the features and the analyses."""
        run = self.run
        part = steps.prepared(run, part, lineup.preparers)
        borrowed = steps.borrow(run, lineup.stored, part) if lineup.stored else None
        like = borrowed.state if borrowed else None
        if lineup.reference and not borrowed:
            like = self._reference_state(lineup.reference, part, references)
        features = self._task(steps.featurize)(run, lineup.featurizer, part, like)
        run.start_hashing()  # until now, every core had work
        if borrowed:
            fits = [self._task(steps.apply_fit)(run, lineup.factorizers[0][0], features, borrowed.fit)]
        else:
            fits = self._fit(lineup, part, features)
        parents = [*(fits or [features]), *(borrowed.analyses if borrowed else ())]
        analyses = self._analyse(lineup.analyses, part, parents)
        for fit, (_, labels) in zip(fits, lineup.factorizers, strict=True):
            analyses += self._analyse(lineup.for_each_fit, replace(part, labels={**part.labels, **labels}), [fit])
        return [features, *analyses]

    def _fit(self, lineup: Lineup, part: steps.Part, features: str) -> list[str]:
        factorize, factorizers = self._task(steps.factorize), lineup.factorizers
        if lineup.chooser:
            candidates = factorize(self.run, features, [(candidate, {}) for candidate in lineup.candidates])
            choice = self._task(steps.analyse)(self.run, lineup.chooser, part, candidates or [features])
            k = self.run.result(choice).values["k"]
            factorizers = [
                (one if "k" in one.params.model_fields_set else one.with_params(k=k), labels)
                for one, labels in factorizers
            ]
        return factorize(self.run, features, factorizers)

    def _analyse(self, analyses: Sequence[Analysis], part: steps.Part, parents: Sequence[str]) -> list[str]:
        """Each analysis sees the fits, and the analyses before it."""
        done = list(parents)
        for analysis in analyses:
            done.append(self._task(steps.analyse)(self.run, analysis, part, tuple(done)))
        return done[len(parents) :]

    def _read(self, paths: Sequence[Path], strict: bool) -> list[str]:
        job = self.assignment
        return self._task(read)(self.run, paths, job.sources, job.featurizer.takes, strict, list(job.sets.values()))

    def _recordings_at(self, paths: Sequence[Path]) -> list[str]:
        """What the run calls them."""
        places = {(str(recording.path), recording.member) for recording, _ in find_recordings(paths)}
        inputs = Queries(self.run.database.path).inputs(self.run.id)
        reads = [item.step for item in inputs if item.step and (item.path, item.member) in places]
        return sorted(steps.dataset(self.run, reads, {}).distinct(self.assignment.featurizer.takes, "recording"))

    def _reference_state(self, featurizer: Featurizer[Any], part: steps.Part, reads: Sequence[str]) -> str:
        parts: Mapping[str, steps.Part] = {part_title(p.where): p for p in steps.split(self.run, reads, featurizer)}
        if part_title(part.where) not in parts:
            raise InputError(f"The reference is of another {featurizer.split_by}: {', '.join(parts)}.")
        reference = steps.prepared(self.run, parts[part_title(part.where)], self.assignment.lineups[0].preparers)
        return self._task(steps.fit_state)(self.run, featurizer, reference)

    def _task(self, step: Step) -> Step:
        task: Step = self.as_task(step)
        return task
