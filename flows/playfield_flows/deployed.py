"""Where Prefect finds a deployment's flow: under its workflow's name, then `+FILE` for each plugin file, URL-quoted.

Nothing else has a plain name here, since a workflow might have the same.
"""

import typing as _typing


def __getattr__(entry: str) -> _typing.Any:
    from urllib.parse import unquote

    if entry.startswith("__"):
        raise AttributeError(entry)
    from playfield_flows import flow_for

    name, *plugins = map(unquote, entry.split("+"))
    return flow_for(name, plugins)
