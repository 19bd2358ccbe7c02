"""Pipeline files: read, checked and turned into plans before any work starts."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from playfield import Analysis, Factorizer, Featurizer, InputError, Source, UsageError
from playfield.catalog import installed
from playfield.errors import unknown
from playfield.settings import check_pairing

_KEYS = ("files", "plugins", "map", "seeds", "source", "featurizer", "factorizer", "analysis")
Swept = dict[str, Any]


@dataclass(frozen=True)
class Sweep:
    sources: list[Source]
    featurizers: list[tuple[Featurizer[Any], Swept]]
    factorizers: list[tuple[Factorizer, Swept]]
    analyses: list[Analysis]

    @property
    def featurizer(self) -> Featurizer[Any]:
        return self.featurizers[0][0]


def load_recipe(path: Path) -> dict[str, Any]:
    """The file's content, with paths made absolute from its own folder."""
    try:
        data = path.read_bytes()
        recipe = tomllib.loads(data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from None
    except ValueError as error:
        raise UsageError(f"{path.name}: {error}") from None
    for key in (key for key in ("files", "plugins") if key in recipe):
        if not all(isinstance(name, str) for name in _listed(recipe[key])):
            raise UsageError(f"{path.name}: `{key}` must be a list of paths.")
        recipe[key] = [str(path.absolute().parent / Path(name).expanduser()) for name in _listed(recipe[key])]
    try:
        plan_pipeline(recipe)
    except UsageError as error:
        raise UsageError(f"{path.name}: {error}") from None
    return recipe


def plan_pipeline(recipe: Mapping[str, Any], plugins: Any = None, **_: Any) -> Sweep:
    if strange := [key for key in recipe if key not in _KEYS]:
        raise UsageError(unknown("key", strange[0], _KEYS))
    if missing := [key for key in ("files", "featurizer", "factorizer") if not recipe.get(key)]:
        raise UsageError(f"It needs `{missing[0]}`.")
    installed().load_files([*recipe.get("plugins", ()), *(plugins or ())])
    seeds = {"seed": _listed(recipe["seeds"])} if "seeds" in recipe else {}
    sources, analyses = ([made for made, _ in _made(role, recipe, {})] for role in ("source", "analysis"))
    sweep = Sweep(
        sources or [source() for source in installed().all("source")],
        list(_made("featurizer", recipe, {})),
        list(_made("factorizer", recipe, seeds)),
        analyses,
    )
    for featurizer, _swept in sweep.featurizers:
        if (featurizer.takes, featurizer.split_by) != (sweep.featurizer.takes, sweep.featurizer.split_by):
            raise UsageError("All featurizers must take the same kind of data.")
        for source in sources:
            check_pairing(source, featurizer)
        for factorizer, _swept in sweep.factorizers:
            check_pairing(featurizer, factorizer)
    return sweep


def _made(role: str, recipe: Mapping[str, Any], also: Swept) -> Iterator[tuple[Any, Swept]]:
    """Each plugin of this role, for each combination of its swept parameters."""
    entries = [{"name": entry} if isinstance(entry, str) else entry for entry in _listed(recipe.get(role, []))]
    for entry in entries:
        if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
            raise UsageError(f'Each {role} needs a name, as in name = "...".')
        sweep: Any = entry.get("sweep", {})
        if not isinstance(sweep, dict) or not all(map(_listed, (also | sweep).values())):
            raise UsageError(f"The sweep of {entry['name']} must give each parameter a list, as in sweep.k = [3, 5].")
        fixed, sweep = {key: value for key, value in entry.items() if key not in ("name", "sweep")}, also | sweep
        label = {role: entry["name"]} if len(entries) > 1 else {}
        if role == "factorizer":
            label = {"method": entry["name"]}
        for values in product(*map(_listed, sweep.values())):
            swept = dict(zip(sweep, values, strict=True))
            yield installed().create(role, entry["name"], **fixed | swept), label | swept


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
