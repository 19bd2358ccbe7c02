"""Discovering the installed plugins, and making them by name."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from typing import Any

import pluggy

from playfield import hookspecs
from playfield.errors import UsageError, explain, unknown
from playfield.interfaces import Analysis, Factorizer, Featurizer, Plugin, Section, Simulator, Source

INTERFACES: dict[str, type[Plugin]] = {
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
        except Exception:
            self._manager.unregister(module)
            raise
        for _, plugin in offered:
            holder = self.entries.setdefault((plugin.role, plugin.name), Entry(plugin, distribution, version))
            if holder.plugin is not plugin:
                self._report(
                    f"The {plugin.role} {plugin.name!r} of {distribution} is left out: "
                    f"{holder.distribution} already has that name."
                )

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


@cache
def installed() -> Catalog:
    return Catalog(metadata.entry_points(group="playfield"))
