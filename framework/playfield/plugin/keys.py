"""Content keys: a step is reused only if everything that could change its result is the same."""

import hashlib
import json
import platform
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from playfield.plugin import libraries
from playfield.plugin.catalog import installed
from playfield.plugin.code import code_hash, code_of
from playfield.plugin.interfaces import Plugin


def step_key(kind: str, plugin: Plugin, parents: Sequence[str], facts: Mapping[str, Any]) -> str:
    """`facts` is what the step depends on besides its parents, such as a file's hash and name."""
    recipe = {
        "kind": kind,
        "plugin": [plugin.name, plugin.version, code_hash(type(plugin))],
        "params": plugin.params.model_dump(mode="json"),
        "parents": list(parents),
        "facts": facts,
        "python": platform.python_version(),
        "libraries": library_versions(type(plugin)),
    }
    return hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()


@cache
def library_versions(plugin: type[Plugin]) -> dict[str, str]:
    """Of all that the plugin imports or that its distribution declares, and of all that those depend on."""
    code = code_of(plugin)
    declaring = {"playfield", *installed().distributions_of(code.packages)}
    names: set[str] = set()
    for distribution in declaring:
        names |= libraries.all_dependencies(distribution, with_extras=True)
    for distribution in code.libraries:
        names |= libraries.all_dependencies(distribution, with_extras=False)
    return libraries.versions_of(names)


@cache
def versions() -> dict[str, str]:
    """What a run records: Python, Playfield, and the libraries that it uses directly."""
    own = {"python": platform.python_version()} | libraries.versions_of(["playfield"])
    return own | libraries.versions_of(libraries.direct_dependencies("playfield"))
