"""Each flow's plugins, chosen by name and checked before any work starts. Prefect is not needed for that."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from playfield import Analysis, Factorizer, Featurizer, Registry, Source, UsageError
from playfield.catalog import installed
from playfield.errors import unknown
from playfield.pseudonyms import Pseudonyms
from playfield.registry.database import Database, registry_path
from playfield.registry.records import StepRecord
from playfield.run import pseudonyms_of
from playfield.settings import check_pairing, configure
from playfield.steps import main_fit
from playfield_flows.recipes import Sweep, plan_pipeline

_ALL_METHODS = "desicom,dedicom,spectral,kmeans"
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
    chooser: Analysis | None = None
    """If set, the factorizers differ in k, and this says which to go on with."""


def plan_regions(compare: str | None = None, **options: Any) -> Plan:
    if compare not in (None, "player", "team", "recording"):
        raise UsageError(unknown("thing to compare by", str(compare), ("player", "team", "recording")))
    by = "set" if options.get("against") else compare
    options |= {"by": by, "everyone": options.get("everyone") or by in ("player", "team")}
    return _plan_movement(["routes", "heatmaps", "styles"] if by else ["routes", "heatmaps"], **options)


def plan_styles(**options: Any) -> Plan:
    """Standing still is kept, since it is what a camper does."""
    return _plan_movement(["styles"], **options, everyone=True, idle_seconds=0)


def _plan_movement(analyses: Sequence[str], k: int | str = 5, method: str = "desicom", **options: Any) -> Plan:
    methods = list(dict.fromkeys((_ALL_METHODS if method == "all" else method).split(",")))
    ks = _numbers_of_regions(str(k), options.get("waypoints") or 250)
    if len(ks) > 1 and len(methods) > 1:
        raise UsageError("Give several values of --k or several of --method, not both.")
    names = ["regions", "region-trust", *analyses]
    if len(methods) > 1:
        names.insert(1, "methods")
    if len(ks) > 1:
        names.append("choose-k")
    plan = _plan("waypoints", methods, names, options | {"k": ks[0], "aim": "clusters"})
    for factorizer in plan.factorizers:
        if "labels" not in factorizer.promises:
            raise UsageError(f"The factorizer {factorizer.name} gives no labels, so it cannot divide a level.")
    if len(ks) == 1:
        return plan
    *others, chooser = plan.analyses
    if plan.stored:  # its k is settled
        return replace(plan, analyses=others)
    fits = [plan.factorizers[0].with_params(k=size) for size in ks]
    return replace(plan, analyses=others, factorizers=fits, chooser=chooser)


def _numbers_of_regions(k: str, waypoints: int) -> list[int]:
    if k == "auto":
        return list(range(2, min(max(waypoints // 3, 2), 10) + 1))
    if found := re.fullmatch(r"(\d{1,2})(?:-|\.\.)(\d{1,2})", k):
        return list(range(min(map(int, found.groups())), max(map(int, found.groups())) + 1))
    if not re.fullmatch(r"-?\d+(,\d+)*", k):
        raise UsageError(f"--k takes a number, a range such as 3-8, a list such as 3,5,8, or auto; not {k!r}.")
    return sorted(set(map(int, k.split(","))))


def plan_guilds(method: str = "chnmf", preset: str = "readable", k: int = 8, **options: Any) -> Plan:
    if preset not in _GUILD_PRESETS:
        raise UsageError(unknown("preset", preset, _GUILD_PRESETS))
    options = _GUILD_PRESETS[preset] | {name: value for name, value in options.items() if value is not None}
    plan = _plan("histograms", list(dict.fromkeys([method, "kmeans"])), _GUILD_ANALYSES, options | {"k": k})
    if not plan.factorizers[0].can_apply:
        raise UsageError(f"The factorizer {method} cannot be applied to new rows, so it cannot follow guilds in time.")
    return plan


PLANNERS: dict[str, Callable[..., Plan | Sweep]] = {
    "regions": plan_regions,
    "styles": plan_styles,
    "guilds": plan_guilds,
    "pipeline": plan_pipeline,
}


def _plan(featurizer: str, methods: Sequence[str], analyses: Sequence[str], options: Mapping[str, Any]) -> Plan:
    catalog = installed()
    catalog.load_files(options.get("plugins") or ())
    names = [("featurizer", featurizer), *(("factorizer", m) for m in methods), *(("analysis", a) for a in analyses)]
    kinds = [catalog.get(role, name) for role, name in names]
    settings = options.get("settings") or {}
    if options.get("anonymise"):
        pseudonyms = pseudonyms_of(Database(registry_path(options.get("registry")), create=True))
        options, settings = _with_stand_ins(options, pseudonyms), _with_stand_ins(settings, pseudonyms)
    made = configure([*kinds, *catalog.all("source")], options, settings)
    plan = Plan(made[len(kinds) :], made[0], made[1 : 1 + len(methods)], made[1 + len(methods) : len(kinds)])
    for factorizer in plan.factorizers:
        check_pairing(plan.featurizer, factorizer)
    return _with_stored_fit(plan, options["from_run"], options.get("registry")) if options.get("from_run") else plan


def _with_stand_ins(options: Mapping[str, Any], pseudonyms: Pseudonyms) -> dict[str, Any]:
    """Users give real names, but the data will hold only their stand-ins."""
    hidden = dict(options)
    for key, value in options.items():
        if (name := key.rpartition(".")[2]) in ("player", "guild") and value:
            hidden[key] = [pseudonyms.of(name.title(), one) for one in ([value] if isinstance(value, str) else value)]
        elif name == "aliases" and value:
            hidden[key] = {pseudonyms.of("Player", one): pseudonyms.of("Player", same) for one, same in value.items()}
    return hidden


def _with_stored_fit(plan: Plan, run: str, registry: Any) -> Plan:
    """The stored run's factorizer takes the place of the one asked for."""
    stored = Registry(registry)
    run = stored.run(run).id
    steps = stored.steps(run)
    made = {(step.kind, step.plugin if step.kind == "state" else "") for step in steps}
    if not {("state", plan.featurizer.name), ("fit", "")} <= made:
        raise UsageError(f"Run {run} holds no fit of {plan.featurizer.name}, so it cannot be applied here.")
    fit = main_fit(steps)
    return replace(
        plan, chooser=None, factorizers=[installed().create("factorizer", fit.plugin, **fit.parameters)], stored=steps
    )
