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

from playfield.plugin.interfaces import Plugin

NUMERICAL_LIBRARIES = ("numpy", "scipy", "numba", "pyarrow", "scikit-learn")
_LOOKS = (".css", ".html", ".js")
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
    """A hash of the whole packages that define the class and its bases, since it may call any of them.

    What only decides how a report looks counts for sections alone.
    """
    packages = {base.__module__.partition(".")[0] for base in plugin.__mro__} - sys.stdlib_module_names
    hashes = [
        f"{key} {digest}"
        for name in sorted(packages)
        for key, digest in _file_hashes(name, None if name in _OURS else plugin).items()
        if plugin.role == "section" or not _is_for_looks(name, key)
    ]
    return hashlib.sha256(" ".join(hashes).encode()).hexdigest()


def _is_for_looks(package: str, file: str) -> bool:
    return file.endswith(_LOOKS) or (package in _OURS and "report" in file.split("/"))


@cache
def _file_hashes(name: str, _for_class: object) -> dict[str, str]:
    module = sys.modules.get(name)
    roots = [Path(root) for root in getattr(module, "__path__", [])]
    files = {path.relative_to(root).as_posix(): path for root in roots for path in root.rglob("*")}
    if not roots:
        files = {name: Path(getattr(module, "__file__", None) or "")}
    hashed = sorted(key for key, path in files.items() if path.is_file() and "__pycache__" not in key)
    # Code typed into a notebook has no file to hash, so its results are never reused by another process.
    return {key: hashlib.sha256(files[key].read_bytes()).hexdigest() for key in hashed} or {name: secrets.token_hex()}
