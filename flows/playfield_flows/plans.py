"""Each flow's plugins, chosen by name and checked before any work starts. Prefect is not needed for that."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from playfield import Analysis, Factorizer, Featurizer, Registry, Source, UsageError
from playfield.catalog import installed
from playfield.errors import unknown
from playfield.registry.records import StepRecord
from playfield.settings import check_pairing, configure

_GUILD_ANALYSES = ("archetypes", "archetype-trust", "evolution", "group-differences", "life-cycles")
_GUILD_PRESETS: dict[str, dict[str, Any]] = {"readable": {}, "paper": {"scale": "counts", "band": 1, "min_size": 1}}


@dataclass(frozen=True)
class Plan:
    sources: Sequence[Source]
    featurizer: Featurizer[Any]
    factorizers: Sequence[Factorizer]
    """The main one, then those that it is compared with."""
    analyses: Sequence[Analysis]
    stored: Sequence[StepRecord] = ()
    """The steps of the run whose fit is applied, if any."""


def plan_regions(method: str = "desicom", **options: Any) -> Plan:
    plan = _plan("waypoints", [method], ["regions"], options)
    if "labels" not in plan.factorizers[0].promises:
        raise UsageError(f"The factorizer {method} gives no labels, so it cannot divide a level into regions.")
    return plan


def plan_guilds(method: str = "chnmf", preset: str = "readable", k: int = 8, **options: Any) -> Plan:
    if preset not in _GUILD_PRESETS:
        raise UsageError(unknown("preset", preset, _GUILD_PRESETS))
    options = _GUILD_PRESETS[preset] | {name: value for name, value in options.items() if value is not None}
    plan = _plan("histograms", list(dict.fromkeys([method, "kmeans"])), _GUILD_ANALYSES, options | {"k": k})
    if type(plan.factorizers[0]).apply is Factorizer.apply:
        raise UsageError(f"The factorizer {method} cannot be applied to new rows, so it cannot follow guilds in time.")
    return plan


PLANNERS: dict[str, Callable[..., Plan]] = {"regions": plan_regions, "guilds": plan_guilds}


def _plan(featurizer: str, methods: Sequence[str], analyses: Sequence[str], options: Mapping[str, Any]) -> Plan:
    catalog = installed()
    names = [("featurizer", featurizer), *(("factorizer", m) for m in methods), *(("analysis", a) for a in analyses)]
    kinds = [catalog.get(role, name) for role, name in names]
    made = configure([*kinds, *catalog.all("source")], options, options.get("settings") or {})
    plan = Plan(made[len(kinds) :], made[0], made[1 : 1 + len(methods)], made[1 + len(methods) : len(kinds)])
    for factorizer in plan.factorizers:
        check_pairing(plan.featurizer, factorizer)
    return _with_stored_fit(plan, options["from_run"], options.get("registry")) if options.get("from_run") else plan


def _with_stored_fit(plan: Plan, run: str, registry: Any) -> Plan:
    """The stored run's factorizer takes the place of the one asked for."""
    stored = Registry(registry)
    run = stored.run(run).id
    steps = stored.steps(run)
    fit = next((step for step in steps if step.kind == "fit"), None)
    if fit is None or not any(step.kind == "state" and step.plugin == plan.featurizer.name for step in steps):
        raise UsageError(f"Run {run} holds no fit of {plan.featurizer.name}, so it cannot be applied here.")
    return replace(plan, factorizers=[installed().create("factorizer", fit.plugin, **fit.parameters)], stored=steps)
