"""All the code that a plugin may run: its packages, the modules that they import, and installed libraries."""

import hashlib
import importlib.util
import secrets
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from playfield.plugin.imports import imported_names
from playfield.plugin.interfaces import Plugin
from playfield.plugin.libraries import libraries_holding

# These are too large to search for imports at every start. Their distribution declares all that they use.
_OURS = ("playfield", "playfield_plugins")
_WITHOUT_EFFECT = {*sys.stdlib_module_names, "playfield_flows"}
_LOOKS = (".css", ".html", ".js")


@dataclass(frozen=True)
class Code:
    packages: dict[str, Mapping[str, str]] = field(default_factory=dict)
    """For each top-level module or package, the hash of each of its files."""
    libraries: set[str] = field(default_factory=set)
    """The distributions that it imports, which are known by their versions instead."""

    @property
    def helpers(self) -> dict[str, Mapping[str, str]]:
        """The packages that could be imported anew."""
        fixed = (*_OURS, "__main__")
        names = [name for name in self.packages if name not in fixed and not name.startswith("playfield_file_")]
        return {name: self.packages[name] for name in names}


@cache
def code_hash(plugin: type[Plugin]) -> str:
    """A hash of the plugin's code. What only decides how a report looks counts for sections alone."""
    hashes = [
        f"{file} {digest}"
        for name, files in sorted(code_of(plugin).packages.items())
        for file, digest in files.items()
        if plugin.role == "section" or not _is_for_looks(name, file)
    ]
    return hashlib.sha256(" ".join(hashes).encode(errors="replace")).hexdigest()


@cache
def code_of(plugin: type[Plugin]) -> Code:
    """As it was when this was first asked, which should be when it was loaded."""
    return present_code(plugin)


def present_code(plugin: type[Plugin]) -> Code:
    """As it is on the disk now. A package counts whole, since the plugin may call any of it."""
    code = Code()
    home = _top_level(plugin)
    waiting: list[tuple[str, Path | None]] = [(_top_level(base), None) for base in plugin.__mro__]
    while waiting:
        name, importers_folder = waiting.pop()
        if name in _WITHOUT_EFFECT or name in code.packages:
            continue
        if name in _OURS:
            code.packages[name] = _our_hashes(name)
            continue
        roots = _roots(name, importers_folder)
        holders = {root: frozenset() if name == home else libraries_holding(root) for root in roots}
        code.libraries.update(*holders.values())
        files = _files([root for root in roots if not holders[root]])
        if files:
            code.packages[name] = _hashes(files)
            waiting += _imports(files)
        elif not roots and importers_folder is None:
            # A class typed into a notebook has no file to hash, so its results are never reused by another process.
            code.packages[name] = {name: secrets.token_hex()}
    return code


def _top_level(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def _is_for_looks(package: str, file: str) -> bool:
    return file.endswith(_LOOKS) or (package in _OURS and "report" in file.split("/"))


@cache
def _our_hashes(name: str) -> dict[str, str]:
    return _hashes(_files(_roots(name, None)))


def _roots(name: str, importers_folder: Path | None) -> list[Path]:
    """Where Python finds the module. A plugin may put its own folder on the path later, so look there too."""
    roots = [Path(place).absolute() for place in _places(name) if place]
    if importers_folder:
        roots.append(importers_folder / f"{name}.py")
        roots.append(importers_folder / name)
    return [root for root in dict.fromkeys(roots) if root.exists()]


def _places(name: str) -> Sequence[str | None]:
    if name in sys.modules:
        module = sys.modules[name]
        return [*getattr(module, "__path__", [getattr(module, "__file__", None)])]
    spec = importlib.util.find_spec(name)
    if spec is None:
        return []
    return list(spec.submodule_search_locations) if spec.submodule_search_locations else [spec.origin]


def _files(roots: list[Path]) -> dict[str, Path]:
    """By names that stay the same when the code is moved. A folder that is no regular package may hold any data."""
    files = {}
    for number, root in enumerate(roots):
        if root.is_file():
            files[f"{number}{root.suffix}"] = root
            continue
        pattern = "*" if (root / "__init__.py").exists() else "*.py"
        for path in sorted(root.rglob(pattern)):
            name = path.relative_to(root).as_posix()
            if "__pycache__" not in name and path.is_file():
                files[f"{number}/{name}"] = path
    return files


def _hashes(files: Mapping[str, Path]) -> dict[str, str]:
    return {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in files.items()}


def _imports(files: Mapping[str, Path]) -> Iterator[tuple[str, Path]]:
    for path in files.values():
        if path.suffix == ".py":
            yield from ((name, path.parent) for name in sorted(imported_names(path.read_bytes())))
