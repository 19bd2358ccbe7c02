"""The installed libraries that code rests on, by their distributions' own metadata.

It is read as plain text, since parsing that of over a hundred distributions in full would slow every start.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

# By convention these hold the tools that a package is made with, which never run in a study.
_EXTRAS_OF_TOOLS = frozenset({"test", "tests", "lint", "dev", "doc", "docs", "benchmarks"})
_REQUIREMENT = re.compile(r"^Requires-Dist: *(?P<name>[\w.-]+) *(?:\[(?P<extras>[^]]*)\])?(?P<rest>.*)", re.MULTILINE)
_EXTRA_MARKER = re.compile(r"""extra *== *["']([^"']+)""")


@dataclass(frozen=True)
class _Requirement:
    name: str
    extras: frozenset[str]
    """Those that it asks of the required distribution."""
    only_for: frozenset[str]
    """The extras that it belongs to; none if it is always needed."""


@dataclass(frozen=True)
class _Installed:
    version: str
    requirements: tuple[_Requirement, ...]


def versions_of(names: Iterable[str]) -> dict[str, str]:
    """For those that are installed."""
    found = {name: _installed(name) for name in sorted(names)}
    return {name: installed.version for name, installed in found.items() if installed}


def direct_dependencies(distribution: str) -> set[str]:
    """With those of its optional extras."""
    return {requirement.name for requirement in _requirements(distribution, _optional_extras(distribution))}


@cache
def all_dependencies(distribution: str, with_extras: bool) -> frozenset[str]:
    """Itself, what it requires, what those require, and so on. Markers of platforms are not evaluated."""
    extras = _optional_extras(distribution) if with_extras else frozenset()
    waiting = [(_normal(distribution), extras)]
    seen = set(waiting)
    while waiting:
        required = {(one.name, one.extras) for one in _requirements(*waiting.pop())}
        waiting += required - seen
        seen |= required
    return frozenset(name for name, _ in seen)


@cache
def libraries_holding(root: Path) -> frozenset[str]:
    """The libraries that installed this top-level module or package, if their versions tell what is in it.

    That of a plugin does not, nor that of one installed from a folder or URL: those change under one version.
    """
    holders = [distribution for distribution, files in _contents(root.parent) if _lists(files, root)]
    if any(one.read_text("direct_url.json") or one.entry_points.select(group="playfield") for one in holders):
        return frozenset()
    return frozenset(_normal(_field(_headers(one), "Name")) for one in holders)


def _lists(files: str, root: Path) -> bool:
    return any(line in files for line in (f"\n{root.name}/", f"\n{root.name},", f"\n{root.stem}\n"))


@cache
def _contents(folder: Path) -> list[tuple[metadata.Distribution, str]]:
    """Each distribution there, with its list of files. A system's own packages list only their top-level names."""
    return [
        (one, "\n" + (one.read_text("RECORD") or one.read_text("top_level.txt") or ""))
        for one in metadata.distributions(path=[str(folder)])
    ]


def _optional_extras(distribution: str) -> frozenset[str]:
    installed = _installed(distribution)
    requirements = installed.requirements if installed else ()
    return frozenset(extra for one in requirements for extra in one.only_for) - _EXTRAS_OF_TOOLS


def _requirements(distribution: str, extras: frozenset[str]) -> Iterator[_Requirement]:
    installed = _installed(distribution)
    for requirement in installed.requirements if installed else ():
        if not requirement.only_for or requirement.only_for & extras:
            yield requirement


@cache
def _installed(name: str) -> _Installed | None:
    try:
        headers = _headers(metadata.distribution(name))
    except (metadata.PackageNotFoundError, ValueError):
        return None
    return _Installed(_field(headers, "Version"), tuple(map(_parsed, _REQUIREMENT.finditer(headers))))


def _parsed(line: re.Match[str]) -> _Requirement:
    extras = re.findall(r"[\w.-]+", line["extras"] or "")
    only_for = _EXTRA_MARKER.findall(line["rest"])
    return _Requirement(_normal(line["name"]), frozenset(map(_normal, extras)), frozenset(map(_normal, only_for)))


def _headers(distribution: metadata.Distribution) -> str:
    text = distribution.read_text("METADATA") or distribution.read_text("PKG-INFO") or ""
    return text.partition("\n\n")[0]


def _field(headers: str, name: str) -> str:
    found = re.search(rf"^{name}: *(.*)", headers, re.MULTILINE)
    return found[1] if found else ""


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
