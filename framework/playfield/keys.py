"""Content keys: a step is reused only if everything that could change its result is the same."""

import hashlib
import json
import platform
import secrets
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from playfield.interfaces import Plugin

NUMERICAL_LIBRARIES = ("numpy", "scipy", "numba", "pyarrow", "scikit-learn")
_OURS = ("playfield", "playfield_plugins")  # others are hashed for each class, so that reloading one is noticed


def step_key(kind: str, plugin: Plugin, parents: Sequence[str], facts: Mapping[str, Any]) -> str:
    """`facts` is what the step depends on besides its parents, such as a file's hash and name."""
    recipe = {
        "kind": kind,
        "plugin": [plugin.name, plugin.version, code_hash(type(plugin))],
        "params": plugin.params.model_dump(mode="json"),
        "parents": list(parents),
        "facts": facts,
        "libraries": {name: versions()[name] for name in NUMERICAL_LIBRARIES},
    }
    return hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()


@cache
def versions() -> dict[str, str]:
    names = ("playfield", *NUMERICAL_LIBRARIES, "prefect", "sqlalchemy", "plotly")
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in names}


@cache
def code_hash(plugin: type[Plugin]) -> str:
    """A hash of the whole packages that define the class and its bases, since it may call any of them."""
    packages = {base.__module__.partition(".")[0] for base in plugin.__mro__} - sys.stdlib_module_names
    return hashlib.sha256(
        " ".join(_package_hash(name, None if name in _OURS else plugin) for name in sorted(packages)).encode()
    ).hexdigest()


@cache
def _package_hash(name: str, _for_class: object) -> str:
    module = sys.modules.get(name)
    roots = [Path(root) for root in getattr(module, "__path__", [])]
    files = {path.relative_to(root).as_posix(): path for root in roots for path in root.rglob("*")}
    if not roots:
        files = {name: Path(getattr(module, "__file__", None) or "")}
    digest = hashlib.sha256()
    hashed = sorted(key for key, path in files.items() if path.is_file() and "__pycache__" not in key)
    for key in hashed:
        digest.update(key.encode() + hashlib.sha256(files[key].read_bytes()).digest())
    # Code typed into a notebook has no file to hash, so its results are never reused by another process.
    return digest.hexdigest() if hashed else secrets.token_hex()
