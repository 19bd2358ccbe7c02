"""Discovering the installed plugins, and making them by name."""

import hashlib
import logging
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from playfield.model.errors import UsageError, explain, unknown
from playfield.plugin import hookspecs
from playfield.plugin.interfaces import Analysis, Factorizer, Featurizer, Plugin, Section, Simulator, Source
from playfield.plugin.keys import code_hash
from playfield.plugin.workflow import TAKEN_OPTIONS, Workflow

INTERFACES: dict[str, type[Plugin]] = {
    "playfield_workflows": Workflow,
    "playfield_sources": Source,
    "playfield_featurizers": Featurizer,
    "playfield_factorizers": Factorizer,
    "playfield_analyses": Analysis,
    "playfield_simulators": Simulator,
    "playfield_sections": Section,
}
log = logging.getLogger("playfield")


@dataclass(frozen=True)
class Entry:
    plugin: type[Plugin]
    distribution: str
    distribution_version: str


class Catalog:
    """The usable plugins. One that is broken or whose name is taken is reported and left out."""

    def __init__(self, entry_points: Iterable[metadata.EntryPoint] = ()) -> None:
        self._manager = pluggy.PluginManager("playfield")
        self._manager.add_hookspecs(hookspecs)
        self.entries: dict[tuple[str, str], Entry] = {}
        self.problems: list[str] = []
        self._files: dict[Path, str] = {}
        origin_of = cache(lambda dist: (dist.name, dist.version))
        # Playfield's own come first, so that installing a package never changes what a name means.
        origins = [(*origin_of(point.dist), point) for point in entry_points]
        for distribution, version, point in sorted(origins, key=lambda o: (o[0] != "playfield", o[0])):
            try:
                self.register(point.load(), distribution, version)
            except (Exception, SystemExit) as error:
                self._report(f"The plugin {point.name} of {distribution} failed to load: {explain(error)}")

    def register(self, module: object, distribution: str, version: str) -> None:
        """Add what a module's hooks offer."""
        others = self._manager.get_plugins()
        self._manager.register(module, name=f"{distribution}:{len(others)}")
        try:
            self._manager.check_pending()
            offered = [
                (interface, plugin)
                for hook, interface in INTERFACES.items()
                for plugins in self._manager.subset_hook_caller(hook, others)()
                for plugin in plugins
            ]
            for interface, plugin in offered:
                if not (isinstance(plugin, type) and issubclass(plugin, interface)):
                    raise TypeError(f"{plugin!r} is not a subclass of playfield.{interface.__name__}")
                if missing := [*plugin.__abstractmethods__, *({"name"} - set(dir(plugin)))]:
                    raise TypeError(f"{plugin.__name__} lacks {', '.join(sorted(missing))}")
                if interface is Workflow and (taken := TAKEN_OPTIONS & {*plugin.Params.model_fields}):
                    raise TypeError(f"every workflow has the option {min(taken)} already, so {plugin.name} cannot")
        except Exception:
            self._manager.unregister(module)
            raise
        for _, plugin in offered:
            if distribution != "playfield":
                code_hash(plugin)  # now, while its files are still those that were loaded
            holder = self.entries.setdefault((plugin.role, plugin.name), Entry(plugin, distribution, version))
            if holder.plugin is not plugin:
                self._report(
                    f"The {plugin.role} {plugin.name!r} of {distribution} is left out: "
                    f"{holder.distribution} already has that name."
                )

    def load_files(self, paths: Iterable[str | Path]) -> None:
        """Add plugins that are single files, or load them anew if they have been edited."""
        for path in (Path(path).resolve() for path in paths):
            try:
                code = path.read_bytes()
                name = f"playfield_file_{hashlib.sha256(code).hexdigest()[:16]}"
                if self._files.get(path) != name:
                    self.entries = {
                        key: entry
                        for key, entry in self.entries.items()
                        if entry.plugin.__module__ != self._files.get(path)
                    }
                    self.register(_run_as_module(code, path, name), path.name, "")
                    self._files[path] = name
            except (Exception, SystemExit) as error:
                raise UsageError(f"The plugin {path.name} failed to load: {explain(error)}") from error

    def all(self, role: str) -> list[type[Any]]:
        return [entry.plugin for entry in self.entries.values() if entry.plugin.role == role]

    def get(self, role: str, name: str) -> type[Any]:
        if (role, name) not in self.entries:
            raise UsageError(unknown(role, name, [plugin.name for plugin in self.all(role)]))
        return self.entries[role, name].plugin

    def create(self, role: str, name: str, /, **params: Any) -> Any:
        return self.get(role, name)(**params)

    def _report(self, problem: str) -> None:
        self.problems.append(problem)
        log.warning("%s", problem)


def _run_as_module(code: bytes, path: Path, name: str) -> ModuleType:
    """A file with no hooks offers every plugin class that it defines."""
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    exec(compile(code, path, "exec"), vars(module))
    if not any(hasattr(module, hook) for hook in INTERFACES):
        own = [item for item in vars(module).values() if isinstance(item, type) and item.__module__ == name]
        if not (own := [item for item in own if issubclass(item, Plugin) and "name" in vars(item)]):
            raise TypeError("it defines no plugin class with a name")
        for hook, interface in INTERFACES.items():
            offered = [item for item in own if issubclass(item, interface)]
            setattr(module, hook, hookspecs.hookimpl(lambda offered=offered: offered))
    return module


@cache
def installed() -> Catalog:
    return Catalog(metadata.entry_points(group="playfield"))
