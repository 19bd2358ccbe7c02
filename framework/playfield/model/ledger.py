"""The ledger: every row, second and event of the input is either used, or counted under one named reason."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

Ledger: TypeAlias = Mapping[tuple[str, str], float]
"""Counts by what is counted and why, such as `{("rows", "used"): 90, ("rows", "without a time"): 10}`."""

ROWS = "rows"
USED = "used"


def added(ledgers: Iterable[Ledger]) -> Ledger:
    total: Counter[tuple[str, str]] = Counter()
    for ledger in ledgers:
        total.update(ledger)
    return total


def as_entries(ledger: Ledger) -> list[dict[str, Any]]:
    """The form in which it is stored."""
    return [{"what": what, "reason": reason, "count": float(n)} for (what, reason), n in ledger.items() if n]


def stored_ledger(details: Mapping[str, Any]) -> Ledger:
    """That of a step's record."""
    return {(entry["what"], entry["reason"]): entry["count"] for entry in details.get("ledger", ())}
