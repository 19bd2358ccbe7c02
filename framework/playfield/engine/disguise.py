"""Users give real names in their options, but the data of an anonymised run holds only stand-ins."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from playfield.engine import steps
from playfield.engine.planning import Lineup
from playfield.engine.pseudonyms import KEPT, KINDS, naming_columns
from playfield.engine.run import Run
from playfield.model.errors import UsageError
from playfield.model.records import table_names
from playfield.plugin.interfaces import Plugin

_KIND_IN_PARAMETER = KINDS | {f"{column}s": kind for column, kind in KINDS.items()} | {"aliases": "Player"}


def disguised(run: Run, lineups: Sequence[Lineup], reads: Sequence[str]) -> list[Lineup]:
    """A parameter holds names if it is called after a column of them. Elsewhere, a name is one that the data has."""
    texts: set[str] = set()
    for plugin in (plugin for lineup in lineups for plugin in _plugins(lineup)):
        _with_texts(
            plugin.params.model_dump(exclude_defaults=True),
            lambda text: texts.update([text, text.partition("=")[2].strip()]),
        )
    found = _names_among(texts, run, reads)

    def if_found(text: str) -> str:
        column, _, value = text.partition("=")  # as in a filter
        return found.get(text) or (f"{column}={found[value.strip()]}" if value.strip() in found else text)

    def hidden(name: str, value: Any) -> Any:
        assert run.pseudonyms
        kind, stand_in = _KIND_IN_PARAMETER.get(name), run.pseudonyms.of
        return _with_texts(value, lambda text: stand_in(kind, text) if kind else if_found(text))

    def disguise(plugin: Any) -> Any:
        for name, value in plugin.params.model_dump(exclude_defaults=True).items() if plugin else ():
            with suppress(UsageError):  # a keyword that happens to be somebody's name too
                plugin = plugin.with_params(**{name: hidden(name, value)})
        return plugin

    def labels(given: Mapping[str, Any]) -> dict[str, Any]:
        return {name: hidden(name, value) for name, value in given.items()}

    return [
        replace(
            lineup,
            featurizer=disguise(lineup.featurizer),
            factorizers=[(disguise(factorizer), labels(own)) for factorizer, own in lineup.factorizers],
            analyses=list(map(disguise, lineup.analyses)),
            labels=labels(lineup.labels),
            for_each_fit=list(map(disguise, lineup.for_each_fit)),
            chooser=disguise(lineup.chooser),
            candidates=list(map(disguise, lineup.candidates)),
            reference=disguise(lineup.reference),
        )
        for lineup in lineups
    ]


def _plugins(lineup: Lineup) -> Iterator[Plugin]:
    yield from filter(None, [lineup.featurizer, lineup.chooser, lineup.reference])
    yield from (factorizer for factorizer, _ in lineup.factorizers)
    yield from (*lineup.analyses, *lineup.for_each_fit, *lineup.candidates)


def _with_texts(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, Mapping):
        return {_with_texts(key, change): _with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _names_among(texts: set[str], run: Run, reads: Sequence[str]) -> dict[str, str]:
    """The texts whose stand-ins occur in the data, each with its stand-in."""
    assert run.pseudonyms
    real = {run.pseudonyms.of(kind, text): text for text in texts for kind in {*KINDS.values(), KEPT}}
    data, wanted, found = steps.dataset(run, reads, {}), pa.array(list(real), pa.string()), set[str]()
    for table in table_names([run.steps[key] for key in reads]) if texts else ():
        for rows in data.batches(table, list(KINDS) if table == "census" else None):
            for names in rows.select(list(naming_columns(table, rows.schema))).columns:
                found.update(pc.unique(names.filter(pc.is_in(names, wanted))).to_pylist())
    return {real[stand_in]: stand_in for stand_in in sorted(found)}
