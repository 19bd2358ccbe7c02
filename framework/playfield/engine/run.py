"""A run in progress: its record in the registry, and the reuse or computing of each step."""

from __future__ import annotations

import logging
import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from playfield.engine.discretion import Discretion
from playfield.engine.helpers import Helpers
from playfield.engine.pseudonyms import Pseudonyms
from playfield.inputs import archives, scratch
from playfield.inputs.ahead import in_background
from playfield.model.errors import RegistryError, explain
from playfield.model.records import StepRecord, about
from playfield.model.results import Result
from playfield.plugin import keys
from playfield.plugin.catalog import installed
from playfield.plugin.code import code_hash
from playfield.plugin.interfaces import Plugin
from playfield.registry import liveness, upkeep
from playfield.registry.database import Database
from playfield.registry.journal import Journal
from playfield.registry.packing import as_json
from playfield.registry.store import Store, Stored

log = logging.getLogger("playfield")
_INTERRUPTED = ("crashed", "Interrupted.")


class Job(Protocol):
    def result(self) -> Any: ...


class Workers(Protocol):
    """Runs functions elsewhere. They get and give what can be pickled, and never open the database."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Job: ...


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a step's result."""

    kind: str
    plugin: Plugin
    parents: Sequence[str] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def key(self) -> str:
        return keys.step_key(self.kind, self.plugin, self.parents, self.facts)


