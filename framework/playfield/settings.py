"""Handing a user's `--set NAME=VALUE` settings to the plugins that declare them."""

from collections.abc import Mapping, Sequence
from typing import Any

from playfield.errors import UsageError, unknown
from playfield.interfaces import Plugin


def configure(plugins: Sequence[type[Plugin]], options: Mapping[str, Any], settings: Mapping[str, Any]) -> list[Any]:
    """Make each plugin, with those of a flow's options and the user's settings that it declares.

    `NAME` goes to every plugin that has such a parameter, and `PLUGIN.NAME` to one. A setting that
    nobody takes is a mistake; an option that nobody takes is not. Settings override options.
    """
    declared = {
        spelling
        for plugin in plugins
        for name in plugin.Params.model_fields
        for spelling in (name, f"{plugin.name}.{name}")
    }
    given = {}
    for spelling, value in settings.items():
        owner, dot, name = spelling.rpartition(".")
        normal = owner + dot + name.replace("-", "_")
        if normal not in declared:
            raise UsageError(unknown("parameter", spelling, [d for d in declared if ("." in d) == bool(dot)]))
        given[normal] = value

    def params_for(plugin: type[Plugin]) -> dict[str, Any]:
        params = {}
        for name in plugin.Params.model_fields:
            if options.get(name) is not None:
                params[name] = options[name]
            for spelling in (name, f"{plugin.name}.{name}"):
                if spelling in given:
                    params[name] = given[spelling]
        return params

    return [plugin(**params_for(plugin)) for plugin in plugins]


def check_pairing(giver: Plugin, taker: Plugin) -> None:
    """Refuse, before any work starts, to join two plugins that do not fit."""
    if taker.takes and giver.gives != taker.takes:
        raise UsageError(
            f"The {taker.role} {taker.name} takes {taker.takes}, but the {giver.role} {giver.name} gives {giver.gives}."
        )
