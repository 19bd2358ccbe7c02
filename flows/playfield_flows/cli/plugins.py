"""The commands about plugins."""

import inspect
from typing import TYPE_CHECKING, Any

from playfield_flows.cli import terminal
from playfield_flows.cli.options import AsJson

if TYPE_CHECKING:
    from playfield.catalog import Entry


def plugins(as_json: AsJson = False) -> None:
    """List the installed plugins and their parameters."""
    from playfield.catalog import INTERFACES, installed

    roles = [interface.role for interface in INTERFACES.values()]
    found = sorted(map(_described, installed().entries.values()), key=lambda p: (roles.index(p["kind"]), p["name"]))
    if as_json:
        terminal.show_json(found)
        return
    for plugin in found:
        terminal.show(f"{plugin['kind']} {plugin['name']}  ({plugin['distribution']} {plugin['distribution_version']})")
        terminal.show(f"  {plugin['summary']}")
        for parameter in plugin["parameters"]:
            setting = f"{parameter['name']}={terminal.cell(parameter['default'])}"
            terminal.show(f"    {setting:22} {parameter['description']}".rstrip())
        terminal.show()


def _described(entry: "Entry") -> dict[str, Any]:
    plugin = entry.plugin
    return {
        "kind": plugin.role,
        "name": plugin.name,
        "version": plugin.version,
        "distribution": entry.distribution,
        "distribution_version": entry.distribution_version,
        "summary": inspect.cleandoc(plugin.__doc__ or "").partition("\n")[0],
        "takes": plugin.takes,
        "gives": plugin.gives,
        "parameters": [
            {
                "name": name,
                "default": None if field.is_required() else field.get_default(call_default_factory=True),
                "description": field.description or "",
            }
            for name, field in plugin.Params.model_fields.items()
        ],
    }
