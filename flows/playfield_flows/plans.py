"""Each flow's plugins, chosen by name and checked before any work starts. Prefect is not needed for that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from playfield import Analysis, Factorizer, Featurizer, Source, UsageError
from playfield.catalog import installed
from playfield.settings import check_pairing, configure


@dataclass(frozen=True)
class Plan:
    sources: Sequence[Source]
    featurizer: Featurizer[Any]
    factorizer: Factorizer
    analyses: Sequence[Analysis]


def plan_regions(method: str = "desicom", settings: Mapping[str, Any] | None = None, **options: Any) -> Plan:
    plan = _plan("waypoints", method, ["regions"], options, settings or {})
    if "labels" not in plan.factorizer.promises:
        raise UsageError(f"The factorizer {method} gives no labels, so it cannot divide a level into regions.")
    return plan


def _plan(
    featurizer: str, method: str, analyses: Sequence[str], options: Mapping[str, Any], settings: Mapping[str, Any]
) -> Plan:
    catalog = installed()
    kinds = [catalog.get("featurizer", featurizer), catalog.get("factorizer", method)]
    kinds += [catalog.get("analysis", name) for name in analyses]
    made = configure([*kinds, *catalog.all("source")], options, settings)
    check_pairing(made[0], made[1])
    return Plan(made[len(kinds) :], made[0], made[1], made[2 : len(kinds)])


PLANNERS = {"regions": plan_regions}
