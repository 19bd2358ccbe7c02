"""What stands in a Quake III level: items, spawns, teleporters, jump pads and the names of places."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from playfield_plugins.formats.levels.bsp import BadMapError, Bsp, checked
from playfield_plugins.formats.levels.tables import FARTHEST
from playfield_plugins.formats.quake3.configstrings import without_colours
from playfield_plugins.numerics.arrays import Floats

_MOST_TEXT_BYTES = 1 << 22
_TOKEN = re.compile(r'"([^"]*)"|([{}])')
_WAYS = {"trigger_teleport": "teleporter", "trigger_push": "jump pad"}
_SPAWN = re.compile(r"info_player_(deathmatch|start)|team_ctf_(red|blue)(spawn|player)")
_ITEM = re.compile(r"(weapon|item|ammo|holdable)_(?!botroam).*|team_ctf_.*flag")
# Where a demo's events call an item something else than the level does.
_ITEM_NAMES = {
    "item_armor_body": "armor_red",
    "item_armor_combat": "armor_yellow",
    "item_armor_jacket": "armor_green",
    "item_health_small": "health_5",
    "item_health": "health_25",
    "item_health_large": "health_50",
    "item_quad": "quad_damage",
    "item_enviro": "battle_suit",
    "item_invis": "invisibility",
    "item_regen": "regeneration",
    "weapon_grenadelauncher": "weapon_grenade_launcher",
    "weapon_rocketlauncher": "weapon_rocket_launcher",
    "weapon_lightning": "weapon_lightning_gun",
    "weapon_plasmagun": "weapon_plasma_gun",
    "weapon_grapplinghook": "weapon_grappling_hook",
    "team_ctf_redflag": "flag_red",
    "team_ctf_blueflag": "flag_blue",
}

Entity = dict[str, str]


def entities_of(bsp: Bsp) -> list[Entity]:
    """The game ignores the keys' letter case."""
    if len(bsp["entities"]) > _MOST_TEXT_BYTES:
        raise BadMapError(f"has over {_MOST_TEXT_BYTES >> 20} MB of entities, the limit")
    entities, words = [], list[str]()
    for word, brace in _TOKEN.findall(bsp["entities"].tobytes().partition(b"\0")[0].decode("latin-1")):
        if brace == "}":
            entities.append({key.lower(): value for key, value in zip(words[::2], words[1::2], strict=False)})
        if brace:
            words = []
        else:
            words.append(word)
    return entities


def markers_of(bsp: Bsp) -> Iterator[dict[str, Any]]:
    entities = entities_of(bsp)
    targets = {entity["targetname"].lower(): entity for entity in reversed(entities) if "targetname" in entity}
    for entity in entities:
        kind, origin = entity.get("classname", "").lower(), _origin(entity)
        if kind in _WAYS and re.fullmatch(r"\*[0-9]{1,9}", entity.get("model", "")):
            box = checked(bsp.take("models", int(entity["model"][1:]))["box"])
            target = targets.get(entity.get("target", "").lower())
            end = dict(zip(("to_x", "to_y", "to_z"), _origin(target), strict=True)) if target else {}
            yield _marker(_WAYS[kind], None, box.mean(axis=0) + origin) | end
        elif kind == "target_location":
            yield _marker("place", without_colours(entity.get("message", ""), long_marks=False) or None, origin)
        elif spawn := _SPAWN.fullmatch(kind):
            yield _marker("spawn", spawn[2], origin)
        elif _ITEM.fullmatch(kind):
            yield _marker("item", _ITEM_NAMES.get(kind, kind.removeprefix("item_")), origin)


def _marker(kind: str, name: str | None, position: Floats) -> dict[str, Any]:
    return {"kind": kind, "name": name, **dict(zip("xyz", position, strict=True))}


def _origin(entity: Entity) -> Floats:
    """As in the game, what is missing or no number is 0."""
    origin = np.zeros(3)
    for axis, word in enumerate(entity.get("origin", "").split()[:3]):
        if re.fullmatch(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?", word):
            origin[axis] = float(word)
    return origin.clip(-FARTHEST, FARTHEST)