class Run:
    """Made by `Run.start`."""

    def __init__(self, database: Database, reuse: bool) -> None:
        self.id = secrets.token_hex(6)
        self.reuse = reuse
        self.pseudonyms: Pseudonyms | None = None
        self.discretion: Discretion | None = None
        self.workers: Workers | None = None
        """Other processes to hand work to, if there are any."""
        self.helpers: Helpers | None = None
        """The run's own processes, if it has much to read and no workers. Only work that asks for it goes there."""
        self.database = database
        self.store = Store(database.folder)
        self.journal = Journal(database, self.store, self.id)
        self.steps: dict[str, StepRecord] = {}
        self.borrowed: dict[str, StepRecord] = {}
        """Steps of another run that this one builds on."""
        self.plugins: dict[str, Plugin] = {}
        self.loaded: dict[str, Any] = {}
        """What the steps of one part share, so that each need not load it again."""
        self.to_hash: dict[str, Callable[[], str]] = {}
        """What gives the SHA-256 of each large file, by the step that read it."""
        self._hashing: dict[str, Job] = {}
        self._warnings: dict[str, None] = {}

    @classmethod
    @contextmanager
    def start(
        cls, registry: Path, flow: str, parameters: Mapping[str, Any], prefect_run: str | None = None
    ) -> Iterator[Run]:
        """Record a run, and how it ends."""
        run = cls(Database(registry, create=True), parameters.get("reuse", True))
        if parameters.get("anonymise"):
            with run.database.writing():
                run.pseudonyms = Pseudonyms.kept_in(run.database.folder)
            run.discretion = Discretion(run.pseudonyms)
        with run._tidied_afterwards(), run.database.kept_open(), liveness.held(run.database, run.id):
            run.journal.begin(
                parameters.get("tags") or (),
                flow=flow,
                parameters=as_json(parameters),
                seed=parameters.get("seed"),
                versions=keys.versions(),
                prefect_run=prefect_run,
            )
            try:
                yield run
                run.finish_hashing()
            except BaseException as error:
                status, cause = ("failed", explain(error)) if isinstance(error, Exception) else _INTERRUPTED
                with suppress(RegistryError):  # the first error is the one to show
                    run.journal.end(status, error=cause, warnings=run.warnings)
                raise
            finally:
                if run.helpers:
                    run.helpers.stop()
            run.journal.end("completed", warnings=run.warnings)

    @contextmanager
    def _tidied_afterwards(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.store.close()
            archives.forget()
            with suppress(RegistryError, OSError):  # the first error is the one to show
                upkeep.tidy(self.database, after_failure=True)
            raise
        finally:
            scratch.remove_abandoned()  # the run's helpers have just been killed
        upkeep.tidy(self.database)
        upkeep.collect(self.database)

    def recipe(self, kind: str, plugin: Plugin, parents: Sequence[str] = (), **facts: Any) -> Recipe:
        """Without reuse, steps get keys of their own, so that earlier results stay as they are."""
        return Recipe(kind, plugin, parents, facts if self.reuse else facts | {"run": self.id})

    def start_hashing(self) -> None:
        self._hashing |= {step: in_background(work) for step, work in self.to_hash.items()}
        self.to_hash.clear()

    def finish_hashing(self) -> None:
        self.start_hashing()
        while self._hashing:
            step, job = self._hashing.popitem()
            self.journal.add_sha256(step, job.result())

    @property
    def warnings(self) -> list[str]:
        return list(self._warnings)

    def warn(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings[message] = None
            log.warning("%s", message)

    def step(self, recipe: Recipe, compute: Callable[[], Result], part: Mapping[str, Any]) -> str:
        """Reuse or compute a step, record it, and give its key."""
        return self.stored_step(recipe, lambda: self.store.save(compute()), part)

    def stored_step(self, recipe: Recipe, save: Callable[[], Stored], part: Mapping[str, Any]) -> str:
        """The same, for a step that stores its own result."""
        if stored := self.reusable(recipe):
            return self.record(recipe, stored, part, seconds=None)
        started = time.perf_counter()
        stored = save()
        return self.record(recipe, stored, part, time.perf_counter() - started)

    def reusable(self, recipe: Recipe) -> Stored | None:
        stored = self.journal.finished_step(recipe.key)
        if stored and not all(map(self.store.is_sound, stored.files.values())):
            self.warn(f"A stored result of {recipe.plugin.name} was missing or damaged, and is made again.")
            return None
        return stored

    def record(self, recipe: Recipe, stored: Stored, part: Mapping[str, Any], seconds: float | None) -> str:
        """Record a finished step. `seconds` is None for one that was reused."""
        plugin = recipe.plugin
        if recipe.key in self.steps and self.steps[recipe.key].part == part:
            return recipe.key
        entry = installed().entries.get((plugin.role, plugin.name))
        if self.discretion and entry and not entry.distribution_version:  # it would be the name of a plugin file
            entry = None
        parameters = self.discretion.parameters(plugin) if self.discretion else plugin.params.model_dump(mode="json")
        cites = [*dict.fromkeys([*plugin.cites, *stored.details.get("cites", ())])]
        self.plugins[recipe.key] = plugin
        self.steps[recipe.key] = StepRecord(
            key=recipe.key,
            kind=recipe.kind,
            plugin=plugin.name,
            plugin_version=plugin.version,
            distribution=f"{entry.distribution} {entry.distribution_version}" if entry else "",
            code_hash=code_hash(type(plugin)),
            parameters=parameters,
            facts=recipe.facts,
            details={**stored.details, "method": _method(plugin, parameters), "cites": cites},
            seconds=seconds or 0.0,
            made_by=self.id,
            parents=recipe.parents,
            files=stored.files,
            part=part,
            reused=seconds is None,
        )
        self.journal.add_step(self.steps[recipe.key])
        if recipe.kind != "read":  # those wait until all files are read, since many may say the same
            for message in stored.details.get("warnings", ()):
                self.warn(about(part, message))
        return recipe.key

    def stored(self, key: str) -> Stored:
        step = self.steps.get(key) or self.borrowed[key]
        return Stored(step.files, step.details)

    def result(self, key: str) -> Any:
        return self.store.load(self.stored(key), self.loaded)


def _method(plugin: Plugin, params: Mapping[str, Any]) -> str:
    """A plugin that has no sentence of its own for the methods paragraph gets a plain one."""
    if plugin.method or plugin.role not in ("featurizer", "factorizer"):
        return plugin.method.format_map(params)
    settings = ", ".join(f"{name} = {value}" for name, value in params.items())
    applied = f"The {plugin.role} {plugin.name} {plugin.version} was applied"
    return f"{applied} with {settings}." if settings else f"{applied}."
