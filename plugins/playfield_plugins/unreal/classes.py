"""The fields of UT99's standard classes, as tables for the compiled reader."""

import json
from functools import cache
from importlib import resources
from typing import Any

import numpy as np

from playfield_plugins.unreal import wire

_TYPES = {"bool": 1, "byte": 8, "int": 32, "float": 32, "color": 32, "plane": 64}
_TYPES |= {
    "vector": wire.VECTOR,
    "rotator": wire.ROTATOR,
    "object": wire.OBJECT,
    "name": wire.NAME_TYPE,
    "str": wire.TEXT,
}
_FINDINGS = {
    "Location": wire.PLACED,
    "bHidden": wire.HIDDEN,
    "Health": wire.HEALTH,
    "PlayerReplicationInfo": wire.RECORD,
    "PlayerName": wire.NAME,
    "Team": wire.TEAM,
    "bIsSpectator": wire.SPECTATOR,
    # Calls that only the recording player receives.
    "ClientAdjustPosition": wire.OWNED,
    "ClientReStart": wire.OWNED,
}


@cache
def table_of(name: str, generation: int) -> wire.Table:
    """`generation` is that of the package Engine, which decides how many fields there are."""
    classes = json.loads((resources.files(__package__) / "fields.json").read_text(encoding="utf-8"))
    fields: list[dict[str, Any]] = []
    while name:
        fields, name = classes[name]["fields"] + fields, classes[name]["parent"]
    bounds, types, optional, finding = [0], list[int](), list[bool](), []
    for field in (field for field in fields if field.get("since", 0) <= generation):
        index = ["byte"] if "array" in field else []
        kinds = field["call"] if "call" in field else [*index, field["type"]]
        types += [_TYPES.get(kind) or int(kind.removeprefix("enum")) for kind in kinds]
        optional += ["call" in field and kind != "bool" for kind in kinds]
        bounds.append(len(types))
        finding.append(_FINDINGS.get(field["name"], -1))
    return wire.Table(*(np.array(values, np.int64) for values in (bounds, types, optional, finding)))
