"""A table of phases by area for each team and player."""

from collections import Counter, defaultdict
from typing import Any

from playfield import View

_MOST_SUBJECTS, _MOST_AREAS = 12, 10


def context(view: View) -> dict[str, Any]:
    seconds = defaultdict[str, dict[str, dict[str, float]]](lambda: defaultdict(dict))
    for row in view.table("phases").to_pylist():
        seconds[row["player"]][row["phase"]][row["region"]] = row["seconds"]
    subjects = []
    for name, phases in list(seconds.items())[:_MOST_SUBJECTS]:
        weight = Counter[str]()
        for own in phases.values():
            weight.update({area: time / sum(own.values()) for area, time in own.items()})
        subjects.append((name, [area for area, _ in weight.most_common(_MOST_AREAS)], phases))
    return {"subjects": subjects, "more": len(seconds) - len(subjects), "area_kind": view.values["area_kind"]}
