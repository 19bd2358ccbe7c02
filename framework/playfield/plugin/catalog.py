"""Discovering the installed plugins, and making them by name."""

import hashlib
import importlib
import logging
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from playfield.model.errors import UsageError, explain, unknown
from playfield.plugin import hookspecs
from playfield.plugin.code import code_of, present_code
from playfield.plugin.interfaces import Analysis, Factorizer, Featurizer, Plugin, Section, Simulator, Source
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
FILE_MODULE_PREFIX = "playfield_file_"

log = logging.getLogger("playfield")


@dataclass(frozen=True)
class Entry:
    plugin: type[Plugin]
    distribution: str
    distribution_version: str


@dataclass(frozen=True)
class _LoadedFile:
    module: str
    plugins: list[type[Plugin]]

    def has_edited_helpers(self) -> bool:
        return any(present_code(plugin).helpers != code_of(plugin).helpers for plugin in self.plugins)

    def forget_helpers(self) -> None:
        """So that they are imported anew. Compiled modules cannot be."""
        helpers = {name for plugin in self.plugins for name in code_of(plugin).helpers}
        for name in [name for name in sys.modules if name.partition(".")[0] in helpers]:
            file = getattr(sys.modules[name], "__file__", None)
            if file is None or file.endswith(".py"):
                del sys.modules[name]
        importlib.invalidate_caches()


class Catalog:
    """The usable plugins. One that is broken or whose name is taken is reported and left out."""

    def __init__(self, entry_points: Iterable[metadata.EntryPoint] = ()) -> None:
        self._manager = pluggy.PluginManager("playfield")
        self._manager.add_hookspecs(hookspecs)
        self.entries: dict[tuple[str, str], Entry] = {}
        self.problems: list[str] = []
        self._files: dict[Path, _LoadedFile] = {}
        self._packages: set[tuple[str, str]] = set()  # each with a distribution that has an entry point in it
        origin_of = cache(lambda dist: (dist.name, dist.version))
        # Playfield's own come first, so that installing a package never changes what a name means.
        origins = [(*origin_of(point.dist), point) for point in entry_points]
        for distribution, version, point in sorted(origins, key=lambda o: (o[0] != "playfield", o[0])):
            self._packages.add((point.module.partition(".")[0], distribution))
            try:
                self.register(point.load(), distribution, version)
            except (Exception, SystemExit) as error:
                self._report(f"The plugin {point.name} of {distribution} failed to load: {explain(error)}")

    def register(self, module: object, distribution: str, version: str) -> list[type[Plugin]]:
        """Add what a module's hooks offer, and give those that were new."""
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
                _check(plugin, interface)
        except Exception:
            self._manager.unregister(module)
            raise
        added = []
        for _, plugin in offered:
            if distribution != "playfield":
                code_of(plugin)  # now, while its files are still those that were loaded
            if (plugin.role, plugin.name) not in self.entries:
                added.append(plugin)
            holder = self.entries.setdefault((plugin.role, plugin.name), Entry(plugin, distribution, version))
            if holder.plugin is not plugin:
                self._report(
                    f"The {plugin.role} {plugin.name!r} of {distribution} is left out: "
                    f"{holder.distribution} already has that name."
                )
        return added

    def load_files(self, paths: Iterable[str | Path]) -> None:
        """Add plugins that are single files, or load them anew if they or the modules that they import were edited."""
        for path in [path for path, loaded in self._files.items() if loaded.has_edited_helpers()]:
            self._files[path].forget_helpers()
            self._unload(path)
        for path in (Path(path).resolve() for path in paths):
            try:
                code = path.read_bytes()
                name = f"{FILE_MODULE_PREFIX}{hashlib.sha256(code).hexdigest()[:16]}"
                if path in self._files and self._files[path].module != name:
                    self._unload(path)
                if path not in self._files:
                    plugins = self.register(_run_as_module(code, path, name), path.name, "")
                    self._files[path] = _LoadedFile(name, plugins)
            except (Exception, SystemExit) as error:
                raise UsageError(f"The plugin {path.name} failed to load: {explain(error)}") from error

    @property
    def hook(self) -> pluggy.HookRelay:
        return self._manager.hook

    def distributions_of(self, packages: Collection[str]) -> set[str]:
        """Those that offer plugins from any of these top-level packages."""
        return {distribution for package, distribution in self._packages if package in packages}

    def all(self, role: str) -> list[type[Any]]:
        return [entry.plugin for entry in self.entries.values() if entry.plugin.role == role]

    def get(self, role: str, name: str) -> type[Any]:
        if (role, name) not in self.entries:
            raise UsageError(unknown(role, name, [plugin.name for plugin in self.all(role)]))
        return self.entries[role, name].plugin

    def create(self, role: str, name: str, /, **params: Any) -> Any:
        return self.get(role, name)(**params)

    def _unload(self, path: Path) -> None:
        for plugin in self._files.pop(path).plugins:
            del self.entries[plugin.role, plugin.name]

    def _report(self, problem: str) -> None:
        self.problems.append(problem)
        log.warning("%s", problem)


def _check(plugin: object, interface: type[Plugin]) -> None:
    if not (isinstance(plugin, type) and issubclass(plugin, interface)):
        raise TypeError(f"{plugin!r} is not a subclass of playfield.{interface.__name__}")
    missing = set(plugin.__abstractmethods__) | ({"name"} - set(dir(plugin)))
    if missing:
        raise TypeError(f"{plugin.__name__} lacks {', '.join(sorted(missing))}")
    taken = TAKEN_OPTIONS.intersection(plugin.Params.model_fields)
    if interface is Workflow and taken:
        raise TypeError(f"every workflow has the option {min(taken)} already, so {plugin.name} cannot")


def _run_as_module(code: bytes, path: Path, name: str) -> ModuleType:
    """A file with no hooks offers every plugin class that it defines. Like a script, it may import those beside it."""
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    exec(compile(code, path, "exec"), vars(module))
    if not any(hasattr(module, hook) for hook in INTERFACES):
        own = [item for item in vars(module).values() if isinstance(item, type) and item.__module__ == name]
        own = [item for item in own if issubclass(item, Plugin) and "name" in vars(item)]
        if not own:
            raise TypeError("it defines no plugin class with a name")
        for hook, interface in INTERFACES.items():
            offered = [item for item in own if issubclass(item, interface)]
            setattr(module, hook, hookspecs.hookimpl(lambda offered=offered: offered))
    return module


@cache
def installed() -> Catalog:
    return Catalog(metadata.entry_points(group="playfield"))
